"""False claims on dependent rows, and true ones when told: `python -m benchmarks.real_tables`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.signal import lfilter

import rcc
from benchmarks.model_card import header, row
from rcc.data.columns import Kind
from rcc.data.tables.table import Table
from rcc.inference.pairs.columns import judge_asked
from rcc.models.learner import simulated_half
from rcc.preparation.prepare import prepare
from rcc.preparation.question import Question
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother
from rcc.stats.intervals import wilson_interval

SEEDS = 100
_DIRECTIONS = ("forward", "backward")


class Unrelated(NamedTuple):
    """Two unrelated columns, and the keyword and values with which a user would describe them."""

    values: np.ndarray
    told: str
    known: np.ndarray


def _noise(rng: Generator, count: int) -> np.ndarray:
    draws = (rng.standard_normal, rng.standard_exponential, rng.random)
    columns = [draws[rng.integers(3)](count) for _ in range(2)]
    return np.column_stack([(column - column.mean()) / column.std() for column in columns])


def walks(rng: Generator) -> Unrelated:
    rows = int(rng.integers(100, 1500))
    return Unrelated(_noise(rng, rows).cumsum(axis=0), "time", np.arange(rows))


def slow_series(rng: Generator) -> Unrelated:
    rows = int(rng.integers(200, 1500))
    values = lfilter([1], [1, -rng.uniform(0.85, 0.995)], _noise(rng, rows), axis=0)
    return Unrelated(values + rng.uniform(0, 0.7) * _noise(rng, rows), "time", np.arange(rows))


def _grouped(rng: Generator, groups: int, size: int, spread: float) -> Unrelated:
    codes = np.repeat(np.arange(groups), size)
    return Unrelated(_noise(rng, groups)[codes] + spread * _noise(rng, len(codes)), "group", codes)


def repeated_visits(rng: Generator) -> Unrelated:
    return _grouped(
        rng, int(rng.integers(20, 100)), int(rng.integers(4, 20)), rng.uniform(0.1, 0.6)
    )


def sites(rng: Generator) -> Unrelated:
    return _grouped(
        rng, int(rng.integers(4, 15)), int(rng.integers(40, 150)), rng.uniform(0.3, 1.2)
    )


def duplicated_rows(rng: Generator) -> Unrelated:
    values, _, codes = _grouped(rng, int(rng.integers(40, 150)), int(rng.integers(3, 12)), 0)
    order = rng.permutation(len(codes))
    return Unrelated(values[order], "group", codes[order])


KINDS: list[Callable[[Generator], Unrelated]] = [
    walks,
    slow_series,
    repeated_visits,
    sites,
    duplicated_rows,
]


def verdicts(data: Unrelated, rng: Generator, model: rcc.Learner) -> dict[str, Any]:
    x, y = data.values.T
    found: dict[str, Any] = {
        "Untold": rcc.infer(x, y),
        "Told": rcc.infer(x, y, **{data.told: data.known}),  # type: ignore[arg-type]
    }
    if data.told == "group":
        order = rng.permutation(len(x))
        frame = pd.DataFrame({"x": x, "y": y, "unit": data.known}).iloc[order]
        prepared = prepare(Table.from_frame(frame), Question(["x", "y"], columns=()))
        found["Shuffled, in a table"] = judge_asked(model, prepared, 0.7).verdict
        found["Shuffled, alone"] = rcc.infer(x[order], y[order])
    return found


def print_unrelated() -> None:
    model, ways = rcc.load(), ("Untold", "Told", "Shuffled, in a table", "Shuffled, alone")
    header("Unrelated columns", *ways)
    for kind in KINDS:
        found = [
            verdicts(kind(rng), rng, model) for rng in map(np.random.default_rng, range(SEEDS))
        ]
        counts = (
            f"{sum(one[way].verdict in _DIRECTIONS for one in found)}" if way in found[0] else None
            for way in ways
        )
        row(kind.__name__.replace("_", " "), *counts)


def print_grouped_links() -> None:
    """Pairs of held-out families, each shifted by its groups' levels."""
    drawn = Mother(rows=Rows(fewest=300, typical=600, most=1200)).sample(6 * SEEDS, 1, "unseen")
    rng, found, half = np.random.default_rng(0), [], simulated_half(rcc.load())
    for pair, label in zip(drawn.pairs, drawn.labels, strict=True):
        if label in _DIRECTIONS and Kind.CATEGORICAL not in pair.kinds:
            codes = rng.integers(count := int(rng.integers(5, 30)), size=pair.rows)
            x, y = (pair.values + 1.5 * pair.values.std(axis=0) * _noise(rng, count)[codes]).T
            answers = [rcc.infer(*pair), rcc.infer(x, y), rcc.infer(x, y, group=codes)]
            # What a perfect holding step would hand to the model that judges held pairs.
            answers.append(rcc.infer(*pair, model=half))
            sign = 1 if label == "forward" else -1
            found.append(
                [
                    (v.verdict == label, v.verdict in _DIRECTIONS, sign * (v.score or 0) > 0)
                    for v in answers
                ]
            )
    header(
        f"{len(found)} true links", "Claimed rightly", "Claimed wrongly", "Score has the right sign"
    )
    for name, (right, claimed, leaning) in zip(
        ("With no groups", "In groups, untold", "In groups, told", "With the true levels removed"),
        np.mean(found, axis=0),
        strict=True,
    ):
        low, high = wilson_interval(right, len(found))
        row(name, f"{right:.2f} ({low:.2f} to {high:.2f})", claimed - right, leaning)


if __name__ == "__main__":
    print_unrelated()
    print_grouped_links()
