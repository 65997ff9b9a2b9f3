"""The effect by partialling out (Robinson, 1988; Chernozhukov et al., 2018), with fixed effects.

Fixed effects and the covariates' lines are taken out exactly, so where no curve is needed this is
least squares. Slopes may differ with the covariates and between strata, and are then averaged.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rcc.data.columns import Kind
from rcc.diagnostics import Code, Diagnostic, quoted
from rcc.inference.effects.nuisance import CrossFit, Terms, fit_ridge, terms_of
from rcc.inference.effects.sample import Estimate, Sample, codes_of, refusal, varies_within
from rcc.stats.projection import Projection
from rcc.stats.variance import Variance, robust_variance
from rcc.support.arrays import Flags, Floats

# The share of a cause's variation that must be left once the covariates are held fixed.
_SCANT, _NONE_LEFT = 0.1, 0.005
# Shrinking the slopes' differences as far as predicts best would leave their average biased.
_UNDERSMOOTHING = 4


class Partialling:
    """Gives the residuals of any column of a sample."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.terms = sample, terms_of(sample.covariates, len(sample))
        factors = [codes_of(column.values) for column in sample.factors]
        learned = self.terms
        if sample.quick:
            numeric = zip(self.terms.columns, self.terms.factors, strict=True)
            bends = [terms[:, 1:] for column, terms in numeric if column.kind == Kind.NUMERIC]
            learned = Terms([], np.hstack([self.terms.lines, *bends]), [])
        self.projection = Projection(
            sample.weights, factors, learned.lines, sample.background, sample.spent
        )
        clusters = None if sample.dependence.serial else sample.dependence.clusters
        self.fit = CrossFit(learned, sample.weights, clusters, self.projection, exact=True)

    def residuals(self, values: Floats) -> Floats:
        linear = self.projection(values)
        return self.projection(linear - self.fit.mean(linear))

    def outcome_residuals(self, cause_residuals: Floats) -> Floats:
        """A first guess of the slope keeps the errors of the cause's model from shrinking it."""
        cause, outcome = map(self.projection, (self.sample.causes, self.sample.outcome.values))
        slopes, rest = self.fit.beside(cause, outcome)
        return self.projection(outcome - rest + (cause_residuals - cause) @ slopes)

    def variance(self, weights: Floats, influences: Floats, leverages: Floats) -> Variance:
        """`leverages` are those of the last regression, to which the projection's are added."""
        sample, dependence = self.sample, self.sample.dependence
        if dependence.clusters is None:
            shared = self.projection.leverages
        else:
            # A cluster loses one direction to the mean, and one to each of its own traits.
            varying = [
                varies_within(line, dependence.clusters).any() for line in self.terms.lines.T
            ]
            traits = 0 if sample.factors else len(varying) - int(np.sum(varying))
            shared = sample.weights / sample.weights.sum() * (1 + traits)
        return robust_variance(weights, influences, leverages + shared[:, None], dependence)


class Fitted(NamedTuple):
    """An estimate, and what it was made from."""

    estimate: Estimate
    partialling: Partialling | None = None
    partial_outcome: Floats | None = None


def partial_out(sample: Sample, method: str, average: bool = True) -> Fitted:
    """With `average`, each row's slope counts alike. Otherwise those that vary more count more."""
    if sample.levels > 2 and average:
        return Fitted(_each_contrast(sample, method))
    used = _comparable(sample) if average else np.ones(len(sample), bool)
    whole, sample = sample, sample if used.all() else sample[used]
    partialling = Partialling(sample)
    causes = np.column_stack([partialling.residuals(cause) for cause in sample.causes.T])
    diagnostics = check_variation(partialling, sample.causes, causes)
    outcome = partialling.outcome_residuals(causes)
    solve = _average_slope if average else least_squares
    values, weights, errors, leverages, spread = solve(partialling, causes, outcome)
    influences = weights * errors[:, None] + spread
    variance = partialling.variance(weights, influences, leverages)
    influences /= np.maximum(1 - leverages, 1e-3)
    if not used.all():
        name = sample.cause.name
        detail = (
            f"in {(~used).sum():,} rows, {name!r} does not vary within their "
            f"{sample.factors[0].name!r}. The effect is that in the other rows."
        )
        diagnostics.append(Code.UNCOMPARED_ROWS.of(name, detail=detail))
    found = Estimate(
        values, variance, sample.estimand, method, used, weights, influences, causes, errors,
        diagnostics=diagnostics,
    )  # fmt: skip
    if len(sample) == len(whole):
        return Fitted(found, partialling, outcome)
    return Fitted(_spread_over(found, used), partialling, outcome)


