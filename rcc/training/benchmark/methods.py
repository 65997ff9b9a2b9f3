"""What can be benchmarked, a model or a function, and how it is run on many pairs."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property, reduce
from importlib import import_module
from numbers import Real
from os import times
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from rcc.data.pairs import Pair, Pairs
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.models.learner import Learner
from rcc.plugins import plugin_parts, sources
from rcc.support.arrays import Flags, Floats
from rcc.support.compiled import thread_limit
from rcc.support.files import hash_path, hash_value, read_json, write_json
from rcc.support.jobs import run_jobs

# Part of the key of stored progress, so that raising it discards what was kept.
FORMAT_VERSION = 1
# Below this many seconds of work, starting worker processes costs more than it saves.
_WORTH_WORKERS = 10


@dataclass(frozen=True, eq=False)
class Answers:
    """A score is NaN where the method abstained, or crashed with the text in `errors`."""

    scores: Floats
    errors: list[str]
    seconds: float | None = None
    by_folds: bool = False

    @classmethod
    def concatenate(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(
            np.concatenate([part.scores for part in parts]),
            [error for part in parts for error in part.errors],
            sum(part.seconds or 0 for part in parts),
        )

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Answers":
        return cls(np.array(stored.pop("scores"), dtype=float), **stored)

    def to_dict(self) -> dict[str, Any]:
        scores = [None if np.isnan(score) else score for score in self.scores.tolist()]
        return vars(self) | {"scores": scores}

    @property
    def crashed(self) -> Flags:
        return np.array([bool(error) for error in self.errors])

    @property
    def leans(self) -> Floats:
        """The scores, with 0 where there is none."""
        return np.nan_to_num(self.scores)


@dataclass(eq=False)
class ModelMethod:
    name: str
    model: Learner
    pairs_a_job = 256

    @cached_property
    def identity(self) -> str:
        return str(joblib.hash(self.model))

    def answer(self, pairs: Pairs) -> Answers:
        usable = np.array([pair.defect() is None for pair in pairs])
        with collected(), thread_limit(1):
            # A process's first call loads the kernels, which is no cost of a pair.
            self.model.causation_score(pairs[usable][:1])
            start = cpu_seconds()
            scores = np.full(len(pairs), np.nan)
            scores[usable] = self.model.causation_score(pairs[usable])
        return Answers(scores, [""] * len(pairs), cpu_seconds() - start)


@dataclass(eq=False)
class FunctionMethod:
    name: str
    function: Callable[..., Any]
    # A digest under which its scores may be kept, or None if there is no trusting one.
    identity: str | None = None
    pairs_a_job = 8

    def answer(self, pairs: Pairs) -> Answers:
        start = cpu_seconds()
        # What a function prints must not end up in the command's JSON.
        with redirect_stdout(sys.stderr):
            scores, errors = zip(*map(self._answer_one, pairs), strict=True)
        return Answers(np.array(scores), list(errors), cpu_seconds() - start)

    def _answer_one(self, pair: Pair) -> tuple[float, str]:
        if pair.defect():
            return math.nan, ""
        try:
            # Copies, so that a function which scales in place harms no other method.
            return _as_score(self.function(pair[0].copy(), pair[1].copy())), ""
        except (Exception, SystemExit) as error:
            return math.nan, f"{type(error).__name__}: {error}"[:300]


Method = ModelMethod | FunctionMethod


def import_method(name: str, address: str) -> FunctionMethod:
    """Import `module:function`, from the current folder or the installed, or `file.py:function`."""
    module, _, attribute = address.rpartition(":")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).expanduser().resolve().parent, Path(module).stem
    sys.path.insert(0, str(folder))
    try:
        with redirect_stdout(sys.stderr):
            function: Any = reduce(getattr, attribute.split("."), import_module(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{address} cannot be imported: {type(error).__name__}: {error}") from None
    finally:
        # It stays within reach of worker processes, but hides no library from later imports.
        sys.path.remove(str(folder))
        sys.path.append(str(folder))
    if not callable(function):
        raise InputError(f"{address} is no function. It must take two arrays and return a number.")
    return FunctionMethod(name, function, _code_digest(module, attribute))


def cpu_seconds() -> float:
    """Count the programs that a method starts, too."""
    return time.process_time() + times().children_user + times().children_system


def _code_digest(module: str, attribute: str) -> str | None:
    if not getattr(sys.modules[module], "__file__", None):
        return None
    files = [file for part in plugin_parts(module) for file in sources(part)]
    return hash_value([module, attribute, *map(hash_path, files)])


def _as_score(answer: Any) -> float:
    if answer is None:
        return math.nan
    number = answer.item() if hasattr(answer, "item") and np.size(answer) == 1 else answer
    if not isinstance(number, Real):
        raise TypeError(f"it returned a {type(answer).__name__}, not one number")
    return float(np.clip(float(number), -sys.float_info.max, sys.float_info.max))


class Runner:
    """With a `folder`, each finished job is stored there under its method's and pairs' digest."""

    def __init__(self, folder: Path | None, workers: int | None) -> None:
        self._folder, self._workers = folder, workers
        self.reused = 0

    def answer(self, method: Method, pairs: Pairs, title: str) -> Answers:
        batches = list(pairs.batches(method.pairs_a_job))
        paths = [self._path(method.identity, batch) for batch in batches]
        done = {n: found for n, path in enumerate(paths) if (found := self._stored(path))}
        waiting = [n for n in range(len(batches)) if n not in done]
        workers = self._workers
        if waiting and workers is None:
            first = waiting.pop(0)
            done[first] = _store(paths[first], method.answer(batches[first]))
            workers = -1 if (done[first].seconds or 0) * len(waiting) > _WORTH_WORKERS else 1
        jobs = [(batches[n],) for n in waiting]
        for n, answers in zip(
            waiting, run_jobs(method.answer, jobs, title, workers=workers), strict=True
        ):
            done[n] = _store(paths[n], answers)
        return Answers.concatenate([done[n] for n in range(len(batches))])

    def once(self, identity: str, pairs: Pairs, answer: Callable[[], Answers]) -> Answers:
        """Keep a result that cannot be split into jobs."""
        path = self._path(identity, pairs)
        return self._stored(path) or _store(path, answer())

    def _path(self, identity: str | None, pairs: Pairs) -> Path | None:
        if self._folder is None or identity is None:
            return None
        content = [(np.ascontiguousarray(pair.values), str(pair.kinds)) for pair in pairs]
        return self._folder / f"{joblib.hash([FORMAT_VERSION, identity, content])}.json"

    def _stored(self, path: Path | None) -> Answers | None:
        if path is None or not path.is_file():
            return None
        answers = Answers.from_dict(read_json(path))
        # A crash may have had a passing cause, such as a full disk.
        if answers.crashed.any():
            return None
        self.reused += len(answers.scores)
        return answers


def _store(path: Path | None, answers: Answers) -> Answers:
    if path is not None:
        write_json(path, answers.to_dict())
    return answers
