"""Random causal graphs, and tables drawn from them with the flaws of real ones."""

import zlib
from functools import cache
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from rcc.data.columns import Kind
from rcc.data.corpus import MOST_COARSE_VALUES
from rcc.data.real import BUNDLED_LABELS, harvest, read_labels
from rcc.data.shards.graphs import GraphCorpus, KnownGraph
from rcc.errors import InputError
from rcc.simulate import wide
from rcc.simulate.causes import CAUSES, choose_category, draw_categories, hidden_scores, noise
from rcc.simulate.draws import ATTEMPTS, Chance, Rows, log_uniform, pick, standardise
from rcc.simulate.graph_mechanisms import MECHANISMS, additive
from rcc.simulate.measurement import Measurement
from rcc.simulate.pairs import PaperSimulator
from rcc.simulate.wide import Weights
from rcc.stats.ranks import uniform_ranks
from rcc.support.arrays import Flags, Floats
from rcc.support.settings import Settings

_SHORT = {"rows": Rows(fewest=20, typical=45, most=80)}
_EXTREMES: dict[int, dict[str, Any]] = {0: {"columns": (21, 120)}, 1: _SHORT, 2: _SHORT}
_NUMERIC_CAUSES = {name: weight for name, weight in wide.DEFAULT_CAUSES.items() if name in CAUSES}
_Drawn = tuple[Floats, list[Kind], Flags, Flags]
# Shapes are borrowed from this fold of the real corpus alone, so that the others stay held out.
SHAPE_FOLD = 4
# A real column lends its shape only if it has a value for each percentile.
_FEWEST_VALUES = 100


class PaperTriples(PaperSimulator):
    """Appendix C: one of the eight graphs on three ordered variables, each edge a random spline."""

    def draw_triple(self, rng: Generator, rows: int) -> _Drawn:
        edges = np.triu(rng.random((3, 3)) < 0.5, 1)
        values = np.empty((rows, 3))
        for node in range(3):
            signals = [standardise(self._spline(rng, x)) for x in values.T[edges[:, node]]]
            if signals:
                errors = rng.uniform(0, self.max_noise) * rng.standard_normal(rows)
                values[:, node] = standardise(standardise(np.sum(signals, axis=0)) + errors)
            else:
                values[:, node] = self._cause(rng, rows)
        return values, [Kind.NUMERIC] * 3, edges, np.zeros_like(edges)


class Flaws(Settings):
    """The chance that a table is clean, and otherwise that of each flaw."""

    clean: Chance = 0.45
    categories: Chance = 0.4
    hidden_causes: Chance = 0.4
    batches: Chance = 0.25
    skew: Chance = 0.2
    measurement: Chance = 0.5
    missing_cells: Chance = 0.25

    def draw(self, rng: Generator) -> set[str]:
        chances = self.model_dump()
        if rng.random() < chances.pop("clean"):
            return set()
        return {flaw for flaw, chance in chances.items() if rng.random() < chance}


class RealFlaws(Settings):
    """The chance of each in a table. The first two need the extra `real`."""

    real_causes: Chance = 0
    real_shapes: Chance = 0
    parallel_measures: Chance = 0
    repeated_rows: Chance = 0

    def draw(self, rng: Generator) -> set[str]:
        # A chance of zero draws nothing, so that a seed's tables stay what they were.
        return {flaw for flaw, chance in self if chance and rng.random() < chance}


