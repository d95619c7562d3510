"""A file's bytes and text, within the size limits."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from retally.errors import InputError
from retally.readers.options import Options

MOST_BYTES = 2**30
MOST_CELLS = 200_000_000
MOST_COLUMNS = 100_000
MOST_FILES = 1_000_000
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
def reading(name: object, doing: str = "read") -> Iterator[None]:
    """Turn a library's refusal into a message. Damaged files raise errors of every type."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as why:
        raise InputError(f"{name} cannot be {doing}: {' '.join(str(why).split())}") from why


def unpack(path: Path) -> tuple[bytes, str]:
    """The content of a file that may be compressed, and the suffix that tells its format."""
    check_bytes(path.name, path.stat().st_size)
    suffix = path.suffix.lower()
    with reading(path.name, "unpacked" if suffix in (*_UNPACKERS, ".zip") else "read"):
        if suffix in _UNPACKERS:
            with _UNPACKERS[suffix](path) as file:
                # Seeking unpacks without keeping, so a file past the limit never fills the memory.
                check_bytes(path.name, file.seek(MOST_BYTES + 1))
                file.seek(0)
                return file.read(), Path(path.stem).suffix.lower()
        if suffix != ".zip":
            return path.read_bytes(), suffix
        with zipfile.ZipFile(path) as archive:
            own = [m for m in archive.infolist() if not (m.is_dir() or is_hidden(Path(m.filename)))]
            if len(own) != 1:
                raise InputError(f"{path.name} holds {len(own)} files, not one. Unpack it first.")
            check_bytes(path.name, own[0].file_size)
            with archive.open(own[0]) as file:
                return file.read(own[0].file_size), Path(own[0].filename).suffix.lower()


def is_binary(text: str) -> bool:
    """Whether a decoded file opens with more control characters than any text has."""
    start = text[:2000]
    return len(re.findall("[\x00-\x08\x0e-\x19]", start)) > len(start) / 50 + 1


def decode(name: str, content: bytes, options: Options) -> tuple[str, str]:
    """The text and its encoding: the given one, a byte-order mark's, UTF-8 or the code page."""
    if options.encoding:
        try:
            return content.decode(options.encoding).removeprefix("\ufeff"), options.encoding
        except UnicodeError as why:
            raise InputError(f"{name} is not in the given encoding: {why}.") from None
    tried = ["utf-8", options.expected.code_page]
    # Latin-1 takes any bytes, so the library never asks whichever detector is installed.
    result = UnicodeDammit(content or b"\n", user_encodings=[*tried, "iso-8859-1"])
    text, encoding = result.unicode_markup or "", str(result.original_encoding)
    allowed = [mark] if (mark := result.detector.sniffed_encoding) else tried
    if encoding not in allowed and not is_binary(text):
        raise InputError(f"{name} is not in {' or '.join(allowed)}. Set the option encoding.")
    return text, encoding
