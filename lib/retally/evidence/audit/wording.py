"""An audit in words. They say what was computed, and never why a table is as it is."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from retally.evidence.audit.findings import Audit
from retally.evidence.audit.lattice import SIGNIFICANT, Lattice, smallest_fit
from retally.evidence.audit.protocol import Protocol

MOST_LISTED = 5
UNEXPLAINED = "its cause is unknown, and the authors were not contacted"
"""Stands in every sentence that gives an offset, so that none is quoted without it."""


def describe(found: Audit, places: Sequence[str] | None = None, rows: int | None = None) -> str:
    """Paragraphs on the cells, the lattice and the protocol.

    `places` says where each cell is, and `rows` is the size of the data set.
    """
    cells = found.cells
    fewest, most = cells.decimals.min(), cells.decimals.max()
    decimals = f"{most}" if fewest == most else f"{fewest} to {most}"
    paragraphs = [
        f"Cells: {len(cells):,}, with {len(cells.distinct()):,} distinct between 0 and 1, "
        f"to {decimals} decimals as fractions.",
        f"Lattice: {_fit(found, found.lattice) if found.lattice else _no_fit(found)}",
    ]
    if found.lattice and rows:
        ratio = Fraction(found.lattice.size, rows)
        times = f"exactly {ratio}" if ratio.denominator <= 10 else f"about {float(ratio):.3g}"
        paragraphs[-1] += f" {found.lattice.size:,} is {times} times the {rows:,} rows."
    if found.protocol is not None:
        paragraphs.append(f"Stated protocol: {_protocol(found, found.protocol, places)}")
    paragraphs.append(f"Result: {_result(found)}")
    return "\n\n".join(paragraphs)


def _steps(lattice: Lattice) -> str:
    return f"k/({lattice.size} x multiplier)" if lattice.multiplied else f"k/{lattice.size}"


def _formula(lattice: Lattice) -> str:
    step, sign = _steps(lattice), "-" if lattice.offset < 0 else "+"
    return f"{step} {sign} {abs(lattice.offset):.6f}" if lattice.offset else step


def _chance(lattice: Lattice) -> str:
    # The power of ten may be beyond a float's range.
    exponent = math.floor(lattice.log10_chance)
    return f"at most {math.ceil(10 ** (lattice.log10_chance - exponent))}e{exponent}"


def _fit(found: Audit, best: Lattice) -> str:
    text = (
        f"{best.fitted:,} of {len(found.cells):,} cells lie on {_formula(best)} for whole k, the "
        f"spacing that {best.size:,} test predictions give"
    )
    low, high = best.offset_range
    if not best.offset:
        text += ". No offset is needed."
    elif -found.cells.units.max() < low <= high < 0:
        text += (
            "; the offset is less than one last digit, as when digits are cut off, not rounded, "
            f"but {UNEXPLAINED}."
        )
    else:
        example = f" (one such value is {best.round_offset:+.2f})" if best.round_offset else ""
        text += (
            f"; the offset is not zero but between {low:+.6f} and {high:+.6f}, plus any multiple "
            f"of 1/{best.size}{example}; {UNEXPLAINED}."
        )
    text += (
        " With arbitrary last digits, the chance of so good a fit anywhere in the search is "
        f"{_chance(best)}."
    )
    if rivals := found.lattices[1 : 1 + MOST_LISTED]:
        text += f" Nearly as good are the steps of {'; '.join(_steps(rival) for rival in rivals)}."
    return f"{text} Any multiple of a size fits too."


def _no_fit(found: Audit) -> str:
    text = f"none fits with a chance under {SIGNIFICANT}."
    if found.reach:
        text += f" These cells and digits could reveal sizes up to about {found.reach:,}."
    else:
        text += " There are too few distinct cells or digits to reveal any size."
    if size := smallest_fit(found.cells):
        text += f" The smallest size that fits every cell is {size:,}, which may be chance."
    return text


def _protocol(found: Audit, protocol: Protocol, places: Sequence[str] | None) -> str:
    text = f"{protocol}, or {protocol.size:,} test predictions a cell."
    missed = np.flatnonzero(found.unattainable)
    if missed.size:
        listed = [
            f"{found.cells.values[cell]:g}" + (f" ({places[cell]})" if places else "")
            for cell in missed[:MOST_LISTED]
        ]
        more = f" and {missed.size - MOST_LISTED:,} more" if missed.size > MOST_LISTED else ""
        text += (
            f" It cannot give {missed.size:,} of the cells, whether rounded or cut off: "
            f"{', '.join(listed)}{more}."
        )
        if not found.misses_protocol:
            text += " So few may be misprints, and do not decide the result."
    else:
        text += " It can give each cell, taken alone."
    if found.coarser is not None:
        text += (
            f" Its chance of putting the cells on a lattice as coarse as {_steps(found.coarser)} "
            f"is {_chance(found.coarser)}."
        )
        if protocol.folds and found.coarser.size % protocol.rows == 0 and not found.coarser.offset:
            text += " Repeats that gave the same predictions as each other would also do so."
    elif found.lattice is not None and 2 * found.lattice.size <= protocol.size:
        text += " The lattice above is coarser, but under this protocol that could be chance."
    return text


def _result(found: Audit) -> str:
    match found.outcome:
        case "incompatible":
            return (
                "not compatible with the stated protocol, if all cells are accuracies on that "
                "data set. The audit does not show why, or that the values are wrong."
            )
        case "compatible":
            return "compatible with the stated protocol. That does not show that it was used."
        case "cannot tell":
            return "too few cells or digits to tell."
        case "lattice":
            return "the cells lie on a lattice."
        case "no lattice":
            return "no lattice within reach; a finer one cannot be seen at this precision."
