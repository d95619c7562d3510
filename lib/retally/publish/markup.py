"""The templates, and Markdown with formulas as HTML that needs no script and no network."""

from html import escape, unescape
from typing import Any

import jinja2
import mistune
from latex2mathml.converter import convert
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from retally import badges
from retally.escape import as_sentence, for_markdown
from retally.publish import cite, overview, record, references, summary


def render(template: str, **values: Any) -> str:
    """Fill one of `templates/`. In HTML, every value is escaped unless it is `Markup`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("retally.publish"),
        autoescape=jinja2.select_autoescape(["html", "svg"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"markdown": for_markdown, "sentence": as_sentence, "slug": _slug}
    shared = {"cite": cite, "references": references, "summary": summary, "overview": overview}
    looks = {"marks": badges.MARKS, "colours": badges.COLOURS, "dark_colours": badges.DARK_COLOURS}
    values = {"caveat": record.caveat, **shared, **looks, **values}
    return environment.get_template(template).render(values)


def _slug(text: str) -> str:
    return "-".join("".join(c if c.isalnum() else " " for c in text).lower().split())


def python_html(source: str) -> Markup:
    """Highlighted code."""
    return Markup(highlight(source, PythonLexer(), HtmlFormatter(nowrap=True)))


class Prose(mistune.HTMLRenderer):
    """Renders a notebook's Markdown cells in turn, and keeps their headings for the contents."""

    def __init__(self) -> None:
        super().__init__(escape=True)
        self.headings: list[tuple[int, str, Markup]] = []
        self._markdown = mistune.create_markdown(renderer=self, plugins=["table", "math"])

    def html(self, source: str) -> Markup:
        """One cell."""
        text = str(self._markdown(source))
        scrolling = text.replace("<table>", '<div class="scroll"><table>')
        return Markup(scrolling.replace("</table>", "</table></div>"))

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        if level == 1:
            return ""  # The page has its own title.
        anchor = _slug(unescape(Markup(text).striptags()))
        while anchor in ("findings", *(taken for _, taken, _ in self.headings)):
            anchor += "-again"
        self.headings.append((level, anchor, Markup(text)))
        return f'<h{level} id="{escape(anchor)}">{text}</h{level}>\n'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        # JupyterLab keeps a heading's capitals and punctuation in its anchor, and pages do not.
        return super().link(text, f"#{_slug(url)}" if url.startswith("#") else url, title)

    def block_math(self, text: str) -> str:
        return f'<div class="scroll">{convert(text, display="block")}</div>\n'

    def inline_math(self, text: str) -> str:
        return str(convert(text))
