"""Pairs as they come and go over HTTP."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from rcc.data.pairs import Pair as ReadPair
from rcc.data.pairs import Pairs
from rcc.errors import InputError
from rcc.inference.pairs.columns import judge_asked
from rcc.inference.pairs.judge import blank_verdict, judge
from rcc.inference.pairs.verdict import Verdict
from rcc.models.learner import Learner
from rcc.preparation.prepare import prepare
from rcc.preparation.question import MOST_ADJUSTED, named_columns, of_values
from rcc.training.tasks.base import (
    Cost,
    Record,
    columns_cost,
    holding_cost,
    ids_of,
    input_fault,
    size_of,
    term_count,
)

_DESIGN = ("adjust", "group", "time")
_LONGEST_REASON = 300


class Pair(BaseModel):
    # MLflow would otherwise drop an unknown key before `answer` could refuse it.
    model_config = ConfigDict(extra="allow")

    x: list[Any]
    y: list[Any]
    adjust: Any = None
    group: Any = None
    time: Any = None
    numeric: Any = None
    id: Any = None


def answer(model: Learner, inputs: list[Record], threshold: float | None) -> list[Record]:
    return [record for record, _ in answer_with_pairs(model, inputs, threshold)]


def answer_with_pairs(
    model: Learner, inputs: list[Record], threshold: float | None
) -> list[tuple[Record, ReadPair | None]]:
    """A pair with a design is left out: the verdict is not about its raw x and y."""
    pairs = read_inputs(inputs, Pair.model_fields)
    # A refused input is an unreadable pair, to which `judge` gives its reason.
    is_plain = [_is_plain(item) or bool(input_fault(item, Pair.model_fields)) for item in inputs]
    plain = iter(judge(model, pairs[np.array(is_plain, bool)], threshold))
    answers = []
    for item, pair, simple in zip(inputs, pairs, is_plain, strict=True):
        verdict = next(plain) if simple else _designed(model, item, pair, threshold)
        is_judged = simple and verdict.verdict != "invalid"
        answers.append((verdict.to_dict(), pair if is_judged else None))
    return answers


def read_inputs(inputs: list[Record], keys: Collection[str]) -> Pairs:
    pairs = Pairs(((item.get("x"), item.get("y")) for item in inputs), lenient=True)
    faults = (input_fault(item, keys) for item in inputs)
    return Pairs(
        ReadPair.unreadable(id, fault) if fault else replace(pair, id=id)
        for pair, id, fault in zip(pairs, ids_of(inputs), faults, strict=True)
    )


def cost(item: Record) -> Cost:
    x, y = item.get("x"), item.get("y")
    plain = Cost(0.002) + columns_cost([x, y])
    if _is_plain(item) or not isinstance(x, list):
        return plain
    adjust = item.get("adjust")
    # A row of a matrix can stand for as many columns as it has values.
    if (values := size_of(adjust).values) > MOST_ADJUSTED * (len(x) + 1):
        return plain + Cost(0.015 * values / (len(x) + 1), 400 * values)
    adjusted = []
    with suppress(InputError, TypeError):
        adjusted = [column for _, column in named_columns(adjust, len(x))]
    terms = sum(map(term_count, adjusted))
    if item.get("time") is None:
        terms += max(term_count(x), term_count(y), 20)
    adjusted = [list(column) if isinstance(column, tuple) else column for column in adjusted]
    design = columns_cost([*adjusted, item.get("group"), item.get("time")])
    return plain + Cost(0.01) + design + holding_cost(len(x), terms)


def _is_plain(item: Record) -> bool:
    """A pair with no rows is refused for that, whatever its design."""
    return item.get("x") == [] or all(item.get(key) is None for key in (*_DESIGN, "numeric"))


def _numeric(item: Record) -> list[str]:
    names = item.get("numeric") or []
    return [str(name) for name in (names if isinstance(names, list) else [names])]


def _designed(model: Learner, item: Record, pair: ReadPair, threshold: float | None) -> Verdict:
    try:
        x, y, adjust, group, time = map(item.get, ("x", "y", *_DESIGN))
        prepared = prepare(*of_values(x, y, adjust, group, time, None, _numeric(item)))
        verdict = judge_asked(model, prepared, threshold).verdict
    except InputError as error:
        return replace(
            blank_verdict(pair, model.info_["name"]), reason=str(error)[:_LONGEST_REASON]
        )
    return replace(verdict, id=pair.id)


def reference_inputs() -> list[Record]:
    rng = np.random.default_rng(0)
    causes = rng.gamma(3, size=(6, 200))
    effects = np.sin(causes * rng.uniform(0.3, 1, (6, 1))) + rng.normal(0, 0.2, causes.shape)
    return [
        {"x": x.tolist(), "y": y.tolist()}
        for x, y in zip(causes.round(4), effects.round(4), strict=True)
    ]


def scores(answers: list[Record]) -> list[float]:
    return [answer["score"] for answer in answers]


def mirror(inputs: list[Record]) -> list[Record]:
    return [{"x": item["y"], "y": item["x"]} for item in inputs]


def reorder(inputs: list[Record]) -> list[Record]:
    return [{"x": item["x"][::-1], "y": item["y"][::-1]} for item in inputs]
