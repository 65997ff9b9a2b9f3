"""Lags as a `Task`."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from rcc.data.columns import Column
from rcc.data.relations import RELATIONS
from rcc.data.shards.lags import read_corpus, write_shard
from rcc.errors import InputError
from rcc.inference.time.lagged_pair import judge_timed
from rcc.models.lag.model import LagModel, embed
from rcc.simulate.lags import LagSimulator
from rcc.training.tasks.base import Numbers, Record, Task, ids_of
from rcc.training.tasks.costs import Cost, size_of
from rcc.training.tasks.lag import evaluation

_EXPECTED = 'Expected lists of numbers under "x", "y", "time" and, optionally, "group".'
_KEYS = ("probabilities", "lag", "step", "rows", "reason")


class _Input(BaseModel):
    x: Numbers
    y: Numbers
    time: Numbers
    group: Numbers | None = None


def answer(model: LagModel, inputs: list[Record]) -> list[Record]:
    blank: Record = dict.fromkeys(_KEYS) | {"warnings": [], "model": model.info_["name"]}
    named = zip(inputs, ids_of(inputs), strict=True)
    return [blank | _answer(model, item) | {"id": id} for item, id in named]


def cost(item: Record) -> Cost:
    values = size_of(item).values
    return Cost(0.006 + 5e-7 * values, 90 * values)


def reference_inputs() -> list[Record]:
    draws = np.random.default_rng(0).normal(size=(3, 2, 150))
    return [
        {
            "x": np.round(x, 4).tolist(),
            "y": np.round(np.tanh(np.roll(x, lag)) + noise / 2, 4).tolist(),
            "time": np.arange(150.0).tolist(),
        }
        for lag, (x, noise) in enumerate(draws)
    ]


def scores(answers: list[Record]) -> list[float]:
    chances = (answer["probabilities"] for answer in answers)
    return [p["forward"] - p["backward"] if p else 0.0 for p in chances]


def mirror(inputs: list[Record]) -> list[Record]:
    return [item | {"x": item["y"], "y": item["x"]} for item in inputs]


def reorder(inputs: list[Record]) -> list[Record]:
    return [{key: values[::-1] for key, values in item.items()} for item in inputs]


def _answer(model: LagModel, item: Any) -> Record:
    try:
        given = _Input.model_validate(item)
        x, y, time = (np.array(values, dtype=float) for values in (given.x, given.y, given.time))
        group = None if given.group is None else np.array(given.group, dtype=float)
        timed = judge_timed(model, Column("x", x), Column("y", y), time, group)
    except ValidationError:
        return {"reason": _EXPECTED}
    except InputError as error:
        return {"reason": str(error)}
    return {
        "probabilities": dict(zip(map(str, RELATIONS), timed.probabilities, strict=True)),
        "lag": timed.lag,
        "step": timed.step,
        "rows": timed.rows,
        "reason": timed.doubt,
        "warnings": list(timed.warnings),
    }


class LagTask(Task):
    """Its corpus is a list of `Recording`. `--time` asks this task's bundled model."""

    simulator = LagSimulator
    metric = "accuracy"
    shard_size = 500
    divisible = True

    write_shard = staticmethod(write_shard)
    read = staticmethod(read_corpus)

    embed = staticmethod(embed)

    hits = staticmethod(evaluation.hits)
    evaluate = staticmethod(evaluation.evaluate)

    answer = staticmethod(answer)
    cost = staticmethod(cost)
    reference_inputs = staticmethod(reference_inputs)
    scores = staticmethod(scores)
    mirror = staticmethod(mirror)
    reorder = staticmethod(reorder)
