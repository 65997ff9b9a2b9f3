"""The arrow of time as a `Task`."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from rcc.data.series import SHORTEST, Series
from rcc.data.shards.series import read_corpus, write_shard
from rcc.inference.time.arrow import judge
from rcc.models.arrow.model import ArrowModel
from rcc.models.features import examples
from rcc.simulate.series import SeriesSimulator
from rcc.training.tasks.arrow import evaluation
from rcc.training.tasks.base import Numbers, Record, Task, ids_of
from rcc.training.tasks.costs import Cost

_EXPECTED = 'Expected {"series": [numbers]}, with null for a gap.'


class _Input(BaseModel):
    series: Numbers


def answer(model: ArrowModel, inputs: list[Record]) -> list[Record]:
    series = list(map(_read_input, inputs, ids_of(inputs)))
    return [arrow.to_dict() for arrow in judge(model, series)]


def cost(item: Record) -> Cost:
    values = _read_input(item, "").values
    # Each unbroken run is judged as a series of its own.
    runs = min(int((~np.isfinite(values)).sum()), len(values) // SHORTEST) + 1
    return Cost(0.006 * runs + 1e-6 * len(values), 60 * len(values))


def reference_inputs() -> list[Record]:
    shocks = np.random.default_rng(0).exponential(size=(3, 330))
    decays = (
        np.convolve(row, memory ** np.arange(31), "valid")
        for row, memory in zip(shocks, (0.3, 0.6, 0.9), strict=True)
    )
    return [{"series": np.round(values, 4).tolist()} for values in decays]


def scores(answers: list[Record]) -> list[float]:
    return [answer["score"] or 0.0 for answer in answers]


def mirror(inputs: list[Record]) -> list[Record]:
    return [item | {"series": item["series"][::-1]} for item in inputs]


def _read_input(item: Any, id: str) -> Series:
    try:
        return Series(np.array(_Input.model_validate(item).series, dtype=np.float64), id)
    except ValidationError:
        return Series.unreadable(id, _EXPECTED)


class ArrowTask(Task):
    """Its corpus is a `Corpus` in which each pair is a series beside its reversal."""

    simulator = SeriesSimulator
    metric = "accuracy"
    divisible = True

    write_shard = staticmethod(write_shard)
    read = staticmethod(read_corpus)

    fit_featurizer = staticmethod(examples.fit_featurizer)
    embed = staticmethod(examples.embed)

    hits = staticmethod(evaluation.hits)
    evaluate = staticmethod(evaluation.evaluate)

    answer = staticmethod(answer)
    cost = staticmethod(cost)
    reference_inputs = staticmethod(reference_inputs)
    scores = staticmethod(scores)
    mirror = staticmethod(mirror)
