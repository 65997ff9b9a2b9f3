"""The one step that chooses a table's columns and rows for a question.

It never answers another question than the one asked. It repairs the data soundly or stops, and
each column left out, value replaced and row dropped or discounted has a `Diagnostic`.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.data.tables import screening
from rcc.data.tables.table import Table
from rcc.diagnostics import Code, Diagnostic, collected, once
from rcc.errors import InputError
from rcc.preparation.derived import Derived, find_derived, merged_indicators
from rcc.preparation.kinds import counts_column, is_category_code, is_share_of
from rcc.preparation.knowledge import EVERY_OTHER, Knowledge
from rcc.preparation.missing_codes import UNKNOWN, without_missing_codes
from rcc.preparation.prepared import SURVEYED_COLUMNS, Context, Prepared
from rcc.preparation.question import Design, Question
from rcc.preparation.rows import row_order
from rcc.preparation.third_columns import MOST_LEVELS
from rcc.preparation.totals import without_totals
from rcc.stats.dependence import link_p_value

FEWEST_VALUES = 20


def prepare(table: Table, question: Question, most_columns: int | None = None) -> Prepared:
    """Read what `question` needs of `table`. It may study at most `most_columns`."""
    names = _Names(table, question, most_columns)
    with collected():
        if question.is_whole:
            table = without_totals(table, table.names[:SURVEYED_COLUMNS])
        if names.counts:
            table = table.counted(names.counts[0])
        prepared = _read(table, names, question.is_joint and not names.is_designed)
        _refuse_counts(prepared, names)
    _find_variables(prepared, names)
    # What was remarked of a column that is not used would only distract.
    used = {*names.required, *names.studied}
    read = [one for one in table.diagnostics if used.issuperset(one.columns)]
    prepared.diagnostics = once([*read, *prepared.diagnostics])
    return prepared


def prepare_pair(pair: Pair, numeric: Collection[str] = ()) -> tuple[Pair, Context]:
    """Take the steps of `prepare` that need no other column."""
    if pair.defect():
        return pair, Context()
    columns, found = list(map(Column, pair.names, pair.values.T, pair.kinds)), []
    for side, column in enumerate(columns):
        if column.name not in numeric:
            columns[side], code = without_missing_codes(column)
            found += [code] if code else []
    if unsure := [one for one in found if one.kind is Code.POSSIBLE_CODE]:
        return pair, Context(doubt=unsure[0])
    if found:
        known = Pair.from_columns(columns, pair.id)
        pair = replace(known, dropped_rows=pair.dropped_rows + known.dropped_rows)
    return pair, Context(tuple(found), row_order(columns[:2]))


class _Names:
    """The columns that a question names, as the table spells them."""

    def __init__(self, table: Table, question: Question, most_columns: int | None) -> None:
        def spelled(*names: str | None) -> list[str]:
            return [table.name_of(name) for name in names if name is not None]

        self.outcome = spelled(question.outcome)
        self.asked = [*spelled(*question.asked), *self.outcome]
        self.adjust = list(dict.fromkeys(spelled(*question.adjust)))
        self.group, self.time = spelled(question.group), spelled(question.time)
        self.numeric, self.excluded = spelled(*question.numeric), spelled(*question.exclude)
        self.counts = spelled(question.counts)
        self.design = [*self.adjust, *self.group, *self.time]
        self.weights, self.by = spelled(question.weights), spelled(question.by)
        self.condition, self.intervened = spelled(question.condition), question.intervened or {}
        self.instruments = list(dict.fromkeys(spelled(*question.instrument)))
        self.randomised = spelled(*question.randomised)
        self.numeric += self.weights
        # Rows that are compared within subgroups may have those held fixed too.
        self.design += [
            *self.weights,
            *self.condition,
            *self.instruments,
            *(set(self.by) - set(self.design)),
        ]
        chosen = list(dict.fromkeys(spelled(*question.columns or ())))
        self.required = [*self.asked, *self.design, *chosen]
        self.knowledge = _knowledge(question.knowledge, table, self.randomised)
        self.tiered = {n for tier in self.knowledge.tiers for n in tier if n in table.names}
        studied = table.names if question.columns is None else chosen
        apart = {*self.design, *self.excluded, *self.counts}
        self.studied = [n for n in studied if n not in apart]
        # An experiment or an instrument needs only the columns that the user names.
        self.is_designed = bool(self.instruments or {*self.asked[:-1]} & {*self.randomised})
        self._check(table, most_columns)

    def _check(self, table: Table, most_columns: int | None) -> None:
        if len(set(self.asked)) < len(self.asked):
            raise InputError(
                f"{table.source}: Both names mean column {self.asked[0]!r}. Name two columns."
            )
        if len(set(self.design)) < len(self.design):
            raise InputError("Name a column in only one of --adjust, --group, --time and the like.")
        if shared := [name for name in self.asked if name in self.design]:
            raise InputError(
                f"{shared[0]!r} is named by --adjust, --group or the like, so cannot be judged."
            )
        if shared := [name for name in self.excluded if name in (*self.asked, *self.design)]:
            raise InputError(f"{shared[0]!r} is part of the question, so it cannot be excluded.")
        if shared := [name for name in self.counts if name in (*self.asked, *self.design)]:
            raise InputError(f"{shared[0]!r} counts the cases, so it can have no other part.")
        if most_columns is not None and len(self.studied) > most_columns:
            raise InputError(
                f"{table.source}: It has {len(self.studied):,} columns, and the limit is "
                f"{most_columns}. Choose some with --columns, or columns= in Python."
            )


def _knowledge(
    given: Knowledge | str | Path | None, table: Table, randomised: list[str]
) -> Knowledge:
    """Spell the members of tiers as the table does, where they are names and no patterns."""
    if isinstance(given, str | Path):
        given = Knowledge.read(given)
    if not isinstance(given, Knowledge | None):
        raise InputError("knowledge must be a Knowledge, or the path of a file in Tetrad's format.")

    def spelled(name: str) -> str:
        with suppress(InputError):
            return name if EVERY_OTHER in str(name) else table.name_of(name)
        return name

    known = given or Knowledge()
    tiers = [tier if isinstance(tier, str) else list(map(spelled, tier)) for tier in known.tiers]
    uncaused = [(EVERY_OTHER, name) for name in randomised]
    return replace(known, tiers=tiers, forbidden=[*known.forbidden, *uncaused])


def _read(table: Table, names: _Names, is_joint: bool) -> Prepared:
    """Parse each column, repair it, and tell the measured ones from identifiers."""
    columns: dict[str, Column] = {}
    identifiers, found, unreadable = [], [], {}
    relevant = {*names.required, *names.studied}
    for place, name in enumerate(table.names):
        is_surveyed = name in relevant or place < SURVEYED_COLUMNS
        if name in names.excluded or name in names.counts or not is_surveyed:
            continue
        try:
            column = table.column(name)
        except InputError as error:
            if name in names.required:
                raise
            texts = table.as_categories(name)
            if np.nanmax(texts.values) >= MOST_LEVELS:
                unreadable[name] = error
                continue
            column = texts
            found.append(Code.MIXED_COLUMN.of(name))
        column, remarks = _screened(table, column, names, is_joint)
        found += remarks
        if not any(one.leaves_out for one in remarks):
            columns[name] = column
        elif remarks[-1].kind is Code.IDENTIFIER:
            # The cases of one counted row are no cluster.
            written = _as_written(table, column).values
            if not table.is_counted or len(np.unique(written)) <= len(written) / 2:
                identifiers.append(column)
    measured = [column for name, column in columns.items() if name not in names.design]
    # The asked columns lead, since only the first are surveyed in a very wide table.
    if len(measured) > SURVEYED_COLUMNS:
        measured.sort(key=lambda column: column.name not in names.asked)
    prepared = Prepared(
        table, [], Design(), names.knowledge, measured, identifiers, found, names.numeric
    )
    columns |= _category_codes(prepared, columns, names)
    prepared.measured = [columns[column.name] for column in measured]
    prepared.asked = [columns[name] for name in names.asked]
    group, time = (columns[part[0]] if part else None for part in (names.group, names.time))
    prepared.design = Design(tuple(columns[name] for name in names.adjust), group, time)
    prepared.counts, prepared.randomised = names.counts, names.randomised
    prepared.instruments = [columns[name] for name in names.instruments]
    prepared.condition = columns[names.condition[0]] if names.condition else None
    prepared.intervened = names.intervened
    prepared.by = columns[names.by[0]] if names.by else None
    prepared.weights = _weights(table, columns[names.weights[0]]) if names.weights else None
    for name, refusal in unreadable.items():
        if name in names.studied:
            found.append(_unreadable(prepared, name, refusal, names, is_joint))
    prepared.diagnostics = [one for one in found if relevant.issuperset(one.columns)]
    return prepared


def _weights(table: Table, column: Column) -> Column:
    """A row of weight 0 is no part of the sample, as if it had a gap."""
    if (negative := column.values < 0).any():
        raise InputError(
            f"{table.source}: Column {column.name!r}, row {table.lines[negative.argmax()]:,}: a "
            "weight cannot be negative. Correct it, or mark it as missing with --na."
        )
    return replace(column, values=np.where(column.values > 0, column.values, np.nan))


def _screened(
    table: Table, column: Column, names: _Names, is_joint: bool
) -> tuple[Column, list[Diagnostic]]:
    """Return the column as it is to be used. If it is left out, the last diagnostic says so."""
    name = column.name
    found: list[Diagnostic] = []
    is_needed = name in names.asked or name in names.design
    if name in names.group or name in names.condition:
        return column, found
    if name in names.numeric and column.kind == Kind.CATEGORICAL:
        raise InputError(f"{table.source}: {name!r} holds categories, but was named as a number.")
    if name not in names.numeric:
        column, found = _with_gaps(table, column, names, is_joint)
    if names.counts and not is_needed and _repeats_counts(table, column, names.counts[0]):
        reason = f"it is computed from the counts in {names.counts[0]!r}"
        return column, [Code.COMPUTED_COLUMN.of(name, reason=reason)]
    if unvarying := screening.constant(column):
        return column, found if is_needed else [*found, unvarying]
    written = _as_written(table, column)
    if name in names.numeric or name in names.time or not (naming := table.identifier(written)):
        return column, found
    known = written.values[np.isfinite(written.values)]
    levels, is_named = len(np.unique(known)), name in names.required or name in names.tiered
    names_groups = column.kind == Kind.NUMERIC and levels <= len(known) / 2
    if names_groups and name not in names.outcome and (is_named or levels <= MOST_LEVELS):
        column = Column.of(name, column.values, categorical=True)
        return column, [*found, *([Code.CATEGORY_CODES.of(name)] if levels > 2 else [])]
    if name in names.required or (is_named and column.kind == Kind.NUMERIC):
        return column, [*found, Code.ASKED_IDENTIFIER.of(name, **naming.facts)]
    if is_named and is_joint and name in names.studied:
        raise InputError(
            f"{table.source}: A tier names {name!r}, but {naming.facts['reason']}, and cannot be "
            "held fixed. Leave it out with --exclude, or name it with --group."
        )
    return column, [*found, naming]


def _with_gaps(
    table: Table, column: Column, names: _Names, is_joint: bool
) -> tuple[Column, list[Diagnostic]]:
    """Blank what surely stands for "missing", and stop if a guess would decide the answer."""
    name = column.name
    column, code = without_missing_codes(column)
    used = (*names.required, *(names.tiered if names.is_designed else names.studied))
    if code and code.kind is Code.POSSIBLE_CODE and name in used:
        raise InputError(f"{table.source}: {code.message}")
    may_be_held = name in names.adjust or (is_joint and name in names.studied)
    is_told = name in names.asked or name in table.categorical
    if column.kind == Kind.CATEGORICAL and may_be_held and not is_told:
        unknown = table.spelled_like(name, UNKNOWN) & np.isfinite(column.values)
        if unknown.any():
            column = Column.of(name, np.where(unknown, np.nan, column.values), categorical=True)
            code = Code.UNKNOWN_CATEGORY.of(name, word=table.texts(name)[unknown.argmax()].as_py())
    return column, [code] if code else []


def _as_written(table: Table, column: Column) -> Column:
    """Return a column in the user's own rows, since counts make any value repeat."""
    return column[np.diff(table.lines, prepend=-1) != 0] if table.is_counted else column


