"""What a worker does: it reads requests, prices them, and answers them a step at a time."""

import json
import pickle
import sys
import traceback
from collections import deque
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

from rcc import catalog
from rcc.data.pairs import Pair, Pairs
from rcc.models.base import Model
from rcc.ops.serving.limits import Limits, RefusalError, parse_inputs
from rcc.plugins import use_plugins
from rcc.support.compiled import thread_limit
from rcc.training.tasks.base import Cost, Record, Task, ids_of, input_fault, own_id

# The estimated work of a short request, and of one step of a long one.
STEP_SECONDS = 0.25
# For less work than this, starting threads costs more than they save.
_THREADED_SECONDS = 0.05
_FAILED = "The model failed on this request. The server's log says why."

Reply = bytes | RefusalError
Result = tuple[Record, Pair | None]


@dataclass
class Step:
    """The outcome of one call. Requests go by the numbers that the caller gave them.

    A request with no reply is `begun`, and needs more steps, or is long and must be sent again.
    """

    results: list[Result] = field(default_factory=list)
    replies: dict[int, Reply] = field(default_factory=dict)
    begun: int | None = None


class _Input(NamedTuple):
    item: Record
    cost: Cost
    has_id: bool


@dataclass
class _Request:
    number: int
    model: Model
    task: Task
    inputs: deque[_Input]
    answers: list[str] = field(default_factory=list)

    @property
    def is_short(self) -> bool:
        return sum(one.cost.seconds for one in self.inputs) <= STEP_SECONDS

    def next_inputs(self) -> list[_Input]:
        taken: list[_Input] = []
        seconds = 0.0
        while self.inputs:
            seconds += self.inputs[0].cost.seconds
            if taken and self.task.divisible and seconds > STEP_SECONDS:
                break
            taken.append(self.inputs.popleft())
        return taken


def warm(model: Model, threshold: float | None) -> Task:
    """Return a model's task, once it has answered. That compiles or loads the kernels."""
    task: Task = catalog.task(model.task, threshold=threshold)
    task.answer(model, task.reference_inputs())
    return task


class Scorer:
    """Joins short requests into one batch. It holds one long request, and answers it in parts."""

    def __init__(self, limits: Limits, threshold: float | None) -> None:
        self._limits, self._threshold = limits, threshold
        self._long: _Request | None = None

    def load(self, pickled: bytes, plugins: list[str], paths: list[str]) -> None:
        sys.path += [path for path in paths if path not in sys.path]
        use_plugins(plugins, Path(paths[0]))
        self._model = pickle.loads(pickled)
        self._task = warm(self._model, self._threshold)

    def take(self, bodies: dict[int, bytes], takes_long: bool = True) -> Step:
        step, short = Step(), []
        for number in list(bodies):
            try:
                request = self._read(number, bodies.pop(number))
            except Exception as error:
                step.replies[number] = _as_refusal(error)
                continue
            if request.is_short:
                short.append(request)
            elif takes_long and self._long is None:
                self._long, step.begun = request, number
        for batch in [short] if short and self._task.divisible else [[one] for one in short]:
            self._answer([(request, request.next_inputs()) for request in batch], step)
        return step

    def advance(self) -> Step:
        assert self._long is not None
        step = Step()
        self._answer([(self._long, self._long.next_inputs())], step)
        if step.replies:
            self.drop()
        return step

    def drop(self) -> None:
        self._long = None

    def judge(self, pairs: list[Pair]) -> list[Record]:
        """Answer pairs that another worker has read."""
        from rcc.inference.pairs.judge import judge

        return [vars(verdict) for verdict in judge(self._model, Pairs(pairs), self._threshold)]

    def _read(self, number: int, body: bytes) -> _Request:
        items = parse_inputs(body, self._limits)
        costs = [self._task.cost(item) for item in items]
        has_ids = [own_id(item) is not None for item in items]
        if self._task.divisible:
            self._limits.check(costs)
            # An input's position would be lost once requests are split or joined.
            for item, id in zip(items, ids_of(items), strict=True):
                if item.get("id") in (None, "") or own_id(item):
                    item["id"] = id
        else:
            self._limits.check([sum(costs, Cost())])
        return _Request(number, self._model, self._task, deque(map(_Input, items, costs, has_ids)))

    def _answer(self, parts: list[tuple[_Request, list[_Input]]], step: Step) -> None:
        first, inputs = parts[0][0], [one for _, part in parts for one in part]
        is_brief = sum(one.cost.seconds for one in inputs) < _THREADED_SECONDS
        try:
            with thread_limit(1 if is_brief else None):
                results = first.task.answer_with_pairs(first.model, [one.item for one in inputs])
            results = list(map(partial(_checked, first.task), inputs, results))
            texts = iter([_as_json(answer) for answer, _ in results])
            step.results += list(map(_to_keep, inputs, results))
        except Exception as error:
            if len(parts) == 1:
                step.replies[first.number] = _as_refusal(error)
            else:
                # One request's failure is no other's.
                for part in parts:
                    self._answer([part], step)
            return
        for request, taken in parts:
            request.answers += islice(texts, len(taken) if len(parts) > 1 else None)
            if not request.inputs:
                listed = ",".join(request.answers)
                step.replies[request.number] = f'{{"predictions":[{listed}]}}'.encode()


def _checked(task: Task, one: _Input, result: Result) -> Result:
    """A typed input refuses unknown keys, unless it lets them through to its task."""
    config = getattr(task.input_type, "model_config", None)
    if config is None or config.get("extra") == "allow":
        return result
    keys = [spec.alias or name for name, spec in task.input_type.model_fields.items()]
    fault = input_fault(one.item, keys)
    return ({"id": own_id(one.item), "reason": fault}, None) if fault else result


def _to_keep(one: _Input, result: Result) -> Result:
    """A position is no id to keep: a label for pair "1" would go to whoever asked last."""
    answer, pair = result
    return (answer, replace(pair, id=token_hex(8))) if pair and not one.has_id else result


def _as_json(answer: Record) -> str:
    return json.dumps(answer, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _as_refusal(error: Exception) -> RefusalError:
    if isinstance(error, RefusalError):
        # A new one, as the traceback holds the parsed body.
        return RefusalError(error.status, error.message)
    traceback.print_exception(error)
    return RefusalError(500, _FAILED)
