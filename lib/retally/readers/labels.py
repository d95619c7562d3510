"""The classes of the training data, and whether its sites write their categories alike."""

import re
from typing import Any

import numpy as np
import pandas as pd

from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.column import FEW, Column
from retally.readers.numbers import GAPS_AMONG_NUMBERS, parse_number

_MOST_NUMBERED_CLASSES = 30
_WHOLE = re.compile(r"([+-]?(?:0|[1-9][0-9]{0,14}))(?:[.,]0*)?")


def read_labels(column: Column, as_written: bool) -> "pd.Series[Any]":
    """Each row's class, as a whole number or a word; a gap for a row without one."""
    if not as_written:
        _check_classes(column)
    classes = column.categories()
    levels = list(classes.categories)
    if not (as_written or "category" in column.declared):
        # Among numbered classes a dash is a gap, but None is a class.
        words = [level for level in levels if not parse_number(level)]
        if (
            set(words) <= GAPS_AMONG_NUMBERS - {"none", "None", "NONE"}
            and len(levels) > len(words) + 1
        ):
            classes = classes.remove_categories(words)
            levels = list(classes.categories)
    whole = {level: int(match[1]) for level in levels if (match := _WHOLE.fullmatch(level))}
    if len(set(whole.values())) == len(levels) and not as_written:
        return pd.Series(classes.rename_categories(whole), name=column.name).astype("Int64")
    words = classes.categories.array.take(classes.codes, allow_fill=True)
    return pd.Series(words, name=column.name)


def _check_classes(column: Column) -> None:
    distinct, filled = column.tally
    numbers = [word for word in column.sample if parse_number(word)]
    is_whole = not any(re.search(r"[.,]\d*[1-9]", word) for word in numbers)
    most = min(_MOST_NUMBERED_CLASSES if is_whole else FEW, max(filled / 2, 3 + 2 * is_whole))
    are_numbers = len(numbers) > max(most, len(column.sample) / 2)
    if are_numbers and "category" not in column.declared:
        raise InputError(
            f"{column.place} holds {distinct:,} different numbers ({quoted(numbers, 3)}): a "
            "continuous target, and these methods predict classes. Cut it into bands or, if "
            "these are classes, list it in the option categorical."
        )
    if distinct > max(filled / 2, FEW):
        raise InputError(
            f"{column.place} has {distinct:,} different values in {counted(filled, 'row')} "
            f"({quoted(column.sample, 3)}), so it does not hold classes."
        )


def _count_by_site(values: Any, sites: "pd.Series[str]") -> pd.DataFrame:
    """How often each site has each category, without the sites that have none."""
    return pd.crosstab(sites.to_numpy(), np.asarray(values.astype(object)))


def check_same_classes(column: Column, y: Any, sites: "pd.Series[str]") -> None:
    """Refuse two common classes that never meet at a site, as yes and present would not."""
    table = (counts := _count_by_site(y, sites)).to_numpy()
    present = table > 0
    sizes, share = table.sum(axis=0), table.sum(axis=0) / (table.sum(axis=1) @ present)
    common = np.flatnonzero((sizes >= FEW) | ((sizes > 1) & (share >= 0.2)))[:1000]
    never_meet = ~(present[:, common].T @ present[:, common])
    # A file for each class is sound, so one of the two must stand beside some other class.
    has_company = present[present.sum(axis=1) > 1].any(axis=0)[common]
    for pair in np.argwhere(never_meet & has_company)[:1]:
        sides = [counts.iloc[table[:, common[k]].argmax()] for k in sorted(pair)]
        told = " but ".join(f"{own.name} has {quoted(own.index[own > 0])}" for own in sides)
        raise InputError(
            f"{column.place}: {told}. Give the same class the same name with the option recode "
            "or, if they do differ, list the column in categorical."
        )


def note_lone_categories(column: Column, values: Any, sites: "pd.Series[str]") -> None:
    """Say which categories one site alone uses, since another may have its own word for them."""
    counts = _count_by_site(values, sites)
    lone = counts.loc[:, (counts > 0).sum() == 1]
    for site, own in list(lone[lone.any(axis=1)].iterrows())[:5] if len(counts) > 1 else ():
        words = own.index[own > 0]
        shown = quoted(words) if counts.shape[1] <= 2 * FEW else counted(len(words), "value")
        column.note(f"only {site} has {shown}. The option recode joins two words for one thing.")
