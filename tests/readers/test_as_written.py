"""What a file declares or spells out is kept: no value, row or column is lost to a guess."""

import io
import zipfile
from datetime import date, datetime

import bs4.dammit
import numpy as np
import openpyxl
import pandas as pd
import pytest

from retally import load
from retally.errors import InputError


def arff(attribute, cells, ending=""):
    rows = "".join(f"{i}.5,{cell},{'ab'[i % 2]}{ending}\n" for i, cell in enumerate(cells))
    return f"@attribute m real\n@attribute c {attribute}\n@attribute y {{a,b}}\n@data\n{rows}"


def kinds(data):
    return data.account.columns.set_index("column").kind


@pytest.mark.parametrize(
    "labels",
    [
        ["01", "1", "2"],
        ["1.1", "1.10", "1.2"],
        ["250", "250.0", "401"],
        ["hid", "hId", "had"],
        ["RRYY", "rryy", "mixed"],
        ["Cd4", "CD4", "none"],
        ["CO", "Co", "Fe"],
    ],
)
def test_codes_are_never_merged(column, labels):
    assert column(labels * 4, target="c").y.tolist() == labels * 4


def test_words_are_merged_and_whole_numbers_are_numbers(column):
    assert set(column(["Yes", "yes", "YES", "Yes", "No", "No."], target="c").y) == {"Yes", "No"}
    assert column(["+1", "-1", "-", "1"], target="c").y.tolist() == [1, -1, 1]


@pytest.mark.parametrize("values", [["NA", "nan", "?"], ["Yes", "yes", "yes."], ["1", "1.0", "01"]])
def test_declared_values_are_taken_exactly(saved, column, values):
    cells = [f"'{value}'" for value in values]
    table = pd.DataFrame({"m": 0.5, "c": [*values * 3, None], "y": [*"ab" * 5]})
    for data in (
        load(saved(arff(f"{{{','.join(cells)}}}", [*cells * 3, "?"]), "t.arff"), "y"),
        load(saved(arff("string", [*cells * 3, "?"]), "t.arff"), "y"),
        load(saved(table.to_parquet(), "t.parquet"), "y"),
        column(table.c, categorical="c"),
    ):
        assert data.X.c[:9].tolist() == values * 3
        assert pd.isna(data.X.c[9])


def test_declared_types_overrule_names_and_looks(saved):
    assert kinds(load(saved(arff("date yyyy", range(1990, 2000)), "t.arff"))).c == "date"
    table = pd.DataFrame({"ward": pd.Categorical([1, 2] * 5), "date": np.arange(10) ** 2 + 45000})
    table["stay"], table["seen"] = pd.to_timedelta(range(10), "min"), date(2024, 1, 1)
    data = load(saved(table.to_parquet(), "t.parquet"), decimal=",")
    assert kinds(data).tolist() == ["category", "number", "number", "date"]
    assert data.X.stay[1] == 60


def test_arff_rows_as_weka_reads_them(saved):
    for ending in (",", ",,", ", {0.5}", " {3}"):
        data = load(saved(arff("real", [1.5, 2], ending), "t.arff"), "y")
        assert data.y.tolist() == ["a", "b"]
        assert ("weights" in str(data.account)) == ("{" in ending)
    text = arff("{x y}", []) + "1.5 y a\n{0 2.5, 2 b}, {4}\n"
    assert load(saved(text, "t.arff")).X.values.tolist() == [[1.5, "y", "a"], [2.5, "x", "b"]]
    with pytest.raises(InputError, match="line 6: 'Red' is not declared for 'c'"):
        load(saved(arff("{red}", ["red", "Red"]), "t.arff"))


@pytest.mark.parametrize(("opens", "closes"), [(2, 3), (2, 9), (0, 11)])
def test_two_stray_quotes_swallow_no_rows(saved, opens, closes):
    texts = [f"pipe {i} is cut to size" for i in range(12)]
    texts[opens], texts[closes] = '"cut it to size', 'it is cut to 3"'
    lines = "text\tn\tk\tj\ty\n" + "".join(f"{t}\t1\t2\t3\t{len(t) % 2}\n" for t in texts)
    assert load(saved(lines, "t.tsv")).X.tolist() == texts
    with pytest.raises(InputError, match=f"row {opens + 2}: a field opens with a quote"):
        load(saved(lines.replace("\t", ",")))


