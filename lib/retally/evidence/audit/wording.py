"""An audit in words. They say what was computed, and never why a table is as it is."""

import math
from fractions import Fraction

from retally.evidence.audit.findings import Audit
from retally.evidence.audit.lattice import SIGNIFICANT, Lattice, smallest_fit
from retally.evidence.audit.protocol import Protocol

MOST_LISTED = 5
UNEXPLAINED = "its cause is unknown, and the authors were not contacted"
"""Stands in every sentence that gives an offset, so that none is quoted without it."""


def describe(found: Audit, rows: int | None = None) -> str:
    """Paragraphs on the cells, the lattice and the protocol. `rows` is the data set's size."""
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
        paragraphs.append(f"Stated protocol: {_protocol(found, found.protocol)}")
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


def _protocol(found: Audit, protocol: Protocol) -> str:
    sizes = " or ".join(f"{rows * protocol.repeats:,}" for rows in protocol.test_rows)
    text = f"{protocol}, which is {sizes} test predictions a cell."
    if missed := found.unattainable.sum():
        text += f" It cannot give {missed:,} of the cells, whether rounded or cut off."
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


def in_brief(found: Audit) -> str:
    """A clause on the lattice that stands out, for a list of data sets; empty if none does."""
    if not (fit := found.coarser if found.protocol else found.lattice):
        return ""
    return f"{fit.fitted:,} cells lie on steps of 1/{fit.size} (chance {_chance(fit)})"
