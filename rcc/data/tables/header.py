"""From rows of cells to named columns: finds the header, and skips titles, notes and totals."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from rcc.data import sources
from rcc.data.cells.dates import MOMENT
from rcc.data.cells.numbers import plain_numbers
from rcc.data.cells.spelling import MISSING_AMONG_NUMBERS, matches
from rcc.data.options import WHITESPACE
from rcc.data.tables.delimited import SAMPLE_ROWS, TextRows
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.support.arrays import Flags

_DIGIT = r"\p{Nd}"
_NUMBER = (
    rf"[-−–+($€£¥ ]*[.,]?{_DIGIT}[{_DIGIT}.,．'’\pZ]*(e[-+]?\d+)?[-)%$€£]?(\pZ\S{{1,8}})?"
    r"|[-+]?inf(inity)?"
)
# What can be told from a name at a glance: a number, a date or a time.
VALUE = rf"(?i)^({_NUMBER})$|{MOMENT.removeprefix('(?i)')}"
_UNIT = re.compile(
    r"|[(\[].*[)\]]|[-–—%‰$€£¥]|°\w?|deg\w*( ?[cf])?|usd|eur|gbp|units?|years?|days?|ppm|ppb|h?pa"
    r"|([kmcµμnd]?(g|m|l|s|mol|w|wh|v|hz|j|n)[23²³]?|h|min|k|c)(/\S+)?",
    re.IGNORECASE,
)
TOTAL = r"(?i)^((grand |sub-?)?totals?|sum|summe|gesamt|average|mean)( ?\(.*\))?:?$"
_STATISTIC = r"(?i)^(sd|std|st\.? ?dev|median|min|max|count):?$"
# Footnotes and sources stand this near the end.
_LAST_ROWS = 5
_COMMA_CLASH = (
    "Commas seem to be both the separator and the decimal or thousands mark, so the values cannot "
    "be told apart. Export the file again with semicolons or with decimal points."
)


@dataclass(frozen=True)
class Header:
    """The names are in row `row`, if any; `typed` marks the columns of numbers or dates."""

    row: int | None
    data_start: int
    typed: Flags
    doubtful: bool = False


def clean_name(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").split())


def value_cells(written: TextRows, width: int) -> tuple[Flags, Flags]:
    """Return which cells are values and which are words. The rest are gaps."""
    gaps = written.matching(MISSING_AMONG_NUMBERS, width)
    values = written.matching(VALUE, width) & ~gaps
    return values, ~values & ~gaps


def find_header(written: TextRows, expected: bool | None) -> Header:
    sample, width = written[:SAMPLE_ROWS], written.width
    values, words = value_cells(sample, width)
    lower = slice(len(sample) // 2, None)
    typed = values[lower].sum(axis=0) >= np.maximum(words[lower].sum(axis=0), 1)
    filled = sample.matching(".", width)
    used = filled[lower].mean(axis=0) >= 0.5
    # A title, or a "key, value" line above a wider table, fills half of the columns or fewer.
    wide = 2 * filled.sum(axis=1) > used.sum()
    wide |= ~filled[:, 0] & (filled.sum(axis=1) == used.sum() - 1)
    first_wide = int(wide.argmax())

    if not typed.any():
        cells, rest = enumerate(sample.row(first_wide)), sample[first_wide + 1 :]
        recurs = all(cell in rest.column(j).to_pylist() for j, cell in cells)
        named = not recurs if expected is None else expected
        return Header(first_wide if named else None, first_wide + named, typed)

    value_counts, word_counts = values[:, typed].sum(axis=1), words[:, typed].sum(axis=1)
    start = _first_run(value_counts > word_counts)
    # A row of values right under a row of names is data, whatever follows it.
    under_names = (wide & (value_counts == 0))[:-1] & ((value_counts > 1) & (word_counts == 0))[1:]
    if under_names.any():
        start = min(start, int(under_names.argmax()) + 1)
    candidates = [row for row in range(start) if wide[row] and word_counts[row]]
    if expected is False or not candidates:
        titles = (word_counts > 0) | (~wide & (value_counts == 0) & words.any(axis=1))
        first = int(np.argmin(titles & ~wide if expected is False else titles))
        if expected or (expected is None and _numbered_names(sample[first:], typed)):
            return Header(first, first + 1, typed, doubtful=not expected)
        return Header(None, first, typed)

    data = sample[value_counts > word_counts]
    levels = {j: set(data.column(j).to_pylist()) - {""} for j in np.flatnonzero(~typed).tolist()}

    # A survey's export has its questions right under names of one word.
    prose = 2 * sample.matching(r"\?$|\S+ \S+ \S", width).sum(axis=1) >= filled.sum(axis=1)
    prose[1:] &= ~sample[:-1].matching(" ", width).any(axis=1) & (np.diff(sample.lines) == 1)

    def merit(row: int) -> tuple[bool, bool, int, bool, int]:
        cells = sample.row(row)
        like_data = value_counts[row] or any(c in levels.get(j, ()) for j, c in enumerate(cells))
        return not _are_units(cells), not like_data, len(set(cells) - {""}), not prose[row], row

    row = max(candidates, key=merit)
    below = row + 1
    while below < start and (_are_units(sample.row(below)) or (prose & (word_counts > 0))[below]):
        below += 1
    return Header(row, below, typed, bool(value_counts[row]) and not expected)


def _first_run(is_data: Flags) -> int:
    """Return where three rows of data first follow each other; one alone may be a dated note."""
    padded = np.append(is_data, [True, True])
    runs = padded[:-2] & padded[1:-1] & padded[2:]
    return int(runs.argmax() if runs.any() else is_data.argmax())


def _are_units(cells: list[str]) -> bool:
    return all(_UNIT.fullmatch(cell) for cell in cells)


def _numbered_names(sample: TextRows, typed: Flags) -> bool:
    """Tell whether the first row is 0, 1, 2 or 2019, 2020, above rows that are nothing like it."""
    first = sample.row(0)
    columns = [j for j in range(len(first)) if typed[j] and first[j]]
    if len(columns) < 2 or len(sample) < 3 or not all(first[j].isdecimal() for j in columns):
        return False
    numbers = [int(first[j][:9]) for j in columns]
    below = [cell for j in columns for cell in sample[1:].column(j).to_pylist()]
    if all(1800 <= a < b <= 2200 for a, b in pairwise(numbers)):
        return 4 * sum(bool(re.fullmatch(r"(18|19|2[01])\d\d", c)) for c in below) < len(below)
    counts_up = numbers[0] <= 1 and all(b == a + 1 for a, b in pairwise(numbers))
    return counts_up and (not first[0] or 4 * sum(map(str.isdecimal, below)) < len(below))


@dataclass
class NamedRows:
    """`names` has a blank where a column is unnamed."""

    names: list[str]
    body: TextRows
    typed: Flags

    def skip(self, rows: Flags, what: str) -> None:
        _remark_on(self.body[rows], Code.SKIPPED_LINES, what=what)
        self.body = self.body[~rows]


def _remark_on(rows: TextRows, code: Code, **facts: str) -> None:
    if len(rows):
        more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
        text = " ".join(filter(None, rows.row(0)))[:40]
        remark(code.of(lines=f"line {rows.lines[0]:,} ({text!r}){more}", **facts))


def name_rows(
    written: TextRows, has_header: bool | None, separator: str = "", comment: Sequence[str] = ()
) -> NamedRows:
    """A workbook has no `separator`, and its cells cannot slip into the wrong column."""
    if len(written) == 0:
        raise InputError("It is empty. Export the table again.")
    sources.check_shape(len(written) - 1, written.width)
    # Qualtrics writes names, then questions, then these.
    if written[2:3].matching(r'^\{"ImportId"', written.width).any():
        written = written[np.r_[0, 3 : len(written)]]
    header = find_header(written, has_header)
    names = [] if header.row is None else [clean_name(cell) for cell in written.row(header.row)]
    table = NamedRows(names, written[header.data_start :], header.typed)
    if len(table.body) == 0:
        raise InputError("It has a header but no rows of data. Export the table again.")

    above = np.array([row for row in range(header.data_start) if row != header.row], dtype=int)
    _remark_on(written[above], Code.SKIPPED_LINES, what="a title or units")
    if header.doubtful and header.row is not None:
        _remark_on(written[header.row :][:1], Code.ASSUMED_HEADER)
    if not names and has_header is None:
        if len(comment) == table.body.width and ":" not in "".join(comment):
            table.names = [clean_name(cell) for cell in comment]
        elif separator == "," and header.data_start:
            _refuse_split_numbers(written[header.data_start - 1 :])

    _skip_notes(table)
    _skip_totals(table)
    if len(table.body) == 0:
        raise InputError("It has no rows of data. Export the table again.")
    if separator:
        _align(table, separator, 0 if header.row is None else int(written.lengths[header.row]))
    table.names += [""] * (table.body.width - len(table.names))
    return table


def _refuse_split_numbers(written: TextRows) -> None:
    """A header too narrow for its rows passes for a title, if commas have split the numbers."""
    names, rows = written.extents[0], written[1:SAMPLE_ROWS]
    has_points = rows.matching(r"^[-+]?\d*\.\d+$", rows.width).any()
    ends_negative = rows.matching("^-", rows.width)[:, -1].any()
    if names < np.median(rows.extents) <= 2 * names and not (has_points or ends_negative):
        raise InputError(
            f"Line {rows.lines[0]:,} has {rows.extents[0]} cells, but line {written.lines[0]:,} "
            f"names {names}. {_COMMA_CLASH} If that line is a title, add --no-header; if there "
            "is one column, --separator ';'."
        )


def _skip_notes(table: NamedRows) -> None:
    """Skip repeated headers, and the lone remarks that stand between and below tables."""
    body, width = table.body, len(table.typed)
    if any(table.names):
        repeats = np.flatnonzero(body.extents == len(table.names))
        for position, name in enumerate(table.names):
            if len(repeats):
                repeats = repeats[np.asarray(pc.equal(body[repeats].column(position), name))]
        table.skip(np.isin(np.arange(len(body)), repeats), "a repeated header")

    body = table.body
    usual = np.median(body.lengths) if len(body) else 0
    if usual < 2 or max(len(table.names), np.median(body.extents)) < 2:
        return
    suspects = (body.extents == 1) & (table.typed[0] | (body.lengths == 1))
    last = slice(-_LAST_ROWS, None)
    suspects[last] |= (body.lengths[last] != usual) & table.typed.any()
    values, words = value_cells(body[suspects], width)
    suspects[suspects.copy()] = words[:, 0] & ~values[:, table.typed].any(axis=1)
    table.skip(suspects, "a note")


def _skip_totals(table: NamedRows) -> None:
    body = table.body
    totals = np.zeros(len(body), dtype=bool)
    for position in range(min(body.width, 3)):
        cells = body.column(position)
        summaries = matches(cells, TOTAL) | matches(cells, _STATISTIC)
        if not table.typed[position]:
            # Among words, a "total" or "average" that recurs or comes before the end is a category.
            summaries[summaries] = ~cells.filter(summaries).to_pandas().duplicated(keep=False)
            summaries = np.logical_and.accumulate(summaries[::-1])[::-1] & table.typed.any()
            summaries &= np.logical_or.accumulate(summaries & matches(cells, TOTAL))
        totals |= summaries | matches(cells, r"(?i)^(grand |sub-?)totals?:?$")
    if len(body) >= 10 and not totals.any() and _ends_in_sums(body, table.typed):
        totals[-1] = True
    table.skip(totals, "a total")


def _ends_in_sums(body: TextRows, typed: Flags) -> bool:
    sums = 0
    for position, cell in enumerate(body.row(-1)):
        if typed[position] and re.fullmatch(r"-?[\d.]+", cell):
            cells = body.column(position)
            values = plain_numbers(cells.filter(pc.not_equal(cells, "")))
            with np.errstate(all="ignore"):
                if values is None or not np.isclose(values[:-1].sum(), values[-1], 1e-4, 0):
                    return False
            sums += bool(np.count_nonzero(values) > 5)
    return sums >= 2


def _align(table: NamedRows, separator: str, header_length: int) -> None:
    """Make sure that each cell stands under its own name."""
    body = table.body
    usual = int(np.bincount(body.extents if separator == WHITESPACE else body.lengths).argmax())
    named = len(table.names)
    if named and usual == header_length + 1 == body.width and _has_row_names(body):
        table.names.insert(0, "")
        named = header_length = usual
    elif named and separator == WHITESPACE and usual != named and body.width == usual:
        remark(Code.UNUSED_HEADER.of(words=named, width=usual))
        table.names, named, header_length = [], 0, 0

    allowed = max(header_length, named) or usual
    if separator == "," and named and np.median(body.extents) > named:
        surplus = body[:SAMPLE_ROWS].column(named)
        allowed = named if matches(surplus, r"^\d*$").all() else allowed
    if (long := body.extents > allowed).any():
        row = int(long.argmax())
        splits_numbers = separator == "," and re.search(r"\d,\d", ",".join(body.row(row)))
        advice = "Remove the extra cells, or put quotes around text that contains the separator."
        if splits_numbers:
            advice = _COMMA_CLASH if long.mean() > 0.2 else f"{advice} Is there a decimal comma?"
        raise InputError(
            f"Line {body.lines[row]:,} has {body.extents[row]} cells, but the table has "
            f"{named or usual} columns. {advice}"
        )

    short = body.lengths < (named or usual)
    # Some programs leave off the empty cells at the end of every row. A rare short row has lost a
    # cell somewhere, and what follows it stands in the wrong columns.
    if separator != WHITESPACE and short.sum() > max(2, 0.05 * len(body)):
        _remark_on(body[short], Code.SHORT_ROWS)
    elif short.any():
        _remark_on(body[short], Code.BROKEN_ROWS)
        table.body = replace(body, extents=np.where(short, 0, body.extents))


def _has_row_names(body: TextRows) -> bool:
    """R writes no name above its row names, which are distinct words or count upwards."""
    cells = body.column(0)
    numbers = plain_numbers(cells)
    if numbers is None:
        return len(pc.unique(cells)) == len(cells) and bool(matches(cells, r"^\pL").all())
    has_points = body[:SAMPLE_ROWS].matching(r"\d\.\d", body.width).any()
    steps = np.diff(numbers, prepend=0)
    return bool((steps == 1).all() or (has_points and (steps >= 1).all() and not (steps % 1).any()))
