"""Judges series by their lags, and declines where the answer cannot be trusted."""

from typing import NamedTuple

import numpy as np

from rcc.data.columns import Column
from rcc.data.timeline import Moments, in_order
from rcc.diagnostics import Code, Diagnostic
from rcc.inference.time.lagged_table import unfit
from rcc.models.features.lag import Description
from rcc.models.lag import LagModel
from rcc.stats.seasonality import NOTHING
from rcc.support.arrays import Floats

_EVEN_ODDS = (0.25, 0.25, 0.25, 0.25)
_LEAST_UNPREDICTED = 1e-3
# As `evidence` counts them, normal scores of 6.
_CLEAR_EVIDENCE = float(np.arcsinh(6 / 3))
_CLEAR_SHARE = 0.2
_BOTH_WAYS = Code.FEEDBACK.of(
    detail="each helps to predict the other. There may be feedback, a hidden common cause, or "
    "noise in measuring the cause. A direction names only the stronger side."
)


class Timed(NamedTuple):
    """What two series say of each other.

    Attributes
    ----------
    probabilities : of forward, backward, confounded and independent.
    lag : the steps by which the likelier cause leads; 0 within one step, and None with no link.
    step : one step, in the units of the time.
    rows : the moments used.
    doubt : why no relation may be claimed, whatever its probability.
    """

    probabilities: tuple[float, float, float, float]
    lag: int | None
    step: float
    rows: int
    doubt: Diagnostic | None
    diagnostics: tuple[Diagnostic, ...]


def judge_timed(
    model: LagModel, x: Column, y: Column, time: Floats, group: Floats | None = None
) -> Timed:
    """Judge whether x drives y, from their lags and from the scatter of their innovations.

    Parameters
    ----------
    model : a model of the task `lag`.
    x, y : columns of numbers, or of two categories, with NaN for a gap.
    time : shape (rows,), in any unit and any order.
    group : shape (rows,), a code for each row's subject or site.

    Raises `InputError` if the lengths differ or the time never changes.

    Examples
    --------
    >>> import rcc
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> columns = Column("x", x), Column("y", np.roll(x, 3) + noise)
    >>> judge_timed(rcc.load(task="lag"), *columns, np.arange(300.0)).lag
    3
    """
    moments = in_order([x.values, y.values], time, group, complete=True)
    blank = Timed(_EVEN_ODDS, None, moments.step, len(moments.clock), None, moments.diagnostics)
    if doubt := moments.shortage() or _unfit_pair((x, y), moments):
        return blank._replace(doubt=doubt)
    description = model.featurizer_.describe(moments)
    if doubt := _nothing_new((x, y), description):
        return blank._replace(doubt=doubt)
    forward, backward, confounded, independent = model.weigh(description).tolist()
    timed = blank._replace(probabilities=(forward, backward, confounded, independent))
    if independent > max(forward, backward, confounded):
        if any(side["curve_best_evidence"] > _CLEAR_EVIDENCE for side in description.sides):
            doubt = Code.FAINT_LINK.of(
                detail="one series helps to predict the other, but too weakly to say more."
            )
        return timed._replace(doubt=doubt)
    leads = zip((forward, backward), description.lags, strict=True)
    lag = min(lag for chance, lag in leads if chance == max(forward, backward))
    if all(
        side["line_best_evidence"] > _CLEAR_EVIDENCE and side["line_best_share"] > _CLEAR_SHARE
        for side in description.sides
    ):
        timed = timed._replace(diagnostics=(*timed.diagnostics, _BOTH_WAYS))
    return timed._replace(lag=lag)


def _unfit_pair(columns: tuple[Column, Column], moments: Moments) -> Diagnostic | None:
    for column, values in zip(columns, moments.values.T, strict=True):
        if reason := unfit(column, values, moments):
            return reason
    return None


def _nothing_new(columns: tuple[Column, Column], description: Description) -> Diagnostic | None:
    for column, series in zip(columns, description.series, strict=True):
        if series.remainder < NOTHING or series.unpredicted < _LEAST_UNPREDICTED:
            return Code.FOLLOWS_THE_CLOCK.of(
                column.name,
                detail=f"the time, the group and its own past fix {column.name!r}, "
                "so nothing is left to compare.",
            )
    x, y = (series.shapes[0, 0] for series in description.series)
    if abs(x @ y) / len(x) > 1 - NOTHING:
        return Code.IDENTICAL_COLUMNS.of(
            detail="each is a copy of the other, up to units, trends and seasons."
        )
    return None
