"""Builds one self-contained web page, which loads nothing and has no script."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Literal

from rcc.support.text import for_html, plain_text, width_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In inches. A figure this wide, with text of 10 points, fits a phone without scrolling.
CHART_WIDTH = 4.0
_SMALLEST_TEXT, _LARGEST_TEXT = 11.05, 15  # in pixels
# In letters. A cell this short is never broken across lines.
_SHORT_CELL = 12
# A wider table is stacked into lists there.
_MOST_COLUMNS_ON_A_PHONE = 2
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}
</style>
<header>
<h1>{headline}</h1>
{lead}
</header>
<main>
{sections}
</main>
<footer>
{footer}
</footer>
</html>
"""
Names = Sequence[str]


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "note", "warning"] = "plain"

    def html(self, names: Names) -> str:
        return f'<p class="{self.tone}">{for_html(self.text, names)}</p>'


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]

    def html(self, names: Names) -> str:
        items = "".join(f"<li>{for_html(item, names)}</li>" for item in self.items)
        return items and f"<ul>{items}</ul>"


@dataclass(frozen=True)
class Grid:
    """A table of texts. On a phone, a row of many cells becomes a list under its first."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def html(self, names: Names) -> str:
        def cell(label: str, text: str) -> str:
            short = ' class="short"' * (width_of(text) <= _SHORT_CELL)
            return f'<td data-label="{_attribute(label)}"{short}>{for_html(text, names)}</td>'

        head = "".join(f'<th scope="col">{for_html(label, names)}</th>' for label in self.header)
        body = "".join(f"<tr>{''.join(map(cell, self.header, row))}</tr>" for row in self.rows)
        stacked = ' class="stacked"' * (len(self.header) > _MOST_COLUMNS_ON_A_PHONE)
        return body and f"<table{stacked}><thead><tr>{head}</tr></thead>{body}</table>"


@dataclass(frozen=True)
class Code:
    text: str

    def html(self, names: Names) -> str:
        lines = "\n".join(for_html(line, names) for line in self.text.split("\n"))
        return f"<pre>{lines}</pre>"


@dataclass(frozen=True)
class Picture:
    """A figure as SVG. One too wide for the screen scrolls, so that its text stays legible.

    One that `shrinks` fits instead, and needs its content in words beside it.
    """

    draw: Callable[[], "Figure"]
    alt: str
    shrinks: bool = False

    def html(self, names: Names) -> str:
        # Imported late: a report needs no Matplotlib.
        from rcc.support.drawing import render

        svg = render(self.draw, "svg")
        width = float(re.findall(rb'viewBox="0 0 ([\d.]+)', svg)[0])
        sizes = re.findall(rb'<text style="[^"]*?font(?:-size)?:[^";]*?([\d.]+)px', svg)
        letters = width / min(map(float, sizes), default=10)
        least, most = letters * _SMALLEST_TEXT * (not self.shrinks), letters * _LARGEST_TEXT
        return (
            f'<figure><img alt="{_attribute(self.alt)}" '
            f'style="min-width:{least:.0f}px;max-width:{most:.0f}px" '
            f'src="data:image/svg+xml;base64,{b64encode(svg).decode()}"></figure>'
        )


@dataclass(frozen=True)
class Markup:
    """HTML that its caller built, passing every text through `for_html`."""

    markup: str

    def html(self, names: Names) -> str:
        return self.markup


@dataclass(frozen=True)
class Fold:
    """Blocks that a reader opens at will. They are printed open."""

    title: str
    blocks: Sequence["Block"]

    def html(self, names: Names) -> str:
        body = _joined(self.blocks, names)
        return body and f"<details><summary>{for_html(self.title, names)}</summary>{body}</details>"


Block = Paragraph | Bullets | Grid | Code | Picture | Markup | Fold


@dataclass(frozen=True)
class Section:
    """A card, half a desktop's page unless it is `wide`. One with nothing in it is left out."""

    title: str
    blocks: Sequence[Block]
    wide: bool = False
    folded: bool = False

    def html(self, names: Names) -> str:
        body, wide = _joined(self.blocks, names), ' class="wide"' * self.wide
        title = f"<h2>{for_html(self.title, names)}</h2>"
        inside = (
            f"<details><summary>{title}</summary>{body}</details>" if self.folded else title + body
        )
        return body and f"<section{wide}>{inside}</section>"


@dataclass(frozen=True)
class Page:
    """`lead` follows the headline. The user's `names` are isolated wherever a text has them."""

    title: str
    headline: str
    lead: Sequence[Block] = ()
    sections: Sequence[Section] = ()
    footer: Sequence[Block] = ()
    names: Names = ()
    style: str = ""

    def html(self) -> str:
        return _PAGE.format(
            title=_attribute(self.title),
            style=files("rcc.support").joinpath("page.css").read_text("utf-8") + self.style,
            headline=for_html(self.headline, self.names),
            lead=_joined(self.lead, self.names),
            sections=_joined(self.sections, self.names),
            footer=_joined(self.footer, self.names),
        )

    def notebook_html(self) -> str:
        """A frame keeps the page's style out of the notebook's."""
        return (
            f'<iframe sandbox title="{_attribute(self.title)}" '
            f'style="width:100%;height:900px;border:0" srcdoc="{escape(self.html())}"></iframe>'
        )


def _joined(parts: Sequence[Block | Section], names: Names) -> str:
    return "\n".join(filter(None, (part.html(names) for part in parts)))


def _attribute(text: str) -> str:
    return escape(plain_text(text))
