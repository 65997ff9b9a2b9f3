"""The arrow of time as a `Task`: how its models are served and scored."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from rcc.data.corpus import Corpus
from rcc.data.relations import label_signs
from rcc.data.series import SHORTEST, Series
from rcc.data.shards.series import read_corpus, write_shard
from rcc.inference.arrow import judge
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.models.arrow import ArrowModel
from rcc.models.features import examples
from rcc.simulate.series import SeriesSimulator
from rcc.stats.intervals import share_interval
from rcc.support.arrays import Flags, Floats
from rcc.training.evaluation import Hits, calibration_error, direction_hits
from rcc.training.tasks.base import Cost, Numbers, Record, Task, ids_of, input_fault

_EXPECTED = 'Expected {"series": [numbers]}, with null for a gap.'


class ArrowInput(BaseModel):
    series: Numbers


def _read_input(item: Any, id: str) -> Series:
    if fault := input_fault(item, ArrowInput.model_fields):
        return Series.unreadable(id, fault)
    try:
        return Series(np.array(ArrowInput.model_validate(item).series, dtype=np.float64), id)
    except ValidationError:
        return Series.unreadable(id, _EXPECTED)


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
            share_interval(*scored, corpus.groups[directed]) if any_directed else None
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


class ArrowTask(Task):
    """Its corpus is a `Corpus` in which each pair is a series beside its reversal."""

    simulator = SeriesSimulator
    metric = "accuracy"
    divisible = True

    write_shard = staticmethod(write_shard)
    read = staticmethod(read_corpus)

    fit_featurizer = staticmethod(examples.fit_featurizer)
    embed = staticmethod(examples.embed)

    evaluate = staticmethod(evaluate)

    def hits(self, model: ArrowModel, corpus: Corpus) -> Hits:
        """Score each series that has an arrow by the sign of its score, a tie counting half."""
        directed = corpus[label_signs(corpus.labels) != 0]
        scores = model.causation_score(directed.pairs)
        return Hits.of(direction_hits(scores, label_signs(directed.labels)))

    def answer(self, model: ArrowModel, inputs: list[Record]) -> list[Record]:
        series = list(map(_read_input, inputs, ids_of(inputs)))
        return [arrow.to_dict() for arrow in judge(model, series)]

    def cost(self, item: Record) -> Cost:
        values = _read_input(item, "").values
        # Each unbroken run is judged as a series of its own.
        runs = min(int((~np.isfinite(values)).sum()), len(values) // SHORTEST) + 1
        return Cost(0.006 * runs + 1e-6 * len(values), 60 * len(values))

    def reference_inputs(self) -> list[Record]:
        shocks = np.random.default_rng(0).exponential(size=(3, 330))
        decays = (
            np.convolve(row, memory ** np.arange(31), "valid")
            for row, memory in zip(shocks, (0.3, 0.6, 0.9), strict=True)
        )
        return [{"series": np.round(values, 4).tolist()} for values in decays]

    def scores(self, answers: list[Record]) -> list[float]:
        return [answer["score"] or 0.0 for answer in answers]

    def mirror(self, inputs: list[Record]) -> list[Record]:
        return [item | {"series": item["series"][::-1]} for item in inputs]
