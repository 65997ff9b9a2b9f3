"""The mother distribution of series: a process, then the marks of measuring it."""

import zlib
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator, model_validator

from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair
from rcc.data.relations import Relation
from rcc.data.series import LONGEST_WINDOW, SHORTEST, beside_reversal, varies
from rcc.errors import InputError
from rcc.simulate.draws import (
    ATTEMPTS,
    Chance,
    Rows,
    log_uniform,
    pick,
    random_sign,
    random_warp,
    standardise,
)
from rcc.simulate.processes import IRREVERSIBLE, REVERSIBLE, gaussian
from rcc.support.arrays import Floats
from rcc.support.settings import Settings

PROCESSES = IRREVERSIBLE | REVERSIBLE
# Steps that are dropped, since a process's start from rest would itself give it an arrow.
_BURN_IN = 300

Weights = dict[str, Annotated[float, Field(ge=0)]]


class Measurement(Settings):
    """The chance of each mark. None of them gives a reversible process an arrow."""

    noise: Chance = 0.4
    drift: Chance = 0.15
    warp: Chance = 0.12
    outliers: Chance = 0.05
    rounding: Chance = 0.2

    def apply(self, rng: Generator, values: Floats) -> Floats:
        rows, values = len(values), standardise(values)
        step = np.diff(values).std()
        if rng.random() < self.noise:
            noise = rng.standard_normal(rows) if rng.random() < 0.6 else gaussian(rng, rows)
            values = values + log_uniform(rng, 0.03, 0.7) * step * noise
        if rng.random() < self.drift:
            angles = np.linspace(0, log_uniform(rng, 1, 100), rows) + rng.uniform(0, 2 * np.pi)
            values = standardise(values + log_uniform(rng, 0.3, 3) * np.sin(angles))
        if rng.random() < self.warp:
            values = standardise(random_warp(rng, values, rng.uniform(1, 3), 0.5))
        if rng.random() < self.outliers:
            values = values + (rng.random(rows) < 0.005) * rng.normal(0, 5, rows)
        if rng.random() < self.rounding:
            values = np.round(values / (log_uniform(rng, 0.03, 0.7) * step + 1e-6))
        return random_sign(rng) * values


class SeriesSimulator(Settings):
    """Families by weight. The split `calibration` adds its own, and `unseen` has only its own."""

    rows: Rows = Rows(fewest=SHORTEST, typical=1000, most=6000)
    families: Weights = Field(
        default={
            "linear": 21,
            "pulses": 7,
            "bursts": 7,
            "garch": 11,
            "level_noise": 6,
            "threshold": 7,
            "smooth": 9,
            "chaotic": 3,
            "gaussian": 13,
            "warped_gaussian": 4,
            "white": 3,
            "two_sided": 3,
            "stochastic_volatility": 4,
            "walk": 3,
            "cycle": 3,
        }
    )
    calibration_families: Weights = Field(default={"bilinear": 12, "reservoir": 8, "switching": 10})
    unseen_families: Weights = Field(
        default={"population": 2, "egarch": 2, "excitable": 2, "metropolis": 1, "long_memory": 1}
    )
    measurement: Measurement = Measurement()

    @field_validator("families", "calibration_families", "unseen_families")
    @classmethod
    def _known(cls, weights: dict[str, float]) -> dict[str, float]:
        if unknown := sorted(weights.keys() - PROCESSES.keys()):
            raise ValueError(f"there is no {unknown[0]!r}; choose from {', '.join(PROCESSES)}")
        return weights

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.rows.fewest < SHORTEST or self.rows.most > LONGEST_WINDOW:
            raise ValueError(f"rows must lie between {SHORTEST} and {LONGEST_WINDOW}")
        if not (sum(self.families.values()) and sum(self.unseen_families.values())):
            raise ValueError("families and unseen_families each need a positive weight")
        for name, weight in (self.calibration_families | self.unseen_families).items():
            if weight and self.families.get(name):
                raise ValueError(f"{name} is held out, so it cannot be among the families")
        return self

    def sample(self, numbers: int | range, seed: int = 0, split: str = "train") -> Corpus:
        """Draw series. Each has a stream of its own, so chunks and workers change nothing."""
        numbers = range(numbers) if isinstance(numbers, int) else numbers
        drawn = [self._draw(seed, split, number) for number in numbers]
        pairs, labels, families = zip(*drawn, strict=True)
        return Corpus.of(pairs, labels, families=families)

    def _draw(self, seed: int, split: str, number: int) -> tuple[Pair, Relation, str]:
        rng = np.random.default_rng([seed, zlib.crc32(split.encode()), number])
        weights = {
            "calibration": self.calibration_families | self.families,
            "unseen": self.unseen_families,
        }.get(split, self.families)
        # Sorted, since a settings file may list the same weights in another order.
        family = pick(rng, dict(sorted(weights.items())))
        for _ in range(ATTEMPTS):
            values = PROCESSES[family](rng, self.rows.draw(rng) + _BURN_IN)[_BURN_IN:]
            # Single precision halves the stored corpus.
            values = self.measurement.apply(rng, values).astype(np.float32).astype(np.float64)
            if np.isfinite(values).all() and varies(values):
                pair = beside_reversal(values, f"{split}-{number}")
                if family in REVERSIBLE:
                    return pair, Relation.INDEPENDENT, family
                if rng.random() < 0.5:
                    return pair, Relation.FORWARD, family
                return pair.swapped(), Relation.BACKWARD, family
        raise InputError(f"These settings give only constant series of the family {family}.")
