"""One small table, saved in many ways, must be read alike or refused with the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retally import load
from retally.cli import make_parser
from retally.errors import InputError

HEADER = ["id", "age", "weight", "ward", "pain", "admitted", "outcome"]
ROWS = [
    [1, 34, 70.5, "Süd", "None", "2024-01-02", "well"],
    [2, 51, 1082.25, "Nord", "Mild", "2024-02-13", "ill"],
    [3, 47, None, "Nord", "None", "2024-03-04", "well"],
    [4, 29, 66.125, "Süd", "Mild", "2024-03-25", "ill"],
    [5, 62, 91.0, None, "Severe", "2024-04-01", "well"],
    [6, 40, 58.75, "Süd", "None", "2024-04-17", "ill"],
]
CLEAN = pd.DataFrame(ROWS, columns=HEADER)
X = CLEAN[["age", "weight", "ward", "pain"]].astype(
    {"age": float, "ward": "category", "pain": "category"}
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
LINES = TEXT.splitlines(keepends=True)


def as_csv(**options):
    return CLEAN.to_csv(index=False, lineterminator="\n", **options)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def workbook(sheets, merge=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


ARFF = """% a comment
@RELATION ward
@attribute id integer
@attribute 'age' NUMERIC
@attribute weight real  % kg
@attribute ward {Süd, Nord}
@attribute "pain" {None,Mild,Severe}
@attribute admitted date "yyyy-MM-dd"
@attribute outcome {well,ill}

