"""Run the chapters that are stale, or those named, into ``_build/executed``."""

import argparse
import hashlib
import os
from importlib.metadata import distributions
from pathlib import Path

import joblib
from nbformat import NotebookNode

from . import kernel
from .chapters import ROOT, chapters, code_cells, copy_of, read, write

BINDER_BYTES = 1e9
# These start first, so that no core is left to finish a long chapter alone.
SLOWEST = ["classical-rivals", "iris-and-skin", "gradients", "noise-and-hardware"]


def surroundings() -> str:
    """A hash of all that a chapter's outputs depend on, besides its own code."""
    package = [path.read_bytes() for path in sorted(ROOT.glob("qtutor/**/*.py"))]
    libraries = sorted({(found.name, found.version) for found in distributions()})
    everything = repr([package, libraries, os.environ.get("QTUTOR_DATA")])
    return hashlib.sha256(everything.encode()).hexdigest()


def code(notebook: NotebookNode) -> list[str]:
    return [cell.source for cell in code_cells(notebook)]


def reuse(chapter: Path) -> str | None:
    """Put today's prose round the last run's outputs, unless the code has changed.

    Returns the hash of that run's surroundings.
    """
    copy = copy_of(chapter, "executed")
    if not copy.exists():
        return None
    notebook, last = read(chapter), read(copy)
    if code(notebook) != code(last):
        return None
    for cell, ran in zip(code_cells(notebook), code_cells(last), strict=True):
        cell.update(outputs=ran.outputs, execution_count=ran.execution_count)
    notebook.metadata.update(
        run=last.metadata.run, language_info=last.metadata.language_info
    )
    if notebook != last:
        write(notebook, copy)
    return last.metadata.run.fingerprint


def execute(chapter: Path) -> tuple[str, str]:
    """Run a chapter and save it. Returns a line of report, and what went wrong."""
    notebook, fingerprint = read(chapter), surroundings()
    try:
        took = kernel.run(notebook)
    except kernel.NotebookError as error:
        return f"{chapter.stem:20} FAILED", f"{chapter.stem} failed. {error}"
    line = (
        f"{chapter.stem:20} {took['seconds']:4.0f} s"
        f" {took['cpu_seconds']:4.0f} s of CPU {took['bytes'] / 1e9:5.2f} GB"
    )
    if took["bytes"] > BINDER_BYTES:
        return f"{line} FAILED", f"{chapter.stem} needs more than Binder's 1 GB."
    notebook.metadata["run"] = {**took, "fingerprint": fingerprint}
    write(notebook, copy_of(chapter, "executed"))
    return line, ""


def stale(paths: list[Path]) -> list[Path]:
    """The chapters that need to run. The others' copies are brought up to date."""
    fingerprint = surroundings()
    return [path for path in paths if reuse(path) != fingerprint]


def slowest_first(paths: list[Path]) -> list[Path]:
    places = {name: place for place, name in enumerate(SLOWEST)}
    return sorted(paths, key=lambda path: places.get(path.stem, len(places)))


def execute_all(paths: list[Path], jobs: int) -> list[str]:
    """Run chapters side by side, reporting each as it ends. Returns the failures."""
    runs = (joblib.delayed(execute)(path) for path in slowest_first(paths))
    parallel = joblib.Parallel(jobs, batch_size=1, return_as="generator_unordered")
    failures = []
    for line, failure in parallel(runs):
        print(line, flush=True)
        if failure:
            failures.append(failure)
    return failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", help="run these, stale or not")
    parser.add_argument("--jobs", type=int, default=-1, help="default: every core")
    options = parser.parse_args()
    due = behind = stale(chapters())
    if options.only is not None:
        due = chapters(*options.only) if options.only else []
    if left := [path.stem for path in behind if path not in due]:
        print("Stale, and not run:", *left)
    if failures := execute_all(due, options.jobs):
        raise SystemExit("\n\n".join(failures))
