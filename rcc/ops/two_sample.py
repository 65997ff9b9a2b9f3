"""Compares traffic with what a model keeps of its training pairs, and names what differs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import fisher_exact, ks_2samp
from sklearn.metrics import euclidean_distances

from rcc.data.pairs import Pairs
from rcc.errors import InputError
from rcc.models.features.sketch import TRAITS, sketches
from rcc.models.learner import Learner
from rcc.models.overlap import lacks_record
from rcc.simulate.pairs import simulator_of
from rcc.support.arrays import Flags, Floats, Matrix

# The share of false alarms, unless a user asks for another.
ALPHA = 0.01
# The least p-value is then 0.001, or 0.002 after Bonferroni's rule.
_PERMUTATIONS = 999
# The traits' part of a distance, beside the embedding's 1.
_TRAIT_WEIGHT = 0.7
# The traits' Kolmogorov-Smirnov tests take their p-values from an approximation for large samples.
FEWEST_PAIRS = 20
# As many as a model keeps sketches of.
MOST_PAIRS = 1000
# A mixture in which one part has this share is that part again, and needs no test of its own.
_NEARLY_ALL = 0.97
# A significant change is named only if it is also this large: in a share, and in the median rows.
_LEAST_SHIFT = 0.05
_LEAST_RATIO = 1.2


class Comparison(NamedTuple):
    """`p_value` joins the kernel test with a test of each trait, by Bonferroni's rule.

    `distance` is the maximum mean discrepancy. `trait_p_values` allow for there being several.
    """

    p_value: float
    distance: float
    trait_p_values: dict[str, float]


def compare(reference: Matrix, traffic: Matrix) -> Comparison:
    distance, kernel_p_value = _kernel_test(pooled_scaled(reference, traffic), len(traffic))
    traits = {
        name: min(
            len(TRAITS) * float(ks_2samp(reference[:, j], traffic[:, j], method="asymp").pvalue),
            1.0,
        )
        for j, name in enumerate(TRAITS)
    }
    return Comparison(min(2 * kernel_p_value, 2 * min(traits.values()), 1.0), distance, traits)


def pooled_scaled(reference: Matrix, traffic: Matrix) -> Floats:
    """Scale both sets together, the reference first, so that a permutation test stays exact."""
    both = np.concatenate([reference, traffic]).astype(np.float64)
    both -= both.mean(axis=0)
    traits, embedding = both[:, : len(TRAITS)], both[:, len(TRAITS) :]
    traits *= _TRAIT_WEIGHT / np.sqrt(len(TRAITS)) / (traits.std(axis=0) + 1e-3)
    embedding /= np.sqrt(embedding.var(axis=0).sum()) + 1e-9
    return both


def _kernel_test(points: Floats, count: int) -> tuple[float, float]:
    """Compare the last `count` points with the rest (Gretton and others, 2012)."""
    squared = euclidean_distances(points.astype(np.float32), squared=True)
    kernel = np.exp(-squared / (np.median(squared[::4, ::4]) + np.float32(1e-9)))
    weights = _permutation_weights(len(points) - count, count)
    discrepancies = ((weights @ kernel) * weights).sum(axis=1)
    # The statistic is inflated by sampling alone, by as much as the permutations show.
    distance = np.sqrt(max(discrepancies[0] - discrepancies[1:].mean(), 0))
    return float(distance), float(np.mean(discrepancies >= discrepancies[0] - 1e-7))


@lru_cache(maxsize=4)
def _permutation_weights(first: int, second: int) -> Matrix:
    """Return the weights that give the difference of two means: as observed, then shuffled."""
    observed = np.r_[np.full(first, -1 / first), np.full(second, 1 / second)].astype(np.float32)
    shuffled = np.random.default_rng(0).permuted(np.tile(observed, (_PERMUTATIONS, 1)), axis=1)
    return np.vstack([observed, shuffled])


@dataclass(frozen=True, eq=False)
class Reference:
    """Sketches by the name of their part. `fresh` holds like pairs that the model has not seen."""

    parts: dict[str, Matrix]
    fresh: Pairs | None

    @classmethod
    def of_model(cls, model: Learner) -> Self:
        if lacks_record(model):
            # Traffic like its private pairs would be taken for drift.
            raise InputError(
                f"The record of the private pairs of {model.info_['name']} is not here. "
                "Give the pairs to compare with, by --reference."
            )
        parts, sizes, fresh = {}, {}, None
        if simulator := simulator_of(model.info_):
            mother, seed, sizes["simulated training pairs"] = simulator
            fresh = mother.sample(MOST_PAIRS, seed, "reference").pairs
            parts["simulated training pairs"] = sketches(fresh)
        holders = {"real training pairs": model.classifier_, "own training pairs": model}
        for name, holder in holders.items():
            if len(kept := getattr(holder, "sketches_", ())) >= FEWEST_PAIRS:
                parts[name], sizes[name] = np.asarray(kept, np.float32), len(holder.fingerprints_)
        if not parts:
            raise InputError(
                f"{model.info_['name']} keeps no record of its training pairs. "
                "Give the pairs to compare with, by --reference."
            )
        if max(sizes.values()) < _NEARLY_ALL * sum(sizes.values()):
            parts["training pairs"] = _mixed(parts, sizes)
        return cls(parts, fresh)

    @classmethod
    def of_pairs(cls, pairs: Pairs) -> Self:
        chosen = pairs[np.sort(np.random.default_rng(0).permutation(len(pairs))[:MOST_PAIRS])]
        found = distinct(sketches(chosen))
        if len(found) < FEWEST_PAIRS:
            raise InputError(
                f"The reference has {len(found)} distinct usable pairs, and needs {FEWEST_PAIRS}."
            )
        return cls({"reference pairs": found}, chosen)

    def nearest(self, traffic: Matrix, alpha: float = ALPHA) -> tuple[str, Comparison]:
        """Traffic has not drifted while it is like any one part, or like the whole."""
        found = {name: compare(part, traffic) for name, part in self.parts.items()}
        name = max(found, key=lambda name: (found[name].p_value >= alpha, -found[name].distance))
        return name, found[name]._replace(p_value=max(each.p_value for each in found.values()))


def distinct(found: Matrix) -> Matrix:
    """A pair that is sent again and again, such as a health check's, is no new evidence."""
    return found[np.sort(np.unique(found.round(3), axis=0, return_index=True)[1])]


