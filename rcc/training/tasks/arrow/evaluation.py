"""Scores a model on labelled series."""

from typing import Any

import numpy as np

from rcc.data.corpus import Corpus
from rcc.data.relations import label_signs
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.models.arrow.model import ArrowModel
from rcc.support.arrays import Flags, Floats
from rcc.training.evaluation.metrics import bootstrap_interval, calibration_error, direction_hits
from rcc.training.evaluation.results import Hits


def hits(model: ArrowModel, corpus: Corpus) -> Hits:
    """Score each series that has an arrow by the sign of its score, a tie counting half."""
    directed = corpus[label_signs(corpus.labels) != 0]
    scores = model.causation_score(directed.pairs)
    return Hits.of(direction_hits(scores, label_signs(directed.labels)))


def evaluate(model: ArrowModel, corpus: Corpus) -> dict[str, Any]:
    """Return the figures. One is None if the corpus has no series of the kind that it is about."""
    assessment = model.assess(corpus.pairs)
    signs, weights = label_signs(corpus.labels), corpus.weights
    directed = signs != 0
    right = direction_hits(assessment.scores, signs)
    likelier = assessment.probabilities[:, :2].max(axis=1)
    called = likelier >= DEFAULT_THRESHOLD
    # The confidence in a direction, given that there is one.
    confidence = np.maximum(likelier / (assessment.probabilities[:, :2].sum(axis=1) + 1e-12), 0.5)

    def mean(values: Floats | Flags, among: Flags) -> float | None:
        total = weights[among].sum()
        return float(values[among] @ weights[among] / total) if total else None

    scored = right[directed], weights[directed]
    any_directed = bool(weights[directed].sum())
    return {
        "series": len(corpus),
        "accuracy": mean(right, directed),
        "accuracy_interval": (
            bootstrap_interval(*scored, corpus.groups[directed]) if any_directed else None
        ),
        "calibration_error": (
            calibration_error(confidence[directed], *scored) if any_directed else None
        ),
        "decided": mean(called, directed),
        "accuracy_when_decided": mean(right, directed & called),
        "false_arrows": mean(called, ~directed),
        "accuracy_by_family": {
            str(family): mean(right, directed & (corpus.families == family))
            for family in np.unique(corpus.families[directed])
        },
    }
