"""The command's output: what was read, the evidence, each cell's result and one summary."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from retally.evidence.audit.data_sets import Part, grouped
from retally.evidence.audit.reading import Table
from retally.evidence.audit.scores import Score
from retally.evidence.audit.wording import describe, in_brief
from retally.readers.account import quoted

MOST_LINES = 40
WIDTH = 88
_NO_PROTOCOL = {
    "lattice": "the cells lie on a lattice.",
    "no lattice": "no lattice within reach; a finer one cannot be seen at this precision.",
    "cannot tell": "too few cells or digits to tell.",
}


def report(table: Table, parts: Sequence[Part]) -> str:
    """Paragraphs and lists, wrapped for a terminal."""
    scores = [score for part in parts for score in part.scores]
    blocks = [[_source(table, scores)]]
    if len(parts) > 1:
        blocks.append([f"Data sets: {len(parts)}.", *_listed([_part(part) for part in parts])])
    elif found := parts[0].found:
        blocks += [[text] for text in describe(found, parts[0].rows).split("\n\n")]
    if checked := [score for score in scores if score.result != "not checked"]:
        blocks.append([f"Cell by cell: {_tally(checked)}.", *_listed(_misses(table, scores))])
    blocks.append([f"Result: {_result(parts, scores)}"])
    return "\n\n".join("\n".join(map(_wrapped, block)) for block in blocks)


def _wrapped(text: str) -> str:
    indent = "    " * text.startswith("  ")
    return textwrap.fill(text, WIDTH, break_on_hyphens=False, subsequent_indent=indent)


def _listed(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - MOST_LINES:,} more; --csv writes every cell's result."]
    return [f"  {line}" for line in lines[:MOST_LINES] + more * (len(lines) > MOST_LINES)]


def _source(table: Table, scores: Sequence[Score]) -> str:
    def columns(positions: Sequence[int]) -> str:
        plural = "s" if len(positions) > 1 else ""
        return f"column{plural} {quoted(map(table.name, positions), most=12)}"

    used = sorted({score.position for score in scores})
    what = "accuracies" if all(score.measure == "accuracy" for score in scores) else "scores"
    sentences = [f"{table.file}: {what} from {columns(used)}."]
    if unused := [j for j in table.positions if j not in used]:
        sentences.append(f"Not taken for {what}: {columns(unused)}.")
    unchecked = [s.measure for s in scores if s.result == "not checked" and s.measure != "accuracy"]
    if unchecked:
        sentences.append(
            f"Not checked: {len(unchecked):,} cells of {quoted(dict.fromkeys(unchecked))}, which "
            "need one test set, or --positives for means of sensitivity and specificity."
        )
    return " ".join(sentences + table.notes)


def _tally(scores: Sequence[Score]) -> str:
    counts = Counter(score.result for score in scores)
    return ", ".join(f"{count:,} {result}" for result, count in counts.most_common()) or "none"


def _part(part: Part) -> str:
    findings = [f"{part.protocol}: {_tally(part.scores)}"] if part.protocol else []
    findings += [in_brief(part.found)] if part.found else []
    return f"{part.name}: {'; '.join(filter(None, findings)) or 'no lattice found'}."


def _misses(table: Table, scores: Sequence[Score]) -> list[str]:
    """A line for the cells of a row that miss for one reason, with each as it is printed."""
    missed = [score for score in scores if score.reason]
    lines = []
    for own in grouped(missed, lambda s: (s.row.line, s.result, s.reason)).values():
        cells = ", ".join(f"{table.name(s.position)} {s.number.value}" for s in own)
        first = own[0]
        lines.append(
            f"{first.row_name} (row {first.row.line}), {cells}: {first.result}; {first.reason}."
        )
    return lines


def _result(parts: Sequence[Part], scores: Sequence[Score]) -> str:
    outcomes = {part.found.outcome for part in parts if part.found and not part.doubt}
    counts = Counter(score.result for score in scores)
    if parts[0].protocol is None:
        best = next((outcome for outcome in _NO_PROTOCOL if outcome in outcomes), "cannot tell")
        return (
            f"{_NO_PROTOCOL[best]} To check a protocol, give --rows with --folds or --test-share."
        )
    limit = "The audit does not show why, or that the values are wrong."
    if "incompatible" in outcomes and len(parts) == 1:
        return (
            "not compatible with the stated protocol, if all cells are accuracies on that data "
            f"set. {limit}"
        )
    if counts["impossible"] or "incompatible" in outcomes:
        faulty = [
            part.name
            for part in parts
            if any(score.result == "impossible" for score in part.scores)
            or (part.found and part.found.coarser and not part.doubt)
        ]
        where = (
            f"on {quoted(faulty)}"
            if len(parts) > 1
            else f"in {counts['impossible']:,} of {len(scores):,} cells"
        )
        return f"not compatible with the stated protocol {where}. A misprint can do this. {limit}"
    doubts = list(dict.fromkeys(part.doubt for part in parts if part.doubt))
    if doubts or counts["undecided"]:
        return " ".join(["undecided.", *(doubts or ["See the cells listed above."])])
    if "compatible" not in outcomes:
        return _NO_PROTOCOL["cannot tell"]
    return "compatible with the stated protocol. That does not show that it was used."
