"""The last chapter's own cells, run on files as readers bring them."""

import ast
import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tools.chapters import PYTHON_BLOCK, ROOT, chapters, code_cells, read

(CHAPTER,) = chapters("your-own-data")
SOURCES = [cell.source for cell in code_cells(read(CHAPTER))]
READING = ["LABEL = ", "import csv", "ENCODING = ", "def read_text", "def read_cells"]
READING += [
    "def find_label",
    "def read_labels",
    "read_text(FILE)",
    "read_cells(text, L",
]
READING += ["y = read_labels", "def kind_of", "def to_numbers", "def features"]
READING += ["kinds = read_kinds", "X = features", "# Sum up", "Rare:"]
PREPARING = ["tiny = ", "def preparation", "def tuned", "choices = "]
COMPARING = [*PREPARING, "# Pick the rows", "qtutor.compare"]
SAVING = [*PREPARING, "def tidying", "joblib.dump", "# Print a program"]
SAVING += ["def read_new", "qtutor.load_model"]

SIZES = [round(0.25 + 0.37 * n + 20 * (n % 2), 2) for n in range(24)]
COUNTS = [1200, *(n * n % 17 + 2 for n in range(23))]
PETS = ["cat", "dog"] * 12
TABLE = pd.DataFrame({"Size": SIZES, "Count": COUNTS, "Pet": PETS})