class GraphSimulator(Settings):
    """Families are names with relative weights. `structure: paper` draws the paper's triples.

    Of each `extremes_every` tables, one has 21 to 120 columns and two have 20 to 80 rows. A model
    that has seen none such finds false edges in them.
    """

    structure: Literal["wide", "paper"] = "wide"
    rows: Rows = Rows(fewest=80, typical=700, most=6000)
    columns: tuple[int, int] = (3, 20)
    edges_per_column: tuple[NonNegativeFloat, NonNegativeFloat] = (0.4, 2.2)
    empty: Chance = 0.04
    extremes_every: NonNegativeInt = 0
    families: Weights = Field(
        default={
            "linear": 3,
            "additive": 5,
            "gaussian_process": 2,
            "post_nonlinear": 2,
            "single_index": 1.5,
            "location_scale": 2,
            "multiplicative": 1.5,
            "interacting": 2.5,
            "pairwise": 3,
            "uneven": 4,
        },
        validate_default=True,
    )
    calibration_families: Weights = Field(
        default={"mediated": 1, "network": 1}, validate_default=True
    )
    unseen_families: Weights = Field(
        default={"dose_response": 1, "ratio": 1, "shape_shift": 1, "stepped": 1},
        validate_default=True,
    )
    mixed_families: Chance = 0.35
    flaws: Flaws = Flaws()
    real_flaws: RealFlaws = RealFlaws()
    measurement: Measurement = Measurement()
    paper: PaperTriples = PaperTriples()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 2 <= self.columns[0] <= self.columns[1] <= 200:
            raise ValueError("columns must be the fewest and the most, from 2 to 200")
        if self.edges_per_column[0] > self.edges_per_column[1]:
            raise ValueError("edges_per_column must be the fewest and then the most")
        for section in ("families", "calibration_families", "unseen_families"):
            given = getattr(self, section)
            if unknown := sorted(given.keys() - MECHANISMS.keys()):
                choices = ", ".join(MECHANISMS)
                raise ValueError(f"{section}.{unknown[0]} is unknown; choose from {choices}")
            if not any(given.values()):
                raise ValueError(f"{section} needs a weight above zero")
        trained = {name for name, weight in self.families.items() if weight}
        if shared := trained & {*self.calibration_families, *self.unseen_families}:
            raise ValueError(f"{min(shared)} is held out, so it cannot be under families too")
        return self

    def sample(self, numbers: int | range, seed: int = 0, split: str = "train") -> GraphCorpus:
        """Draw tables. Each has a stream of its own, so chunks and workers change nothing."""
        numbers = range(numbers) if isinstance(numbers, int) else numbers
        return [self._for_number(number)._draw_usable(seed, split, number) for number in numbers]

    def _for_number(self, number: int) -> Self:
        if not self.extremes_every:
            return self
        return self.model_copy(update=_EXTREMES.get(number % self.extremes_every))

    def _draw_usable(self, seed: int, split: str, number: int) -> KnownGraph:
        rng = np.random.default_rng([seed, zlib.crc32(f"graph {split}".encode()), number])
        held_out = {"calibration": self.calibration_families, "unseen": self.unseen_families}
        families = held_out.get(split, self.families)
        for _ in range(ATTEMPTS):
            rows = self.rows.draw(rng)
            if self.structure == "paper":
                family, drawn = "paper", self.paper.draw_triple(rng, rows)
            else:
                family = "mixed" if rng.random() < self.mixed_families else pick(rng, families)
                drawn = self._draw(rng, rows, families if family == "mixed" else {family: 1})
            values, kinds, edges, confounded = drawn
            # Single precision halves the stored corpus.
            values = values.astype(np.float32).astype(np.float64)
            if (np.nanmax(values, axis=0) > np.nanmin(values, axis=0)).all():
                order = rng.permutation(len(kinds))
                both = np.ix_(order, order)
                shuffled = tuple(kinds[j] for j in order), values[:, order]
                return KnownGraph(
                    f"{split}-{number}", family, *shuffled, edges[both], confounded[both]
                )
        raise InputError("These simulator settings give only constant columns. Raise the spreads.")

    def _draw(self, rng: Generator, rows: int, families: Weights) -> _Drawn:
        flaws, edges = self.flaws.draw(rng), self._edges(rng)
        flaws |= self.real_flaws.draw(rng)
        width = len(edges)
        hidden, shifts, confounded = _hidden_causes(rng, rows, width, flaws)
        category_share = rng.uniform(0.1, 0.5) * ("categories" in flaws)
        gaussian_share = rng.choice([0, 0.3, 1], p=[0.5, 0.25, 0.25])
        values, signals, kinds = np.empty((rows, width)), np.empty((width, rows)), []
        for node in range(width):
            parents = [*signals[edges[:, node]], *hidden[node]]
            if rng.random() < category_share:
                codes = (
                    choose_category(rng, standardise(additive(rng, parents) + shifts[node]), False)
                    if parents
                    else rng.permutation(draw_categories(rng, rows))
                )
                values[:, node], signals[node] = codes, hidden_scores(rng, codes)
                kinds.append(Kind.CATEGORICAL)
                continue
            if parents:
                drawn = MECHANISMS[pick(rng, families)](rng, parents)
            elif "real_causes" in flaws:
                drawn = with_real_shape(rng, rng.random(rows))
            else:
                name = "gaussian" if rng.random() < gaussian_share else pick(rng, _NUMERIC_CAUSES)
                # Two grids or two seasons would be in step.
                drawn = rng.permutation(CAUSES[name](rng, rows))
            signal = standardise(standardise(drawn) + shifts[node])
            values[:, node] = self._record(rng, signal, flaws)
            # Far outliers would grow from one generation to the next.
            signals[node] = standardise(np.clip(signal, -6, 6))
            kinds.append(Kind.NUMERIC)
        if "parallel_measures" in flaws:
            measures, edges, confounded = _measured_thing(rng, signals, edges, confounded)
            values = np.column_stack([values, *(self._record(rng, m, flaws) for m in measures)])
            kinds += [Kind.NUMERIC] * len(measures)
            width = len(kinds)
        if "repeated_rows" in flaws:
            values = with_repeated_rows(rng, values)
        if "missing_cells" in flaws:
            rates = log_uniform(rng, 0.01, 0.35) * rng.random(width) * (rng.random(width) < 0.7)
            values[rng.random(values.shape) < rates] = np.nan
        return values, kinds, edges, confounded

    def _edges(self, rng: Generator) -> Flags:
        """Return a graph whose edges lead from earlier to later columns; some have hubs."""
        fewest, most = self.columns
        width = int(np.sqrt(log_uniform(rng, fewest, most + 1) * rng.uniform(fewest, most + 1)))
        causes, effects = np.triu_indices(width, 1)
        count = round(width * rng.uniform(*self.edges_per_column)) * (rng.random() >= self.empty)
        count = min(count, rng.binomial(len(causes), 0.7))
        appeal = rng.lognormal(0, rng.choice([0, 0.9]), width)
        odds = appeal[causes] * np.sqrt(appeal[effects])
        chosen = rng.choice(len(causes), count, replace=False, p=odds / odds.sum())
        edges = np.zeros((width, width), bool)
        edges[causes[chosen], effects[chosen]] = True
        return edges

    def _record(self, rng: Generator, values: Floats, flaws: set[str]) -> Floats:
        if "real_shapes" in flaws:
            return with_real_shape(rng, values)
        if "skew" in flaws:
            values = np.exp(np.clip(rng.uniform(0.3, 1.5) * values, -7, 7))
        return self.measurement.record(rng, values) if "measurement" in flaws else values


