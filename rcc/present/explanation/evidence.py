"""Gathers everything that an explanation shows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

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
from rcc.models.features.classic import SCORES, ClassicScores
from rcc.models.store import bundled
from rcc.present.explanation import attribution
from rcc.present.explanation.attribution import Attention, Question, grad_cam
from rcc.present.explanation.neighbours import (
    SEARCHED_PAIRS,
    Neighbour,
    Reference,
    nearest,
    training_pairs,
)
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
    """The forms' probabilities if the direction is as stated, or why there are none."""

    forward: bool
    probabilities: dict[str, float] | None
    reason: str | None = None

    @property
    def likeliest(self) -> str | None:
        forms = self.probabilities
        return max(forms, key=forms.__getitem__) if forms else None


def judge_noise(pair: Pair, verdict: Verdict) -> Noise:
    forward = (verdict.score or 0) >= 0
    cause, effect = pair if forward else pair.swapped()
    if verdict.verdict in ("confounded", "independent"):
        return Noise(forward, None, "Neither column is found to cause the other.")
    if Kind.CATEGORICAL in pair.kinds:
        return Noise(
            forward, None, "The four forms are for numbers, and a column holds categories."
        )
    if min(len(np.unique(cause)), len(np.unique(effect))) < _FEWEST_LEVELS:
        return Noise(
            forward, None, "A column takes too few distinct values to tell the forms apart."
        )
    if dependence_p_value(pair) > _SIGNIFICANCE:
        return Noise(forward, None, "The link between the columns is too faint.")
    if are_copies(pair):
        return Noise(forward, None, "The columns are copies, so there is no noise.")
    return Noise(forward, noise_form(cause, effect))


@dataclass(frozen=True)
class Evidence:
    """The verdict is on all the rows, and the rest on `pair`, which may be a sample of them.

    `unaided` has the model's probabilities for all the rows, before tiers, time or any doubt.
    """

    pair: Pair
    verdict: Verdict
    question: Question
    unaided: Floats
    halves: Floats
    contributions: dict[str, float]
    regions: attribution.Regions
    attention: Attention | None
    noise: Noise
    reference: Reference
    neighbours: list[Neighbour]
    classic_scores: dict[str, float]

    @property
    def supports_verdict(self) -> bool:
        """Whether the scatter alone favours the relation that the verdict claims or leans to."""
        return self.verdict.leaning == RELATIONS[self.unaided.argmax()]

    @property
    def half_scores(self) -> Floats:
        return self.halves[:, 0] - self.halves[:, 1]


def gather(judged: Judged, corpus: Corpus | None) -> Evidence:
    verdict, whole, model = judged
    if verdict.model != model.info_["name"]:
        verdict = verdict.adding(Code.SCATTER_ONLY.of(detail=_SCATTER_ONLY))
    if verdict.verdict == "invalid" or whole.rows < FEWEST_ROWS:
        raise InputError(f"There is nothing to explain. {verdict.reason}")
    if np.abs(whole.values).max() > _LARGEST_DRAWN:
        raise InputError(f"Values beyond {_LARGEST_DRAWN:g} cannot be drawn. Rescale them.")
    rng = np.random.default_rng(0)
    pair = _sample(whole, rng)
    question = Question.of(verdict)
    reference = training_pairs(model) if corpus is None else _given(corpus, rng)
    background = reference.corpus.pairs[: attribution.BACKGROUND_PAIRS]
    return Evidence(
        pair,
        verdict,
        question,
        model.assess(Pairs([whole])).probabilities[0],
        attribution.halves(model, pair, rng),
        attribution.contributions(model, whole, background, question, rng),
        attribution.regions(model, pair, question, rng),
        grad_cam(model, whole, question),
        judge_noise(pair, verdict),
        reference,
        nearest(pair, reference.corpus),
        {name: float(ClassicScores(name).scores(whole)[0]) for name in SCORES},
    )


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
