import pickle

import numpy as np
import pandas as pd
import pytest

from retally import load
from retally.datasets import load_like
from retally.errors import InputError

BODY = "1,34.5,Süd,1,well\n2,51,Nord,2,ill\n3,47,Nord,3+,well\n4,29,Süd,3+,ill\n5,60,Süd,1,ill\n"
TRAINING = "id,age,ward,rooms,outcome\n" + BODY


@pytest.fixture
def ward(saved):
    return load(saved(TRAINING, "training.csv"), "outcome")


def test_columns_are_matched_by_name_and_every_row_stays(saved, ward):
    text = "ROOMS;extra;Ward ;ID;age\n1,0;x;süd;007;40,5\n2;x;West;008;\n?;;?;;n/a\n"
    new = load_like(saved(text), ward)
    assert list(new.X) == list(ward.X)
    np.testing.assert_array_equal(new.X.age, [40.5, np.nan, np.nan])
    assert new.X.ward[:2].tolist() == ["Süd", "West"]
    assert new.X.rooms[:2].tolist() == ["1", "2"]
    assert new.X.iloc[2].isna().all()
    assert new.origin["id"].tolist() == ["007", "008", ""]
    assert "Column 'ward': 'West' not in training (1 row)." in new.account.notes


def test_a_single_row_with_nothing_in_a_column(saved, ward):
    new = load_like(saved("age,ward,rooms\n,,1\n"), ward)
    assert new.X.dtypes.astype(str).tolist() == ["float64", "category", "category"]
    assert new.X.isna().values.tolist() == [[True, True, False]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("agee,ward,rooms\n1,Süd,1\n", "lacks the column 'age'. Did you mean 'agee'"),
        ("age,ward,rooms\nold,Süd,1\n", "row 2, column 'age': 'old' is not a number"),
        ("age,ward,rooms\nold,West,?\n3,Süd,1\n4,Süd,1\n", "row 2, column 'age': 'old'"),
        (BODY, "has no header with the names"),
    ],
)
def test_rows_that_do_not_fit(saved, ward, text, cause):
    with pytest.raises(InputError, match=cause):
        load_like(saved(text), ward)


def test_without_a_header_the_target_may_be_there_or_not(saved):
    data = load(saved("a,1.5,x\nb,2.5,y\na,3.5,x\nb,1.0,x\n", "t.data"), target=0)
    for text in ("?,9,y\n", "9,y\n"):
        assert load_like(saved(text), data).X.values.tolist() == [[9, "y"]]
    with pytest.raises(InputError, match="has 4 columns and no header"):
        load_like(saved("1,2,3,4\n"), data)


def test_rows_for_a_data_set_of_the_catalogue(saved):
    voting = load("voting")
    new = load_like(saved(voting.X[:50].to_csv(index=False)), voting)
    assert new.X.equals(voting.X[:50])


def test_texts_come_from_a_folder_a_file_or_a_table(saved):
    saved("one two", "corpus/a/1.txt")
    corpus = load(saved("three four", "corpus/b/1.txt").parents[1])
    saved("", "new/2.txt")
    file = saved("five, six", "new/1.txt")
    assert load_like(file.parent, corpus).X.tolist() == ["five, six", ""]
    assert load_like(file, corpus).origin["file"].tolist() == ["1.txt"]
    for text in ('n,body\n1,"five, six"\n2,\n', 'Text,other\n"five, six",a long remark\n,b\n'):
        assert load_like(saved(text), corpus).X.tolist() == ["five, six", ""]


KILOS = [f"{60 + i} kg" for i in range(20)]
SHARES = [f"{i}%" for i in range(20)]


@pytest.mark.parametrize(
    ("trained", "options", "new", "right"),
    [
        (KILOS, {}, ["71KG", "0", "-"], [71, 0, np.nan]),
        (KILOS, {}, ["71", "72"], [71, 72]),
        (["1,500", "2,500", "7"] * 4, {"decimal": "."}, ["3,500"], [3500]),
        ([1.5, -9, 2.5] * 4, {"missing": [-9]}, ["-9.0", "4"], [np.nan, 4]),
        ([1.5, "<1", 2.5] * 4, {"recode": {"c": {"<1": 0.5}}}, ["<1"], [0.5]),
        (["NA", "EU", "AS"] * 4, {}, ["NA", "?"], ["NA", np.nan]),
        (["north", "south"] * 4, {}, ["NA", "North."], [np.nan, "north"]),
        (["10", "20", "30+"] * 4, {}, ["10.0", "20"], ["10", "20"]),
        (["A1", "B2"] * 4, {}, ["a1", "b2"], ["A1", "B2"]),
        (["AA", "Aa"] * 4, {}, ["aa", "AA"], ["aa", "AA"]),
        (["01", "NA"] * 4, {"categorical": "c"}, ["NA", "?", "01"], ["NA", "?", "01"]),
    ],
)
def test_new_values_are_read_as_training_values_were(with_column, trained, options, new, right):
    schema = load(with_column(trained, sep="\t"), "y", **options).schema
    new = load_like(with_column(new, sep="\t"), pickle.loads(pickle.dumps(schema)))
    np.testing.assert_equal(new.X.c.tolist(), right)


