"""Random tables come back whole or in parts; damaged files give a result or an `InputError`.

`RETALLY_FUZZ=20` runs twenty times as many cases.
"""

import csv
import gzip
import io
import os
import pickle
import random
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from retally import load
from retally.datasets import load_like
from retally.errors import InputError
from retally.readers.delimited import read_delimited
from retally.readers.options import Options

SCALE = int(os.environ.get("RETALLY_FUZZ", "1"))
LEVELS = [
    ["yes", "no"],
    ["1", "2", "3+"],
    ["NA", "EU", "AS"],
    ["AA", "Aa", "aa"],
    ["V45", "250.1", "250.10"],
    ["None", "Total", "New York", "Zürich"],
    ['a "b"', "c, d", "e;f"],
]
NUMBERS = ["{:.0f}", "{:.3f}", "{:,.3f}", "{:,.0f}", "{:.1f} kg", "{:.0f}%", "${:,.2f}"]
FORMATS = [",", ";", "\t", "|", " ", "xlsx", "jsonl", "parquet", "arff"]


class Case:
    """A table, its true values, and a way to write any of its rows."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.format, height = rng.choice(FORMATS), rng.randint(40, 60)
        self.is_text, is_typed = len(self.format) == 1, self.format in ("parquet", "arff")
        self.decimal = rng.choice(".,") if self.is_text else "."
        self.header = not self.is_text or rng.random() < 0.8
        self.title = "Survey\n\n" * (self.header and rng.random() < 0.2)
        self.encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        self.line_end, self.quoting = rng.choice(["\n", "\r\n", "\r"]), rng.choice([0, 1])
        self.gap = rng.choice(["?", "n/a", "?" if self.format == " " else ""])
        swap = str.maketrans(",.", ".," if self.decimal == "," else ",.")
        true, written, self.options = {}, {}, {}
        for name in "abcde"[: rng.randint(2, 5)]:
            if rng.random() < 0.5:
                levels = rng.choice(LEVELS)
                true[name] = written[name] = levels * 3 + rng.choices(levels, k=height)
            else:
                form, top = rng.choice(NUMBERS), rng.choice([90, 3000])
                if form == "{:,.0f}":
                    # Nothing in the file need tell 1.285 from 1,285.
                    self.options["decimal"] = self.decimal
                cells = [form.format(rng.uniform(1, top)) for _ in range(height)]
                true[name] = [float(cell.strip("$% kg").replace(",", "")) for cell in cells]
                written[name] = true[name] if is_typed else [c.translate(swap) for c in cells]
        self.true, self.written = (
            pd.DataFrame({name: cells[:height] for name, cells in each.items()})
            for each in (true, written)
        )
        gaps = np.random.default_rng(seed).random(self.true.shape) < 0.15
        gaps[:12] = False
        self.true, self.written = self.true.mask(gaps), self.written.mask(gaps)
        self.written["y"] = rng.choices(["ill", "well"], k=height - 4) + ["ill", "well"] * 2
        self.cut = rng.randint(30, height - 1)

    def content(self, rows):
        table = self.written[rows]
        if self.is_text:
            marks = {"sep": self.format, "lineterminator": self.line_end, "na_rep": self.gap}
            text = table.to_csv(index=False, header=self.header, quoting=self.quoting, **marks)
            return (self.title + text).encode(self.encoding)
        if self.format == "jsonl":
            return table.to_json(orient="records", lines=True).encode()
        if self.format == "arff":
            types = ("real" if kind == "float" else "string" for kind in table.dtypes)
            lines = [f"@attribute {name} {kind}" for name, kind in zip(table, types, strict=True)]
            cells = table.map(lambda cell: "?" if pd.isna(cell) else repr(cell))
            return "\n".join([*lines, "@data", *cells.agg(",".join, axis=1)]).encode()
        write = table.to_excel if self.format == "xlsx" else table.to_parquet
        write(buffer := io.BytesIO(), index=False)
        return buffer.getvalue()

    @property
    def name(self):
        return "t.txt" if self.is_text else f"t.{self.format}"


def same(X, true):
    return np.array_equal(*(each.astype(object).fillna("gap") for each in (X, true)))


@pytest.mark.parametrize("first", range(0, 120 * SCALE, 30))
def test_new_rows_read_as_they_did_in_the_whole(saved, first):
    for seed in range(first, first + 30):
        case = Case(seed)
        options = case.options
        training = saved(case.content(slice(case.cut)), f"training/{case.name}")
        try:
            like = load(training, "last", **options)
        except InputError as refusal:
            if "decimals or thousands" not in str(refusal):
                raise
            like = load(training, "last", **(options := {"decimal": case.decimal}))
        whole = load(saved(case.content(slice(None)), case.name), "last", **options)
        schema = pickle.loads(pickle.dumps(like.schema))
        new = load_like(saved(case.content(slice(case.cut, None)), case.name), schema)
        assert same(whole.X, case.true), seed
        assert same(new.X, case.true[case.cut :]), seed
        assert new.X.dtypes.equals(like.X.dtypes), seed


def test_fields_are_those_that_python_s_csv_module_writes():
    rng = random.Random(0)
    for _ in range(200 * SCALE):
        rows = [
            ["x" + "".join(rng.choices('ab ,"\né', k=rng.randint(0, 3))) for _ in range(width)]
            for width in rng.choices([1, 2, 3, 3, 3], k=rng.randint(1, 6))
        ]
        csv.writer(text := io.StringIO(), quoting=rng.choice([0, 1])).writerows(rows)
        grid = read_delimited("t", text.getvalue().encode(), "", Options(separator=","))
        found = zip(*(column.to_pylist() for column in grid.columns), strict=True)
        assert [list(row[:n]) for row, n in zip(found, grid.lengths, strict=True)] == rows


SCRAPS = [
    *"\"',;\t| \n\r\0{}%?\\-.(/0é²٣\ufeff\x1a\xa0",
    '""',
    "\n\n",
    "@data",
    "1e999",
    "9" * 5000,
]
SCRAPS += ["Total", "y", "NaN", "[", "null", "\\ud800", "120/80", "2019"]


def damaged(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.8:
        # Damage a part of the workbook, since the archive's checksums would catch all else.
        source = zipfile.ZipFile(io.BytesIO(content))
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for name in source.namelist():
                part = source.read(name)
                archive.writestr(name, damaged(part, rng) if "sheet1" in name else part)
        return copy.getvalue()
    content = bytearray(content[: rng.choice([None, None, rng.randrange(len(content))])])
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at = rng.randint(0, rng.choice([len(content), min(60, len(content))]))
        scrap = rng.choice(
            [rng.choice(SCRAPS).encode(), rng.randbytes(1), content[at : at + 40], b""]
        )
        content[at : at + rng.choice([0, 1, 8, len(scrap)])] = scrap
    return bytes(content)


@pytest.mark.parametrize("first", range(0, 40 * SCALE, 10))
def test_a_damaged_file_gives_a_result_or_a_message(saved, first):
    results = 0
    for seed in range(first, first + 10):
        case, rng = Case(seed), random.Random(seed)
        case.encoding = "utf-8"
        sound = saved(case.content(slice(None)), f"sound/{case.name}")
        like, content = (
            load(sound, -1, decimal=case.decimal),
            case.content(slice(rng.randint(1, 30))),
        )
        for _ in range(12):
            path = saved(damaged(content, rng), case.name)
            if rng.random() < 0.05:
                path = saved(damaged(gzip.compress(content, mtime=0), rng), f"{case.name}.gz")
            with suppress(InputError):
                results += (
                    len(load(rng.choice([path, [sound, path]]), rng.choice(["y", -1, None]))) > 0
                )
            with suppress(InputError):
                assert list(load_like(path, like).X) == list(like.X)
    assert results
