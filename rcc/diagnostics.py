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
_LEFT_OUT = "Column {0!r} is left out: {reason}."
_COLLECTOR: ContextVar[list["Diagnostic"] | None] = ContextVar("collector", default=None)


class _Kind(NamedTuple):
    """`category` is None for what is routine, and so is no warning."""

    category: type[InputWarning] | None
    label: str
    template: str = "{label}: {detail}"
    option: str | None = None


class Code(Enum):
    """In a template, `{columns}` lists the columns, and `{0}` and `{1}` are the first two."""

    # Reading a file
    SKIPPED_LINES = _Kind(ReadingWarning, "Skipped lines", "Skipped {what}: {lines}.")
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

    # Columns that are left out
    CONSTANT = _Kind(ColumnWarning, "Constant column", _LEFT_OUT)
    IDENTIFIER = _Kind(ColumnWarning, "Identifier", _LEFT_OUT, "--numeric")
    COMPUTED_COLUMN = _Kind(ColumnWarning, "Computed column", _LEFT_OUT, "--exclude")
    UNREADABLE_COLUMN = _Kind(ColumnWarning, "Unreadable column", _LEFT_OUT, "--na")
    TOO_FEW_VALUES = _Kind(ColumnWarning, "Too few values", _LEFT_OUT)
    FIXED_BY_DESIGN = _Kind(ColumnWarning, "Fixed by the design", _LEFT_OUT, "--group")
    NOT_STUDIED = _Kind(None, "Not studied", _LEFT_OUT, "--columns")
    NOT_USABLE = _Kind(ColumnWarning, "No variable", _LEFT_OUT)
    NOT_CHOSEN = _Kind(None, "Not chosen", _LEFT_OUT, "--columns")
    EXCLUDED = _Kind(None, "Excluded", _LEFT_OUT, "--exclude")

    # Columns and values that are taken otherwise than they stand
    CATEGORY_CODES = _Kind(
        ColumnWarning,
        "Codes of categories",
        "{label}: the whole numbers of {0!r} seem to be names, and are taken as categories. If "
        "they are amounts, name the column with --numeric.",
        "--numeric",
    )
    MIXED_COLUMN = _Kind(
        ColumnWarning,
        "Numbers and words",
        "{label}: {0!r} holds both, in few spellings, and is taken as categories. If a word stands "
        "for a gap, name it with --na.",
        "--na",
    )
    MERGED_INDICATORS = _Kind(
        None, "Merged indicators", "{label}: {columns} are taken as one column, {name!r}.", "--tier"
    )
    MISSING_CODE = _Kind(
        RowWarning,
        "Taken for missing",
        "{label}: {0!r} is {codes} in {rows}, and otherwise from {low:g} to {high:g}. To confirm "
        "this, add --na {flags}; if the values are real, name the column with --numeric.",
        "--numeric",
    )
    POSSIBLE_CODE = _Kind(
        None,
        "Perhaps a code for missing",
        "{label}: {0!r} is {codes} in {rows}, and otherwise from {low:g} to {high:g}. If that "
        "means missing, add --na {flags}; if the values are real, name the column with --numeric.",
        "--numeric",
    )
    UNKNOWN_CATEGORY = _Kind(
        RowWarning,
        "Unknown category",
        "{label}: {word!r} in {0!r} counts as a gap, since rows that share it need not be alike. "
        "If it is a category like any other, name the column with --categorical.",
        "--categorical",
    )
    RARE_LEVELS = _Kind(None, "Rare values")
    RARE_CATEGORIES = _Kind(RowWarning, "Rare categories")

    # Rows that are dropped or discounted
    INCOMPLETE_ROWS = _Kind(
        None, "Incomplete rows", "{label}: {rows:,} left out, for a gap in {columns}."
    )
    MANY_INCOMPLETE_ROWS = _Kind(
        RowWarning,
        "Many gaps",
        "{label}: only {kept:,} of {rows:,} rows have all of {columns}, and the answer is about "
        "those. To do without a column, name it with --exclude.",
        "--exclude",
    )
    REPEATED_ROWS = _Kind(
        RowWarning,
        "Repeated rows",
        "{label}: only the {rows:,} distinct ones were counted.",
        "--counts",
    )
    TOTAL_ROWS = _Kind(
        RowWarning,
        "Totals",
        "Left out the rows that only add up others: {rows:,} in all, from row {first:,} on.",
    )
    THINNED_COUNTS = _Kind(
        RowWarning,
        "Many cases",
        "{label}: the {cases:,.0f} in {name!r} are scaled down to {kept:,.0f}, so intervals are "
        "wider than they need be.",
    )
    SAMPLED_ROWS = _Kind(None, "Long table")
    SERIES = _Kind(
        DependentRowsWarning,
        "Looks like a time series",
        "{label}: neighbouring rows resemble each other. A shared trend or season can pass for "
        "causation. Name the column of times with --time, or that of subjects or sites with "
        "--group.",
        "--time",
    )
    RUNS = _Kind(
        DependentRowsWarning,
        "Rows come in runs",
        "{label}: neighbouring rows resemble each other, so they are not independent. Name the "
        "column of subjects or sites with --group, or that of times with --time.",
        "--group",
    )
    CLUSTERS = _Kind(
        DependentRowsWarning,
        "Rows are not independent",
        "{label}: rows with the same {0!r} resemble each other. To compare within each {0!r}, name "
        "it with --group.",
        "--group",
    )
    SHARED_CATEGORY = _Kind(
        DependentRowsWarning,
        "Perhaps a common cause",
        "{label}: both columns differ by {0!r}, and show no clear link within it. To hold it "
        "fixed, name it with --adjust.",
        "--adjust",
    )
    REPEATED_TIMES = _Kind(RowWarning, "Repeated times", option="--group")
    LONG_RECORD = _Kind(RowWarning, "Long record")
    UNUSED_VALUES = _Kind(RowWarning, "Values left out")

    # Reasons to doubt an answer
    FEW_ROWS = _Kind(EvidenceWarning, "Few rows")
    ASKED_IDENTIFIER = _Kind(
        EvidenceWarning, "Perhaps an identifier", "An answer on {0!r} may mean nothing: {reason}."
    )
    COMPUTED_TARGET = _Kind(EvidenceWarning, "Computed target")
    SIGN_TURNS = _Kind(
        EvidenceWarning,
        "The sign turns",
        "{label} within {listed}: with that held fixed, the columns go together the other way. If "
        "it comes before both, name it with --adjust or --group.",
        "--adjust",
    )
    EXPLAINED_AWAY = _Kind(
        EvidenceWarning,
        "Explained away",
        "{label} by {listed}: with that held fixed, little of the link is left. It may be a common "
        "cause or a step between the two; --adjust holds it fixed.",
        "--adjust",
    )
    DIRECTION_FROM_TIERS = _Kind(EvidenceWarning, "The direction comes from your tiers")
    RESTS_ON_SHAPES = _Kind(
        EvidenceWarning,
        "Rests mostly on the columns' own shapes",
        "{label}: in real tables, a column spread like this cause is usually the cause. How the "
        "two go together adds less.",
    )
    UNCALIBRATED = _Kind(
        EvidenceWarning,
        "Uncalibrated score",
        "{label}: only its sign is used, and it does not say how sure it is.",
    )
    SCATTER_ONLY = _Kind(EvidenceWarning, "Scatter only", "{detail}")
    LINKS_WITHDRAWN = _Kind(DependentRowsWarning, "Links left out for too little evidence")
    FEEDBACK = _Kind(EvidenceWarning, "Feedback")
    NO_DELAYED_LINK = _Kind(EvidenceWarning, "No lags", "{detail} It gets no delayed link.")
    UNEVEN_STEPS = _Kind(EvidenceWarning, "Uneven steps")
    BROKEN_SERIES = _Kind(EvidenceWarning, "Gaps")
    UNFAMILIAR = _Kind(EvidenceWarning, "Unfamiliar data")
    POOR_OVERLAP = _Kind(EvidenceWarning, "Poor overlap")
    FEW_GROUPS = _Kind(EvidenceWarning, "Few groups")
    UNCOMPARED_ROWS = _Kind(RowWarning, "Rows with no comparison")
    UNPARALLEL_TRENDS = _Kind(
        EvidenceWarning,
        "Trends differ",
        "{label}: the treated groups already moved apart from the others before {0!r} began "
        "(p = {p_value:.2g}), so the difference afterwards may not be its effect.",
    )
    INSTRUMENTS_DISAGREE = _Kind(
        EvidenceWarning,
        "The instruments disagree",
        "{label}: {columns} give different effects (p = {p_value:.2g}), so one may act on the "
        "outcome directly, or they move different rows.",
    )
    NOT_HELD = _Kind(
        EvidenceWarning,
        "Not held fixed",
        "{label}: {0!r} could be a common cause, but one estimate cannot hold it ({reason}).",
    )
    IMBALANCE = _Kind(EvidenceWarning, "Imbalance", option="--adjust")
    ENTANGLED = _Kind(EvidenceWarning, "Entangled columns")
    LATER_COLUMN_HELD = _Kind(EvidenceWarning, "A later column is held fixed", "{detail}")
    INTERVAL_WIDENED = _Kind(
        None, "Interval widened", "{label}: for {0!r}, the rows are worth about {rows:,}."
    )

    # Reasons for no answer
    TOO_LITTLE_DATA = _Kind(None, "Too little data")
    TOO_FEW_INDEPENDENT_ROWS = _Kind(None, "Too few independent rows")
    TOO_MANY_CATEGORIES = _Kind(None, "Too many categories")
    TOO_SHORT = _Kind(None, "Too short")
    TOO_FEW_CHANGES = _Kind(None, "Too few changes")
    FOLLOWS_THE_CLOCK = _Kind(None, "Follows the clock")
    NOTHING_TO_COMPARE = _Kind(None, "Nothing left to compare")
    IDENTICAL_COLUMNS = _Kind(None, "Identical columns")
    COMPUTED_PAIR = _Kind(None, "Computed column")
    SELECTIVE_GAPS = _Kind(
        None,
        "Selective gaps",
        "{label}: the rows that lack {columns} differ from the rest, and the effect depends on why "
        "they are missing. Fill the gaps from what you know, or do without a column by --exclude.",
        "--exclude",
    )
    INFLUENTIAL_ROW = _Kind(
        None,
        "One row decides",
        "{label}: the estimate rests on row {row:,}, where {0!r} is {value:.12g}. If that is "
        "real, name the column with --numeric; if not, correct it or add --na {0}={value:.12g}.",
        "--numeric",
    )
    NO_OVERLAP = _Kind(None, "No overlap")
    NO_SCALE = _Kind(None, "No scale")
    TOO_FEW_GROUPS = _Kind(None, "Too few groups")
    TOO_LARGE = _Kind(None, "Too large")
    WEAK_INSTRUMENT = _Kind(None, "Weak instrument")
    NO_ESTIMATE = _Kind(None, "No estimate", "{detail}")
    FAINT_LINK = _Kind(None, "Faint link")
    NO_CLEAR_DEPENDENCE = _Kind(None, "No clear dependence")
    LINEAR_GAUSSIAN = _Kind(None, "Nearly linear and Gaussian")
    NO_PROMISE = _Kind(None, "Beyond the model")
    WEAK_EVIDENCE = _Kind(None, "Weak evidence")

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
    ('incomplete_rows', ('x', 'y'))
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
        label, listed = self.label, quoted(self.columns)
        template = self.kind.value.template
        return template.format(*self.columns, label=label, columns=listed, **self.facts)

    @property
    def label(self) -> str:
        return self.kind.value.label

    @property
    def is_warning(self) -> bool:
        return self.kind.value.category is not None

    @property
    def leaves_out(self) -> bool:
        """Whether its column was left out, for the `reason` among its facts."""
        return self.kind.value.template == _LEFT_OUT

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
    return [one.message for one in found if one.is_warning]


def remark(found: Diagnostic, source: object = None, stacklevel: int = 1) -> None:
    """Hand a diagnostic to the enclosing `collected`, or else warn of it, naming its `source`."""
    if (collector := _COLLECTOR.get()) is not None:
        collector.append(found)
    elif category := found.kind.value.category:
        warning = category(found.message if source is None else f"{source}: {found.message}")
        warning.diagnostic = found
        warnings.warn(warning, stacklevel=stacklevel + 1)


def announce(found: Iterable[Diagnostic], source: object = None, stacklevel: int = 3) -> None:
    """Warn the caller of a public function of each diagnostic, once."""
    for one in once(found):
        remark(one, source, stacklevel)


@contextmanager
def collected() -> Iterator[list[Diagnostic]]:
    """Gather this thread's remarks in place of warning. Python's own filters are not per thread."""
    found: list[Diagnostic] = []
    token = _COLLECTOR.set(found)
    try:
        yield found
    finally:
        _COLLECTOR.reset(token)
