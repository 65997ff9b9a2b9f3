"""Scores a model's verdicts on the traffic that has been labelled."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np

from rcc.data.corpus import Corpus, inseparable
from rcc.data.relations import NEITHER, RELATIONS, Relation
from rcc.inference.pairs.judge import judge
from rcc.inference.pairs.verdict import Verdict
from rcc.models.learner import Learner, trained_on
from rcc.stats.intervals import wilson_interval
from rcc.support.arrays import Flags, Texts
from rcc.training.evaluation.outcomes import Outcomes

# With many labels any gap is significant. Only one that would mislead a user counts as drift.
_TOLERATED_OVERCONFIDENCE = 0.1
_KEPT = ("pairs", "causal_pairs", "accuracy", "accuracy_interval", "calibration_error")


@dataclass(frozen=True, eq=False)
class Labelled:
    outcomes: Outcomes
    figures: dict[str, Any]

    @classmethod
    def of(cls, model: Learner, corpus: Corpus) -> Self | None:
        """Score the usable pairs that the model was not trained on, if there are any."""
        seen = trained_on(model, corpus.pairs)
        corpus = corpus[~seen]
        answers = judge(model, corpus.pairs)
        usable = np.array([answer.verdict != "invalid" for answer in answers], dtype=bool)
        if not usable.any():
            return None
        corpus, answers = corpus[usable], list(compress(answers, usable))
        # Intervals resample groups, and a copy or a mirror image is no new evidence.
        groups = inseparable(corpus).astype(str)
        probabilities = np.array(list(map(_probabilities, answers)))
        outcomes = Outcomes(probabilities, corpus.labels, corpus.weights, groups)
        summary = outcomes.summary()
        figures = {key: summary[key] for key in _KEPT} | {"trained_on_pairs": int(seen.sum())}
        verdicts = [answer.verdict for answer in answers]
        claimed = np.isin(verdicts, RELATIONS)
        right = is_right(verdicts, corpus.labels)[claimed]
        figures |= {
            "claims": len(right),
            "claims_right": float(right.mean()) if len(right) else None,
            "claims_confidence": None,
            "overconfident": False,
        }
        if not model.gives_probabilities:
            figures["calibration_error"] = None
        elif len(right):
            stated = float(probabilities.max(axis=1)[claimed].mean())
            _, at_best = wilson_interval(right.mean(), len(right), 0.01)
            figures["claims_confidence"] = stated
            figures["overconfident"] = bool(at_best < stated - _TOLERATED_OVERCONFIDENCE)
        return cls(outcomes, figures)

    def __str__(self) -> str:
        found = self.figures
        lines = [f"{found['pairs']:,} labelled pairs that the model was not trained on:"]
        if found["accuracy"] is not None:
            low, high = found["accuracy_interval"]
            lines.append(
                f"The direction is right for {found['accuracy']:.0%} ({low:.0%} to {high:.0%}) "
                f"of the {found['causal_pairs']:,} that have one."
            )
        if found["claims_confidence"] is not None:
            lines.append(
                f"Its {found['claims']:,} claims were {found['claims_confidence']:.0%} sure on "
                f"average, and {found['claims_right']:.0%} of them were right."
            )
        if found["calibration_error"] is not None:
            lines.append(f"The calibration error is {found['calibration_error']:.3f}.")
        return "\n  ".join(lines)


def _probabilities(answer: Verdict) -> list[float]:
    """Return those that were stated. An uncalibrated score is spread over the two directions."""
    if answer.p_forward is None:
        score = answer.score or 0.0
        return [(1 + score) / 2, (1 - score) / 2, 0.0, 0.0]
    return [getattr(answer, f"p_{relation}") or 0.0 for relation in RELATIONS]


def is_right(verdicts: Sequence[str] | Texts, labels: Texts) -> Flags:
    """The label `neither` is met by either of its two relations."""
    verdicts = np.asarray(verdicts, dtype=str)
    undirected = np.isin(verdicts, [Relation.CONFOUNDED, Relation.INDEPENDENT])
    return np.asarray((verdicts == labels) | (undirected & (labels == NEITHER)))