def _repeats_counts(table: Table, column: Column, counts: str) -> bool:
    return is_share_of(_as_written(table, column), _as_written(table, table.column(counts)))


def _category_codes(
    prepared: Prepared, columns: dict[str, Column], names: _Names
) -> dict[str, Column]:
    """An outcome stays a number, since only its user knows whether its mean has a meaning."""
    exempt = {*names.numeric, *names.outcome, *names.group, *names.time, *names.condition}
    whole = [c for c in columns.values() if c.name not in exempt]
    whole = [c for c in whole if is_category_code(_as_written(prepared.table, c))]
    if not whole:
        return {}
    sampled = {c.name: c[prepared.sample] for c in prepared.measured[:SURVEYED_COLUMNS]}
    found = {}
    for column in whole:
        others = [other for name, other in sampled.items() if name != column.name]
        if is_category_code(column[prepared.sample], others):
            found[column.name] = Column.of(column.name, column.values, categorical=True)
            prepared.diagnostics.append(Code.CATEGORY_CODES.of(column.name))
    return found


def _unreadable(
    prepared: Prepared, name: str, refusal: InputError, names: _Names, is_joint: bool
) -> Diagnostic:
    """Stop, unless the column's readable cells show that the answer does not need it."""
    texts = prepared.table.texts(name).to_pandas()
    readable = Column(name, pd.to_numeric(texts, errors="coerce").to_numpy(float))
    is_later = any(prepared.comes_before(outcome, name) for outcome in names.outcome)
    if name in names.tiered and not is_later:
        is_needed = True
    elif not is_joint or is_later or prepared.table.identifier(readable):
        is_needed = False
    else:
        pairs = [Pair.from_columns([readable, other]) for other in prepared.measured]
        is_needed = 2 * np.isfinite(readable.values).sum() < len(texts) or any(
            not pair.defect() and link_p_value(pair) < 0.05 / len(pairs) for pair in pairs
        )
    if is_needed:
        raise InputError(f"{refusal} To do without the column, name it with --exclude.")
    reason = str(refusal).removeprefix(f"{prepared.table.source}: ").rstrip(".")
    return Code.UNREADABLE_COLUMN.of(name, reason=reason)