def written(table=TABLE, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n", **options})


PLAIN, HEADLESS = written(), written(header=False)
EUROPEAN = written(sep=";", decimal=",")
BARE_EUROPEAN = EUROPEAN.partition("\n")[2]


def cell_with(words):
    (source,) = (s for s in SOURCES if re.search(rf"(?<!\w){re.escape(words)}", s))
    return source


def prepared_by(found, rows):
    """The numbers that the saved pipeline makes of some rows, before standardising."""
    *tidying, model = (step for _, step in found["restored"].steps)
    for step in [*tidying, model[0]]:
        rows = step.transform(rows)
    return rows


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Upload a file, change the settings, run the reading cells and then others."""
    monkeypatch.chdir(tmp_path)

    def run(text, then=(), **settings):
        Path("pets.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        assert all(cell_with(f"{name} = ") for name in settings)
        defaults = {"FILE": "pets.csv", "LABEL": "pet", "NEW_FILE": "pets.csv"}
        settings = defaults | settings
        scope = {"settings": settings}
        for source in map(cell_with, [*READING, *then]):
            for name in settings:
                edited = f"{name} = settings[{name!r}]"
                source = re.sub(rf"(?m)^{name} = .*", edited, source)
            exec(source, scope)
        return scope

    return run


SAME = {
    "plain": (PLAIN, {}),
    "semicolons": (written(sep=";"), {}),
    "tabs": (written(sep="\t"), {}),
    "spaces": (written(sep=" "), {}),
    "quotes": (written(quoting=1), {}),
    "Windows": ("\ufeff" + PLAIN.replace("\n", "\r\n"), {}),
    "UTF-16": (PLAIN.encode("utf-16"), {"ENCODING": "utf-16"}),
    "padded cells": (PLAIN.replace(",", " , "), {}),
    "letter case": (PLAIN.replace("Pet", "PET").replace("2,dog", "2,Dog"), {}),
    "empty rows": ("\n" + PLAIN.replace("dog\n", "dog\n\n,,\n"), {}),
    "trailing commas": (PLAIN.replace("\n", ",\n"), {}),
    "title": ("Pet\nWeighed in May, by the vet\n\n" + PLAIN, {}),
    "padded title": ("Pet;;\n;;\n" + written(sep=";"), {}),
    "totals": (PLAIN + "348.12,1387,\n", {}),
    "footnote": (PLAIN + "From the vet\n", {"OPTIONS": {"skipfooter": 1}}),
    "no header": (HEADLESS, {"LABEL": 2}),
    "no header, tabs": ("\n" + HEADLESS.replace(",", "\t"), {"LABEL": 2}),
    "no header, title": ("Pets\n" + HEADLESS, {"LABEL": 2, "OPTIONS": {"skiprows": 1}}),
    "decimal commas": (EUROPEAN, {"DECIMAL": ","}),
    "decimal commas, no header": (
        BARE_EUROPEAN,
        {"LABEL": 2, "DECIMAL": ",", "OPTIONS": {"sep": ";"}},
    ),
    "thousands": (EUROPEAN.replace("1200", "1.200"), {"DECIMAL": ","}),
    "thousands, quoted": (PLAIN.replace("1200", '"1,200"'), {"DECIMAL": "."}),
    "row numbers": (written(index=True), {"KINDS": {"Unnamed: 0": "ignore"}}),
}
ZEROS = written(TABLE.assign(Pet=[0, 1] * 12), header=False)
NAMED = written(TABLE.assign(Name=[f"Rex {n}" for n in range(24)]))
REFUSED = {
    "no header": (HEADLESS, {}, "With no header, LABEL is a number"),
    "a value for a name": (ZEROS, {"LABEL": "0"}, "name and a value.*no header"),
    "no such column": (HEADLESS, {"LABEL": 4}, "LABEL must be one of"),
    "a number for a name": (PLAIN, {"LABEL": 2}, "'Pet': 1.*LABEL"),
    "numbers for names": ("0,1,2\n" + ZEROS, {"LABEL": 2}, "seems to be a header"),
    "repeated name": (PLAIN.replace("Count", "Size"), {}, "no name may repeat"),
    "no rows": (PLAIN.partition("\n")[0], {}, "two or more classes"),
    "empty": ("", {}, "no table"),
    "long row": (PLAIN + "1,5,2,cat\n", {}, "Expected 3 fields in line 26"),
    "short row": (PLAIN + "5,cat\n", {}, "Row 26 is short.*OPTIONS"),
    "typing slip": (PLAIN + "1,1,dgo\n", {}, "'dgo': 1.*MISSING"),
    "decimal commas": (EUROPEAN, {}, "Row 2, 'Size': '0,25'.*DECIMAL"),
    "decimal commas, no header": (BARE_EUROPEAN, {"LABEL": 2}, "holds ';'.*sep"),
    "decimal commas, no header, tabs": (
        BARE_EUROPEAN.replace(";", "\t"),
        {"LABEL": 2},
        "holds '.t'.*sep",
    ),
    "wrong decimal": (PLAIN, {"DECIMAL": ","}, "Row 2, 'Size': '0.25'.*DECIMAL"),
    "thousands": (PLAIN.replace("1200", "1.200"), {}, "'1.200'.*DECIMAL"),
    "a word": (PLAIN.replace("1200", "many"), {}, "Row 2, 'Count': 'many'.*MISSING"),
    "infinity": (PLAIN.replace("1200", "inf"), {}, "'inf' is not plainly"),
    "units": (written(TABLE.assign(Size="$5")), {}, "is not plainly a number"),
    "row numbers": (written(index=True), {}, "row numbers.*KINDS"),
    "named row numbers": (written(index=True, index_label="no"), {}, "row numbers"),
    "names": (NAMED, {}, "'Name' seldom repeats.*KINDS"),
    "unknown column": (PLAIN, {"KINDS": {"size": "ignore"}}, "KINDS gives"),
    "unknown kind": (PLAIN, {"KINDS": {"Size": "skip"}}, "KINDS gives"),
    "unknown group": (PLAIN, {"GROUP": "Owner"}, "GROUP names one of them"),
    "old encoding": (PLAIN.replace("Size", "Größe").encode("cp1252"), {}, "ENCODING"),
    "uploaded elsewhere": (PLAIN, {"FILE": "lost.csv"}, "FILE must be a CSV file in"),
}


@pytest.mark.parametrize("form", SAME)
def test_an_untidy_file_reads_as_the_clean_one(run, form):
    text, settings = SAME[form]
    found = run(text, **settings)
    assert found["X"].to_numpy().T.tolist() == [SIZES, COUNTS]
    assert found["y"].tolist() == PETS


@pytest.mark.parametrize("form", REFUSED)
def test_a_doubtful_file_is_refused_with_its_cause(run, form):
    text, settings, message = REFUSED[form]
    with pytest.raises(Exception, match=message):
        run(text, **settings)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["0", "1", "0.0", "1.0"], [0, 1, 0, 1]),
        (["None", "Mild", "none", "MILD"], ["None", "Mild", "None", "Mild"]),
        (["+", "-", "+", "-"], ["+", "-", "+", "-"]),
        (["True", "False", "TRUE", "false"], ["True", "False", "True", "False"]),
    ],
)
def test_labels_make_two_classes(run, labels, classes):
    found = run(written(TABLE.assign(Pet=labels * 6)), SAVING)
    assert found["y"].tolist() == found["answers"].tolist() == classes * 6


def test_case_is_kept_where_it_matters(run):
    table = TABLE.assign(Pet=["A", "a"] * 12, Gene=["AA", "Aa", "aa"] * 8)
    found = run(written(table), SAVING, MATCH_CASE=True)
    assert found["answers"].tolist() == ["A", "a"] * 12
    assert found["model"][0].transform(found["X"]).shape == (24, 5)


def test_ignoring_case_is_announced(run, capsys):
    run(written(TABLE.assign(Gene=["AA", "Aa", "aa"] * 8)))
    assert "Gene: capitals are ignored" in capsys.readouterr().out


def test_odd_columns_are_features_like_any_other(run):
    odd = {"NA": COUNTS, "Year": range(2000, 2024), "T": SIZES, "t": SIZES[::-1]}
    table = TABLE.assign(**odd, Tame=[True, False, False] * 8)
    found = run(written(table), SAVING)
    expected = table.drop(columns="Pet").assign(Tame=~table["Tame"], Yes=table["Tame"])
    for rows in found["X"], pd.read_csv("pets.csv"):
        assert np.array_equal(prepared_by(found, rows), expected.astype(float))


def test_gaps_and_categories_reach_every_model(run):
    table = TABLE.assign(Coat=["Long", "None", "long", ""] * 6)
    text = written(table).replace("1200", "?").replace("0.25", "")
    found = run(text, COMPARING, SPLITS=2)
    prepared = found["preparation"](found["kinds"]).fit_transform(found["X"])
    assert prepared[0].tolist() == [
        np.median(SIZES[1:]),
        np.median(COUNTS[1:]),
        1,
        0,
        0,
    ]
    assert prepared[:4, 2:].tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1]]
    assert len(found["results"]) == 6 and (found["results"]["score"] > 0.5).all()


def test_rows_at_the_mean_reach_every_model(run):
    table = pd.DataFrame({"Size": [-1, 0, 1] * 24, "Pet": ["cat", "dog", "cat"] * 24})
    found = run(written(table), COMPARING, SPLITS=2, GROUP_COPIES=False)
    assert found["results"]["score"]["Hadamard classifier"] == 1


def test_an_accent_is_one_letter_however_it_is_stored(run):
    pets = ["caf\u00e9", "dog", "cafe\u0301", "dog"] * 6
    assert run(written(TABLE.assign(Pet=pets)))["y"].tolist() == pets[:2] * 12


def test_copies_of_a_row_do_not_flatter_the_score(run):
    sizes = np.random.default_rng(0).normal(size=(60, 2)).round(4)
    noise = pd.DataFrame(sizes, columns=["a", "b"]).assign(Pet=["cat", "dog"] * 30)
    text, steps = written(pd.concat([noise] * 6)), COMPARING
    for grouped in True, False:
        results = run(text, steps, SPLITS=2, GROUP_COPIES=grouped)["results"]
        assert (results["score"].max() < 0.8) == grouped


def test_a_row_of_totals_does_not_stop_the_saved_model(run):
    found = run(PLAIN + "Total,1387,\n", SAVING, NEW_FILE=None)
    assert found["answers"].tolist() == PETS[:4]


def test_a_file_with_no_header_reaches_a_saved_model(run):
    text = written(TABLE[["Pet", "Size", "Count"]], header=False)
    assert run(text, SAVING, LABEL=0)["answers"].tolist() == PETS


def test_another_program_opens_the_model_and_gives_it_the_file(run):
    run(
        written(TABLE.assign(Coat=["Long", "short", ""] * 8)),
        SAVING,
        KEEP="quantum boosting",
    )
    program = """import pandas, qtutor
table, model = pandas.read_csv("pets.csv"), qtutor.load_model("model-1.joblib")
print([model.predict(t).tolist() for t in (table, table.iloc[:, [3, 1, 0]])])"""
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert ast.literal_eval(printed.decode()) == [PETS, PETS]


@pytest.mark.parametrize("form", SAME)
def test_the_printed_program_reads_a_file_as_the_chapter_does(run, form):
    text, settings = SAME[form]
    found, alone = run(text, SAVING, NEW_FILE=None, **settings), {}
    exec(found["program"], alone)
    labelled = alone["rows"].iloc[:, 3 if form == "row numbers" else 2] != ""
    assert prepared_by(found, alone["rows"][labelled]).T.tolist() == [SIZES, COUNTS]


def test_the_printed_program_needs_only_joblib_and_pandas(run):
    coats = ["None", " n/A", "NONE ", "?"] * 6
    table = pd.DataFrame({"Size": ["1.200,5", "1.200,5", "?", ""] * 6, "Coat": coats})
    text = "Pets\n" + written(table.assign(Pet=PETS), sep=";")
    program = run(text, SAVING, DECIMAL=",")["program"]
    barred = "import sys; sys.modules['qtutor'] = None\n"
    printed = subprocess.check_output([sys.executable, "-c", barred + program])
    assert ast.literal_eval(printed.decode()) == PETS


@pytest.mark.parametrize("column", ["Size", "Coat"])
def test_the_saved_model_takes_a_table_of_one_kind(run, column):
    table = TABLE.assign(Coat=["Long", "Short"] * 12)[[column, "Pet"]]
    restored = run(written(table), SAVING, DECIMAL=".")["restored"]
    assert restored.predict(table.astype(str)).tolist() == PETS


def test_the_saved_model_refuses_a_word_for_a_number(run):
    restored = run(PLAIN, SAVING)["restored"]
    with pytest.raises(ValueError, match="many"):
        restored.predict(TABLE.assign(Count="many"))


def test_categories_are_counted_and_strays_pointed_out(run, capsys):
    coats = ["Long", "short"] * 11 + ["<b>Long</b>", "short"]
    Path("new.csv").write_text("Size,Count,Coat\n1,2,LONG\n1,2,lnog\n1,2,\n")
    run(written(TABLE.assign(Coat=coats)), SAVING, NEW_FILE="new.csv")
    printed = capsys.readouterr().out
    assert "Coat {'short': 12, 'long': 11, '<b>long</b>': 1}" in printed
    assert re.findall("Rare: (.*)", printed) == ["'<b>long</b>', in rows [24]"]
    assert re.findall("never seen.*row: (.*)", printed) == ["{3: 'lnog'}"]


@pytest.mark.parametrize("n_rows", [1, 5, 48])
def test_every_row_of_a_new_file_is_answered(run, n_rows):
    new = pd.concat([TABLE[::-1]] * 2).head(n_rows)
    Path("new.csv").write_text("June\n" + written(new[["Count", "Size"]], sep=";"))
    old = {"OPTIONS": {"skipfooter": 1}, "KEEP": "quantum boosting"}
    found = run(PLAIN + "From the vet\n", SAVING, NEW_FILE="new.csv", **old)
    assert found["answers"].tolist() == new["Pet"].tolist()
    assert found["new_rows"].index.tolist() == list(range(3, n_rows + 3))


def test_a_new_file_has_its_own_options(run):
    Path("new.csv").write_text(PLAIN + "From the vet\n")
    found = run(PLAIN, SAVING, NEW_FILE="new.csv", NEW_OPTIONS={"skipfooter": 1})
    assert found["answers"].tolist() == PETS


def test_none_is_still_a_category_in_a_new_file(run):
    table = pd.DataFrame({"Size": 5, "Coat": ["None", ""] * 12, "Pet": PETS})
    Path("new.csv").write_text("Size,Coat\n,None\n?,NA\n")
    found = run(written(table), SAVING, NEW_FILE="new.csv")
    assert found["answers"].tolist() == ["cat", "dog"]


def test_a_new_file_that_lacks_a_column_is_refused(run):
    Path("new.csv").write_text(written(TABLE.drop(columns="Count")))
    with pytest.raises(ValueError, match=r"NEW_FILE needs each of.*Count"):
        run(PLAIN, SAVING, NEW_FILE="new.csv")


def test_columns_with_no_header_cannot_slip_in_a_new_file(run):
    text = written(TABLE[["Pet", "Size", "Count"]], header=False)
    settings = {"LABEL": 0, "KINDS": {"2": "ignore"}, "NEW_FILE": "new.csv"}
    Path("new.csv").write_text("?,25.5,3\n?,0.5,30\n")
    assert run(text, SAVING, **settings)["answers"].tolist() == ["dog", "cat"]
    Path("new.csv").write_text("25.5,3\n0.5,30\n")
    with pytest.raises(ValueError, match="NEW_FILE needs the columns"):
        run(text, SAVING, **settings)


def visits():
    """Six near copies of each of 60 pets, whose sizes say nothing of their kind."""
    rng = np.random.default_rng(0)
    sizes = np.tile(rng.normal(size=(60, 2)), (6, 1)) + rng.normal(0, 1e-3, (360, 2))
    names = [f"{'Rr'[n // 180]}ex {n % 60}" for n in range(360)]
    return pd.DataFrame(sizes, columns=["a", "b"]).assign(Name=names, Pet=PETS * 15)


def test_visits_by_one_patient_do_not_flatter_the_score(run):
    found = run(written(visits()), COMPARING, SPLITS=2, GROUP="Name")
    assert list(found["X"]) == ["a", "b"]
    assert found["groups"].tolist() == [f"rex {(n - 2) % 60}" for n in found["rows"]]
    leaky = run(written(visits()), COMPARING, SPLITS=2, KINDS={"Name": "ignore"})
    assert found["results"]["score"].max() < 0.8 < leaky["results"]["score"].max()


def test_a_row_with_no_group_is_refused(run):
    with pytest.raises(ValueError, match="Row 2 is blank in the GROUP"):
        run(NAMED.replace("Rex 0", ""), COMPARING, GROUP="Name")


def test_sharing_the_work_repeats_the_same_comparison(run, monkeypatch):
    found = run(written(visits()), COMPARING, SPLITS=2, GROUP="Name", MAX_ROWS=30)
    alone = found.pop("results")
    (recipe,) = (c.source for c in read(CHAPTER).cells if "import Client" in c.source)
    stand_in = SimpleNamespace(Client=contextlib.nullcontext)
    monkeypatch.setitem(sys.modules, "dask.distributed", stand_in)
    in_turn = joblib.parallel.BACKENDS["sequential"]
    monkeypatch.setitem(joblib.parallel.BACKENDS, "dask", in_turn)
    exec(PYTHON_BLOCK.search(recipe)[1], found)
    pd.testing.assert_frame_equal(found["results"], alone)


def test_the_rematch_gives_the_gap_between_twins(run):
    found = run(written(visits()), COMPARING, SPLITS=2, GROUP="Name", MAX_ROWS=30)
    (recipe,) = (c.source for c in read(CHAPTER).cells if "twins = " in c.source)
    exec(PYTHON_BLOCK.search(recipe)[1], found)
    twin, quantum = found["rematch"].loc[["AdaBoost", "quantum boosting"], "score"]
    assert found["rematch"]["gap"].tolist() == pytest.approx([0, quantum - twin])


def test_the_simplest_model_is_saved_unless_another_is_named(run):
    found = run(PLAIN, SAVING)
    assert type(found["restored"][-1][-1].estimator).__name__ == "LogisticRegression"


def test_saving_writes_one_new_file_beside_the_notebook(run, tmp_path):
    (tmp_path / "model-1.joblib").write_text("mine")
    run(PLAIN, SAVING)
    run(PLAIN, SAVING)
    assert (tmp_path / "model-1.joblib").read_text() == "mine"
    models = [f"model-{number}.joblib" for number in (1, 2, 3)]
    assert sorted(os.listdir(tmp_path)) == [*models, "pets.csv"]


def test_the_text_says_where_to_upload():
    opening = read(CHAPTER).cells[0].source
    assert "Binder" in opening and "Colab" in opening
    assert all(f"`{folder}`" in opening for folder in CHAPTER.parts[-3:-1])


def test_a_picture_is_dark_only_where_it_is_drawn_on(run):
    read_picture = run(PLAIN, ["def read_picture"])["read_picture"]
    ink = np.zeros((32, 32, 4), np.uint8)
    ink[:, :16, 3] = 255
    Image.fromarray(ink).save("clear.png")
    assert read_picture("clear.png").tolist() == [[True] * 8 + [False] * 8] * 16
    Image.fromarray(np.ones((16, 16), np.uint16)).save("deep.png")
    with pytest.raises(ValueError, match="more than 8 bits"):
        read_picture("deep.png")
