"""Users' text, made safe to show."""

import re
import unicodedata
from collections.abc import Iterable
from html import escape

# Persian words and emoji are spelled with these.
_JOINERS = "\u200c\u200d"
_OPEN, _CLOSE = "\u2068", "\u2069"
_LEFTWARD = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
# A text breaks at spaces; a word too long for a line, at underscores and slashes; then anywhere.
_UNITS = (r"[^ ]+ *| +", r"[^_/]*[_/]+ *|[^_/]+", ".")


def plain_text(text: str) -> str:
    """Keep a name on one line, and free of control codes."""
    return "".join(c if c.isprintable() or c in _JOINERS else " " for c in text)


def shortened(text: str, width: int) -> str:
    text = plain_text(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def aligned(rows: Iterable[Iterable[str]]) -> str:
    """Set rows of cells in columns, for a terminal."""
    lines = [list(map(plain_text, row)) for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int) -> str:
        return cell + " " * (width - width_of(cell))

    return "\n".join("  ".join(map(padded, line, widths)).rstrip() for line in lines)


def for_html(text: str, names: Iterable[str] = ()) -> str:
    """Escape a text, and isolate the `names` in it, lest right-to-left ones change places.

    A long name may break after an underscore, which is between its words.
    """
    return "".join(
        f"<bdi>{escape(part).replace('_', '_<wbr>')}</bdi>" if place % 2 else escape(part)
        for place, part in enumerate(_split_at(names, text))
    )


def for_drawing(text: str, width: int, names: Iterable[str] | None = None) -> str:
    """Wrap a text whole, and isolate its right-to-left `names`. Without `names` it is one name.

    `width` counts Latin letters, of which a Chinese or Japanese one is as wide as two.
    """
    marked = "".join(
        _OPEN + part + _CLOSE if place % 2 and re.search(_LEFTWARD, part) else part
        for place, part in enumerate(_split_at([text] if names is None else names, text))
    )
    lines, carried = [], ""
    for line in _wrapped(marked, width):
        # Each line is drawn alone, so a name that runs on is isolated in each.
        line = carried + line
        carried = _OPEN if line.count(_OPEN) > line.count(_CLOSE) else ""
        lines.append(line + _CLOSE * bool(carried))
    return "\n".join(lines)


def width_of(text: str) -> int:
    """Return the width of a text's longest line, in Latin letters."""
    if text.isascii():
        return max(map(len, text.split("\n")))
    return max(sum(map(_letter_width, line)) for line in text.split("\n"))


def _letter_width(letter: str) -> int:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1


def _split_at(names: Iterable[str], text: str) -> list[str]:
    """Every second part is a name, or else a run of right-to-left words."""
    text = plain_text(text)
    found = {name for name in map(plain_text, names) if name.strip() and name in text}
    choices = [rf"(?<!\w){re.escape(n)}(?!\w)" for n in sorted(found, key=len, reverse=True)]
    choices.append(f"{_LEFTWARD}+(?:[ {_JOINERS}]+{_LEFTWARD}+)*")
    return re.split(f"({'|'.join(choices)})", text)


def _wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for piece in _pieces(text, width):
        needed = width_of(piece.rstrip())
        if needed and lines[-1].strip(_OPEN) and width_of(lines[-1]) + needed > width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _pieces(text: str, width: int, level: int = 0) -> list[str]:
    if level == len(_UNITS) or width_of(text.rstrip()) <= width:
        return [text]
    units = re.findall(_UNITS[level], text)
    return [piece for unit in units for piece in _pieces(unit, width, level + 1)]
