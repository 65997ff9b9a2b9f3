"""Splits text into rows of cells, at the separator that it shows, before any header is known."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise, tee
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data import sources
from rcc.data.cells.spelling import matches
from rcc.data.options import WHITESPACE, ReadOptions
from rcc.data.sources import decode
from rcc.errors import InputError
from rcc.support.arrays import Flags, Ints

ROW_TYPE = pa.large_list(pa.large_string())
# In order of precedence: commas also occur inside numbers.
SEPARATORS = ("\t", ";", "|", ",")

# The layout is judged from this many rows: far more than any title takes, and quick to split.
SAMPLE_ROWS = 200
_COMMENT = r"^\s*#([ \t#]|$)"
_DECORATION = r"^\s*(```.*|\"?sep=.\"?|[-=+|: ]*[-=]{3}[-=+|: ]*[-=]{3}[-=+|: ]*)?\s*$"
_SPACED_THOUSANDS = r"[-+]?\d{1,3}( \d{3})+([.,]\d+)?"
_NUMBERS_APART = re.compile(rf"(?!{_SPACED_THOUSANDS}$)[-+.,\deE]*\d\.?( +[-+.,\deE]*\d\.?)+")
# Split at its commas, "12,5 170,3" would seem to hold the number "5 170".
_DECIMAL_COMMAS_APART = re.compile(r"[-+]?\d+,\d[-+\deE]*( +[-+]?\d+,\d[-+\deE]*)+")
# Only tags that begin a document, since a column's name may hold any other.
_OTHER_FORMAT = re.compile(
    r'\s*(\[\s*[\[{]|\{\s*"|<(!doctype|!--|\?xml|html|head|body|meta|table)[\s>]|%PDF)', re.I
)
_END = "\x1a"


@dataclass(frozen=True, eq=False)
class TextRows:
    """Row i is `cells[starts[i]:starts[i] + lengths[i]]`, from line `lines[i]` of the file.

    `extents[i]` is its length without the blank cells at the end.
    """

    cells: pa.Array
    starts: Ints
    lengths: Ints
    extents: Ints
    lines: Ints

    @classmethod
    def of(cls, rows: pa.Array, lines: Ints) -> "TextRows":
        """Trim the cells, and leave out the rows that hold nothing."""
        cells = pc.utf8_trim_whitespace(rows.flatten())
        if pc.any(dashes := pc.equal(cells, "-")).as_py():
            # Only its padding tells a spreadsheet's accounting zero from a gap.
            cells = pc.if_else(pc.and_(dashes, pc.ends_with(rows.flatten(), " ")), "- ", cells)
        lengths = np.asarray(pc.list_value_length(rows), dtype=np.int64)
        starts = np.cumsum(lengths) - lengths
        # A file saved in two locales in turn has cells of bare separators.
        filled = np.flatnonzero(pc.not_equal(pc.ascii_trim(cells, ",;\x00\x1a"), ""))
        last_filled = np.append(-1, filled)[np.searchsorted(filled, starts + lengths)]
        extents = np.maximum(last_filled - starts + 1, 0)
        return cls(cells, starts, lengths, extents, lines)[extents > 0]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | Flags | Ints) -> "TextRows":
        fields = self.starts, self.lengths, self.extents, self.lines
        return TextRows(self.cells, *(field[rows] for field in fields))

    @cached_property
    def width(self) -> int:
        return int(self.extents.max(initial=0))

    def row(self, position: int) -> list[str]:
        return list(self.cells.slice(self.starts[position], self.extents[position]).to_pylist())

    def column(self, position: int) -> pa.Array:
        places = pa.array(self.starts + position, mask=self.extents <= position)
        return self.cells.take(places).fill_null("")

    def matching(self, pattern: str, width: int) -> Flags:
        """Return which cells match, in shape (rows, width). Cells past a row's end are blank."""
        columns = np.arange(width)
        absent = columns >= self.extents[:, None]
        places = pa.array((self.starts[:, None] + columns).ravel(), mask=absent.ravel())
        return matches(self.cells.take(places).fill_null(""), pattern).reshape(absent.shape)


