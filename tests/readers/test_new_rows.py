import numpy as np
import pytest

from retally import load
from retally.datasets import load_like
from retally.errors import InputError

BODY = "1,34.5,Süd,1,well\n2,51,Nord,2,ill\n3,47,Nord,3+,well\n4,29,Süd,3+,ill\n5,60,Süd,1,ill\n"
TRAINING = "id,age,ward,rooms,outcome\n" + BODY


@pytest.fixture
def saved(tmp_path):
    def save(text, name="new.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def ward(saved):
    return load(saved(TRAINING, "ward.csv"), "outcome")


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
