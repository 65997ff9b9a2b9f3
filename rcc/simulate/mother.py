"""The mother distribution: a frozen description from which any pair can be drawn by its number."""

import zlib
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from rcc.corpus import Corpus
from rcc.errors import InputError
from rcc.pairs import Pair
from rcc.relations import Relation
from rcc.settings import Settings
from rcc.simulate.paper import PaperSimulator

_ATTEMPTS = 50


class Rows(Settings):
    """The length of a pair: log-triangular from `fewest` to `most`, peaking at `typical`."""

    fewest: int = Field(1000, ge=10)
    typical: int = 1000
    most: int = Field(1000, le=1_000_000)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.fewest <= self.typical <= self.most:
            raise ValueError("fewest, typical and most must be in that order")
        return self

    def draw(self, rng: Generator) -> int:
        if self.fewest == self.most:
            return self.most
        return round(np.exp(rng.triangular(*np.log([self.fewest, self.typical, self.most]))))


class Mother(Settings):
    simulator: Literal["paper"] = "paper"
    rows: Rows = Rows()
    paper: PaperSimulator = PaperSimulator()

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
        for _ in range(_ATTEMPTS):
            values = np.column_stack(self.paper.draw(rng, self.rows.draw(rng)))
            # Single precision halves the stored corpus.
            pair = Pair(values.astype(np.float32).astype(np.float64), f"{split}-{number}")
            if pair.defect() is None:
                if rng.random() < 0.5:
                    return pair, Relation.FORWARD, "paper"
                return pair.swapped(), Relation.BACKWARD, "paper"
        raise InputError(
            "These simulator settings give only constant variables. Raise the spreads."
        )
