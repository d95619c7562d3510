"""Replace a report only with a finished one, and destroy no file that is not retally's own.

A file is retally's own while it matches the checksum in its folder's record. Any other stays where
it is or, if the build needs its name, is renamed from `NAME.EXT` to `NAME.kept.EXT`.
"""

import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import SoftFileLock, Timeout

from retally.errors import InputError
from retally.publish import record
from retally.publish.checksums import is_unaltered

_SCRATCH = ".building-"


@contextmanager
def writing_in(out: Path, keys: Collection[str] = ()) -> Iterator[None]:
    """Have `out` to ourselves, once it is known to be safe to write these reports in."""
    out.mkdir(parents=True, exist_ok=True)
    # This kind leaves no file behind, and takes over from a holder that has died.
    lock = SoftFileLock(out / ".retally.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another build in {out} to end.", flush=True)
        lock.acquire()
    try:
        for scratch in out.glob(f"{_SCRATCH}*"):
            _clear_up(scratch, out / scratch.name.removeprefix(_SCRATCH))
        _refuse_foreign(out, keys)
        yield
    finally:
        lock.release()


@contextmanager
def replacing(report: Path) -> Iterator[Path]:
    """Give an empty folder, which takes the place of `report` if the block succeeds."""
    report = report.resolve()
    scratch = report.with_name(_SCRATCH + report.name)
    _clear_up(scratch, report)
    (scratch / "new").mkdir(parents=True)
    try:
        yield scratch / "new"
        if report.exists():
            report.rename(scratch / "old")
        (scratch / "new").rename(report)
    finally:
        _clear_up(scratch, report)


def overwrite(path: Path, content: str | bytes, checksum: str | None) -> None:
    """Write a file whole, over one that has `checksum`; anything else there is kept."""
    if path.is_file() and path.read_bytes() == _as_bytes(content):
        return
    if _is_there(path) and not _is_ours(path, checksum):
        _keep(path, path)
    write_whole(path, content)


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a reader finds the old text or the new, never half of one."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(_as_bytes(content))
    partial.replace(path)


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _refuse_foreign(out: Path, keys: Collection[str]) -> None:
    reports = record.report_folders(out)
    for folder in reports.values():
        record.read_record(folder)
    taken = [] if (out / record.SITE_RECORD).exists() else [out / n for n in record.SITE_FILES]
    taken += [out / key for key in keys if key not in reports]
    for path in taken:
        if _is_there(path) and not (path.is_dir() and not any(path.iterdir())):
            raise InputError(f"{path} is not a report and would be replaced: use another --out.")


def _clear_up(scratch: Path, report: Path) -> None:
    """Finish or undo a swap. A build may be killed at any step, and this can then run again."""
    old = scratch / "old"
    if old.exists() and not report.exists():
        old.rename(report)
    elif old.exists():
        written = record.written_files(old) if (old / record.RECORD).exists() else {}
        _carry_over(old, report, {old / name: checksum for name, checksum in written.items()})
    shutil.rmtree(scratch, ignore_errors=True)


def _carry_over(old: Path, new: Path, written: Mapping[Path, str]) -> None:
    # Files that the user added go first, so that they keep their names.
    for path in sorted(old.iterdir(), key=lambda path: (path in written, path)):
        if (
            any(path in file.parents for file in written)
            and not path.is_symlink()
            and path.is_dir()
        ):
            _carry_over(path, new / path.name, written)
        elif not _is_ours(path, written.get(path)):
            _keep(path, new / path.name, rename=path in written)


def _keep(path: Path, place: Path, rename: bool = True) -> None:
    # An edited export is renamed even if its name is free, or it would pass for the new run's.
    marks = (".kept" if number == 1 else f".kept-{number}" for number in count(1))
    names = (place.with_name(place.stem + mark + place.suffix) for mark in marks)
    free = place
    if rename or _is_there(place):
        free = next(name for name in names if not _is_there(name))
        print(f"Your {place.name} is kept as {free}")
    free.parent.mkdir(parents=True, exist_ok=True)
    path.rename(free)


def _is_ours(path: Path, checksum: str | None) -> bool:
    return checksum is not None and not path.is_symlink() and is_unaltered(path, checksum)


def _is_there(path: Path) -> bool:
    return path.exists() or path.is_symlink()
