"""Says what has changed, in a user's terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import fisher_exact

from rcc.models.features.sketch import TRAITS
from rcc.ops.drift.reference import ALPHA
from rcc.support.arrays import Flags, Floats, Matrix

# A significant change is named only if it is also this large: in a share, and in the median rows.
_LEAST_SHIFT = 0.05
_LEAST_RATIO = 1.2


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
