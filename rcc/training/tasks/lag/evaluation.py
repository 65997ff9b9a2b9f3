"""Scores a model on recordings whose relation is known."""

import numpy as np

from rcc.data.columns import Column
from rcc.data.relations import RELATIONS, Relation
from rcc.data.shards.lags import Recording
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.inference.time.lagged_pair import Timed, judge_timed
from rcc.models.lag.model import LagModel
from rcc.support.arrays import Flags
from rcc.training.evaluation.metrics import bootstrap_interval, calibration_error
from rcc.training.evaluation.results import Hits
from rcc.training.tasks.base import Record

DIRECTIONS = (Relation.FORWARD, Relation.BACKWARD)


def judged(model: LagModel, corpus: list[Recording]) -> list[Timed]:
    return [
        judge_timed(model, Column("x", one.x), Column("y", one.y), one.time, one.group)
        for one in corpus
    ]


def claim(timed: Timed, threshold: float = DEFAULT_THRESHOLD) -> str:
    """Return the relation that may be claimed, or "undecided"."""
    second, best = sorted(timed.probabilities)[-2:]
    if timed.doubt or best < threshold or best == second:
        return "undecided"
    return str(RELATIONS[timed.probabilities.index(best)])


def hits(model: LagModel, corpus: list[Recording]) -> Hits:
    """Score each recording by whether its likeliest relation is the true one."""
    return _hits(judged(model, corpus), corpus)


def evaluate(model: LagModel, corpus: list[Recording]) -> Record:
    """Return the figures. One is None if the corpus has no recording that it is about."""
    answers = judged(model, corpus)
    right = _hits(answers, corpus)
    confidence = np.array([max(timed.probabilities) for timed in answers])
    labels, claims = np.array([one.label for one in corpus]), np.array([*map(claim, answers)])
    linked, directed = np.isin(labels, DIRECTIONS), np.isin(claims, DIRECTIONS)
    on_time = np.array([t.lag == one.lag for t, one in zip(answers, corpus, strict=True)])

    def share(values: Flags, among: Flags) -> float | None:
        return float(values[among].mean()) if among.any() else None

    return {
        "recordings": len(corpus),
        "accuracy": right.mean,
        "accuracy_interval": bootstrap_interval(*right),
        "calibration_error": calibration_error(confidence, right.values, right.weights),
        "links_found": share(claims == labels, linked),
        "right_lag": share(on_time, linked & (claims == labels)),
        "directed_when_independent": share(directed, labels == Relation.INDEPENDENT),
        "directed_when_confounded": share(directed, labels == Relation.CONFOUNDED),
    }


def _hits(answers: list[Timed], corpus: list[Recording]) -> Hits:
    likeliest = [RELATIONS[np.argmax(timed.probabilities)] for timed in answers]
    return Hits.of([found == one.label for found, one in zip(likeliest, corpus, strict=True)])
