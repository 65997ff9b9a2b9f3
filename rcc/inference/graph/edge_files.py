"""Reads known edges from a list of causes and effects, or from an adjacency matrix."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rcc.data.options import ReadOptions
from rcc.data.sources import naming, read_bytes, source_name
from rcc.data.tables import binary
from rcc.data.tables.delimited import split_text
from rcc.data.tables.header import clean_name
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.preparation.knowledge import Link, position

_CAUSE = re.compile("cause|from|source|src|parent|tail|origin|start|(caused|affected) by")
_EFFECT = re.compile("effect|to|target|dst|dest(ination)?|child(ren)?|head|end|outcome|affects")
_FILLER = re.compile(r"\b(node|variable|var|column|name|id)s?\b|\(.*\)")
_RIGHTWARDS, _LEFTWARDS = re.compile("-+>|→"), re.compile("<-+|←")
_ENTRIES = {"0": 0, "0.0": 0, "false": 0, "": 0, "1": 1, "1.0": 1, "true": 1, "-1": -1, "-1.0": -1}
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?")
_FORM = "Each row must hold a cause and an effect, such as: rain,floods"
_MATRIX_FORM = (
    "An adjacency matrix has 1 where the row causes the column, or -1 if it lowers it, and 0 "
    "elsewhere. An unoriented edge has the same entry in both directions."
)


class _Row(NamedTuple):
    line: int
    cells: list[str]
    # For each cell, the table's column that it names, if any.
    named: list[str | None]

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""

    def __str__(self) -> str:
        return f"line {self.line:,} ({' '.join(filter(None, self.cells))[:40]!r})"


def read_edges(path: str | Path, names: Sequence[str], encoding: str | None = None) -> list[Link]:
    """Return (cause, effect) pairs among `names`, the columns of the table that they describe."""
    with naming(path):
        rows = _read_rows(path, names, encoding)
        edges = _from_matrix(rows, names)
        if edges is None:
            edges = _from_list(path, rows, names)
    if not edges:
        remark(Code.EMPTY_SIDE_FILE.of(what="edges"), source_name(path))
    return edges


def _read_rows(path: str | Path, names: Sequence[str], encoding: str | None) -> list[_Row]:
    """Take the cells before any header is sought: here the rows of data are words too."""
    data = read_bytes(path)
    comment: list[str] = []
    if binary.is_workbook(data):
        cells = binary.read_sheet(data, None, path)
    else:
        cells, _, comment = split_text(data, ReadOptions(encoding=encoding))
    written = [(int(line), cells.row(row)) for row, line in enumerate(cells.lines)]
    if not written:
        raise InputError(f"It is empty. {_FORM}")
    if {"cause", "effect"} <= set(map(_role, comment)) and len(comment) == len(written[0][1]):
        written.insert(0, (written[0][0] - 1, comment))
    counts = Counter(map(_key, names))
    alike = {_key(name): name for name in names if counts[_key(name)] == 1}
    exact = set(names)
    return [
        _Row(line, row, [cell if cell in exact else alike.get(_key(cell)) for cell in row])
        for line, row in written
    ]


def _key(name: str) -> str:
    # CSV written for spreadsheets has an apostrophe before what looks like a formula.
    return clean_name(name).removeprefix("'").casefold()


def _role(heading: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.#-]", " ", heading).lower()
    words = " ".join(_FILLER.sub("", words).split())
    for role, pattern in (("cause", _CAUSE), ("effect", _EFFECT)):
        if pattern.fullmatch(words) or pattern.fullmatch(words.removesuffix("s")):
            return role
    return None


def _from_matrix(rows: list[_Row], names: Sequence[str]) -> list[Link] | None:
    """A row is a cause, and holds 1 or -1 under each effect. Return None if this is no matrix."""
    named = [row for row in rows if any(row.named)]
    if len(named) < 3:
        return None
    header, *body = named
    effects = header.cells if header.named[0] else header.cells[1:]
    entries = [cell.lower() for row in body for cell in row.cells[1:]]
    is_matrix = (
        len(effects) >= 2
        and max(len(row.cells) for row in body) <= len(effects) + 1
        and all(cell in _ENTRIES or _NUMBER.fullmatch(cell) for cell in entries)
        # Where the table's columns are numbered, a list of edges is all numbers too.
        and not (header.named[0] and all(len(row.cells) > 1 and row.named[1] for row in body))
    )
    if not is_matrix:
        return None
    effects = [_column(header, header.cells.index(effect), names) for effect in effects]
    entered: dict[Link, tuple[int, _Row]] = {}
    for row in rows[rows.index(header) + 1 : rows.index(body[-1]) + 1]:
        cause = _column(row, 0, names)
        for effect, cell in zip(effects, row.cells[1:], strict=False):
            if cell.lower() not in _ENTRIES:
                raise InputError(f"Line {row.line:,} holds {cell!r}. {_MATRIX_FORM}")
            if entry := _ENTRIES[cell.lower()]:
                entered[_link(row, cause, effect)] = entry, row
    for row in rows[rows.index(body[-1]) + 1 :]:
        if {"1", "-1"} & set(row.cells[1:]):
            _column(row, 0, names)
    for (cause, effect), (entry, row) in entered.items():
        # causal-learn writes one arrow as -1 facing 1, which would here be read as two.
        if entry < 0 and entered.get((effect, cause), (0, row))[0] > 0:
            raise InputError(
                f"Line {row.line:,} holds '-1' for an edge whose reverse holds '1'. {_MATRIX_FORM}"
            )
    return list(entered)


def _from_list(path: str | Path, rows: list[_Row], names: Sequence[str]) -> list[Link]:
    listed = [n for n, row in enumerate(rows) if any(row.named) and not _is_header(row)]
    if not listed:
        if _is_header(rows[-1]):
            return []
        raise InputError(f"No row names a column of the table, such as {names[0]!r}. {_FORM}")
    if any(
        len(row.cells) > 1 and _ENTRIES.keys() >= set(row.cells) for row in rows[listed[-1] + 1 :]
    ):
        raise InputError("An adjacency matrix needs each cause's name at the start of its row.")
    above, body = rows[: listed[0]], rows[listed[0] : listed[-1] + 1]
    width = max(len(row.cells) for row in body)
    headings = [row for row in above if 2 <= len(row.cells) <= width or _is_header(row)]
    header = max(headings[::-1], key=_is_header, default=None)
    for row in above + rows[listed[-1] + 1 :]:
        if row is not header:
            remark(Code.SKIPPED_LINES.of(what="a title or a note", lines=str(row)), path)
    if header is None and {"cause", "effect"} <= set(map(_role, body[0].cells)):
        remark(Code.ASSUMED_EDGE.of(lines=str(body[0])), path)
    body = [row for row in body if header is None or row.cells != header.cells]
    cause, effect = _places(path, header, body, width)
    for row in body:
        if any(row.cells[max(cause, effect) + 1 :]):
            remark(Code.UNREAD_CELLS.of(lines=str(row)), path)
            break
    return [_edge(row, cause, effect, names, headed=header is not None) for row in body]


def _is_header(row: _Row) -> bool:
    """One heading may be a column's name too, as `target` often is."""
    roles = [_role(cell) for cell in row.cells]
    return {"cause", "effect"} <= set(roles) and not all(
        name for name, role in zip(row.named, roles, strict=True) if role
    )


