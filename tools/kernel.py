"""Run one notebook strictly, on one thread, and measure what it takes."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from tempfile import TemporaryDirectory

import psutil
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from traitlets.config import Config

from .chapters import ROOT, code_cells

STRICT = {
    "PYTHONWARNINGS": "error::DeprecationWarning,error::FutureWarning",
    "PYTHONPATH": str(ROOT),
    "TQDM_DISABLE": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
    "QISKIT_PARALLEL": "FALSE",
}
ARGUMENTS = ["--ext=tools.vector", "--IPKernelApp.log_level=ERROR"]


class NotebookError(Exception):
    """A cell raised, wrote to stderr, or never finished."""


def run(notebook: NotebookNode) -> dict[str, float]:
    """Fill in a notebook's outputs, from an empty folder. Returns what that took."""
    start, peak, cpu = time.perf_counter(), 0, {}
    with (
        TemporaryDirectory() as folder,
        TemporaryDirectory() as sockets,
        ThreadPoolExecutor(1) as thread,
    ):
        # A port can be taken between being chosen and being opened. A file cannot.
        config = Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/kernel"})
        client = NotebookClient(
            notebook,
            config=config,
            timeout=1200,
            record_timing=False,
            extra_arguments=ARGUMENTS,
        )
        environment = {**os.environ, **STRICT, "QTUTOR_STRICT": "1"}
        job = thread.submit(client.execute, cwd=folder, env=environment)
        while wait([job], timeout=0.1).not_done:
            held = 0
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    held += process.memory_info().rss
                    cpu[process.pid] = sum(process.cpu_times()[:2])
            peak = max(peak, held)
    try:
        job.result()
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        raise NotebookError(re.sub(r"\x1b\[[\d;]*m", "", str(error))) from None
    for cell in code_cells(notebook):
        if text := printed(cell, "stderr"):
            raise NotebookError(f"This cell wrote to stderr:\n{cell.source}\n\n{text}")
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "cpu_seconds": sum(cpu.values()), "bytes": peak}


def printed(cell: NotebookNode, stream: str = "stdout") -> str:
    return "".join(out.text for out in cell.outputs if out.get("name") == stream)
