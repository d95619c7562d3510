"""The text corpora, which are read from two wheels in the user's cache and never committed.

Their texts belong to their publishers. The wheels serve as archives only: neither is installed,
and none of their code runs.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

import pandas as pd
import platformdirs

from retally import paths
from retally.datasets.dataset import Dataset
from retally.errors import InputError

CACHE_VARIABLE = "RETALLY_CACHE"
_HEADER_LINES = 4


def archive_path(entry: dict[str, Any]) -> Path:
    """Where the wheel that holds a corpus is kept."""
    folder = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("retally")
    return Path(folder) / str(entry["archive"])


def is_cached(entry: dict[str, Any]) -> bool:
    """Whether the wheel is in the cache, whole and unaltered."""
    path = archive_path(entry)
    return path.is_file() and paths.sha256(path) == entry["sha256"]


def fetch(name: str, entry: dict[str, Any]) -> Path:
    """The checked wheel, downloaded if the cache has no sound copy."""
    path = archive_path(entry)
    if is_cached(entry):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Only a checked file is moved into place, so an interrupted download leaves nothing.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            _download(name, entry, Path(folder)).replace(path)
    except OSError as error:
        raise InputError(
            f"The corpus {name!r} cannot be saved in {path.parent} ({error.strerror}). "
            f"Set {CACHE_VARIABLE} to a folder that you can write to."
        ) from error
    return path


def _download(name: str, entry: dict[str, Any], folder: Path) -> Path:
    # pip knows the user's index, proxy and certificates; with wheels only, it runs no setup code.
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
    command += ["--no-cache-dir", "--no-input", "--retries", "2", "--disable-pip-version-check"]
    pinned = folder / "requirements.txt"
    pinned.write_text(f"{entry['requirement']} --hash=sha256:{entry['sha256']}\n", encoding="utf-8")
    command += ["--no-color", "--dest", str(folder), "--requirement", str(pinned)]
    # Nothing is installed, so a rule against installing outside a virtual environment is moot.
    env = os.environ | {"PIP_REQUIRE_VIRTUALENV": "0"}
    pip = subprocess.run(command, capture_output=True, text=True, errors="replace", env=env)
    wheel = folder / str(entry["archive"])
    if "DO NOT MATCH THE HASHES" in pip.stderr:
        raise InputError(
            f"The download of {wheel.name} does not match its checksum and was discarded. "
            "Try again, or point pip at another package index."
        )
    if pip.returncode or not wheel.is_file():
        reason = (pip.stderr.strip().splitlines() or ["no file arrived"])[-1]
        raise InputError(
            f"The corpus {name!r} has no sound copy in the cache and could not be downloaded "
            f"(pip: {reason}). With a network, run `retally data --fetch {name}`; "
            f"or copy {wheel.name} from another machine into {folder.parent}."
        )
    return wheel


def load_corpus(name: str, entry: dict[str, Any]) -> Dataset:
    """Read a corpus of the catalogue, with its published split if it has one."""
    with ZipFile(fetch(name, entry)) as archive:
        if "folder" in entry:
            rows, is_test = _folder_per_class(archive, entry["folder"]), None
        else:
            train, test = (_line_per_document(archive, entry[part]) for part in ("train", "test"))
            rows = train + test
            is_test = pd.Series([False] * len(train) + [True] * len(test), name="is_test")
    labels, texts = zip(*rows, strict=True)
    return Dataset(
        name,
        pd.Series(texts, name="text", dtype="str"),
        pd.Series(labels, name=entry["target"], dtype="str"),
        is_test=is_test,
        checksums={name: entry["sha256"]},
    )


def _folder_per_class(archive: ZipFile, folder: str) -> list[list[str]]:
    members = sorted(each for each in archive.namelist() if each.startswith(folder))
    # One BBC article has a Latin-1 pound sign, which is no part of any term.
    return [
        [PurePosixPath(member).parent.name, archive.read(member).decode(errors="replace")]
        for member in members
    ]


def _line_per_document(archive: ZipFile, member: str) -> list[list[str]]:
    lines = archive.read(member).decode().splitlines()
    return [line.split("\t") for line in lines[_HEADER_LINES:]]