def records(lines: Iterable[str], separator: str) -> Any:
    # One cell of a pairs file holds a whole variable. The setting is global, so it only grows.
    csv.field_size_limit(max(csv.field_size_limit(), sources.MAX_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def whole_records(
    lines: Iterable[str], separator: str, line_number: Callable[[int], int]
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record after the position of its first line. No quote may swallow other rows."""
    # An unclosed quote would swallow the rest unnoticed, were it not to swallow the end too.
    ahead, behind = tee(chain(lines, [_END]))
    reader, first = records(ahead, separator), 0
    for record in reader:
        if (line := next(behind)) == _END:
            return
        if reader.line_num > first + 1:
            spanned = [line, *islice(behind, reader.line_num - first - 1)]
            # In a sentence, unlike in a row, a space and a word follow a comma.
            rows = filter(re.compile(rf"{re.escape(separator)}(?! [^\W\d])").search, spanned)
            whole = sum(row.count(separator) >= len(record) - 1 for row in rows)
            if spanned[-1] == _END or 2 * whole > len(spanned):
                raise InputError(
                    f"Line {line_number(first):,} opens a quotation mark that takes in the rows "
                    "below it. Close it or remove it."
                )
        yield first, record
        first = reader.line_num


def split_text(data: bytes, options: ReadOptions) -> tuple[TextRows, str, list[str]]:
    """Return the cells, the separator, and the cells of the comment right above the first row."""
    if len(data) > sources.MAX_CELLS:
        # Refused before it is copied, since the copies of a file this large take gigabytes.
        ends, gaps = (max(map(data.count, marks)) for marks in (b"\r\n", b"\t;|,"))
        sources.check_shape(ends - 1, gaps // max(ends, 1) + 1)
    text = decode(data, options.encoding).replace("\r\n", "\n").replace("\r", "\n")
    sources.check_shape(text.count("\n") - 1)
    declared = re.match(r'"?sep=(.)"?\n', text[:10])
    if _OTHER_FORMAT.match(text[:100]):
        raise InputError("It looks like JSON, HTML or PDF, not a table. Save it as CSV or xlsx.")

    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    comments = matches(lines, _COMMENT)
    kept = np.flatnonzero(~comments & ~matches(lines, _DECORATION))
    if len(kept) == 0:
        raise InputError("It is empty. Export the table again.")
    content = lines.take(kept)
    sample = pc.utf8_slice_codeunits(content[:SAMPLE_ROWS], 0, 1 << 20).to_pylist()
    separator = options.separator or (declared[1] if declared else _find_separator(sample))
    # Counted before they are split, since a cell takes far more memory than its text.
    width = text.count(separator) // len(kept) + 1
    sources.check_shape(
        len(kept) - 1, len(sample[-1].split()) if separator == WHITESPACE else width
    )

    comment: list[str] = []
    if kept[0] > 0 and comments[kept[0] - 1]:
        comment = split_line(lines[kept[0] - 1].as_py().lstrip("# "), separator)

    has_quotes = '"' in text
    # Each of these is a whole copy of the file.
    del text, lines
    if separator == WHITESPACE:
        content = pc.replace_substring(pc.utf8_trim_whitespace(content), "\t", " ")
    if has_quotes:
        rows, numbers = _split_quoted(content, kept + 1, separator)
    elif separator == WHITESPACE:
        rows, numbers = pc.ascii_split_whitespace(content), kept + 1
    else:
        rows, numbers = pc.split_pattern(content, separator), kept + 1
    del content
    return TextRows.of(rows, numbers), separator, comment


def split_line(line: str, separator: str) -> list[str]:
    line = line.replace("\t", " ").strip() if separator == WHITESPACE else line
    return [cell.strip() for cell in next(records([line], separator), [])]


def _find_separator(lines: list[str]) -> str:
    """Choose the separator under which a steady number of cells begins earliest."""
    starts = {s: start for s in SEPARATORS if (start := _steady_from(lines, s)) is not None}
    common = (s for s in SEPARATORS if 2 * _lines_split(lines, s) > len(lines))
    if separator := min(starts, key=starts.__getitem__, default=None) or next(common, None):
        by_spaces = _steady_from(lines, WHITESPACE) is not None
        return WHITESPACE if by_spaces and _leaves_numbers_joined(lines, separator) else separator
    # Otherwise one column, which any absent separator leaves whole.
    timestamps = lines[1:] and all(re.fullmatch(r"[-/.\d]+ \d+:[\d:.]+", t) for t in lines[1:])
    spaced = 2 * _lines_split(lines, WHITESPACE) >= len(lines)
    return WHITESPACE if spaced and not timestamps else "\t"


def _lines_split(lines: list[str], separator: str) -> int:
    return sum(len(split_line(line, separator)) > 1 for line in lines)


def _steady_from(lines: list[str], separator: str) -> int | None:
    widths = [len(split_line(line, separator)) for line in lines]
    width, count = Counter(widths[len(widths) // 2 :]).most_common(1)[0]
    if width == 1 or count < 0.7 * (len(widths) - len(widths) // 2):
        return None
    # One line alone may be a title that happens to hold the separator.
    runs = (line for line, pair in enumerate(pairwise(widths)) if pair == (width, width))
    return next(runs, widths.index(width))


def _leaves_numbers_joined(lines: list[str], separator: str) -> bool:
    """Columns aligned with spaces may also hold a tab, or decimal commas."""
    if len(split_line(lines[0], WHITESPACE)) == 1 and separator in lines[0]:
        return False
    joined = sum(
        bool(_DECIMAL_COMMAS_APART.fullmatch(line.strip()))
        or any(map(_NUMBERS_APART.fullmatch, split_line(line, separator)))
        for line in lines
    )
    return 2 * joined >= len(lines)


def _split_quoted(lines: pa.Array, numbers: Ints, separator: str) -> tuple[pa.Array, Ints]:
    blocks = (lines[start : start + 10_000].to_pylist() for start in range(0, len(lines), 10_000))
    ended = (line + "\n" for block in blocks for line in block)
    located, firsts, chunks = whole_records(ended, separator, numbers.__getitem__), [], []
    while chunk := list(islice(located, 500)):
        firsts += [first for first, _ in chunk]
        chunks.append(pa.array([record for _, record in chunk], ROW_TYPE))
    return pa.concat_arrays(chunks), numbers[firsts]
