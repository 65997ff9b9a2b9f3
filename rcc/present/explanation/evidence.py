"""Gathers the evidence for a verdict: what the panels show, and the numbers that JSON adds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rcc.data.columns import Kind
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import RELATIONS
from rcc.data.shards.noise_forms import FORMS, OTHER, OUTCOMES
from rcc.diagnostics import Code
from rcc.errors import InputError
from rcc.inference.pairs.columns import Judged
from rcc.inference.pairs.judge import FEWEST_ROWS, are_copies
from rcc.inference.pairs.verdict import Verdict
from rcc.models.features.classic import SCORES, ClassicScores, Score
from rcc.models.learner import Learner
from rcc.models.store import bundled
from rcc.present.explanation import attribution
from rcc.present.explanation.neighbours import SEARCHED_PAIRS, Reference, nearest, training_pairs
from rcc.stats.dependence import dependence_p_value
from rcc.support.arrays import Floats

__all__ = ["FORMS", "OTHER", "noise_form"]
_FEWEST_LEVELS = 12
_SIGNIFICANCE = 0.001
_MOST_ROWS = 6000
_LARGEST_DRAWN = 1e290
_SCATTER_ONLY = "The panels show the scatter alone: the verdict also rests on which column leads."


def noise_form(cause: Floats, effect: Floats) -> dict[str, float]:
    """Return the probability of each of `FORMS`, and of `OTHER`: none of the four.

    The columns must be finite, not constant, and at least 30 rows long. Their order, units and
    signs do not matter. Their zeros do, as evidence for a product: pass them uncentred if you can.
    """
    (probabilities,) = bundled("noise_form").predict_proba(Pairs([(cause, effect)]))
    return dict(zip(OUTCOMES, probabilities.tolist(), strict=True))


class Noise(NamedTuple):
    """The forms' probabilities if the direction is as stated, if a form can be named."""

    forward: bool
    probabilities: dict[str, float] | None

    @property
    def likeliest(self) -> str | None:
        forms = self.probabilities
        return max(forms, key=forms.__getitem__) if forms else None


def judge_noise(pair: Pair, verdict: Verdict) -> Noise:
    forward = (verdict.score or 0) >= 0
    cause, effect = pair if forward else pair.swapped()
    has_no_form = (
        verdict.verdict in ("confounded", "independent")
        or Kind.CATEGORICAL in pair.kinds
        or min(len(np.unique(cause)), len(np.unique(effect))) < _FEWEST_LEVELS
        or dependence_p_value(pair) > _SIGNIFICANCE
        or are_copies(pair)
    )
    return Noise(forward, None if has_no_form else noise_form(cause, effect))


@dataclass(frozen=True)
class Evidence:
    """The verdict is on the `whole` pair, of which `pair` may be a sample.

    The costly parts are computed when asked for, since a page needs few of them.
    """

    verdict: Verdict
    whole: Pair
    pair: Pair
    model: Learner
    given: Reference | None

    @property
    def is_timed(self) -> bool:
        """Whether the model of lags answered, and not that of the scatter."""
        return bool(self.verdict.model != self.model.info_["name"])

    @cached_property
    def supports_verdict(self) -> bool:
        """Whether the scatter alone favours the relation that the verdict claims or leans to."""
        (unaided,) = self.model.assess(Pairs([self.whole])).probabilities
        return not self.is_timed and self.verdict.leaning == RELATIONS[unaided.argmax()]

    @cached_property
    def halves(self) -> Floats:
        return attribution.halves(self.model, self.pair, np.random.default_rng(0))

    @cached_property
    def noise(self) -> Noise:
        return judge_noise(self.pair, self.verdict)

    def classic_score(self, name: Score) -> float:
        return float(ClassicScores(name).scores(self.whole)[0])

    @cached_property
    def numbers(self) -> dict[str, Any]:
        model, rng = self.model, np.random.default_rng(0)
        question = attribution.Question.of(self.verdict)
        corpus, source = self.given or training_pairs(model)
        background = corpus.pairs[: attribution.BACKGROUND_PAIRS]
        regions = attribution.regions(model, self.pair, question, rng)
        scores = self.halves[:, 0] - self.halves[:, 1]
        return {
            "score_interval": np.quantile(scores, [0.025, 0.975]).tolist(),
            "explained_relation": str(question.relation),
            "feature_groups": attribution.contributions(
                model, self.whole, background, question, rng
            ),
            "regions": [
                {
                    "x": regions.edges[0][i : i + 2].tolist(),
                    "y": regions.edges[1][j : j + 2].tolist(),
                    "log_odds": float(regions.effects[i, j]),
                }
                for i, j in np.argwhere(np.isfinite(regions.effects))
            ],
            "noise_form": self.noise.likeliest,
            "noise_direction": "forward" if self.noise.forward else "backward",
            "noise_forms": self.noise.probabilities,
            "neighbours_from": source,
            "neighbours": [neighbour._asdict() for neighbour in nearest(self.pair, corpus)],
            "classic_scores": {name: self.classic_score(name) for name in SCORES},
        }


def gather(judged: Judged, corpus: Corpus | None) -> Evidence:
    verdict, whole, model = judged
    if verdict.verdict == "invalid" or whole.rows < FEWEST_ROWS:
        raise InputError(f"There is nothing to explain. {verdict.reason}")
    if np.abs(whole.values).max() > _LARGEST_DRAWN:
        raise InputError(f"Values beyond {_LARGEST_DRAWN:g} cannot be drawn. Rescale them.")
    rng = np.random.default_rng(0)
    pair = _sample(whole, rng)
    evidence = Evidence(
        verdict, whole, pair, model, None if corpus is None else _given(corpus, rng)
    )
    if evidence.is_timed:
        return replace(evidence, verdict=verdict.adding(Code.SCATTER_ONLY.of(detail=_SCATTER_ONLY)))
    return evidence


def _sample(pair: Pair, rng: np.random.Generator) -> Pair:
    """Sort first, so that the order of the rows changes nothing."""
    values = pair.values[np.lexsort(pair.values.T)]
    rows = rng.permutation(pair.rows)[:_MOST_ROWS]
    # The extremes keep a column that hardly varies from turning constant.
    rows = np.union1d(rows, [values.argmin(axis=0), values.argmax(axis=0)])
    return replace(pair, values=values[rng.permutation(rows)])


def _given(corpus: Corpus, rng: np.random.Generator) -> Reference:
    usable = np.flatnonzero([pair.defect() is None for pair in corpus.pairs])
    if not len(usable):
        raise InputError("The corpus has no usable pair to compare with.")
    return Reference(corpus[rng.permutation(usable)[: 5 * SEARCHED_PAIRS]], "given")
