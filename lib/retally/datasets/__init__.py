"""The catalogue's data sets, and the way in to the readers of a user's own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from retally.datasets.catalogue import load_named
from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.paths import catalogue
from retally.suggest import suggestion

if TYPE_CHECKING:
    from retally.readers.schema import Schema

__all__ = ["Dataset", "catalogue", "load", "load_like", "table_names"]

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def load(source: Source, target: str | int | None = None, **options: Any) -> Dataset:
    """Load a data set of the catalogue, a file, a folder of texts, or several files as one.

    A column is given by its name, in any case, or by its position: 0 is the first, -1 the last.
    The result's `account` says what was read and what was left out.

    Parameters
    ----------
    source : str, path or list of them
        Several files are matched by column name; `database` tells which one a row came from.
    target : column, optional
        The classes. A folder's are its subfolders.
    groups : column, optional
        Rows that share a value stay on one side of every split. By default, the one id that
        repeats; False for none.
    database : column, optional
        The site that each row came from, where one file holds them all.
    text : column or bool, optional
        Read this column as a corpus. True finds the column, and False insists on a table.
    sheet : str or int, optional
        The sheet of a workbook that has data in several.
    encoding : str, optional
        For a file that is neither Unicode nor in Windows' Western code page.
    separator, decimal : str, optional
        The marks between fields and before decimals, where the file leaves them in doubt.
    header : int, optional
        The row with the column names, counted from 1, or 0 if there is none.
    missing : list of str, optional
        Further spellings of a gap, such as "unknown" or "-999".
    categorical, numeric, drop : list of columns, optional
        Take these as categories exactly as written, take them as numbers, or leave them out.
    recode : dict, optional
        Values to replace before all else, by column: ``{"sex": {"M": "male"}}``.

    Examples
    --------
    >>> load("pima")
    <Dataset pima: 768 rows, 8 features, 2 classes>
    """
    sources = _listed(source)
    if len(sources) == 1 and isinstance(sources[0], str) and sources[0] in catalogue():
        return _named(sources[0], {"target": target, **options})
    # The readers' libraries take a while to import, and the catalogue needs none of them.
    from retally.readers.options import Options
    from retally.readers.tables import read_tables

    return read_tables(_paths(sources), Options.of(target=target, **options))


def load_like(source: Source, like: "Dataset | Schema", **options: Any) -> Dataset:
    """Load rows to predict as a data set was read, given that or only its `schema`.

    Columns are matched by name, and there is one row for each row. Gaps and unseen categories
    are kept. Of `load`'s options, those about the file apply, and `missing` and `recode`.
    """
    from retally.readers.new_rows import read_like

    schema = like.schema if isinstance(like, Dataset) else like
    return read_like(_paths(_listed(source)), schema, options)


def table_names(use: str, medical: bool = False) -> list[str]:
    """The catalogue's "development" or "judging" tables: all of them, or the medical ones."""
    if use not in ("development", "judging"):
        raise InputError(f"Tables are for 'development' or for 'judging', not for {use!r}.")
    entries = {name: entry for name, entry in catalogue().items() if entry.get("use") == use}
    return [name for name, entry in entries.items() if entry.get("medical") or not medical]


def _listed(source: Source) -> list[str | os.PathLike[str]]:
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources or not all(isinstance(each, str | os.PathLike) and each for each in sources):
        raise InputError("The data must be a name in the catalogue, a path or a list of paths.")
    return sources  # type: ignore[return-value]


def _named(name: str, options: dict[str, Any]) -> Dataset:
    dataset = load_named(name)
    harmless = {"target": [dataset.y.name], "text": [True, False], "groups": [False]}
    if any(v not in [None, "", [], (), *harmless.get(k, [])] for k, v in options.items()):
        raise InputError(
            f"{name!r} is in the catalogue, with the target {dataset.y.name!r}, and takes no "
            f"reading options. For a file of that name, write ./{name}."
        )
    return dataset


def _paths(sources: Sequence[str | os.PathLike[str]]) -> list[Path]:
    paths = [Path(each).expanduser() for each in sources]
    for path in paths:
        if path.is_file() or path.is_dir():
            continue
        if len(path.parts) == 1 and not path.suffix:
            advice = suggestion(path.name, catalogue())
            raise InputError(f"No data set or file is called {path.name!r}. {advice}")
        beside = sorted(path.parent.glob(f"*{path.suffix}")) if path.parent.is_dir() else []
        advice = suggestion(path.name, [each.name for each in beside]) if beside else ""
        raise InputError(f"There is no file {path}. {advice}".strip())
    return paths