def _mixed(parts: dict[str, Matrix], sizes: dict[str, int]) -> Matrix:
    total = sum(sizes.values())
    count = min(MOST_PAIRS, *(len(parts[name]) * total / sizes[name] for name in parts))
    return np.concatenate([parts[name][: round(count * sizes[name] / total)] for name in parts])


@dataclass(frozen=True)
class Trait:
    """One figure of the reference and of the traffic. `change` names a clear difference."""

    name: str
    meaning: str
    reference: float
    traffic: float
    change: str | None

    def shown(self, value: float) -> str:
        return f"{value:,.0f}" if self.name == "rows" else f"{value:.0%}"

    def __str__(self) -> str:
        return (
            f"{str(self.change).capitalize()}: {self.meaning} went from "
            f"{self.shown(self.reference)} to {self.shown(self.traffic)}."
        )


class _Indicator(NamedTuple):
    name: str
    trait: str
    has: Callable[[Floats], Flags]
    meaning: str


_INDICATORS = (
    _Indicator("categories", "categories", lambda v: v > 0, "pairs with a column of categories"),
    _Indicator(
        "coarse columns",
        "fewest_values",
        lambda v: v < np.log(10.5),
        "pairs with a column of at most 10 values",
    ),
    _Indicator("series", "serial", lambda v: v > 0.5, "pairs whose rows follow the rows before"),
    _Indicator("weak links", "link", lambda v: v < 0.1, "pairs with a rank correlation below 0.1"),
    _Indicator("tight links", "link", lambda v: v > 0.9, "pairs with a rank correlation above 0.9"),
    _Indicator("heavy tails", "tails", lambda v: v > np.log(10), "pairs with a kurtosis above 10"),
)


def traits(reference: Matrix, traffic: Matrix, p_values: dict[str, float]) -> list[Trait]:
    before, now = (dict(zip(TRAITS, side.T, strict=False)) for side in (reference, traffic))
    rows = [float(np.exp(np.median(side["rows"])).round()) for side in (before, now)]
    differs = p_values["rows"] < ALPHA and max(rows) > _LEAST_RATIO * min(rows)
    change = _direction("rows", *rows) if differs else None
    return [
        Trait("rows", "the median number of rows", rows[0], rows[1], change),
        *(
            share(m.name, m.meaning, m.has(before[m.trait]), m.has(now[m.trait]))
            for m in _INDICATORS
        ),
    ]


def share(name: str, meaning: str, before: Flags, now: Flags) -> Trait:
    counts = [[side.sum(), (~side).sum()] for side in (before, now)]
    shares = float(before.mean()), float(now.mean())
    is_clear = fisher_exact(counts).pvalue < ALPHA / len(_INDICATORS)
    differs = is_clear and abs(shares[1] - shares[0]) >= _LEAST_SHIFT
    change = _direction(name, *shares) if differs else None
    return Trait(name, f"the share of {meaning}", *shares, change)


def largest_changes(found: list[Trait]) -> list[Trait]:
    """Return the traits that have changed, the largest ratio first."""
    changed = [trait for trait in found if trait.change]
    return sorted(changed, key=lambda t: min(t.reference, t.traffic) / max(t.reference, t.traffic))


def _direction(name: str, before: float, now: float) -> str:
    return f"{'more' if now > before else 'fewer'} {name}"