def _places(path: str | Path, header: _Row | None, body: list[_Row], width: int) -> tuple[int, int]:
    """Return which cell of a row is the cause, and which the effect."""
    counts = Counter(place for row in body for place, name in enumerate(row.named) if name)
    places = [place for place in range(width) if 2 * counts[place] >= len(body)]
    if len(places) < 2:
        places = [place for place in range(width) if any(row.cell(place) for row in body)]
    if len(places) < 2:
        raise InputError(_FORM)
    if header is None:
        return places[0], places[1]
    # R writes no heading above its row names.
    shift = int(len(header.cells) == width - 1 and body[0].cells[0] == "1")
    roles = {_role(header.cell(place - shift)): place for place in places[::-1] if place >= shift}
    if "cause" in roles and "effect" in roles:
        return roles["cause"], roles["effect"]
    first, second = places[:2]
    is_reversed = roles.get("effect") == first or roles.get("cause") == second
    side = "right" if is_reversed else "left"
    remark(Code.ASSUMED_EDGE_HEADER.of(lines=str(header), side=side), path)
    return (second, first) if is_reversed else (first, second)


def _edge(row: _Row, cause: int, effect: int, names: Sequence[str], headed: bool) -> Link:
    if not (row.cell(cause) and row.cell(effect)):
        raise InputError(f"Line {row.line:,} is incomplete. {_FORM}")
    link = _link(row, _column(row, cause, names), _column(row, effect, names))
    left, right = sorted((cause, effect))
    between = "".join(row.cells[left + 1 : right])
    if _RIGHTWARDS.fullmatch(between):
        return link if cause == left else (link[1], link[0])
    if _LEFTWARDS.fullmatch(between):
        return link if cause == right else (link[1], link[0])
    if between and not (headed and _NUMBER.fullmatch(between)):
        raise InputError(f"Line {row.line:,} has {between[:40]!r} between its two names. {_FORM}")
    return link


def _column(row: _Row, place: int, names: Sequence[str]) -> str:
    return row.named[place] or names[position(row.cells[place], names, f"Line {row.line:,}")]


def _link(row: _Row, cause: str, effect: str) -> Link:
    if cause == effect:
        raise InputError(f"Line {row.line:,} joins {cause!r} to itself. Name two columns.")
    return cause, effect