Solution = tuple[Floats, Floats, Floats, Floats, Floats | float]


def least_squares(partialling: Partialling, causes: Floats, outcome: Floats) -> Solution:
    """Return the slopes, the rows' weights in them, the errors, the leverages, and no spread."""
    weighted = causes * partialling.sample.weights[:, None]
    weights = weighted @ np.linalg.pinv(causes.T @ weighted, hermitian=True)
    values = outcome @ weights
    # Each slope's own direction in the regressors, which is what a cluster's residuals lack.
    leverages = weights**2 / partialling.sample.weights[:, None]
    return (
        values,
        weights,
        outcome - causes @ values,
        leverages / (leverages.sum(axis=0) + 1e-300),
        0.0,
    )


def _average_slope(partialling: Partialling, causes: Floats, outcome: Floats) -> Solution:
    """Regress on the cause and its products with the covariates, centred on the rows in question.

    The cause's own coefficient is then the average slope (Lin, 2013; Hirshberg and Wager, 2021).
    The last result is how each row's own slope moves that average.
    """
    sample, scale = partialling.sample, causes.std()
    shares = sample.weights * (sample.causes[:, 0] if sample.on_treated else 1)
    shares = shares / shares.sum()
    weights = sample.weights * _stratum_weights(sample, shares, causes[:, 0], outcome)
    centred = [factor - shares @ factor for factor in partialling.terms.factors]
    blocks = [partialling.projection(causes / scale * factor) for factor in centred]
    size = outcome.std() or 1.0
    fit = fit_ridge(causes / scale, blocks, outcome / size, weights / weights.mean())
    fit = fit._replace(variances=_UNDERSMOOTHING * fit.variances)
    solving = fit.weights[:, None] * fit.terms @ np.linalg.inv(fit.penalised)
    coefficients = outcome @ solving
    differences = np.hstack([np.empty((len(sample), 0)), *centred]) @ coefficients[1:] / scale
    if sample.dependence.clusters is None:
        leverages = (solving * fit.terms).sum(axis=1)
    else:
        leverages = solving[:, 0] * fit.terms[:, 0]
    errors = outcome - fit.terms @ coefficients
    spread = (shares * differences)[:, None]
    return coefficients[:1] / scale, solving[:, :1] / scale, errors, leverages[:, None], spread


def _stratum_weights(sample: Sample, shares: Floats, cause: Floats, outcome: Floats) -> Floats:
    """Return factors on the rows' weights, under which each stratum counts by its size.

    A stratum's own slope for an amount can be very noisy, so it counts as far as slopes really
    differ (Swamy, 1970), by the moment estimate of DerSimonian and Laird (1986).
    """
    if not sample.factors or sample.dependence.clusters is None:
        return np.ones(len(sample))
    strata, weights = codes_of(sample.factors[0].values), sample.weights
    sizes, given = np.bincount(strata, shares), sample.causes[:, 0]
    within = given - (np.bincount(strata, weights * given) / np.bincount(strata, weights))[strata]
    squares = np.bincount(strata, weights * (within if sample.levels else cause) ** 2) + 1e-300
    if sample.levels or len(sizes) < 2:
        return np.asarray((sizes / squares)[strata])
    slopes = np.bincount(strata, weights * cause * outcome) / squares
    errors = outcome - slopes[strata] * cause
    noise = weights @ errors**2 / max(len(sample) - 2 * len(sizes), 1) + 1e-300
    scatter = squares @ (slopes - np.average(slopes, weights=squares)) ** 2 / noise
    excess = max(scatter - len(sizes) + 1, 1e-6) * (len(sample) > 2 * len(sizes)) + 1e-6
    ratio = (
        _UNDERSMOOTHING**0.5 * excess / (squares.sum() - squares @ squares / squares.sum() + 1e-300)
    )
    reliability = ratio * squares / (1 + ratio * squares)
    counts = reliability * (sizes + (1 - sizes @ reliability) / reliability.sum())
    return np.asarray((counts / squares)[strata])