BODY = "".join(f"{'ns'[i % 2]},{i}.5,{i * 3 % 7}.5,{'ab'[i // 4]}\n" for i in range(8))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("site,2021,2019,y", "site|2021|2019|y"),
        ("site,2020,area,y", "site|2020|area|y"),
        ("site,yield,,y\n,low,high,", "site|yield low|yield high|y"),
        (",left,right,\nsite,eye,eye,y", "site|left eye|right eye|y"),
        ("where,size,size,what\nsite,low,high,y", "site|low|high|y"),
        ("site,low,high,y\nWhich site?,How low?,How high?,Which class?", "site|low|high|y"),
        ("low,high,y", "x0|low|high|y"),
    ],
)
@pytest.mark.parametrize("target", ["y", "last"])
def test_headers_of_years_of_two_rows_or_one_name_short(saved, header, names, target):
    body = BODY if header != "low,high,y" else BODY.replace("a\n", "1\n").replace("b\n", "2\n")
    data = load(saved(f"{header}\n{body}"), target)
    assert ("|".join(kinds(data).index), len(data)) == (names, 8)


def test_which_end_of_a_short_header_lacks_the_name(saved):
    from_r = '"ph"\t"y"\n' + "".join(f'"r{i}"\t{i}.5\t"{"ab"[i % 2]}"\n' for i in range(8))
    assert load(saved(from_r, "t.txt"), "y").X.ph[1] == 1.5
    assert load(saved("ph,n\n" + "1.5,2,a\n2.5,3,b\n" * 4), "last").X.ph[1] == 2.5
    with pytest.raises(InputError, match="row 2 has 4 fields where the table has 3"):
        load(saved("no,kg,y\n1,70,5,a\n2,81,5,b\n3,66,2,a\n"), "y")


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "index"])
@pytest.mark.parametrize("index", [[71, 3, 40, 12, 950, 8], [0, 1, 2, 0, 1, 2]])
def test_a_saved_index_is_neither_a_feature_nor_the_groups(saved, name, index):
    table = pd.DataFrame({"ph": 7.5, "y": [*"aaabbb"]}, pd.Index(index, name=name))
    data = load(saved(table.to_csv()), "y")
    assert (list(data.X), data.groups, data.origin.shape) == (["ph"], None, (6, 3))


