"""Notebook outputs: HTML to read, the same content as plain text for nbval, and a tag for pages."""

import base64
from collections.abc import Mapping
from html import escape
from typing import Any

from IPython.display import publish_display_data

from retally.badges import COLOURS, MARKS
from retally.evidence.verdicts import Judgement
from retally.report.findings import PRIMARY, describe, named


def show(html: str, text: str, **tag: Any) -> None:
    """Publish one output. `html` must already be escaped."""
    # The classes stop JupyterLab from typesetting a "$" in a user's text.
    wrapped = f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
    publish_display_data({"text/html": wrapped, "text/plain": text}, {"retally": tag})


def show_paragraph(text: str, lead: str = "") -> None:
    """Prose, with an optional bold opening."""
    bold = f"<strong>{escape(lead)}</strong> " if lead else ""
    show(f"<p>{bold}{escape(text)}</p>", f"{lead} {text}".strip())


def show_table(table_html: str, table_text: str, **exhibit: Any) -> None:
    """A table under its caption."""
    html, text = _caption(exhibit)
    show(f"{html}{table_html}", f"{text}\n{table_text}", **exhibit)


def show_figure(png: bytes, width: int, numbers: str, **exhibit: Any) -> None:
    """A picture over its caption."""
    data = {"image/png": base64.b64encode(png).decode(), "text/plain": numbers}
    publish_display_data(data, {"image/png": {"width": width}, "retally": exhibit})
    show(*_caption(exhibit), kind="caption")


def show_verdict(verdict: str, readings: Mapping[str, Judgement]) -> None:
    """The claim, its verdict, and each comparison under each of these readings."""
    claim = readings[PRIMARY].claim
    lines = []
    for reading in (PRIMARY, *claim.equal_readings, *claim.readings):
        if reading in readings:
            lines += _reading_lines(reading, readings[reading])
    if len({readings[each].verdict for each in (PRIMARY, *claim.equal_readings)}) > 1:
        lines.insert(0, "The result depends on how the paper is read.")
    head, basis = f"{MARKS[verdict]} {verdict.capitalize()}.", f"{claim.id}; basis: {claim.basis}"
    items = "".join(f"<br>{escape(line)}" for line in lines)
    html = (
        f'<div style="border-left:4px solid {COLOURS[verdict]};padding:.1em .9em;margin:.5em 0">'
        f"<p><strong>{head}</strong> The paper says that {escape(claim.claim)}.</p>"
        f"<p>{escape(claim.statistic)}{items}</p>"
        f"<p><small>{escape(claim.rule_text)} ({escape(basis)})</small></p></div>"
    )
    show(
        html, "\n".join([f"{head} {claim.claim} ({basis})", *lines]), kind="verdict", name=claim.id
    )


def _reading_lines(reading: str, judgement: Judgement) -> list[str]:
    claim = judgement.claim
    lines = [
        f"{MARKS[judgement.verdicts[name]]} {describe(claim, name, evidence)}"
        for name, evidence in judgement.comparisons.items()
    ]
    if reading == PRIMARY:
        return lines
    if reading in claim.equal_readings:
        return [f"Under {named(reading)}, which fits the paper as well:", *lines]
    return [f"For comparison only, {reading}:", *lines]


def _caption(exhibit: dict[str, Any]) -> tuple[str, str]:
    label, caption = exhibit["label"], exhibit["caption"]
    html = f'<p class="caption"><strong>{label}.</strong> {escape(caption)}</p>'
    return html, f"{label}. {caption}"
