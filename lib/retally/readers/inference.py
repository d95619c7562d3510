"""What a column of the training data holds: numbers, categories, ids, dates or free text."""

import re
from collections import Counter
from statistics import fmean

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.column import FEW, Column
from retally.readers.grid import tidy
from retally.readers.numbers import GAPS_AMONG_NUMBERS, parse_number
from retally.readers.schema import Kind
from retally.readers.spellings import choose_spellings

_PERSON = "patient|subject|participant|customer|client|user|employee|student|person"
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|pid|uuid|guid|identifier|mrn|ssn)$|^id[\W_]|^(patient|subject|participant)$"
    rf"|^({_PERSON}|record|case|sample|serial|row)[\W_]?(id|no\.?|nr\.?|num|number|code)$"
    rf"|^(({_PERSON}|first|last|full|given|family|sur|fore)[\W_]?)?name$|^e-?mail$)|[a-z]I[dD]$"
)
INDEX_NAME = re.compile(r"(?i)index|idx|row|#|level_0|unnamed: \d[\d.]*|\.\.\.1|__index_level_0__")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?i)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|(19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- ]{_MONTH}\.?[- ,]+\d{{2,4}}|{_MONTH}\.? (\d\d?,? )?\d{{4}}"
    r"|[012]?\d(:[0-5]\d){1,2})([ T,].{0,30})?"
)
_DATE_NAME = re.compile(
    r"(?i)(^|[\W_])(?<!\w[\W_](to|at|on|by)[\W_])(?<!since[\W_])"
    r"(date|timestamp|datetime|dob)($|[\W_])"
)
# A spreadsheet's days, yyyymmdd, and Unix time in seconds and in milliseconds.
_DATES = (1e4, 6e4), (1900_0101, 2100_0101), (5e8, 4e9), (5e11, 4e12)
_PAIR = re.compile(r"[1-9]\d?\d? ?/ ?[1-9]\d?\d?( ?[a-zA-Z]+)?")
_MEASUREMENT = re.compile(r"\W{0,3}\d.{0,30}")
# Serial and telephone numbers, seats and plates open with a digit too.
_SERIAL = re.compile(r"\W*0\d.*|([ ()+/-]*\d){7,}|\d+[A-Z]|.*([-_][^\W\d]|[A-Z]\d\d).*")
# Chinese, Japanese and Thai put no spaces between words.
_UNSPACED = re.compile("[\u4e00-\u9fff\u3040-\u309f\u0e00-\u0e7f]")


def infer_kind(column: Column, is_unnamed_first: bool) -> Kind:
    """Decide from the column's declared type or, failing that, from its name and values."""
    if "date" in column.declared:
        return "date"
    if "category" in column.declared:
        return _kind_of_words(column)
    if all(own is not None for own in column.plain) and not np.isnan(column.numbers).all():
        return _kind_of_numbers(column, is_unnamed_first)
    if not column.sample:
        return "empty"
    # Where a sheet's format lapses, some of its dates stand as counts of days.
    dates = _share(column, _DATE)
    if dates and dates + _share(column, re.compile(r"[1-5]\d{4}(\.\d+)?")) > 0.7:
        if _share(column, re.compile(r"[\d:]+")) > 0.7:
            column.note("left out as times of day. If these are durations, write them as seconds.")
        return "date"
    if len(column.sample) > FEW and _share(column, _PAIR) > 0.8:
        column.field.unit = usual_unit(column.halves()[0])
        column.note(f"read as two numbers, the second called '{column.name} (2)'.")
        return "two numbers"
    is_numeric = "number" in column.declared or _are_numbers(column)
    return _kind_of_numbers(column, is_unnamed_first) if is_numeric else _kind_of_words(column)


def usual_unit(column: Column) -> str:
    """The unit that most of the column's distinct numbers carry, which may be none."""
    units = Counter(number.unit for word in column.sample if (number := parse_number(tidy(word))))
    return max(units, key=lambda unit: (units[unit], bool(unit)), default="")


def _share(column: Column, pattern: re.Pattern[str]) -> float:
    return fmean(bool(pattern.fullmatch(word)) for word in column.sample)


def _are_numbers(column: Column) -> bool:
    """Whether the cells are numbers, but for slips that reading them will then report."""
    unit, numbers, words = usual_unit(column), {}, {}
    for word, count in column.sample.items():
        number = parse_number(tidy(word))
        if number and (number.unit == unit or word == "0"):
            numbers[word] = count
        elif word not in GAPS_AMONG_NUMBERS:
            words[word] = count
    # Doses of 25% and 50% are levels, and an id may be 1001A.
    are_levels = len(numbers) <= min(5, sum(numbers.values()) / 2)
    if not numbers or (unit and are_levels) or ((unit or words) and ID_NAME.search(column.name)):
        return False
    share = sum(words.values()) / (sum(words.values()) + sum(numbers.values()))
    # "1, 2, 3, 4+" is a scale, and "1601, A/5 21171, PC 17599, ..." are codes.
    is_scale = len(numbers) <= FEW and share >= 0.05 and min(words.values()) > 1
    are_codes = len(words) > 2 * FEW and share >= 0.1
    are_words = share > 0.5 and (len(numbers) <= FEW or len(words) > FEW)
    # Many numbers beside "<5.5" or "154 lb" are measurements, however common those are.
    if (is_scale or are_codes or are_words) and not (len(numbers) > FEW and _measure(list(words))):
        if share < 0.9 and not unit:
            column.note(f"{share:.0%} of the cells are words, so it is not read as numbers.")
        return False
    column.field.unit = unit
    return True