@pytest.mark.parametrize(
    ("trained", "options", "new", "cause"),
    [
        (KILOS, {}, ["11 st"], "'11 st' is not in 'kg'"),
        ([f"{i} mIU" for i in range(20)], {}, ["5 MIU"], "'5 MIU' is not in 'miu'"),
        (SHARES, {}, ["0.15"], "'0.15' is not in '%'"),
        ([0.1, 0.25] * 4, {}, ["15%"], "'15%' has a unit"),
        (["female", "male"] * 4, {}, ["F", "M"], "none of training's .* recode"),
        (["007", "012"] * 4, {"categorical": "c"}, ["7"], "'7' where training has '007'"),
        (["V45", "250.10"] * 4, {}, ["250.1", "V45"], "'250.1' where training has '250.10'"),
    ],
)
def test_new_values_that_do_not_fit(with_column, trained, options, new, cause):
    like = load(with_column(trained), "y", **options)
    with pytest.raises(InputError, match=rf"new\.csv, .*column 'c'.*{cause}"):
        load_like(with_column(new, file="new.csv"), like)


@pytest.mark.parametrize(("units", "cell"), [("years,kg,\n", "{}.5"), ("", "{}.5 kg")])
def test_a_row_of_units_must_agree_with_training(saved, units, cell):
    rows = "".join(f"{20 + 3 * i},{cell.format(60 + i)},{'ab'[i % 2]}\n" for i in range(12))
    schema = load(saved(f"age,mass,y\n{units}{rows}"), "y").schema
    assert load_like(saved("age,mass\nyears,kg\n30,70\n40,77\n"), schema).X.mass[0] == 70
    with pytest.raises(InputError, match="column 'mass' is headed 'lb'"):
        load_like(saved("Age,Mass\nyears,lb\n30,154\n40,170\n"), schema)


@pytest.mark.parametrize("new", ["id\n7\n8\n", "id,n\nA7,1\nA8,2\n", "id,y\n7,spam\n8,ham\n"])
def test_no_id_number_or_label_stands_in_for_a_missing_text(saved, new):
    like = load(saved("id,text,y\n1,call me later,ham\n2,win a prize,spam\n"), "y", text="text")
    with pytest.raises(InputError, match="lacks the column 'text'"):
        load_like(saved(new), like)


def test_thousands_are_not_presumed_in_a_file_written_another_way(saved):
    like = load(saved("n;y\n0,627;a\n1,5;b\n"), "y")
    assert load_like(saved("n;y\n1.250;a\n"), like).X.n[0] == 1250
    assert load_like(saved("n,k\n1.250,0.5\n"), like).X.n[0] == 1.25
    with pytest.raises(InputError, match="decimals or thousands"):
        load_like(saved("n,y\n1.250,a\n"), like)


def test_recoding_new_rows_leaves_the_schema_alone(with_column, column):
    like, recode = column(["female", "male"] * 4), {"C": {"M": "male"}, "y": {"1": "a"}}
    assert load_like(with_column(["M"]), like, recode=recode).X.c[0] == "male"
    assert load_like(with_column(["M"]), like).X.c[0] == "M"


def test_the_code_page_of_training_serves_new_rows_that_are_not_utf_8(saved):
    text = "town,y\nŁódź,a\nOpole,b\n"
    like = load(saved(text.encode("cp1250")), "y", encoding="cp1250")
    for encoding in ("cp1250", "utf-8"):
        assert load_like(saved(text.encode(encoding)), like).X.town[0] == "Łódź"


def test_a_known_category_is_never_taken_for_a_total_or_a_remark(saved):
    like = load(saved("kind,n,y\ntotal,1.5,a\nin part,2,b\nnone,3,a\n"), "y")
    for last in ("total,5", "in part,"):
        assert len(load_like(saved(f"kind,n\nnone,1\n{last}\n"), like)) == 2


def test_nothing_that_is_passed_on_holds_a_person_or_a_folder(saved, tmp_path):
    people = np.repeat(np.arange(15), 4)
    table = pd.DataFrame({"Patient Name": [f"Ann Hidden{i}" for i in people], "y": people % 2})
    table = table.assign(visit_id=np.arange(60) + 880_000, age=people + 30.5)
    table["remark"] = [f"Hidden felt well on day {i}" for i in range(60)]
    text = f"Kept by Dr Hidden\n\n{table.to_csv(index=False)}\nSigned by Dr Hidden\n"
    data = load([saved(text, "a/ward.csv"), saved(text, "b/ward.csv")], "y", groups="patient name")
    new = load_like(saved(text), data.schema)
    passed_on = f"{data.account} {new.account} {pickle.dumps(data.schema)} {data.checksums}"
    assert [each for each in ("Hidden", "8800", tmp_path.name) if each in passed_on] == []
    assert list(data.checksums) == ["a/ward.csv", "b/ward.csv"]
    for each in (data, new):
        assert each.origin.iloc[0].tolist()[1:] == [4, "Ann Hidden0", "880000"]


def test_a_bundled_table_has_a_schema_too(saved):
    heart = load("heart")
    text = heart.X[::9].assign(sex=lambda X: X.sex.str.upper()).to_csv(index_label="patient_id")
    new = load_like(saved(text), heart.schema)
    assert new.X.equals(heart.X[::9].reset_index(drop=True))
    assert new.origin["patient_id"][1] == "9"
