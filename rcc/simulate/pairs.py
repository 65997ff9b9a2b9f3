"""The mother distribution: a frozen description from which any pair can be drawn by its number.

It draws from the wide simulator, or from that of Lopez-Paz et al. (2015), section 5.1.
"""

import zlib
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import NonNegativeFloat, PositiveInt

from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair
from rcc.data.relations import Relation
from rcc.errors import InputError
from rcc.simulate.draws import ATTEMPTS, Rows, standardise
from rcc.simulate.wide import Draw, DrawnColumn, WideSimulator
from rcc.support.arrays import Floats
from rcc.support.settings import Settings


class PaperSimulator(Settings):
    """A Gaussian mixture cause, a random spline, and Gaussian noise.

    The five parameters are the paper's c, σ1, σ2, σ3 and d_f. The paper's text and its authors'
    script differ in details, and `recipe` picks one; the published figures come from the script.
    """

    components: PositiveInt = 3
    mean_spread: NonNegativeFloat = 2
    deviation_spread: NonNegativeFloat = 2
    max_noise: NonNegativeFloat = 2
    knots: PositiveInt = 5
    recipe: Literal["script", "text"] = "script"

    def draw(self, rng: Generator, rows: int) -> tuple[Floats, Floats]:
        """Return a standardised cause and its effect."""
        cause = self._cause(rng, rows)
        signal = self._spline(rng, cause)
        level = rng.uniform(0, self.max_noise)
        if self.recipe == "script":
            effect = standardise(signal) + level * rng.standard_normal(rows)
        else:
            effect = signal + np.sqrt(level) * rng.standard_normal(rows)
        return cause, standardise(effect)

    def _cause(self, rng: Generator, rows: int) -> Floats:
        weights = rng.uniform(size=self.components)
        means = rng.normal(0, self.mean_spread, self.components)
        centre = 1 if self.recipe == "script" else 0
        deviations = np.abs(rng.normal(centre, self.deviation_spread, self.components))
        component = rng.choice(self.components, rows, p=weights / weights.sum())
        return standardise(rng.normal(means[component], deviations[component]))

    def _spline(self, rng: Generator, cause: Floats) -> Floats:
        # Imported late: every stage reads these settings, and few draw from them.
        from scipy.interpolate import UnivariateSpline

        heights = rng.standard_normal(self.knots)
        if self.knots == 1 or cause.min() == cause.max():
            return np.full_like(cause, heights[0])
        # The script widens the range by one deviation, and smooths rather than interpolates.
        margin, smoothing = (1, self.knots) if self.recipe == "script" else (0, 0)
        grid = np.linspace(cause.min() - margin, cause.max() + margin, self.knots)
        spline = UnivariateSpline(grid, heights, k=min(3, self.knots - 1), s=smoothing)
        return np.asarray(spline(cause))


class Mother(Settings):
    simulator: Literal["paper", "wide"] = "wide"
    rows: Rows = Rows()
    paper: PaperSimulator = PaperSimulator()
    wide: WideSimulator = WideSimulator()

    def with_paper(self, parameters: dict[str, float]) -> Self:
        return self.model_copy(update={"paper": self.paper.model_copy(update=parameters)})

    def sample(self, numbers: int | range, seed: int = 0, split: str = "train") -> Corpus:
        """Draw pairs. Each has a stream of its own, so chunks and workers change nothing."""
        numbers = range(numbers) if isinstance(numbers, int) else numbers
        drawn = [self._draw_usable(seed, split, number) for number in numbers]
        pairs, labels, families = zip(*drawn, strict=True)
        return Corpus.of(pairs, labels, families=families)

    def _draw_usable(self, seed: int, split: str, number: int) -> tuple[Pair, Relation, str]:
        rng = np.random.default_rng([seed, zlib.crc32(split.encode()), number])
        for _ in range(ATTEMPTS):
            x, y, relation, family = self._draw(rng, split)
            # Single precision halves the stored corpus.
            values = np.column_stack([x.values, y.values]).astype(np.float32).astype(np.float64)
            pair = Pair(values, f"{split}-{number}", kinds=(x.kind, y.kind))
            if np.isfinite(values).all() and pair.defect() is None:
                if rng.random() < 0.5:
                    return pair, relation, family
                return pair.swapped(), relation.mirror, family
        raise InputError(
            "These simulator settings give only constant variables. Raise the spreads."
        )

    def _draw(self, rng: Generator, split: str) -> Draw:
        rows = self.rows.draw(rng)
        if self.simulator == "wide":
            return self.wide.draw(rng, rows, split)
        cause, effect = self.paper.draw(rng, rows)
        return Draw(DrawnColumn(cause), DrawnColumn(effect), Relation.FORWARD, "paper")


def simulator_of(facts: dict[str, Any]) -> tuple[Mother, int, int] | None:
    """Return the simulator, seed and number of the simulated pairs that a model's `info_` names."""
    count = facts.get("pairs", {}).get("train" if "mother" in facts else "simulated", 0)
    if not count:
        return None
    try:
        return Mother.parse(facts.get("mother", {}), "The model's simulator"), facts["seed"], count
    except InputError:
        # The simulator may name a plugin that predicting does not need.
        return None
