"""A corpus as a folder of text files, with a subfolder for each class."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path

import numpy as np

from retally.errors import InputError
from retally.readers import files
from retally.readers.account import counted, quoted
from retally.readers.grid import Grid, to_columns
from retally.readers.options import Options

FOLDER = "folder of texts"
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
_NOT_TEXT = re.compile(
    r"\.(pdf|docx?|odt|rtf|pptx?|xls[xmb]?|ods|csv|tsv|jsonl?|arff|parquet|png|jpe?g|gif|tiff?"
    r"|mp[34]|wav|zip|gz|bz2|xz)"
)


def read_texts(folder: Path, name: str, options: Options) -> Grid:
    """One row for each file, labelled by the subfolder that it is in."""
    found, other, size = [], [], 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [each for each in folders if not files.is_hidden(Path(each))]
        for path in (Path(parent, each) for each in names if not files.is_hidden(Path(each))):
            if _NOT_TEXT.fullmatch(path.suffix.lower()) or not path.is_file():
                other.append(path.name)
                continue
            found.append(path.relative_to(folder))
            files.check_bytes(name, size := size + path.stat().st_size)
            if len(found) > files.MOST_FILES:
                raise InputError(f"{name} holds more than {files.MOST_FILES:,} files, the limit.")
    if not found:
        advice = f" Give a table by its own path; it has {quoted(sorted(other))}." if other else ""
        raise InputError(f"{name} holds no plain text files.{advice}")
    found.sort(key=lambda path: path.parts)
    if splits := {path.parts[0] for path in found if len(path.parts) > 2} & _SPLITS:
        raise InputError(f"{name} is split into {quoted(sorted(splits))}. Give one of those.")
    rows, encodings, checksum = [], Counter[str](), hashlib.sha256()
    for path in found:
        content = (folder / path).read_bytes()
        text, encoding = files.decode(f"{name}/{path}", content, options)
        if files.is_binary(text):
            other.append(path.name)
            continue
        place = os.fsencode(path.as_posix())
        checksum.update(place + b"\0" + hashlib.sha256(content).digest())
        label, slash, _ = (shown := place.decode(errors="replace")).partition("/")
        rows.append([shown, text, label if slash else ""])
        encodings[encoding] += 1
    columns, numbers = to_columns(name, rows, 3), np.arange(len(rows)) + 1
    used = ", ".join(f"{each} ({n:,})" for each, n in encodings.most_common())
    grid = Grid(
        name, FOLDER, columns, numbers, ["file", "text", "class"], used, {"class": "category"}
    )
    grid.checksums = {name: checksum.hexdigest()}
    if other:
        grid.notes.append(f"{name}: left out {counted(len(other), 'file')} not in plain text.")
    return grid