@DATA
""" + as_csv(header=False, na_rep="?").replace("Mild", "'Mild'")

SAME = {
    "clean.csv": TEXT,
    "tabs.tsv": as_csv(sep="\t"),
    "bars.txt": as_csv(sep="|"),
    "spaces.dat": as_csv(sep=" ", na_rep="?").replace(" ", "   "),
    "semicolons.csv": as_csv(sep=";"),
    "decimal-commas.csv": EUROPEAN,
    "quoted-decimal-commas.csv": as_csv(decimal=","),
    "thousands-points.csv": EUROPEAN.replace("1082,25", "1.082,25"),
    "thousands-spaces.csv": EUROPEAN.replace("1082,25", "1\u202f082,25"),
    "thousands-commas.csv": TEXT.replace("1082.25", '"1,082.25"'),
    "one-comma-among-points.csv": as_csv(sep=";").replace("70.5", "70,5").replace(".125", ".1250"),
    "full-width.csv": TEXT.replace("70.5", "７０．５"),
    "windows.csv": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "bom.csv": TEXT.encode("utf-8-sig"),
    "utf-16.txt": as_csv(sep="\t").encode("utf-16"),
    "old-mac.csv": TEXT.replace("\n", "\r"),
    "mixed-line-ends.csv": TEXT.replace("\n", "\r\n", 3).rstrip(),
    "decomposed.csv": TEXT.replace("Süd", unicodedata.normalize("NFD", "Süd"), 1),
    "title.csv": "Ward survey, spring\n\n" + TEXT,
    "padded-title.csv": "Ward survey,,,,,,\nExported,2024-05-01,,,,,\n,,,,,,\n" + TEXT,
    "sep-line.csv": "sep=;\n" + EUROPEAN,
    "two-row-header.csv": "a,a,a,b,b,b,c\n" + TEXT,
    "units.csv": LINES[0] + ",years,kg,,,,\n" + "".join(LINES[1:]),
    "total.csv": TEXT + "Total,263,1368.6,,,,\n",
    "remark.csv": TEXT + "\nSource: the ward's book\n",
    "comments.csv": "# a, b, c, d, e, f, g\n" + TEXT + "\x1a",
    "header-twice.csv": "".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "empty-rows.csv": "".join([*LINES[:3], "\n", "  \n", *LINES[3:], ",,,,,,\n"]),
    "empty-columns.csv": "".join(f",{line[:-1]},,\n" for line in LINES),
    "stray-spaces.csv": TEXT.replace(",", " , "),
    "quotes-after-spaces.csv": as_csv(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "upper-case-names.csv": LINES[0].upper() + "".join(LINES[1:]),
    "label-in-another-case.csv": TEXT.replace("well", "Well.", 1),
    **{f"gaps-{n}.csv": as_csv(na_rep=gap) for n, gap in enumerate(["?", "n/a", "NA", "#DIV/0!"])},
    "none-among-numbers.csv": TEXT.replace("47,,", "47,None,"),
    "packed.csv.gz": gzip.compress(TEXT.encode()),
    "packed.tsv.bz2": bz2.compress(as_csv(sep="\t").encode()),
    "packed.arff.xz": lzma.compress(ARFF.encode()),
    "packed.zip": zipped({"ward.csv": TEXT, "__MACOSX/._ward.csv": "x"}),
    "weka.arff": ARFF,
    "records.jsonl": CLEAN.to_json(orient="records", lines=True),
    "records.json": CLEAN.to_json(orient="records"),
    "table.parquet": CLEAN.astype({"ward": "category", "admitted": "datetime64[s]"}).to_parquet(),
    "book.xlsx": workbook({"a": [HEADER, *ROWS]}),
    "offset.xlsx": workbook(
        {"a": [[], [None, "Survey"], [], *([None, *r] for r in [HEADER, *ROWS])]}
    ),
    "error-cell.xlsx": workbook({"a": [HEADER, *([c or "#N/A" for c in row] for row in ROWS)]}),
    "notes-first.xlsx": workbook({"notes": [["Read me"], ["first"]], "data": [HEADER, *ROWS]}),
    "{a b} Ünï 表.CSV": TEXT,
}

REFUSED = {
    "empty.csv": ("", "is empty"),
    "blank.csv": (",,\n\n", "is empty"),
    "bom-only.csv": ("".encode("utf-8-sig"), "is empty"),
    "header.csv": (LINES[0], "a header but no rows"),
    "one-class.csv": (TEXT.replace("ill", "well"), "one class only"),
    "no-labels.csv": (TEXT.replace("ill", "").replace("well", "?"), "only rows without a label"),
    "misspelt.csv": (TEXT.replace("outcome", "outcomes"), "Did you mean 'outcomes'"),
    "stray.csv": (TEXT.replace("91.0", "heavy"), "row 6, column 'weight': 'heavy' is not a number"),
    "first-stray.csv": (TEXT.replace("70.5", "ca. 70"), "row 2, column 'weight'"),
    "other-unit.csv": (TEXT.replace("91.0", "14 st"), "row 6, column 'weight': '14 st'"),
    "page.xls": ("<html><table></table></html>", "a web page"),
    "infinite.csv": (TEXT.replace("91.0", "inf"), "row 6, column 'weight': 'inf'"),
    "after-title.csv": ("Title\n\n" + TEXT.replace(",51,", ",5l,"), "row 5, column 'age'"),
    "long.csv": (TEXT.replace("91.0", "91,0"), "row 6 has 8 fields where the table has 7"),
    "short.csv": (TEXT.replace("47,,", "47,"), "row 4 has 6 fields"),
    "cut-off.csv": (TEXT[:-22], "row 7 has 4 fields"),
    "open-quote.csv": (TEXT.replace(",ill", ',"ill', 1), "row 3: a field opens with a quote"),
    "two-open-quotes.csv": (TEXT.replace(",ill", ',"ill', 2), "row 3: a field opens with a quote"),
    "twins.csv": (TEXT.replace("weight", "age"), "more than one column called 'age'"),
    "unclear.csv": ("n;outcome\n1,234;a\n2,500;b\n", "row 2, column 'n': '1,234' could have"),
    "no-bom.csv": (TEXT.encode("utf-16-le"), "set the option encoding"),
    "cut-off.csv.gz": (gzip.compress(TEXT.encode())[:-20], "cannot be unpacked"),
    "two.zip": (zipped({"a.csv": TEXT, "b.csv": TEXT}), "holds 2 files"),
    "broken.xlsx": (SAME["book.xlsx"][:500], "cannot be read as a spreadsheet"),
    "two-sheets.xlsx": (workbook({"a": [HEADER, *ROWS], "b": [HEADER, *ROWS]}), "option sheet"),
    "broken.parquet": (SAME["table.parquet"][:500], "cannot be read as Parquet"),
    "broken.jsonl": ('{"outcome": 1}\n{"outcome"\n', "line 2 is not a whole JSON record"),
    "short.arff": (ARFF + "7,1\n", "line 18 has 2 values for 7 attributes"),
}


def notes(data):
    return " ".join(data.account.notes)


@pytest.mark.parametrize("name", SAME)
def test_a_saving_habit_changes_nothing(saved, name):
    data = load(saved(SAME[name], name), target="outcome")
    pd.testing.assert_frame_equal(data.X.rename(columns=str.lower), X)
    assert data.y.tolist() == CLEAN.outcome.tolist()


@pytest.mark.parametrize("name", ["title.csv", "units.csv", "offset.xlsx", "two-row-header.csv"])
def test_the_header_is_found_without_the_help_of_a_name(saved, name):
    pd.testing.assert_frame_equal(load(saved(SAME[name], name), target=-1).X, X)


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(saved, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause) as refusal:
        load(saved(content, name), target="outcome")
    assert name in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_the_account_says_what_was_read_and_left_out(saved):
    text = "Title\n" + TEXT.replace("well", "WELL", 1) + "7,30,60.0,Süd,None,2024-05-01,?\n"
    data = load(saved(text.encode("cp1252")), target="outcome")
    assert data.account.files.iloc[0].tolist() == [
        "ward.csv",
        "text with commas",
        "windows-1252",
        7,
    ]
    columns = data.account.columns.set_index("column")
    assert columns.kind[columns.use == "left out"].to_dict() == {"id": "id", "admitted": "date"}
    assert columns.gaps.tolist() == [0, 0, 1, 1, 0, 0, 1]
    assert "set aside 1 row above the table" in notes(data)
    assert "read 'WELL' as 'well' (1 cell)" in notes(data)
    assert "Set aside 1 row without a label, first row 9" in notes(data)
    assert data.origin["source row"].tolist() == [3, 4, 5, 6, 7, 8]


def test_options_settle_what_the_file_leaves_open(saved):
    unclear = saved(REFUSED["unclear.csv"][0])
    assert load(unclear, decimal=",").X.n.tolist() == [1.234, 2.5]
    assert load(unclear, decimal=".").X.n.tolist() == [1234, 2500]
    russian = saved(TEXT.replace("Süd", "Юг").encode("cp1251"))
    assert load(russian, encoding="cp1251").X.ward[0] == "Юг"
    books = saved(workbook({"a": [HEADER, *ROWS], "Later": [HEADER, *ROWS[:4]]}), "b.xlsx")
    assert [len(load(books, sheet=sheet)) for sheet in (0, "later", "1")] == [6, 4, 4]
    coded = saved(TEXT.replace("91.0", "heavy").replace(",51,", ",-9,"))
    assert load(coded, missing=["heavy", "-9"]).X.isna().sum().tolist() == [1, 2, 1, 0, 0]
    data = load(saved(TEXT), "outcome", drop="ward", numeric=["ID"], categorical=[1])
    assert data.X.dtypes.astype(str).to_dict() == {
        **{"id": "float64", "age": "category", "weight": "float64", "pain": "category"}
    }
    years = saved("2020,2021,2022\n1,5,0\n3,4,1\n")
    assert list(load(years, header=1).X) == ["2020", "2021", "2022"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shet": 1}, "Did you mean 'sheet'"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"target": 7}, "from 0 to 6"),
        ({"target": "ward", "groups": "WARD"}, "cannot be target and groups"),
        ({"header": 99}, "row 99 is empty"),
        ({"decimal": ";"}, "option decimal"),
    ],
)
def test_a_bad_option_is_named(saved, options, cause):
    with pytest.raises(InputError, match=cause):
        load(saved(TEXT), **options)


def test_a_mistyped_source_gets_a_suggestion(saved):
    with pytest.raises(InputError, match=r"Did you mean 'ward\.csv'"):
        load(saved(TEXT).with_name("wrad.csv"))
    with pytest.raises(InputError, match="Did you mean 'pima'"):
        load("pimma")
    with pytest.raises(InputError, match="takes no reading options"):
        load("pima", target="age")


@pytest.mark.parametrize("target", [-1, "-1", "last", 6, "x6"])
def test_a_file_without_a_header_takes_its_target_by_position(saved, target):
    data = load(saved(as_csv(header=False, na_rep="?").replace(",", ", "), "ward.data"), target)
    pd.testing.assert_frame_equal(data.X, X.set_axis(["x1", "x2", "x3", "x4"], axis=1))


def test_a_table_of_words_alone_keeps_its_first_row_unless_it_is_a_header(saved):
    votes = "".join(f"{'rd'[i % 2]},{'yn?'[i % 3]},{'ny'[i // 5]}\n" for i in range(10))
    assert len(load(saved(votes), 0)) == len(load(saved("party,a,b\n" + votes), 0)) == 10


def test_a_column_may_hold_its_own_name(saved):
    data = load(saved("sex,smoker\n" + "m,smoker\nf,never\nf,smoker\n" * 4), "smoker")
    assert data.y.tolist() == ["smoker", "never", "smoker"] * 4


def test_a_first_row_with_many_gaps_is_no_title(saved):
    assert len(load(saved(",,,,1,p\n" + "1.5,2,3,4,5,p\n3,2,1,1,1,q\n" * 5), -1)) == 11


def test_numbered_column_names_are_a_header(saved):
    table = pd.DataFrame(np.random.default_rng(0).random((8, 3))).assign(kind=list("abababab"))
    assert len(load(saved(table.to_csv(index=False)), -1)) == 8
    spectra = table.set_axis([400, 410, 420, "kind"], axis=1)
    assert list(load(saved(spectra.to_csv(index=False)), "kind").X) == ["400", "410", "420"]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("c", np.random.default_rng(0).permutation(40) + 101, "id"),
        ("PatientID", np.arange(40) * 37 % 1000, "id"),
        ("c", [f"P-{i}" for i in range(40)], "id"),
        ("ward_id", [1, 2, 3, 4] * 10, "category"),
        ("income", np.arange(40) ** 3 + 60_000, "number"),
        ("c", [f"{i % 9 + 1}/3/2024" for i in range(40)], "date"),
        ("c", [f"{i % 9 + 1} Jan 2024 10:00" for i in range(40)], "date"),
        ("visit date", range(45000, 45200, 5), "date"),
        ("c", [f"felt ill for {i} days" for i in range(40)], "free text"),
        ("c", ["1", "2", "3", "4+"] * 10, "category"),
        ("c", ["25%", "50%"] * 20, "category"),
        ("c", [f"${i}.50" for i in range(40)], "number"),
        ("c", [f"{i} kg" for i in range(40)], "number"),
        ("id", [10**18 + i for i in range(40)], "id"),
        ("c", ["?"] * 40, "empty"),
    ],
)
def test_the_kind_of_a_column(column, name, cells, kind):
    data = column(cells, name)
    assert data.account.columns.kind[1] == kind
    assert (name in data.X) == (kind in ("number", "category"))


def test_words_common_among_measurements_are_still_reported(column):
    with pytest.raises(InputError, match="'<5' is not a number"):
        column(["<5"] * 30 + [f"{i}.5" for i in range(5, 20)])


def test_words_that_are_categories_stay_so(column):
    assert set(column(["NA", "EU", "AS"] * 4).X.c) == {"NA", "EU", "AS"}
    assert set(column(["+", "-"] * 4).X.c) == {"+", "-"}
    assert set(column(["None", "1", "2"] * 4, target="c").y) == {"None", "1", "2"}
    genotypes = column(["AA", "Aa", "aa"] * 4)
    assert genotypes.X.c.nunique() == 3
    assert "kept apart" in notes(genotypes)
    assert column(["Yes", "yes", "no"] * 4, categorical="c").X.c.nunique() == 3
    odd = ["<script>", "=1+1", "$5_{x}", "50%"]
    assert column(odd * 3, name="=a $b", target="=a $b").y.tolist() == odd * 3


def test_classes_that_are_numbers(column):
    assert column(["1", "1.0", "2", " 2"], target="c").y.tolist() == [1, 1, 2, 2]
    for cells in (np.linspace(0.1, 9, 40), np.tile(np.arange(18, 90), 5), [*range(60), "x"]):
        with pytest.raises(InputError, match=r"a continuous target|different values"):
            column(cells, target="c")
    assert column(np.tile(np.arange(50), 5), target="c", categorical="c").y.nunique() == 50


def test_an_id_that_repeats_becomes_the_groups(column):
    patients = [f"P{i // 2}" for i in range(40)]
    data = column([*patients, "", ""], name="patient_id")
    assert data.groups.value_counts().tolist() == [2] * 20 + [1, 1]
    assert list(data.X) == ["m"]
    assert column(patients, name="patient_id", drop="patient_id").groups is None
    assert column(["n", "s", "N", "w"], groups="c").groups.tolist() == [0, 1, 0, 2]


def test_several_files_are_matched_by_name_and_read_each_in_its_own_way(saved):
    south = CLEAN[HEADER[::-1]].rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    data = load([saved(TEXT, "north.csv"), saved(south, "south.csv")], "outcome")
    pd.testing.assert_frame_equal(data.X, pd.concat([X, X], ignore_index=True))
    assert data.database.tolist() == ["north"] * 6 + ["south"] * 6
    assert data.groups is None
    with pytest.raises(InputError, match=r"west\.csv lacks the column 'age' but has 'aged'"):
        load([saved(TEXT), saved(TEXT.replace("age", "aged"), "west.csv")])
    assert load(saved(TEXT), database="pain").database.tolist() == CLEAN.pain.tolist()


def test_a_feature_that_a_file_lacks_is_gaps_but_a_target_is_missed(saved):
    north = saved(CLEAN.drop(columns="ward").to_csv(index=False), "north.csv")
    south = saved(CLEAN.drop(columns=["age", "weight"]).to_csv(index=False, sep=";"), "south.csv")
    data = load([north, south], "outcome")
    assert data.X.age.isna().tolist() == [False] * 6 + [True] * 6
    assert data.X.ward[6:].reset_index(drop=True).equals(X.ward)
    assert "north.csv lacks 'ward'" in notes(data)
    with pytest.raises(InputError, match=r"north\.csv lacks the column 'ward', the target"):
        load([north, south], "ward")


def test_a_patient_in_two_files_is_one_group(saved):
    text = CLEAN.assign(id=[f"P{i}" for i in range(6)]).to_csv(index=False)
    data = load([saved(text, "north.csv"), saved(text, "south.csv")], "outcome")
    assert data.groups.tolist() == [*range(6)] * 2


def test_a_cell_merged_down_rows_counts_in_each(saved):
    rows = [["n", "ward"], [1.5, "a"], [2.5, None], [3.5, "b"]]
    data = load(saved(workbook({"s": rows}, merge="B2:B3"), "m.xlsx"))
    assert data.X.ward.tolist() == ["a", "a", "b"]


def test_formulas_that_were_never_computed_are_noted(saved):
    rows = [HEADER, *ROWS[:-1], [6, "=20+20", *ROWS[-1][2:]]]
    assert "formulas without saved results" in notes(load(saved(workbook({"s": rows}), "f.xlsx")))
    assert not notes(load(saved(SAME["book.xlsx"], "f.xlsx")))


def test_sparse_and_quoted_arff_rows(saved):
    text = (
        "@relation r\n@attribute n real\n@attribute c {'a, b','50%',\"it's\"}\n@attribute k {1,2}\n"
    )
    data = load(saved(text + "@data\n{}\n{0 2.5, 1 '50%', 2 2}\n1,'it\\'s',1 % why\n", "s.arff"))
    assert data.X.values.tolist() == [[0, "a, b", "1"], [2.5, "50%", "2"], [1, "it's", "1"]]


def test_json_keys_in_another_case_are_one_column(saved):
    records = [{"n": 1.5, "Label": "a"}, {"label": "b", "n": 2.5}]
    assert load(saved("\n".join(map(json.dumps, records)), "r.jsonl"), "label").y.tolist() == [
        *"ab"
    ]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    numbers=st.lists(st.none() | st.floats(-1e12, 1e12), min_size=3, max_size=8),
    words=st.lists(st.text('ab,;"|é', min_size=1, max_size=4), min_size=1, max_size=2),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_what_pandas_writes_comes_back(tmp_path_factory, numbers, words, marks, line_end, encoding):
    numbers = [0.5, *numbers] * 2
    words = [f"word{words[i % len(words)]}" for i in range(len(numbers))]
    table = pd.DataFrame({"word": words, "number": numbers, "y": list("ab") * (len(numbers) // 2)})
    path = tmp_path_factory.mktemp("table") / "t.csv"
    options = {"sep": marks[0], "decimal": marks[1], "lineterminator": line_end}
    table.to_csv(path, index=False, encoding=encoding, **options)
    data = load(path, "y")
    assert data.X.word.tolist() == words
    np.testing.assert_array_equal(data.X.number, table.number)


def test_the_command_line_s_recode_is_the_option(saved):
    words = ["build", "--recode", "ward", "Süd", "<=1", "--recode", "pain", "None", ""]
    data = load(saved(TEXT), recode=make_parser().parse_args(words).recode)
    assert (data.X.ward[0], data.X.pain.isna().sum()) == ("<=1", 3)