def test_groups_are_chosen_only_if_one_id_repeats(saved):
    table = pd.DataFrame({"nurse_id": np.arange(60) % 12, "pid": np.arange(60) // 3, "ph": 7.5})
    data = load(saved(table.to_csv(index=False)))
    assert (data.groups, list(data.origin)[2:]) == (None, ["nurse_id", "pid"])
    assert load(saved(table.to_csv(index=False)), drop="nurse_id").groups.nunique() == 20
    assert load(saved(table.to_csv(index=False)), drop="nurse_id", groups=False).groups is None


def test_spilt_text_in_unnamed_columns_does_not_hide_a_corpus(saved):
    rows = [f"{i % 2},call me at {i} or later,{'5' * (i == 7)},{'ok' * (i < 2)}" for i in range(40)]
    assert load(saved("kind,sms,,\n" + "\n".join(rows)), "kind").X[3] == "call me at 3 or later"


@pytest.mark.parametrize(
    ("name", "form", "right"),
    [
        ("c", "{}mmol/L", 1),
        ("c", "{} kg/m²", 1),
        ("c", "{}°C", 1),
        ("c", "({})", -1),
        ("c", "$({})", -1),
        ("c", "-£{}", -1),
        ("c", "{},00,000", 100_000),
        ("sales_to_date", "{}00", 100),
        ("days_since_date", "{}00", 100),
        ("date_balance", "{}000.0", 1000),
    ],
)
def test_a_measurement_is_read(column, name, form, right):
    numbers = np.arange(30) * 2 + 32
    numbers = numbers * 5 if "date" in name else numbers
    assert (column(map(form.format, numbers), name).X[name] == numbers * right).all()


def test_a_pressure_is_two_numbers(column):
    data = column([*(f"{110 + i}/{70 + i % 9} mmHg" for i in range(30)), "n/a"], "bp")
    np.testing.assert_equal(data.X[["bp", "bp (2)"]].to_numpy()[-2:], [[139, 72], [np.nan] * 2])


@pytest.mark.parametrize(
    "forms",
    [
        ["<{}.5"],
        ["{}.5", "<{}"],
        ["{} kg", "{} lb"],
        ["5 ft {} in"],
        ["{}.2 ± 0.4"],
        ["{}", "{}%"],
        ["{}000", "{}000-"],
        ["{} beats per minute"],
        ["{}.5 x10^9/L"],
    ],
)
def test_a_measurement_that_cannot_be_read_is_never_left_out_as_an_id(column, forms):
    with pytest.raises(InputError, match="column 'c'"):
        column([form.format(i) for i in range(1, 60) for form in forms])


@pytest.mark.parametrize("form", ["555-01{:02}", "{}F", "20{}-A-001", "(030) 1234 56{:02}"])
def test_a_serial_number_is_still_an_id(column, form):
    cells = [form.format(i).replace("F", "ABCDEF"[i % 6]) for i in range(10, 70)]
    assert kinds(column(cells)).c == "id"


def test_a_feature_s_codes_are_not_merged_as_numbers(column):
    codes = ["250.1", "250.10", "401.9"] * 8
    with pytest.raises(InputError, match=r"holds both '250\.1', '250\.10'"):
        column(codes)
    assert column(codes, categorical="c").X.c.tolist() == codes


def test_words_found_nowhere_below_mark_a_header(saved):
    spectra = "".join(f"{'ns'[i % 2]},0.{i}1,0.{i}2,0.{i}3\n" for i in range(20))
    assert list(load(saved("kind,450,520,610.5\n" + spectra), 0).X) == ["450", "520", "610.5"]
    answers = "red,big,a\nblue,small,b\n" * 10
    assert len(load(saved("q1,q2,q3\nColour?,Size?,Class?\n" + answers), "q3")) == 20


def workbook(cells, column_format=None):
    book = openpyxl.Workbook()
    if column_format:
        book.active.column_dimensions["B"].number_format = column_format
    for row in [["m", "c"], *([i + 0.125, cell] for i, cell in enumerate(cells))]:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_the_zeros_that_a_script_stores_for_formulas_are_no_results(saved):
    def with_results(result):
        source = zipfile.ZipFile(io.BytesIO(workbook(["=1+1"] * 4)))
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
            for name in source.namelist():
                xml = source.read(name).replace(b"<v />", b"<v/>").replace(b"<v></v>", b"<v/>")
                copy.writestr(name, xml.replace(b"<v/>", b"<v>%d</v>" % result))
        return load(saved(buffer.getvalue(), "t.xlsx"))

    assert kinds(with_results(0)).c == "empty"
    assert "formulas without saved results" in str(with_results(0).account)
    assert with_results(2).X.c.tolist() == [2] * 4


def test_counts_of_days(saved, column):
    days = [45000 + 7 * i for i in range(20)]
    assert kinds(load(saved(workbook([datetime(2024, 1, 1), *days]), "t.xlsx"))).c == "date"
    assert kinds(load(saved(workbook(days, "yyyy-mm-dd"), "t.xlsx"))).c == "date"
    with pytest.raises(InputError, match="could be a spreadsheet's dates"):
        column(days)
    with pytest.raises(InputError, match="could be a spreadsheet's dates"):
        column(range(45001, 45101, 5))
    assert kinds(column(range(40000, 50000, 500))).c == "number"
    assert column(days, numeric="c").X.c.tolist() == days


def test_the_option_decimal_leaves_a_sheet_s_own_numbers_alone(saved):
    data = load(saved(workbook(["1.250", "2,5"]), "t.xlsx"), decimal=",")
    assert data.X.values.tolist() == [[0.125, 1250], [1.125, 2.5]]


def test_decoding_asks_no_detector_and_obeys_a_given_encoding(saved, monkeypatch):
    monkeypatch.setattr(bs4.dammit, "_chardet_dammit", pytest.fail)
    text = "town,y\nŤahanovce,a\nKošice,b\n"
    for content in (text.encode("cp1250"), text.encode("utf-8-sig") + b"\xff"):
        with pytest.raises(InputError, match="Set the option encoding"):
            load(saved(content))
    with pytest.raises(InputError, match="not in the given encoding"):
        load(saved(text.encode("cp1250")), encoding="utf-8")
    assert load(saved(text.encode("utf-8-sig")), encoding="utf-8").X.town[1] == "Košice"


@pytest.mark.parametrize("south", [["ill", "fit"], ["0", "1"], ["Y", "no"], ["present"]])
def test_sites_must_call_their_classes_alike(with_column, south):
    files = [with_column(["yes", "no"] * 4, file="north.csv"), with_column(south * 4)]
    with pytest.raises(InputError, match=r"column 'c': .*north has 'no', 'yes'.* recode"):
        load(files, "c")
    assert load(files, "c", categorical="c").y.nunique() > 2


def test_sites_may_differ_in_which_classes_they_have(with_column):
    for classes in (["ill", "well"], ["ill,well", "ill,well,unsure", "well"]):
        files = [with_column(own.split(",") * 9, file=f"{own}.csv") for own in classes]
        assert set(load(files, "c").y) >= {"ill", "well"}


def test_a_category_of_one_site_is_reported_and_can_be_recoded(with_column):
    files = [with_column(["male", "female"], file="north.csv"), with_column(["M", "female"])]
    assert "only ward has 'M'" in str(load(files, "y").account)
    for recode in ({"c": {"M": "male"}}, [["C", "M", "male"]]):
        data = load(files, "y", recode=recode)
        assert (data.X.c.tolist(), data.account.notes) == (["male", "female"] * 2, ())


def test_a_header_of_two_rows_with_merged_cells(saved):
    book = openpyxl.Workbook()
    for row in [["age", "left", None, "right", None, "y"], [None, *["near", "far"] * 2]]:
        book.active.append(row)
    for i in range(8):
        book.active.append([i * 7 + 20, i + 0.5, i + 1.5, i + 2.5, 0.5, "ab"[i % 2]])
    for cells in ("A1:A2", "B1:C1", "D1:E1", "F1:F2"):
        book.active.merge_cells(cells)
    book.save(buffer := io.BytesIO())
    data = load(saved(buffer.getvalue(), "t.xlsx"), "y")
    assert list(data.X) == ["age", "left near", "left far", "right near", "right far"]
    assert len(data) == 8


def test_what_may_be_a_code_or_a_duration_is_noted(column):
    assert "leading zeros" in str(column(["02134", "10001", "94305"] * 4).account)
    assert "durations" in str(column([f"2:{10 + i}:05" for i in range(20)]).account)
    assert not column(["0.5", "0", "10"] * 4).account.notes


def test_sites_must_head_a_column_with_one_unit(saved):
    files = [
        saved(f"site,age,mass,y\n,years,{unit},\n{BODY}", f"{j}.csv")
        for j, unit in enumerate(["kg", "(KG)", "lb"])
    ]
    assert len(load(files[:2], "y")) == 16
    with pytest.raises(InputError, match=r"2\.csv, column 'mass' is headed 'lb', .* in 'kg'"):
        load(files, "y")


def test_sites_must_use_one_unit(with_column):
    files = [with_column([f"{i} {u}" for i in range(1, 30)], file=f"{u}.csv") for u in ("kg", "lb")]
    with pytest.raises(InputError, match=r"lb\.csv, row 2, column 'c': '1 lb' is not in 'kg'"):
        load(files, "y")
