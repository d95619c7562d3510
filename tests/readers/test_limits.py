import gzip
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest

from retally import load
from retally.errors import InputError
from retally.readers import files


def test_a_file_past_the_limit_is_not_opened(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(files.MOST_BYTES + 1)
    with pytest.raises(InputError, match="more than 1,024 MB"):
        load(tmp_path / "large.csv")


def test_a_packed_file_past_the_limit_is_never_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 2**25)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2**18) * 33)
    tracemalloc.start()
    with pytest.raises(InputError, match="more than 32 MB"):
        files.unpack(tmp_path / "t.csv.gz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21


@pytest.mark.parametrize("name", ["t.zip", "t.xlsx", "t.parquet", "texts"])
def test_each_packed_format_is_measured_unpacked(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "MOST_BYTES", 20_000)
    path, table = tmp_path / name, pd.DataFrame({"a": ["x" * 100] * 1000})
    if name == "t.zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("t.csv", table.to_csv())
    elif name == "texts":
        path.mkdir()
        for each in "ab":
            (path / each).write_text("x" * 15_000)
    else:
        (table.to_excel if name == "t.xlsx" else table.to_parquet)(path, index=False)
    assert path.stat().st_size < files.MOST_BYTES
    with pytest.raises(InputError, match="once unpacked"):
        load(path)


def test_a_stray_cell_in_a_far_corner_is_refused_before_the_sheet_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", "b"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="spans 1,048,576 rows and 16,384 columns"):
        load(tmp_path / "t.xlsx")


def test_too_many_columns(tmp_path):
    (tmp_path / "t.csv").write_text("1," * files.MOST_COLUMNS + "1\n")
    with pytest.raises(InputError, match="100,001 columns"):
        load(tmp_path / "t.csv")
