"""The lag between two series as a `Task`: how its models are served and scored."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from rcc.data.collections.graphs import GraphSet, find_graph_set, graph_files, read_graph_set
from rcc.data.columns import Column
from rcc.data.relations import RELATIONS, Relation
from rcc.data.shards.lags import Recording, read_corpus, write_shard
from rcc.diagnostics import warning_texts
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD
from rcc.inference.lags import Timed, judge_timed
from rcc.models.lag import LagModel, embed
from rcc.simulate.lags import LagSimulator
from rcc.stats.intervals import share_interval, wilson_interval
from rcc.support.arrays import Flags
from rcc.training.evaluation import Hits, Report, calibration_error
from rcc.training.tasks.base import Cost, Numbers, Record, Task, ids_of, input_fault, size_of

_EXPECTED = 'Expected lists of numbers under "x", "y", "time" and, optionally, "group".'
_KEYS = ("probabilities", "lag", "step", "rows", "reason")
_SERIES = "danube"
DIRECTIONS = (Relation.FORWARD, Relation.BACKWARD)


class LagInput(BaseModel):
    x: Numbers
    y: Numbers
    time: Numbers
    group: Numbers | None = None


def _answer(model: LagModel, item: Any) -> Record:
    if fault := input_fault(item, LagInput.model_fields):
        return {"reason": fault}
    try:
        given = LagInput.model_validate(item)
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
        "reason": timed.doubt and timed.doubt.message,
        "warnings": warning_texts(timed.diagnostics),
        "diagnostics": [one.to_dict() for one in timed.diagnostics],
    }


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


def _hits(answers: list[Timed], corpus: list[Recording]) -> Hits:
    likeliest = [RELATIONS[np.argmax(timed.probabilities)] for timed in answers]
    return Hits.of([found == one.label for found, one in zip(likeliest, corpus, strict=True)])


def _link_figures(model: LagModel, known: GraphSet) -> Record:
    """Ask about each true link, cause first. `accuracy` is of the leans, and a tie counts half."""
    frame, time = known.shown(), known.table.column(str(known.time)).values
    series = {name: Column(name, values.to_numpy(float)) for name, values in frame.items()}
    # The frame's rows are in the order of time.
    answers = [judge_timed(model, series[a], series[b], np.sort(time)) for a, b in known.edges]
    leans = np.sign([timed.probabilities[0] - timed.probabilities[1] for timed in answers])
    share, claims = float(np.mean((leans + 1) / 2)), [*map(claim, answers)]
    return {
        "links": len(answers),
        "accuracy": share,
        "accuracy_interval": wilson_interval(share, len(answers)),
        "claims": {name: claims.count(name) for name in (*map(str, RELATIONS), "undecided")},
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

    def hits(self, model: LagModel, corpus: list[Recording]) -> Hits:
        """Score each recording by whether its likeliest relation is the true one."""
        return _hits(judged(model, corpus), corpus)

    def evaluate(self, model: LagModel, corpus: list[Recording]) -> Record:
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
            "accuracy_interval": share_interval(*right),
            "calibration_error": calibration_error(confidence, right.values, right.weights),
            "links_found": share(claims == labels, linked),
            "right_lag": share(on_time, linked & (claims == labels)),
            "directed_when_independent": share(directed, labels == Relation.INDEPENDENT),
            "directed_when_confounded": share(directed, labels == Relation.CONFOUNDED),
        }

    def benchmarks(self) -> dict[str, Path | None]:
        return {_SERIES: find_graph_set(_SERIES)}

    read_benchmark = staticmethod(read_graph_set)

    def report(self, model: LagModel, corpus: Any) -> Report:
        if isinstance(corpus, GraphSet):
            return Report(_link_figures(model, corpus))
        return super().report(model, corpus)

    def outside_inputs(self, stage: str) -> list[Path]:
        return graph_files(_SERIES) if stage == "evaluate" and find_graph_set(_SERIES) else []

    def answer(self, model: LagModel, inputs: list[Record]) -> list[Record]:
        blank: Record = dict.fromkeys(_KEYS) | {
            "warnings": [],
            "diagnostics": [],
            "model": model.info_["name"],
        }
        named = zip(inputs, ids_of(inputs), strict=True)
        return [blank | _answer(model, item) | {"id": id} for item, id in named]

    def cost(self, item: Record) -> Cost:
        values = size_of(item).values
        return Cost(0.006 + 5e-7 * values, 90 * values)

    def reference_inputs(self) -> list[Record]:
        draws = np.random.default_rng(0).normal(size=(3, 2, 150))
        return [
            {
                "x": np.round(x, 4).tolist(),
                "y": np.round(np.tanh(np.roll(x, lag)) + noise / 2, 4).tolist(),
                "time": np.arange(150.0).tolist(),
            }
            for lag, (x, noise) in enumerate(draws)
        ]

    def scores(self, answers: list[Record]) -> list[float]:
        chances = (answer["probabilities"] for answer in answers)
        return [p["forward"] - p["backward"] if p else 0.0 for p in chances]

    def mirror(self, inputs: list[Record]) -> list[Record]:
        return [item | {"x": item["y"], "y": item["x"]} for item in inputs]

    def reorder(self, inputs: list[Record]) -> list[Record]:
        return [{key: values[::-1] for key, values in item.items()} for item in inputs]
