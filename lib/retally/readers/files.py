"""A file's bytes and text, within the size limits."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from bs4 import UnicodeDammit

from retally.errors import InputError

MOST_BYTES = 2**30
MOST_CELLS = 200_000_000
MOST_COLUMNS = 100_000
MOST_FILES = 1_000_000
_UNPACKED_AT_ONCE = 2**27
_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def check_bytes(name: str, size: int) -> None:
    """Refuse a source that holds too many bytes."""
    if size > MOST_BYTES:
        raise InputError(
            f"{name} holds more than {MOST_BYTES / 2**20:,.0f} MB once unpacked, which is the "
            "limit. Save a sample of its rows."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table that has too many columns or cells."""
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns. The limits are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells."
        )


def is_hidden(path: Path) -> bool:
    """Whether an operating system or an editor left this file, rather than the user."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return hidden or path.name.lower() in ("thumbs.db", "desktop.ini") or path.name.endswith("~")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's refusal to open a file into a message."""
    try:
        yield
    except OSError as why:
        raise InputError(f"{why.filename or path} cannot be read: {why.strerror}.") from None


def unpack(path: Path) -> tuple[bytes, str]:
    """The content of a file that may be compressed, and the suffix that tells its format."""
    check_bytes(path.name, path.stat().st_size)
    suffix = path.suffix.lower()
    try:
        if suffix in _UNPACKERS:
            with _UNPACKERS[suffix](path) as file:
                return _within_limit(path.name, file), Path(path.stem).suffix.lower()
        if suffix == ".zip":
            return _only_member(path)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as why:
        raise InputError(f"{path.name} cannot be unpacked: {why}") from None
    return path.read_bytes(), suffix


def _only_member(path: Path) -> tuple[bytes, str]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not (m.is_dir() or is_hidden(Path(m.filename)))]
        if len(members) != 1:
            raise InputError(f"{path.name} holds {len(members)} files, not one. Unpack it first.")
        check_bytes(path.name, members[0].file_size)
        with archive.open(members[0]) as file:
            return file.read(members[0].file_size), Path(members[0].filename).suffix.lower()


def _within_limit(name: str, file: IO[bytes]) -> bytes:
    start = file.read(min(_UNPACKED_AT_ONCE, MOST_BYTES))
    # Seeking unpacks without keeping, so a file past the limit never fills the memory.
    size = file.seek(MOST_BYTES + 1)
    check_bytes(name, size)
    if size == len(start):
        return start
    file.seek(len(start))
    return start + file.read()


def is_binary(text: str) -> bool:
    """Whether a decoded file opens with more control characters than any text has."""
    start = text[:2000]
    return len(re.findall("[\x00-\x08\x0e-\x19]", start)) > len(start) / 50 + 1


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding used: the given one, a byte-order mark's, UTF-8 or Windows'."""
    # Statistical detectors misread short tables, even valid UTF-8 ones; a fixed order cannot.
    result = UnicodeDammit(
        content or b"\n",
        known_definite_encodings=[encoding] if encoding else [],
        user_encodings=["utf-8", "windows-1252"],
    )
    damaged = " with unreadable bytes" if result.contains_replacement_characters else ""
    return result.unicode_markup or "", f"{result.original_encoding}{damaged}"