def _measure(words: list[str]) -> bool:
    """Whether these look like measurements that are no plain numbers: <5.5, 5 ft 11, 3.2 ± 0.4."""
    like = [w for w in words if _MEASUREMENT.fullmatch(w) and not _SERIAL.fullmatch(w)]
    return len(like) > 0.8 * len(words) and len({re.sub(r"[\W\d]", "", w) for w in like}) <= FEW


def _kind_of_numbers(column: Column, is_unnamed_first: bool) -> Kind:
    numbers, name = column.numbers, column.name
    if column.field.unit:
        column.note(f"read as numbers in {column.field.unit!r}.")
        return "number"
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if np.isnan(low):
        return "empty"
    may_be_date = "number" not in column.declared and low >= _DATES[0][0]
    if may_be_date and _DATE_NAME.search(name) and any(a <= low <= high < b for a, b in _DATES):
        return "date"
    if "number" not in column.declared:
        _check_no_codes_merge(column)
    if low % 1 or np.nansum(numbers % 1):
        return "number"
    is_headed = column.parts[0][0].has_header
    if INDEX_NAME.fullmatch(name) or (is_unnamed_first and is_headed):
        # An index repeats where tables were joined, and then starts at 0 or 1.
        distinct = len(pd.unique(numbers))
        if distinct == len(numbers) or (low in (0, 1) and distinct >= min(FEW, len(numbers) / 2)):
            return "id"
    elif ID_NAME.search(name):
        enough = min(FEW, len(numbers) / 2)
        is_id = any(len(pd.unique(values)) >= enough for values in (numbers[:1000], numbers))
        # Floats cannot tell apart ids of sixteen digits and more.
        return "id" if is_id or high > 2**53 else "category"
    if counts_rows(column, is_unnamed_first):
        return "id"
    # 1 January 2000 and 2040 in a spreadsheet's count of days; sums of money are often round.
    if may_be_date and low >= 36526 and high < 51136 and np.nansum(numbers % 5):
        raise InputError(
            f"{column.place} holds whole numbers from {low:g} to {high:g}, which could be a "
            "spreadsheet's dates. List it in the option drop if they are, and else in numeric."
        )
    return "number"


def _check_no_codes_merge(column: Column) -> None:
    """Note leading zeros, and stop where one file often has both 250.1 and 250.10."""
    written, start = column.parts[0][1], column.numbers[:1000]
    if re.search(r"(?m)^ *0\d", "\n".join(filter(None, written[:100].to_pylist()))):
        column.note("read as numbers, despite leading zeros. The option categorical keeps codes.")
    if (distinct := len(set(start.tolist()))) > len(start) / 3:
        return
    if len(counts := Counter(written[:1000].to_pylist())) <= distinct:
        return
    common = {re.sub(r"\.0$", "", word.strip()): n for word, n in counts.items() if word and n > 2}
    if codes := choose_spellings(Counter(common), exact=False)[1]:
        raise InputError(
            f"{column.place} holds both {quoted(codes)}. List it in the option categorical if "
            "these are different codes, and else in numeric."
        )


def counts_rows(column: Column, is_unnamed_first: bool = False) -> bool:
    """Whether each file numbers its rows here, in any order, or has keys in an unnamed first."""

    def counts(values: NDArray[np.float64] | None) -> bool:
        if values is None or len(values) < 5:
            return False
        span, is_long = (np.ptp(values) + 1) / len(values), len(values) >= 2 * FEW
        if is_unnamed_first and is_long and span >= 0.9:
            return len(pd.unique(values)) >= len(values) * (0.9 if values.min() >= 1000 else 1)
        is_tight = 1 <= span <= 1.2 and len(pd.unique(values)) == len(values)
        return bool(is_tight and (is_long or values.min() in (0, 1)))

    return all(map(counts, column.plain))


def _kind_of_words(column: Column) -> Kind:
    (distinct, filled), words = column.tally, list(column.sample)[:200]
    if not distinct:
        return "empty"
    if ID_NAME.search(column.name) and distinct >= min(FEW, filled / 2):
        return "id"
    hardly_repeats = distinct > filled / 2 and (distinct > FEW or distinct == filled)
    is_declared, text = "category" in column.declared, "".join(words)
    is_prose = text.count(" ") >= 3 * len(words) or len(_UNSPACED.findall(text)) >= 8 * len(words)
    are_measured = hardly_repeats and distinct > FEW and _measure(words)
    are_many = hardly_repeats or (distinct > 5 * FEW and not is_declared)
    if is_prose and are_many and not are_measured:
        return "free text"
    if are_measured and not all(map(str.isdecimal, words)):
        raise InputError(
            f"{column.place} holds {counted(distinct, 'text')} that look like measurements "
            f"({quoted(words, 3)}). Write them as numbers in one unit, or list the column in the "
            "option numeric, categorical or drop."
        )
    return "id" if hardly_repeats and distinct > FEW / 2 else "category"
