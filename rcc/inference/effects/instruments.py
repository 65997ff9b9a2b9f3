"""The effect by instrumental variables: two-stage least squares on partialled-out columns."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from rcc.diagnostics import Code, quoted
from rcc.inference.effects.nuisance import terms_of
from rcc.inference.effects.regression import Partialling, least_squares
from rcc.inference.effects.sample import Estimate, Sample, refusal
from rcc.support.arrays import Floats

METHOD = "two-stage least squares, with Anderson and Rubin's interval"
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
    instruments = np.column_stack([partialling.residuals(one) for one in given.T[varying]])
    cause, outcome = map(partialling.residuals, (sample.causes[:, 0], sample.outcome.values))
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
    bounds = _anderson_rubin(reduced, joint.covariance * joint.critical_values[0] ** 2)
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
        np.array([value]), partialling.variance(weights, influences, leverages), ESTIMAND, METHOD,
        np.ones(len(sample), bool), weights, influences, index, errors, bounds, doubts,
        {"first_stage": FirstStage(names, strength, agreement)},
    )  # fmt: skip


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
