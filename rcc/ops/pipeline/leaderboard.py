"""Compares the learners of a workspace."""

import time
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from rcc.data.pairs import Pairs
from rcc.errors import InputError
from rcc.models.store import restore
from rcc.ops.paths import MODELS, RESULTS
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother
from rcc.support.compiled import thread_limit
from rcc.support.files import read_json

# The fastest learner then runs for long enough that the process's clock can time it.
_TIMED_PAIRS = 100
_KEPT = ("accuracy", "accuracy_interval", "bidirectional_auc", "trained_on_pairs")


def leaderboard(root: Path, learners: list[str]) -> list[dict[str, Any]]:
    """Return each learner's stored scores and its speed, measured now; the most accurate first."""
    if not learners:
        raise InputError("The leaderboard compares learners of pairs, and params.yaml lists none.")
    drawn = Mother(rows=Rows(fewest=1000, typical=1000, most=1000)).sample(
        2 * _TIMED_PAIRS, split="benchmark"
    )
    timed = Pairs(pair for pair in drawn.pairs if pair.rows == 1000)[:_TIMED_PAIRS]
    entries = []
    for learner in learners:
        if not (results := root / RESULTS / learner / "metrics.json").is_file():
            raise InputError(f"{learner} has no results yet. Run `dvc repro`.")
        folder = root / MODELS / learner
        entries.append(
            {
                "learner": learner,
                "milliseconds_a_pair": _milliseconds(folder, timed),
                "megabytes": sum(file.stat().st_size for file in folder.iterdir()) / 1e6,
                "sets": {
                    name: {key: figures.get(key) for key in _KEPT}
                    for name, figures in read_json(results).items()
                    if isinstance(figures, dict) and name != "validation"
                },
            }
        )
    return sorted(entries, key=lambda entry: -entry["sets"]["test"]["accuracy"])


def draw_leaderboard(entries: list[dict[str, Any]]) -> Figure:
    figure = Figure(figsize=(9, 6), dpi=90, layout="constrained")
    axes = figure.subplots()
    for rank, entry in enumerate(entries, 1):
        test, milliseconds = entry["sets"]["test"], entry["milliseconds_a_pair"]
        (line,) = axes.plot(
            [milliseconds] * 2, test["accuracy_interval"], label=f"{rank}  {entry['learner']}"
        )
        axes.plot(milliseconds, test["accuracy"], "o", color=line.get_color(), markersize=13)
        axes.text(
            milliseconds,
            test["accuracy"],
            str(rank),
            color="white",
            size=8,
            ha="center",
            va="center",
        )
    axes.axhline(0.5, color="grey", linestyle=":")
    axes.set(
        xscale="log",
        xlabel="Milliseconds for a 1,000-row pair, on one thread",
        title="Accuracy against time",
    )
    axes.set_ylabel("Accuracy of direction on the test split, with its 95% interval")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside right upper")
    return figure


def _milliseconds(folder: Path, pairs: Pairs) -> float:
    model = restore(folder)
    with thread_limit(1):
        model.assess(pairs[:2])
        started = time.process_time()
        model.assess(pairs)
    return 1000 * (time.process_time() - started) / len(pairs)
