"""How strong a hidden cause would have to be to erase an effect (Cinelli and Hazlett, 2020)."""

from dataclasses import dataclass

import numpy as np

from rcc.inference.effects.nuisance import terms_of
from rcc.inference.effects.sample import Estimate, Sample, codes_of
from rcc.stats.projection import Projection
from rcc.stats.scaling import unit_variance


@dataclass(frozen=True)
class Sensitivity:
    """A hidden cause erases the effect if it explains `share` of what is left of both columns.

    `strongest` is the column held fixed whose like would bias the effect most. A hidden cause as
    strong as it has at most `strongest_share` on the same scale, and leaves the effect within
    `bound`, which is None if it could do anything.
    """

    share: float
    strongest: str | None = None
    strongest_share: float | None = None
    bound: tuple[float, float] | None = None


def sensitivity(sample: Sample, found: Estimate, unit: float) -> Sensitivity:
    clearest = int(np.argmax(np.abs(found.values) / (found.variance.margins + 1e-300)))
    value, residuals = found.values[clearest], found.cause_residuals[found.used, clearest]
    # A bias is this ratio times a factor that depends only on the hidden cause's partial R².
    ratio = found.outcome_residuals[found.used].std() / (residuals.std() + 1e-300)
    share = _equal_share(abs(value) / (ratio + 1e-300))
    if not (factors := _bias_factors(sample, clearest)):
        return Sensitivity(share)
    strongest = max(sorted(factors), key=factors.__getitem__)
    bias = factors[strongest] * ratio
    bound = (float((value - bias) * unit), float((value + bias) * unit)) if bias < np.inf else None
    return Sensitivity(share, strongest, _equal_share(factors[strongest]), bound)


def _bias_factors(sample: Sample, position: int) -> dict[str, float]:
    """Bound the bias from a hidden cause that is as strong as each covariate, and apart from all.

    The covariate's own partial R² would understate it, since holding the cause fixed links the two.
    """
    own = {sample.cause.name, sample.outcome.name}
    names = [column.name for column in sample.covariates]
    if not set(names) - own:
        return {}
    parts = [terms_of([column], len(sample)).lines for column in sample.covariates]
    two = map(unit_variance, (sample.causes[:, position], sample.outcome.values))
    factors = [codes_of(column.values) for column in sample.factors]
    terms = Projection(sample.weights, factors, None, sample.background)(
        np.column_stack([*parts, *two])
    )
    gram = terms.T @ (sample.weights[:, None] * terms)
    owners = np.repeat(names, [part.shape[1] for part in parts])

    def unexplained(given: np.ndarray) -> np.ndarray:
        kept = np.flatnonzero(given)
        cross = gram[kept, -2:]
        left = gram[-2:, -2:] - cross.T @ np.linalg.lstsq(gram[np.ix_(kept, kept)], cross)[0]
        left += 1e-9 * np.eye(2)
        return np.array([left[0, 0], left[1, 1] - left[0, 1] ** 2 / left[0, 0]])

    with_all, found = unexplained(np.ones(len(owners), bool)), {}
    for name in set(names) - own:
        of_cause, of_outcome = np.clip(1 - with_all / unexplained(owners != name), 0, 1 - 1e-9)
        if (on_cause := of_cause / (1 - of_cause)) >= 1:
            found[name] = np.inf
            continue
        # The partial correlation of the hidden cause and the covariate, given the cause.
        link = on_cause
        on_outcome = min((1 + link) / (1 - link) * of_outcome / (1 - of_outcome), 1)
        found[name] = float(np.sqrt(on_outcome * on_cause / (1 - on_cause)))
    return found


def _equal_share(factor: float) -> float:
    """Solve share / sqrt(1 - share) = factor, which gives the robustness value."""
    return float(2 / (1 + np.sqrt(1 + 4 / np.clip(factor, 1e-9, 1e9) ** 2)))