def _comparable(sample: Sample) -> Flags:
    """Flag the rows of the strata in which the cause varies."""
    if not sample.factors:
        return np.ones(len(sample), bool)
    strata = codes_of(sample.factors[0].values)
    used = varies_within(sample.cause.values, strata)[strata]
    if not used.any():
        name = sample.cause.name
        detail = f"{name!r} does not vary within any {sample.factors[0].name!r}."
        raise refusal(Code.NOTHING_TO_COMPARE, detail, name)
    return used


def _each_contrast(sample: Sample, method: str) -> Estimate:
    """Compare each level with the reference, in the rows that have either."""
    parts = []
    for level in range(1, sample.levels):
        rows = np.isin(sample.cause.values, (0, level))
        two = sample[rows]
        two = replace(two, cause=replace(two.cause, values=two.cause.values / level), levels=2)
        parts.append(_spread_over(partial_out(two, method).estimate, rows))
    weights, influences, causes = (
        np.hstack([getattr(part, name) for part in parts])
        for name in ("weights", "influences", "cause_residuals")
    )
    scores = sample.dependence.sums(influences)
    errors = np.concatenate([part.variance.standard_errors for part in parts])
    scores = scores * errors / (np.linalg.norm(scores, axis=0) + 1e-300)
    used = np.sum([part.used for part in parts], axis=0)
    return replace(
        parts[0],
        values=np.concatenate([part.values for part in parts]),
        variance=Variance(scores.T @ scores, np.concatenate([p.variance.freedom for p in parts])),
        used=used > 0,
        weights=weights,
        influences=influences,
        cause_residuals=causes,
        outcome_residuals=sum(part.outcome_residuals for part in parts) / np.maximum(used, 1),
    )


def _spread_over(found: Estimate, rows: Flags) -> Estimate:
    """Lay an estimate on some `rows` out over them all."""

    def padded(values: np.ndarray) -> np.ndarray:
        if len(values) == len(rows):
            return values
        whole = np.zeros((len(rows), *values.shape[1:]), values.dtype)
        whole[rows] = values
        return whole

    names = ("used", "weights", "influences", "cause_residuals", "outcome_residuals")
    return replace(found, **{name: padded(getattr(found, name)) for name in names})  # type: ignore[arg-type]


def check_variation(
    partialling: Partialling, values: Floats, residuals: Floats
) -> list[Diagnostic]:
    """Stop if what is held fixed leaves too little of the cause. Absolute sizes resist far rows."""
    sample, name = partialling.sample, partialling.sample.cause.name
    whole, within, left = (
        np.abs(one).mean(axis=0)
        for one in (
            values - values.mean(axis=0),
            partialling.projection.absorbed(values),
            residuals,
        )
    )
    if (within < 1e-6 * whole).any():
        detail = f"{name!r} only follows the group or the time. Leave one of them out."
        raise refusal(Code.NOTHING_TO_COMPARE, detail, name)
    share = float(((left / within) ** 2).min())
    if share < _NONE_LEFT:
        raise no_overlap(sample)
    detail = (
        f"the columns held fixed explain about {1 - share:.0%} of {name!r}, so the effect rests on "
        "the small differences that remain."
    )
    return [Code.POOR_OVERLAP.of(name, detail=detail)] if share < _SCANT else []


def no_overlap(sample: Sample) -> Exception:
    held, name = quoted(dict.fromkeys(c.name for c in sample.covariates)), sample.cause.name
    detail = (
        f"what is held fixed ({held}) all but settles {name!r}, so no two rows are alike in that "
        "and differ in it."
    )
    return refusal(Code.NO_OVERLAP, detail, name)
