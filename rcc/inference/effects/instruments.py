"""The effect by instrumental variables: two-stage least squares on partialled-out columns."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri, stdtrit

from rcc.diagnostics import Code, quoted
from rcc.inference.effects.nuisance import terms_of
from rcc.inference.effects.regression import Partialling, least_squares
from rcc.inference.effects.sample import Estimate, Sample, refusal
from rcc.support.arrays import Floats

METHOD = "two-stage least squares (Anderson and Rubin's interval)"
ESTIMAND = "local average effect, in the rows whose cause the instrument moves"
# The rule of Staiger and Stock (1997), under which the estimate is badly biased.
_WEAKEST = 10


@dataclass(frozen=True)
class FirstStage:
    """`f_statistic` is the effective F of Montiel Olea and Pflueger (2013).

    `overidentification_p_value` is that of Hansen's test that several instruments agree.
    """

    instruments: list[str]
    f_statistic: float
    overidentification_p_value: float | None


def instrument(sample: Sample) -> Estimate:
    names = [column.name for column in sample.instruments]
    if sample.levels > 2:
        detail = f"with --instrument, {sample.cause.name!r} must be a number or have two values."
        raise refusal(Code.TOO_MANY_CATEGORIES, detail, sample.cause.name)
    partialling = Partialling(sample)
    given = terms_of(sample.instruments, len(sample)).lines
    sizes = partialling.projection(given).std(axis=0)
    if not (varying := sizes > 1e-6).any():
        detail = f"{quoted(names)} does not vary once the rest is held fixed."
        raise refusal(Code.NOTHING_TO_COMPARE, detail, *names)
    columns = np.column_stack([sample.causes[:, 0], sample.outcome.values, given[:, varying]])
    linear = partialling.projection(columns)
    learned = np.column_stack([partialling.residuals(one) for one in columns.T])
    is_curved = _gains(sample, linear[:, 2:], learned[:, 2:])
    cause, outcome, instruments = np.split(learned if is_curved else linear, [1, 2], axis=1)
    cause, outcome = cause[:, 0], outcome[:, 0]
    method = METHOD + ", with the controls' curves learned" * is_curved
    slopes, weights, errors, leverages, _ = least_squares(partialling, instruments, cause)
    first = partialling.variance(weights, weights * errors[:, None], leverages)
    gram = instruments.T @ (sample.weights[:, None] * instruments)
    strength = float(slopes @ gram @ slopes / (np.trace(first.covariance @ gram) + 1e-300))

    # The first stage's fit is the one instrument of the second.
    index = (instruments @ slopes)[:, None]
    both = np.column_stack([outcome, cause])
    _, weights, _, leverages, _ = least_squares(partialling, index, cause)
    reduced = (both.T @ weights)[:, 0]
    scores = weights * (both - index * reduced)
    joint = partialling.variance(np.tile(weights, 2), scores, np.tile(leverages, 2))
    # Samples that pass the test of strength are lucky ones. Their share of misses is at most the
    # risk over the chance of passing, which is taken one standard error lower than it seems.
    risk = 0.05 * ndtr(np.sqrt(strength) - 1 - np.sqrt(_WEAKEST))
    bounds = _anderson_rubin(reduced, joint.covariance * stdtrit(joint.freedom[0], risk / 2) ** 2)
    if strength < _WEAKEST or bounds is None:
        detail = (
            f"{quoted(names)} moves {sample.cause.name!r} too little (a first-stage F of "
            f"{strength:.1f}, where {_WEAKEST} is needed), so any estimate could be far off."
        )
        raise refusal(Code.WEAK_INSTRUMENT, detail, *names)
    value = reduced[0] / reduced[1]
    errors, weights = outcome - value * cause, weights / reduced[1]
    influences = weights * errors[:, None]
    agreement = _hansen(sample, instruments, cause, outcome, errors)
    doubts = (
        [Code.INSTRUMENTS_DISAGREE.of(*names, p_value=agreement)] if (agreement or 1) < 0.05 else []
    )
    return Estimate(
        np.array([value]), partialling.variance(weights, influences, leverages), ESTIMAND, method,
        np.ones(len(sample), bool), weights, influences, index, errors, bounds, doubts,
        {"first_stage": FirstStage(names, strength, agreement)},
    )  # fmt: skip


def _gains(sample: Sample, linear: Floats, learned: Floats) -> bool:
    """Test whether curves predict an instrument better than lines, in rows that they did not see.

    If not, lines are enough, whatever else bends (Blandhol, Bonney, Mogstad and Torgovitsky, 2022).
    """
    gains = sample.dependence.sums(sample.weights[:, None] * (linear**2 - learned**2))
    return bool((gains.sum(axis=0) > ndtri(0.95) * np.sqrt(np.square(gains).sum(axis=0))).any())


def _anderson_rubin(reduced: Floats, squared_margins: Floats) -> Floats | None:
    """Return the effects b under which the instrument has no clear slope on outcome - b × cause."""
    form = np.outer(reduced, reduced) - squared_margins
    if form[1, 1] <= 0:
        return None
    root = np.sqrt(max(form[0, 1] ** 2 - form[0, 0] * form[1, 1], 0))
    return np.asarray((form[0, 1] + np.array([[-root, root]])) / form[1, 1])


def _hansen(
    sample: Sample, instruments: Floats, cause: Floats, outcome: Floats, errors: Floats
) -> float | None:
    if (freedom := np.linalg.matrix_rank(instruments) - 1) < 1:
        return None
    weighted = sample.weights[:, None] * instruments
    scores = sample.dependence.sums(weighted * errors[:, None])
    inverse, moved, seen = np.linalg.pinv(scores.T @ scores), cause @ weighted, outcome @ weighted
    moments = seen - moved * (moved @ inverse @ seen) / (moved @ inverse @ moved)
    return max(float(chdtrc(freedom, moments @ inverse @ moments)), 1e-300)
