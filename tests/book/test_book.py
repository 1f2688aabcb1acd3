"""The conventions that every chapter keeps. These tests run no chapter."""

import ast
import importlib
import re
from collections import Counter

import pytest
from docutils.nodes import make_id

from tools import course, execute
from tools.chapters import (
    BOOK,
    PYTHON_BLOCK,
    chapters,
    code_cells,
    exercises,
    page_of,
    pages,
    read,
    tags,
)
from tools.myst import BOX, without_boxes
from tools.needs import statements

NOTEBOOKS = {path: read(path) for path in chapters()}
CLOSING = ["What you learned", "Exercises", "Checking the paper"]
DOCUMENTED = ["plots", "lessons", "datasets", "loading", "symmetry"]
# The tour introduces the papers, and teaches nothing that could be predicted.
lessons = pytest.mark.parametrize(
    "path", [path for path in NOTEBOOKS if path.stem != "tour"], ids=lambda p: p.stem
)
every_chapter = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def prose(path):
    """A page's Markdown, less its Python."""
    if path.suffix == ".md":
        return PYTHON_BLOCK.sub("", path.read_text("utf-8"))
    cells = [cell for cell in NOTEBOOKS[path].cells if cell.cell_type == "markdown"]
    return PYTHON_BLOCK.sub("", "\n\n".join(cell.source for cell in cells))


