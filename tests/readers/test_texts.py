import pandas as pd
import pytest

from retally import load
from retally.errors import InputError

TEXTS = {
    "sport/1.txt": 'The match, "a classic",\nended in a draw',
    "sport/2.txt": "She won the café cup in May",
    "tech/1": "A new chip; faster than before",
    "tech/old/2.txt": "The phone bends but does not break",
}
LABELS = ["sport", "sport", "tech", "tech"]
TABLE = pd.DataFrame({"id": list("abcd"), "body": TEXTS.values(), "topic": LABELS})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def test_a_folder_gives_its_texts_and_says_what_it_left_out(tmp_path):
    saved = {
        "sport/1.txt": TEXTS["sport/1.txt"].replace("\n", "\r\n").encode("utf-16"),
        "sport/2.txt": TEXTS["sport/2.txt"].encode("cp1252"),
        **{"sport/.DS_Store": "x", ".git/a": "x", "tech/a.pdf": "x", "tech/blob": b"\0\0\1"},
        **{"tech/empty.txt": "", "README": "About these texts"},
    }
    data = load(write(tmp_path, TEXTS | saved))
    assert (data.X.tolist(), data.y.tolist()) == (list(TEXTS.values()), LABELS)
    assert data.origin["file"].tolist() == list(TEXTS)
    notes = " ".join(data.account.notes)
    assert "2 files not in plain text" in notes
    assert "1 row without a label" in notes
    assert "1 row without text" in notes
    assert "windows-1252 (1)" in data.account.files.encoding[0]


def test_a_folder_s_checksum_follows_its_labels(tmp_path):
    before = load(write(tmp_path, TEXTS)).checksums
    (tmp_path / "tech/1").rename(tmp_path / "sport/3")
    assert load(tmp_path).checksums != before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", TABLE.to_csv(index=False)),
        ("t.tsv", TABLE.to_csv(index=False, sep="\t", header=False)),
        ("t.jsonl", TABLE.to_json(orient="records", lines=True)),
        ("t.parquet", TABLE.to_parquet()),
    ],
)
def test_a_table_gives_the_same_corpus(tmp_path, name, content):
    data = load(write(tmp_path, {name: content}) / name, target=-1, text=True)
    assert (data.X.tolist(), data.y.tolist()) == (list(TEXTS.values()), LABELS)


def test_tabs_without_quoting_keep_their_quotes(tmp_path):
    lines = ['"Hello, she said to me\tham', 'Win a "big" prize today\tspam'] * 2
    data = load(write(tmp_path, {"t.tsv": "\n".join(lines)}) / "t.tsv", 1, text=True)
    assert data.X.tolist() == [line.partition("\t")[0] for line in lines]


def test_text_beside_other_features_is_a_corpus_only_if_asked(tmp_path):
    path = write(tmp_path, {"t.csv": TABLE.assign(id=[0.5, 1, 2, 3]).to_csv(index=False)}) / "t.csv"
    assert list(load(path, "topic").X) == ["id"]
    assert load(path, "topic", text="Body").X.tolist() == list(TEXTS.values())


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": "x"}, "holds no plain text files"),
        ({"train/a/1": "x", "test/a/1": "y"}, "is split into 'test', 'train'"),
        ({"a/1": "x", "a/2": "y"}, "one class only"),
    ],
)
def test_a_folder_that_cannot_be_used(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        load(write(tmp_path, files))


def test_a_slip_in_a_column_that_a_corpus_does_not_use_stops_nothing(tmp_path):
    table = TABLE.assign(stars=[1.5, 2, 3, "many"]).to_csv(index=False)
    assert len(load(write(tmp_path, {"t.csv": table}) / "t.csv", "topic", text=True)) == 4
