"""Accuracy against decision rate, ROC and reliability: as tables for DVC, and as one picture."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import binom

from rcc.data.relations import NEITHER
from rcc.errors import InputError
from rcc.support.arrays import Floats
from rcc.training import evaluation
from rcc.training.evaluation import Curve, Outcomes

CURVES = {
    "decision_rate": ("decision_rate", "accuracy"),
    "roc": ("false_positive_rate", "true_positive_rate"),
    "reliability": ("confidence", "accuracy"),
}
# Decision rates at which the curve is drawn.
_RATES = np.linspace(0.02, 1, 50)


def curves(outcomes: Outcomes) -> dict[str, Curve]:
    causal = outcomes.causal
    if not len(causal.labels):
        raise InputError("No pair is labelled with a direction, so there are no curves to draw.")
    accuracy = evaluation.decision_curve(causal.hits, np.abs(causal.scores), causal.weights, _RATES)
    # With mirror images both classes are present, however the columns were ordered.
    false, true = evaluation.roc_curve(
        np.concatenate([outcomes.scores, -outcomes.scores]),
        np.concatenate([outcomes.signs > 0, outcomes.signs < 0]),
        np.tile(outcomes.weights, 2),
    )
    kept = np.unique(np.linspace(0, len(false) - 1, 60).astype(int))
    claimed, right, _ = evaluation.reliability(*_claims(outcomes))
    return {
        "decision_rate": {"decision_rate": _RATES, "accuracy": accuracy},
        "roc": {"false_positive_rate": false[kept], "true_positive_rate": true[kept]},
        "reliability": {"confidence": claimed, "accuracy": right},
    }


def _claims(outcomes: Outcomes) -> tuple[Floats, Floats, Floats]:
    """Return each claim's stated probability, whether it is right, and its weight."""
    labelled = outcomes[(outcomes.labels != NEITHER) & (outcomes.weights > 0)]
    if (labelled.signs != 0).all():
        return labelled.direction_confidence, labelled.hits, labelled.weights
    return *labelled.top_relation(), labelled.weights


def as_csv(curve: Mapping[str, Iterable[float]]) -> str:
    rows = (",".join(f"{value:.4f}" for value in row) for row in zip(*curve.values(), strict=True))
    return "\n".join([",".join(curve), *rows]) + "\n"


def draw(title: str, methods: dict[str, Outcomes]) -> Figure:
    """Draw the three curves. The first method is the model; the rest are baselines."""
    figure = Figure(figsize=(13, 4.4), dpi=80)
    figure.subplots_adjust(left=0.05, right=0.99, bottom=0.12, top=0.84, wspace=0.22)
    figure.suptitle(title, fontweight="bold")
    decisions, roc, reliability = figure.subplots(1, 3)
    for position, (name, outcomes) in enumerate(methods.items()):
        lines = curves(outcomes)
        style: dict[str, Any] = {"linewidth": 1 if position else 2.5}
        accuracy = np.average(outcomes.causal.hits, weights=outcomes.causal.weights)
        area = evaluation.bidirectional_auc(outcomes.scores, outcomes.signs, outcomes.weights)
        decisions.plot(
            *lines["decision_rate"].values(), label=f"{name}: accuracy {accuracy:.3f}", **style
        )
        roc_label = name if area is None else f"{name}: bidirectional AUC {area:.3f}"
        roc.plot(*lines["roc"].values(), label=roc_label, **style)
        if not position:
            _shade_chance(decisions, outcomes.causal.weights)
            reliability.plot(*lines["reliability"].values(), marker="o", **style)
            _count_bins(reliability, outcomes, lines["reliability"])
    for axes, heading, x_label, y_label in (
        (decisions, "Direction, surest pairs first", "Decision rate", "Accuracy"),
        (roc, "ROC: x causes y, against the rest", "False positive rate", "True positive rate"),
        (
            reliability,
            "Reliability, with the pairs in each bin",
            "Stated probability",
            "Share right",
        ),
    ):
        axes.set(title=heading, xlabel=x_label, ylabel=y_label, xlim=(0, 1), ylim=(0, 1.02))
    for axes in (roc, reliability):
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    for axes in (decisions, roc):
        axes.legend(loc="lower right")
    return figure


def draw_model(outcomes: Outcomes, baselines: dict[str, Outcomes], title: str, name: str) -> Figure:
    return draw(title, {name: outcomes, **baselines})


def _count_bins(axes: Axes, outcomes: Outcomes, curve: Curve) -> None:
    stated, right, _ = _claims(outcomes)
    counts = evaluation.reliability(stated, right, np.ones(len(stated)))[2] * len(stated)
    for count, x in zip(counts, curve["confidence"], strict=True):
        axes.text(x, 0.03, f"{count:,.0f}", rotation=90, ha="center", va="bottom", color="0.3")


def _shade_chance(axes: Axes, weights: Floats) -> None:
    """Shade what a coin reaches 95% of the time, as in figure 1 of the RCC paper."""
    effective_pairs = weights.sum() ** 2 / np.square(weights).sum()
    decided = np.maximum(np.round(_RATES * effective_pairs), 1)
    upper = binom.ppf(0.975, decided, 0.5) / decided
    axes.fill_between(_RATES, 1 - upper, upper, color="0.88", label="chance (95%)")
