"""Notebook outputs: HTML to read, the same content as plain text for nbval, and a tag for pages."""

import base64
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from IPython.display import publish_display_data

from retally.badges import COLOURS, MARKS
from retally.escape import as_sentence
from retally.evidence.verdicts import Judgement
from retally.report.findings import PRIMARY, describe, finding


def show(html: str, text: str, **tag: Any) -> None:
    """Publish one output. `html` must already be escaped."""
    # The classes stop JupyterLab from typesetting a "$" in a user's text.
    wrapped = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    publish_display_data({"text/html": wrapped, "text/plain": text}, {"retally": tag})


def show_paragraph(text: str, lead: str = "", is_finding: bool = False) -> None:
    """Prose, with an optional bold opening."""
    bold = f"<strong>{escape(lead)}</strong> " if lead else ""
    tag = {"finding": [lead, text]} if is_finding else {}
    show(f"<p>{bold}{escape(text)}</p>", f"{lead} {text}".strip(), **tag)


def show_table(table_html: str, table_text: str, **exhibit: Any) -> None:
    """A table under its caption."""
    html, text = _caption(exhibit)
    show(f"{html}{table_html}", f"{text}\n{table_text}", **exhibit)


def show_figure(png: bytes, width: int, numbers: str, **exhibit: Any) -> None:
    """A picture over its caption."""
    data = {"image/png": base64.b64encode(png).decode(), "text/plain": numbers}
    publish_display_data(data, {"image/png": {"width": width}, "retally": exhibit})
    show(*_caption(exhibit), kind="caption")


def show_verdict(verdict: str, readings: Mapping[str, Judgement], labels: Sequence[str]) -> None:
    """The claim, its verdict and finding, and folded away, each comparison under each reading."""
    claim = readings[PRIMARY].claim
    listed = PRIMARY, *claim.equal_readings, *claim.readings
    lines = [line for r in listed if r in readings for line in _reading_lines(r, readings[r])]
    head = f"{MARKS[verdict]} {verdict.capitalize()}."
    text = f"The paper says that {claim.claim}. {as_sentence(finding(readings))}"
    see = f"See {' and '.join(labels)}. " if labels else ""
    details = (
        f"<details><summary>How it was decided</summary><p>{escape(claim.statistic)}</p>"
        f"<p>{'<br>'.join(map(escape, lines))}</p><p>{escape(claim.rule_text)}</p></details>"
    )
    html = (
        f'<div style="border-left:4px solid {COLOURS[verdict]};padding:.1em .9em;margin:.5em 0">'
        f"<p><strong>{head}</strong> {escape(text)}</p>"
        f"<p><small>{see}Basis: {claim.basis}. Claim {escape(claim.id)}.</small></p>"
        f"{details if lines else ''}</div>"
    )
    plain = "\n".join([f"{head} {text} ({claim.id}; basis: {claim.basis})", *lines])
    show(html, plain, kind="verdict", name=claim.id, see=claim.evidence)


def _reading_lines(reading: str, judgement: Judgement) -> list[str]:
    claim = judgement.claim
    lines = [
        f"{MARKS[judgement.verdicts[name]]} {describe(claim, name, evidence)}"
        for name, evidence in judgement.comparisons.items()
    ]
    if reading == PRIMARY:
        return lines
    if reading in claim.equal_readings:
        return [f"With {reading}, which fits the paper as well:", *lines]
    return [f"For comparison only, {reading}:", *lines]


def _caption(exhibit: dict[str, Any]) -> tuple[str, str]:
    label, caption = exhibit["label"], exhibit["caption"]
    html = f'<p class="caption"><strong>{label}.</strong> {escape(caption)}</p>'
    return html, f"{label}. {caption}"