def sections(path):
    _, *parts = re.split(r"^## (.*)\n", prose(path) + "\n", flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def nodes(path):
    """Every piece of a chapter's code, solutions included."""
    notebook = NOTEBOOKS[path]
    sources = [cell.source for cell in code_cells(notebook)]
    sources += [exercise.answer for exercise in exercises(notebook)]
    return [node for source in sources for node in ast.walk(ast.parse(source))]


def bound(source):
    return {name for statement in statements(source) for name in statement.binds}


def test_the_contents_list_every_page():
    found = [*BOOK.glob("*/*.ipynb"), *BOOK.glob("*/*.md")]
    assert sorted(pages()) == sorted(["book/index", *map(page_of, found)])


def test_the_course_takes_each_chapter_once_and_in_order():
    weeks = course.schedule()
    assert [week.number for week in weeks] == [1, 2, 3, 4]
    assert [path for week in weeks for path in week.chapters] == list(NOTEBOOKS)


def test_the_chapters_that_start_first_exist():
    assert set(execute.SLOWEST) <= {path.stem for path in NOTEBOOKS}


def test_no_two_exercises_share_a_label():
    text = "\n".join(map(prose, NOTEBOOKS))
    labels = Counter(re.findall(r"\{exercise\}.*\n:label: (\S+)", text))
    assert [label for label, count in labels.items() if count > 1] == []
    assert len(labels) == text.count("{exercise}")


@every_chapter
def test_no_outputs_are_committed(path):
    cells = code_cells(NOTEBOOKS[path])
    assert not any(cell.outputs or cell.execution_count for cell in cells)


@every_chapter
def test_it_opens_with_a_title_and_what_to_expect(path):
    opening = NOTEBOOKS[path].cells[0].source
    assert opening.startswith("# ")
    assert "In this chapter" in opening and "**Time:**" in opening


@every_chapter
def test_the_closing_sections_come_last(path):
    headings = list(sections(path))
    assert headings[headings.index(CLOSING[0]) :] in (CLOSING, CLOSING[:2])


@every_chapter
def test_the_first_cell_holds_the_settings_that_the_trials_change(path):
    first, *rest = code_cells(NOTEBOOKS[path])
    assert "parameters" in tags(first)
    assert not any("parameters" in tags(cell) for cell in rest)
    for size in ("smaller", "larger"):
        changed = bound(NOTEBOOKS[path].metadata.qtutor[size])
        assert changed and changed <= bound(first.source), size


@every_chapter
def test_a_cell_that_shows_a_figure_names_and_describes_it(path):
    for cell in code_cells(NOTEBOOKS[path]):
        if re.search(r"^plt\.show\(\)|^[^\s#].*\.draw\(.*\"mpl\"", cell.source, re.M):
            assert cell.metadata.get("mystnb", {}).get("image", {}).get("alt"), cell.id
            assert not re.fullmatch(r"cell-\d+|[\da-f-]{8,}", cell.id), cell.id


@every_chapter
def test_a_folded_cell_is_folded_everywhere_and_says_what_it_does(path):
    for cell in code_cells(NOTEBOOKS[path]):
        in_jupyter = cell.metadata.get("jupyter", {}).get("source_hidden", False)
        assert in_jupyter == ("hide-input" in tags(cell)), cell.id
        assert not in_jupyter or cell.source.startswith("# "), cell.id


@every_chapter
def test_each_exercise_is_a_task_a_start_a_check_and_a_solution(path):
    found = exercises(NOTEBOOKS[path])
    assert len(found) == prose(path).count("{exercise}") > 0
    for exercise in found:
        assert "{exercise}" in exercise.task.source
        assert {"check", "hide-input"} <= set(tags(exercise.check))
        assert "solution" in tags(exercise.solution)
        assert ":class: dropdown solution" in exercise.solution.source
        assert exercise.answer not in exercise.check.source + exercise.start.source


@lessons
def test_each_teaching_section_asks_for_a_prediction(path):
    """A section of the lesson teaches if it runs code. A summary does not."""
    cells = NOTEBOOKS[path].cells
    text = "\n".join(c.source if c.cell_type == "markdown" else "<code>" for c in cells)
    beside_the_lesson = ("From scratch", "Optional:", *CLOSING)
    silent = [
        section.partition("\n")[0]
        for section in text.split("\n## ")[1:]
        if not section.startswith(beside_the_lesson)
        and "<code>" in section
        and ":class: predict" not in section
    ]
    assert silent == []


@every_chapter
def test_it_asks_for_three_predictions_or_more(path):
    assert prose(path).count(":class: predict") >= 3


@every_chapter
def test_each_prediction_has_a_folded_answer(path):
    for box in BOX.finditer(prose(path)):
        if "predict" in box["options"]:
            assert ":class: dropdown" in box["body"], box["body"]


@lessons
def test_only_the_last_section_cites_the_papers_parts(path):
    citation = r"\b(?:Eqs?\.|Equation|Figs?\.|Table|Algorithm|Section)\s\(?\d+"
    for heading, text in sections(path).items():
        if heading != "Checking the paper":
            assert re.findall(rf"{citation}|\b[Tt]he papers?'s?\b", text) == [], heading


@every_chapter
def test_prose_uses_only_what_every_edition_can_show(path):
    text = prose(path)
    directives = re.findall(r"^\s*(?:`{3,}|:{3,})\{(.*?)\}", text, re.MULTILINE)
    assert set(directives) <= {"admonition", "exercise"}
    assert re.findall(r"\{[a-z:]+\}`\w[^`\n]*`", text) == []  # roles
    assert re.findall(r"^\s*(?::::|```\{).*", without_boxes(text), re.MULTILINE) == []


@every_chapter
def test_it_imports_only_documented_names_and_no_build_tool(path):
    for node in nodes(path):
        if isinstance(node, ast.Import):
            modules, names = [alias.name for alias in node.names], []
        elif isinstance(node, ast.ImportFrom):
            modules, names = [node.module], [alias.name for alias in node.names]
        else:
            continue
        for module in modules:
            top, _, rest = module.partition(".")
            assert top not in ("myst_nb", "sphinx", "tools", "dask")
            if top == "qtutor":
                found = importlib.import_module(module)
                public = dir(found) if rest in DOCUMENTED else found.__all__
                assert all(n in public and n[0] != "_" for n in names), (module, names)


@pytest.mark.parametrize(
    "path", [*NOTEBOOKS, *sorted(BOOK.rglob("*.md"))], ids=lambda path: path.stem
)
def test_links_lead_to_a_page_and_a_heading(path):
    broken = []
    for link in re.findall(r"\]\(([\w./-]+\.\w+(?:#[^)\s]*)?)\)", prose(path)):
        name, _, anchor = link.partition("#")
        target = (path.parent / name).resolve()
        if not target.exists():
            broken.append(link)
        elif anchor and target.stem not in ("api", "claims"):  # Sphinx fills these in.
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            if make_id(anchor) not in {make_id(h.replace("'", "")) for h in headings}:
                broken.append(link)
    assert broken == []