def _hidden_causes(
    rng: Generator, rows: int, width: int, flaws: set[str]
) -> tuple[list[list[Floats]], Floats, Flags]:
    """Return each column's hidden parents, its shift by batch, and the pairs that share either."""
    parents: list[list[Floats]] = [[] for _ in range(width)]
    shifts, confounded = np.zeros((width, rows)), np.zeros((width, width), bool)
    for _ in range(rng.integers(1, 2 + width // 5) * ("hidden_causes" in flaws)):
        children = rng.choice(width, min(int(rng.integers(2, 5)), width), replace=False)
        cause = noise(rng, rows)
        for child in children:
            parents[child].append(cause)
        confounded[np.ix_(children, children)] = True
    if "batches" in flaws:
        # Sites, days or experimental conditions, pooled with no column to tell them apart.
        batch = rng.integers(rng.integers(2, 12), size=rows)
        moved = np.flatnonzero(rng.random(width) < rng.uniform(0.3, 1))
        size = log_uniform(rng, 0.2, 1.2)
        for column in moved:
            shifts[column] = size * rng.standard_t(4, 12)[batch]
        confounded[np.ix_(moved, moved)] = True
    np.fill_diagonal(confounded, False)
    return parents, shifts, confounded


def _measured_thing(
    rng: Generator, signals: Floats, edges: Flags, confounded: Flags
) -> tuple[list[Floats], Flags, Flags]:
    """Return more columns, which measure a hidden effect of up to two others, and the new graph."""
    (width, rows), count = signals.shape, int(rng.integers(2, 5))
    parents = rng.choice(width, rng.integers(3), replace=False)
    thing = additive(rng, list(signals[parents])) if len(parents) else noise(rng, rows)
    edges, confounded = (np.pad(marks, (0, count)) for marks in (edges, confounded))
    edges[parents, width:] = True
    confounded[width:, width:] = ~np.eye(count, dtype=bool)
    return parallel_measures(rng, thing, count), edges, confounded


def with_real_shape(rng: Generator, values: Floats) -> Floats:
    """Keep the order of `values`, and give them the distribution of a random real column."""
    shapes = _real_shapes()
    shape = shapes[rng.integers(len(shapes))]
    return np.asarray(np.quantile(shape, uniform_ranks(values)))


def parallel_measures(rng: Generator, thing: Floats, count: int) -> list[Floats]:
    """Return measures of one thing, with errors of about one size."""
    size = log_uniform(rng, 0.15, 1)
    errors = [size * rng.uniform(0.7, 1.4) * noise(rng, len(thing)) for _ in range(count)]
    return [standardise(standardise(thing) + error) for error in errors]


def with_repeated_rows(rng: Generator, values: Floats) -> Floats:
    """Copy a few rows: too few for the look at a table to thin it."""
    copied = rng.random(len(values)) < rng.uniform(0.02, 0.2)
    return np.where(copied[:, None], rng.permutation(values), values)


@cache
def _real_shapes() -> list[Floats]:
    corpus, _ = harvest([one for one in read_labels(BUNDLED_LABELS) if one.fold == SHAPE_FOLD])
    shapes = {
        np.sort(values).tobytes(): values
        for pair in corpus.pairs
        for values, kind in zip(pair.values.T, pair.kinds, strict=True)
        if kind == Kind.NUMERIC
        and len(values) >= _FEWEST_VALUES
        and len(np.unique(values)) > MOST_COARSE_VALUES
    }
    return list(shapes.values())
