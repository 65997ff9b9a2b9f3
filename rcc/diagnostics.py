"""What was done to a user's data, or is doubted of it, as records that code can read.

Each kind has one row in `Code`. Its sentence is made from the record last, and is never parsed.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from rcc.errors import (
    ColumnWarning,
    DependentRowsWarning,
    EvidenceWarning,
    InputWarning,
    ReadingWarning,
    RowWarning,
)

_MOST_NAMED = 8
_COLLECTOR: ContextVar[list["Diagnostic"] | None] = ContextVar("collector", default=None)


class _Kind(NamedTuple):
    """`category` is None for what is routine, and so is no warning."""

    category: type[InputWarning] | None
    label: str
    template: str
    option: str | None = None


class Code(Enum):
    """In a template, `{columns}` lists the columns, and `{0}` and `{1}` are the first two."""

    # Reading a file
    SKIPPED_LINES = _Kind(ReadingWarning, "Skipped lines", "Skipped {what}: {lines}.")
    ASSUMED_LAYOUT = _Kind(ReadingWarning, "Assumed layout", "{detail}")
    ASSUMED_HEADER = _Kind(
        ReadingWarning,
        "Assumed header",
        "Took for the header (if it is data, add --no-header): {lines}.",
        "--no-header",
    )
    UNUSED_HEADER = _Kind(
        ReadingWarning,
        "Unused header",
        "The first line has {words} words for {width} columns, so the columns are named 1, 2, …. "
        "Put quotes around names that contain spaces.",
    )
    SHORT_ROWS = _Kind(
        ReadingWarning,
        "Short rows",
        "Read rows with too few cells as ending in missing values: {lines}.",
    )
    BROKEN_ROWS = _Kind(
        ReadingWarning, "Broken rows", "Counted as incomplete a row with too few cells: {lines}."
    )
    ASSUMED_SHEET = _Kind(
        ReadingWarning, "Assumed sheet", "Read sheet {sheet!r} of {sheets}. See --sheet.", "--sheet"
    )
    MISSING_MARKS = _Kind(None, "Missing marks", "Column {0!r}: read {marks} as missing.")
    DECLARED_MISSING = _Kind(
        None,
        "Declared missing",
        "Column {0!r}: the file marks {codes} as missing, in {count:,} of its cells.",
    )
    PARTLY_LABELLED = _Kind(
        ReadingWarning,
        "Partly labelled",
        "Column {0!r} is read as numbers, since only {named} of its {count} values have labels. "
        "If they are all codes, name it with --categorical.",
        "--categorical",
    )
    REMOVED_FLAGS = _Kind(
        ReadingWarning,
        "Removed flags",
        "Column {0!r}: took the letters after values such as {example!r} for flags, and kept the "
        "numbers.",
        "--categorical",
    )
    UNSCALED_UNIT = _Kind(
        ReadingWarning,
        "Unscaled unit",
        "Column {0!r} is counted in the unit that it is written in: {example!r} is {value:g}.",
    )
    COMPACT_DATES = _Kind(
        ReadingWarning,
        "Compact dates",
        "Column {0!r} is read as dates, since every value is a year, a month and a day.",
        "--date-format",
    )
    SHIFTED_INTEGERS = _Kind(
        ReadingWarning,
        "Shifted whole numbers",
        "Column {0!r} is counted from {origin}, since its numbers have too many digits to compute "
        "with. Their differences are exact.",
    )
    INTEGERS_AS_CATEGORIES = _Kind(
        ReadingWarning,
        "Whole numbers as categories",
        "Column {0!r} is read as categories, since its numbers have too many digits to be told "
        "apart as amounts.",
        "--categorical",
    )
    UNTYPED_PAIRS = _Kind(
        ReadingWarning,
        "Untyped pairs",
        "No types for {count:,} pairs, such as {id}: read as numeric.",
    )
    REPEATED_PAIR_ID = _Kind(
        ReadingWarning,
        "Repeated id",
        "{count} pairs have the id {id!r}. Give each its own to tell them apart.",
    )
    UNUSABLE_PAIRS = _Kind(
        ReadingWarning,
        "Unusable pairs",
        "{count} of {total} pairs are left out. Pair {id}: {defect}",
    )
    TWO_VALUED_TARGET = _Kind(
        ReadingWarning,
        "Two-valued target",
        "Its header says that -1 is anything but A→B, so those pairs are labelled neither. To tell "
        "B→A apart, add the column Details.",
    )
    EMPTY_SIDE_FILE = _Kind(
        ReadingWarning, "Empty file", "It is empty: it holds no {what}, so it changes nothing."
    )
    UNKNOWN_NAMES = _Kind(
        ReadingWarning,
        "Unknown names",
        "Ignored, as the knowledge names what is no column: {names}.",
    )
    ASSUMED_EDGE = _Kind(
        ReadingWarning,
        "Assumed edge",
        "Read {lines} as an edge, since it names two columns. Remove it if a header.",
    )
    ASSUMED_EDGE_HEADER = _Kind(
        ReadingWarning,
        "Assumed header of edges",
        "Took {lines} for a header, with causes on the {side}. To be sure, head the columns cause "
        "and effect.",
    )
    UNREAD_CELLS = _Kind(
        ReadingWarning,
        "Unread cells",
        "Only the cause and the effect are read, not the rest of {lines}.",
    )
    MERGED_SPELLINGS = _Kind(
        ReadingWarning,
        "Merged spellings",
        "Column {0!r}: spellings such as {first!r} and {second!r} count as one category. To keep "
        "them apart, name the column with --categorical.",
        "--categorical",
    )

    # Preparing a table
    COLUMN_LEFT_OUT = _Kind(ColumnWarning, "Column left out", "Column {0!r} is left out: {reason}.")
    ROWS_LEFT_OUT = _Kind(RowWarning, "Rows left out", "{detail}")
    SERIES = _Kind(DependentRowsWarning, "Looks like a time series", "{detail}")

    # Qualifying an answer
    FEW_ROWS = _Kind(EvidenceWarning, "Few rows", "{detail}")

    # Anything that is not about a table, such as a model or a benchmark
    NOTICE = _Kind(InputWarning, "Notice", "{detail}")

    def of(self, *columns: str, **facts: Any) -> "Diagnostic":
        return Diagnostic(self.name.lower(), columns, facts)


@dataclass(frozen=True, repr=False)
class Diagnostic:
    """One thing that was done to the data, or one reason to doubt an answer.

    Attributes
    ----------
    code : str
        Its kind, such as `identifier` or `repeated_rows`. Codes stay as they are between releases.
    columns : tuple of str
        The columns that it is about.
    option : str or None
        The flag that overrides it.
    message : str
        The same in words, which may change between releases.

    Examples
    --------
    >>> import rcc
    >>> (found,) = rcc.infer([1, 2, 3, 4, 5, None], [2, 1, 5, 9, 7, 8]).diagnostics
    >>> found.code, found.columns
    ('incomplete_rows', ('x',))
    """

    code: str
    columns: tuple[str, ...] = ()
    facts: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def kind(self) -> Code:
        return Code[self.code.upper()]

    @property
    def option(self) -> str | None:
        return self.kind.value.option

    @property
    def message(self) -> str:
        listed = quoted(self.columns)
        return self.kind.value.template.format(*self.columns, columns=listed, **self.facts)

    def to_dict(self) -> dict[str, Any]:
        """Return the record that `--json` prints."""
        found = {"code": self.code, "columns": list(self.columns), "message": self.message}
        return found | {"option": self.option}

    def __repr__(self) -> str:
        return f"Diagnostic({self.code}: {self.message})"


def quoted(names: Iterable[str]) -> str:
    shown = [repr(name) for name in names]
    if len(shown) > _MOST_NAMED:
        shown[_MOST_NAMED - 1 :] = [f"{len(shown) - _MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def once(found: Iterable[Diagnostic]) -> list[Diagnostic]:
    return list(dict.fromkeys(found))


def warning_texts(found: Iterable[Diagnostic]) -> list[str]:
    return [one.message for one in found if one.kind.value.category]


def remark(found: Diagnostic, source: object = None, stacklevel: int = 1) -> None:
    """Hand a diagnostic to the enclosing `collected`, or else warn of it, naming its `source`."""
    if (collector := _COLLECTOR.get()) is not None:
        collector.append(found)
    elif category := found.kind.value.category:
        warning = category(found.message if source is None else f"{source}: {found.message}")
        warning.diagnostic = found
        warnings.warn(warning, stacklevel=stacklevel + 1)


@contextmanager
def collected() -> Iterator[list[Diagnostic]]:
    """Gather this thread's remarks in place of warning. Python's own filters are not per thread."""
    found: list[Diagnostic] = []
    token = _COLLECTOR.set(found)
    try:
        yield found
    finally:
        _COLLECTOR.reset(token)
