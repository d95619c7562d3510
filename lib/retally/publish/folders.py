"""Replace a report only with a finished one, and never overwrite what retally did not write."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from retally.errors import InputError
from retally.publish.record import RECORD, SITE_FILES, SITE_RECORD, read_record

_PREFIX = ".building-"


def prepare(out: Path, keys: list[str]) -> None:
    """Check that `out` is safe to write in, and clear up after any build that was killed."""
    for leftover in out.glob(f"{_PREFIX}*"):
        pid, _, key = leftover.name.removeprefix(_PREFIX).partition("-")
        if pid.isdigit() and not psutil.pid_exists(int(pid)):
            _discard(leftover, out / key)
    ours = (out / SITE_RECORD).exists()
    foreign = [out / name for name in SITE_FILES if not ours and (out / name).exists()]
    foreign += [out / k for k in keys if not (out / k / RECORD).exists() and _holds_files(out / k)]
    if foreign:
        raise InputError(f"{foreign[0]} is not a report and would be replaced: use another --out.")
    out.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(report: Path) -> Iterator[Path]:
    """Give an empty folder, which takes the place of `report` if the block succeeds."""
    workshop = report.parent / f"{_PREFIX}{os.getpid()}-{report.name}"
    (workshop / "new").mkdir(parents=True)
    try:
        yield workshop / "new"
        if report.exists():
            _keep_added_files(report, workshop / "new")
            report.rename(workshop / "old")
        (workshop / "new").rename(report)
    finally:
        _discard(workshop, report)


def write_whole(path: Path, text: str) -> None:
    """Write a file so that a reader finds the old text or the new, never half of one."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(text.encode())
    partial.replace(path)


def _holds_files(path: Path) -> bool:
    return path.is_file() or any(path.glob("*"))


def _discard(workshop: Path, report: Path) -> None:
    # A build can end between the two renames.
    if (workshop / "old").exists() and not report.exists():
        (workshop / "old").rename(report)
    shutil.rmtree(workshop, ignore_errors=True)


def _keep_added_files(old: Path, new: Path) -> None:
    generated = {RECORD, *read_record(old)["files"]} if (old / RECORD).exists() else set()
    for file in old.rglob("*"):
        name = file.relative_to(old)
        if file.is_file() and name.as_posix() not in generated and not (new / name).exists():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, new / name)