def _refuse_counts(prepared: Prepared, names: _Names) -> None:
    table = prepared.table
    if table.is_counted or names.weights:
        return
    exempt = {*names.asked, *names.design, *names.numeric, *names.excluded}
    columns = [*prepared.measured, *prepared.design.columns]
    # The combinations of a table of counts include the factors that its user does without.
    for name in names.excluded:
        with suppress(InputError):
            if not table.identifier(factor := table.column(name)):
                columns.insert(0, factor)
    if counts := counts_column(columns, exempt, is_asked=bool(names.asked)):
        flag = "--weights, in effect" if (counts.values % 1 > 0).any() else "--counts"
        raise InputError(
            f"{table.source}: Each row seems to be a combination of values, with its number of "
            f"cases in {counts.name!r}. If so, name that column with {flag}; if each row is one "
            "case, name it with --numeric."
        )


def _find_variables(prepared: Prepared, names: _Names) -> None:
    """Set computed columns apart, and make each set of indicators one column again."""
    found, measured = prepared.diagnostics, {c.name: c for c in prepared.measured}
    studied = [measured[n] for n in dict.fromkeys([*names.studied, *names.asked]) if n in measured]
    # A column that was not chosen must not displace one that was.
    surveyed = studied if names.studied else prepared.measured
    # Two columns alone get a verdict, which has checks of its own.
    if len(surveyed) > 2 or names.studied or names.outcome:
        sampled = [column[prepared.sample] for column in surveyed[:SURVEYED_COLUMNS]]
        prepared.derived = find_derived(sampled, names.tiered)
    kept_apart = {*names.asked, *names.tiered, *prepared.derived}
    merged = merged_indicators([column for column in studied if column.name not in kept_apart])
    for column, flags in merged:
        marks = Derived((column.name,), "it marks one of its categories")
        prepared.derived |= dict.fromkeys(flags, marks)
        prepared.merged[column.name] = ["none of them", *flags][-int(column.values.max()) - 1 :]
        found.append(Code.MERGED_INDICATORS.of(*flags, name=column.name))
    for column in studied:
        if column.name in prepared.derived and column.name not in names.asked:
            reason = f"it is {prepared.derived[column.name]}"
            found.append(Code.COMPUTED_COLUMN.of(column.name, reason=reason))
            prepared.auxiliary.append(column)
        else:
            prepared.variables.append(column)
    prepared.variables += [column for column, _ in merged]
    for column in prepared.identifiers:
        groups = Column.of(column.name, column.values, categorical=True)
        if column.name in names.studied and np.nanmax(groups.values) < prepared.table.rows / 2:
            prepared.auxiliary.append(groups)
    if names.studied:
        used = {*names.studied, *names.asked, *names.design, *names.counts, *names.excluded}
        unchosen = [name for name in prepared.table.names if name not in used]
        found += [Code.NOT_CHOSEN.of(name, reason="it was not chosen") for name in unchosen]
        found += [Code.EXCLUDED.of(name, reason="you excluded it") for name in names.excluded]


def varying(columns: Sequence[Column], design: Design) -> tuple[list[Column], list[Diagnostic]]:
    """Keep the columns that have values enough, and vary once the design is held fixed."""
    kept, found = [], []
    for column in columns:
        known = column[design.complete(column)]
        if unvarying := screening.constant(known):
            found.append(unvarying)
        elif (count := len(known.values)) < FEWEST_VALUES:
            reason = f"it is filled in only {count} rows"
            found.append(Code.TOO_FEW_VALUES.of(column.name, reason=reason))
        elif (design.adjust or design.group) and design.determines(column):
            reason = "it does not vary once the rest is held fixed"
            found.append(Code.FIXED_BY_DESIGN.of(column.name, reason=reason))
        else:
            kept.append(column)
    return kept, found
