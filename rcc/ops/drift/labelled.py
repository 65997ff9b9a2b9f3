"""Compares a challenger with the champion on the traffic that both were shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import binomtest

from rcc.data.corpus import Corpus
from rcc.data.pairs import Pairs
from rcc.data.relations import NEITHER, RELATIONS, Relation
from rcc.inference.pairs.judge import judge
from rcc.models.learner import Learner, trained_on
from rcc.stats.intervals import wilson_interval
from rcc.support.arrays import Flags, Texts
from rcc.training.evaluation.outcomes import Outcomes
from rcc.training.tasks.pairs.evaluation import predict_outcomes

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
        corpus = corpus[~seen & np.array([p.defect() is None for p in corpus.pairs], bool)]
        if not len(corpus):
            return None
        outcomes = predict_outcomes(model, corpus)
        summary = outcomes.summary()
        figures = {key: summary[key] for key in _KEPT} | {"trained_on_pairs": int(seen.sum())}
        verdicts = [verdict.verdict for verdict in judge(model, corpus.pairs)]
        claimed = np.isin(verdicts, RELATIONS)
        right, stated = is_right(verdicts, corpus.labels)[claimed], None
        if model.gives_probabilities and len(right):
            stated = float(outcomes.probabilities.max(axis=1)[claimed].mean())
        if not model.gives_probabilities:
            figures["calibration_error"] = None
        figures |= {
            "claims": len(right),
            "claims_right": float(right.mean()) if len(right) else None,
            "claims_confidence": stated,
            "overconfident": stated is not None
            and wilson_interval(right.mean(), len(right), 0.01)[1]
            < stated - _TOLERATED_OVERCONFIDENCE,
        }
        figures["overconfident"] = bool(figures["overconfident"])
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


def is_right(verdicts: Sequence[str] | Texts, labels: Texts) -> Flags:
    """The label `neither` is met by either of its two relations."""
    verdicts = np.asarray(verdicts, dtype=str)
    undirected = np.isin(verdicts, [Relation.CONFOUNDED, Relation.INDEPENDENT])
    return np.asarray((verdicts == labels) | (undirected & (labels == NEITHER)))


@dataclass(frozen=True)
class Shadowing:
    """Counts over the pairs that neither model was trained on.

    `right` and `wrong` count each model's claims on the labelled pairs where the two disagree.
    `lead` is the number of those that the challenger answered better, less those that it answered
    worse, where an abstention beats a wrong claim. `p_value` is that of its sign test.
    """

    pairs: int
    trained_on_pairs: int
    disagreements: int
    labelled: int
    labelled_disagreements: int
    right: dict[str, int]
    wrong: dict[str, int]
    lead: int
    p_value: float | None

    @classmethod
    def of(
        cls, models: list[Learner], pairs: Pairs, verdicts: dict[str, Texts], labels: Texts
    ) -> Self:
        """`verdicts` has the champion's and the challenger's. A missing label is an empty text."""
        new = ~np.any([trained_on(model, pairs) for model in models], axis=0)
        differ = new & (verdicts["champion"] != verdicts["challenger"])
        judged = differ & (labels != "")
        right = {name: is_right(said[judged], labels[judged]) for name, said in verdicts.items()}
        wrong = {n: np.isin(said[judged], RELATIONS) & ~right[n] for n, said in verdicts.items()}
        points = {name: right[name].astype(int) - wrong[name] for name in verdicts}
        gains = points["challenger"] - points["champion"]
        decided = int(np.count_nonzero(gains))
        return cls(
            int(new.sum()),
            int((~new).sum()),
            int(differ.sum()),
            int((new & (labels != "")).sum()),
            int(judged.sum()),
            {name: int(flags.sum()) for name, flags in right.items()},
            {name: int(flags.sum()) for name, flags in wrong.items()},
            int(np.sign(gains).sum()),
            float(binomtest(int((gains > 0).sum()), decided).pvalue) if decided else None,
        )

    @property
    def winner(self) -> str | None:
        """The model that was right significantly more often, if either was."""
        if self.p_value is None or self.p_value >= 0.05:
            return None
        return "challenger" if self.lead > 0 else "champion"

    def __str__(self) -> str:
        if not self.pairs:
            return "Shadow: the two have not yet both answered a pair that neither was trained on."
        lines = [
            f"Shadow: the two disagree on {self.disagreements:,} of {self.pairs:,} pairs "
            f"({self.disagreements / self.pairs:.0%}) that neither was trained on."
        ]
        if not self.labelled_disagreements:
            lines.append("None of those has a label, so nothing says who was right.")
        else:
            tallies = (
                f"the {name} was right {self.right[name]:,} and wrong {self.wrong[name]:,} times"
                for name in ("challenger", "champion")
            )
            lines.append(
                f"On the {self.labelled_disagreements:,} of those with a label, "
                f"{'; '.join(tallies)}. Any other answer was an abstention."
            )
        if self.p_value is not None:
            chance = "below 0.001" if self.p_value < 0.001 else f"of {self.p_value:.3f}"
            lines.append(f"A sign test of that difference has a p-value {chance}.")
        return "\n".join(lines)
