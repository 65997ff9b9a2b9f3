"""What a study hands back."""

from typing import Any, NamedTuple

from matplotlib.figure import Figure

from rcc.stats.intervals import bootstrap_interval
from rcc.support.arrays import Floats
from rcc.training.evaluation import Hits


class Findings(NamedTuple):
    figures: dict[str, Any]
    picture: Figure
    headline: str


def accuracy(hits: Floats) -> dict[str, Any]:
    """Return the share of independent test pairs that were right, and its 95% interval."""
    return {"accuracy": float(hits.mean()), "accuracy_interval": interval(hits)}


def interval(values: Floats) -> list[float]:
    return bootstrap_interval(*Hits.of(values))


def in_words(figures: dict[str, Any]) -> str:
    low, high = figures["accuracy_interval"]
    return f"{figures['accuracy']:.3f} ({low:.3f} to {high:.3f})"
