"""Says how the rows of an effect are compared: as they are, within groups, or over time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rcc.data.columns import Column, Kind, category_codes
from rcc.data.timeline import in_order
from rcc.diagnostics import Code, Diagnostic, warning_texts
from rcc.errors import InputError
from rcc.inference.effects.sampling import FEWEST_CLUSTERS, Sampling, without_levels
from rcc.preparation.gaps import selective_gaps
from rcc.preparation.prepared import Prepared
from rcc.preparation.question import Design
from rcc.stats.seasonality import Background, seasons
from rcc.support.arrays import Floats, Ints

FEWEST_ROWS = 30
MOST_ROWS = 50_000
# A cause with less of its variance than this inside groups is compared between them.
_LEAST_WITHIN = 0.02
_FEWEST_MOMENTS_A_GROUP = 40
_HISTORY = 2


class NoEstimateError(Exception):
    """Says why the data cannot give a number."""


@dataclass(frozen=True, eq=False)
class Arranged:
    """Columns without gaps. `compared` says in a phrase which rows are set against which."""

    cause: Column
    outcome: Column
    covariates: list[Column]
    sampling: Sampling
    compared: str | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # Where each row lies in the table, unless they are moments.
    positions: Ints = field(default_factory=lambda: np.arange(0))


def arrange(
    cause: Column, outcome: Column, covariates: Sequence[Column], prepared: Prepared, lag: int = 0
) -> Arranged:
    kept, diagnostics = _usable_rows(cause, outcome, covariates, prepared)
    cause, outcome, *covariates = (column[kept] for column in (cause, outcome, *covariates))
    design = Design((), prepared.design.group, prepared.design.time)[kept]
    time, group = design.time, design.group
    if time is not None and has_series(design):
        found = _in_time(cause, outcome, covariates, time, group, lag)
    # The rows of one date share whatever happened then, as those of one site do.
    elif group := group or time:
        found = _in_groups(cause, outcome, [*covariates, *filter(None, [time])], group)
    else:
        sampling = Sampling.of(np.column_stack([cause.values, outcome.values]))
        found = Arranged(cause, outcome, covariates, sampling)
    return replace(found, diagnostics=[*diagnostics, *found.diagnostics], positions=kept)


def _usable_rows(
    cause: Column, outcome: Column, covariates: Sequence[Column], prepared: Prepared
) -> tuple[Ints, list[Diagnostic]]:
    kept, found = prepared.rows([cause, outcome, *covariates])
    if len(kept) < FEWEST_ROWS:
        shortage = f"Too little data: {len(kept)} complete rows, and an effect needs {FEWEST_ROWS}."
        raise NoEstimateError(" ".join([shortage, *warning_texts(found)]))
    if selective := selective_gaps(cause, outcome, covariates):
        raise NoEstimateError(selective.message)
    if len(kept) > MOST_ROWS:
        time = prepared.design.time
        which = "a random" if time is None else "the latest"
        detail = f"{which} {MOST_ROWS:,} of its {len(kept):,} rows were used."
        found.append(Code.SAMPLED_ROWS.of(detail=detail))
        kept = kept if time is None else kept[np.argsort(time.values[kept], kind="stable")]
        kept = kept[-MOST_ROWS:]
    return kept, found


def _in_groups(cause: Column, outcome: Column, covariates: list[Column], group: Column) -> Arranged:
    groups = category_codes(group.values).astype(int)
    count, keys = groups.max() + 1, np.column_stack([cause.values, outcome.values])
    remove, standard = without_levels(groups), cause.values[:, None] - cause.values.mean()
    clusters = groups if count >= FEWEST_CLUSTERS else None
    if np.square(remove(standard)).sum() > _LEAST_WITHIN * np.square(standard).sum():
        sampling = Sampling.of(keys, clusters, remove=remove, spent=count)
        few = Code.FEW_GROUPS.of(
            group.name,
            detail=f"with {count} values of {group.name!r}, the interval holds for these only.",
        )
        compared = f"within each {group.name}"
        return Arranged(
            cause,
            outcome,
            covariates,
            sampling,
            compared,
            [] if count >= FEWEST_CLUSTERS else [few],
        )
    if clusters is None:
        raise NoEstimateError(
            f"Too few groups: {cause.name!r} hardly varies within a {group.name!r}, and comparing "
            f"whole groups needs {FEWEST_CLUSTERS} of them, not {count}."
        )
    compared = f"between whole groups of {group.name}"
    return Arranged(cause, outcome, covariates, Sampling.of(keys, clusters), compared)


def has_series(design: Design) -> bool:
    """Tell whether rows follow one another in long runs, and are not many to a date or a visit."""
    if design.time is None:
        return False
    design = design[design.complete()]
    times, groups = (
        np.zeros(1) if c is None else category_codes(c.values) for c in (design.time, design.group)
    )
    is_long = design.group is None or len(times) >= _FEWEST_MOMENTS_A_GROUP * len(np.unique(groups))
    return is_long and not _repeats(groups * len(times) + times)


def _in_time(
    cause: Column,
    outcome: Column,
    covariates: list[Column],
    time: Column,
    group: Column | None,
    lag: int,
) -> Arranged:
    """Hold trends, seasons and the recent past fixed, and look `lag` steps ahead (Jordà, 2005)."""
    columns = [cause, outcome, *covariates]
    coded = [j for j, c in enumerate(columns) if c.kind == Kind.CATEGORICAL or _is_flag(c.values)]
    try:
        moments = in_order(
            [c.values for c in columns], time.values, group.values if group else None, True, coded
        )
    except InputError as error:
        raise NoEstimateError(str(error)) from None
    if shortage := moments.shortage():
        raise NoEstimateError(shortage.message)
    steps = moments.past(lag + _HISTORY)
    steps = steps[:, np.isfinite(moments.values[steps]).all(axis=(0, 2))]
    now, then, *before = steps[[0, *range(lag, len(steps))]]
    cause, _, *held = (replace(c, values=moments.values[then, j]) for j, c in enumerate(columns))
    held += [replace(outcome, values=moments.values[then, 1])] if lag else []
    held += [replace(c, values=moments.values[before[0], j]) for j, c in enumerate(columns)]
    held += [replace(c, values=moments.values[before[1], j]) for j, c in enumerate(columns[:2])]
    outcome = replace(outcome, values=moments.values[now, 1])
    frequencies = seasons(replace(moments, values=moments.values[:, :2]))
    background = Background(moments.clock[now], moments.groups[now], frequencies)
    count = background.groups[-1] + 1
    if np.std(background.removed(cause.values[:, None])) < _LEAST_WITHIN * cause.values.std():
        raise NoEstimateError(
            f"Nothing left to compare: {cause.name!r} only follows the clock or the group."
        )
    sampling = Sampling.of(
        now[:, None].astype(float),
        background.groups if count >= FEWEST_CLUSTERS else None,
        serial=True,
        remove=background.removed,
        spent=2 * (count + len(frequencies)) + min(len(now) // 40, 12),
    )
    compared = "from moment to moment, with trends, seasons and the recent past held fixed"
    return Arranged(cause, outcome, held, sampling, compared, list(moments.diagnostics))


def filled(column: Column) -> list[Column]:
    """A gap takes a middle value, and a flag marks it. This is for screening, never estimates."""
    known = np.isfinite(column.values)
    if known.all() or not known.any():
        return [column] if known.any() else []
    middle = np.quantile(column.values[known], 0.5, method="lower")
    filled = replace(column, values=np.where(known, column.values, middle))
    return [filled, Column(column.name, known.astype(float))]


def _repeats(values: Floats) -> bool:
    return len(np.unique(values)) < 0.8 * len(values)


def _is_flag(values: Floats) -> bool:
    return len(np.unique(values)) == 2
