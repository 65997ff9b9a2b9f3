"""A server's metrics for Prometheus."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from rcc.data.pairs import Pair
from rcc.errors import InputError
from rcc.models.base import Model
from rcc.models.features.sketch import Excerpt, excerpt, sketches_of
from rcc.models.learner import Learner
from rcc.ops.serving.pool import Answered
from rcc.ops.two_sample import ALPHA, FEWEST_PAIRS, Reference, distinct
from rcc.training.tasks.base import Record

# The gauges follow the latest traffic: so many answers for a share, and pairs for the drift test.
_RECENT_ANSWERS = 1000
_WATCHED_PAIRS = 200
# The short forms of the warnings that a pair's rows are no independent sample.
_DEPENDENT_ROWS = ("series", "runs", "clusters")


class _Outcomes(Collector):
    def __init__(self, name: str, meaning: str, counts: Mapping[str, int]) -> None:
        self._name, self._meaning, self._counts = name, meaning, counts

    def collect(self) -> Iterator[CounterMetricFamily]:
        family = CounterMetricFamily(self._name, self._meaning, labels=["outcome"])
        # Prometheus sees no increase in a series that starts with its first failure.
        for outcome, count in {"failed": 0, "dropped": 0, **self._counts}.items():
            family.add_metric([outcome], count)
        yield family


class Monitor:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        # Slow work that a reading needs first. It runs outside the event loop.
        self.refreshers: list[Callable[[], None]] = []
        self._names: list[tuple[Info, Callable[[], str]]] = []
        self._requests = Counter("rcc_requests", "Scoring requests", ["status"], registry=registry)
        self._seconds = Histogram("rcc_request_seconds", "Time to answer", registry=registry)
        self._answers = Counter("rcc_answers", "Answers", ["verdict"], registry=registry)
        self._labels = Counter("rcc_labels", "Labels received", ["outcome"], registry=registry)
        self._labels.labels("failed")
        self._feedback = Counter(
            "rcc_feedback_requests", "Labelling requests", ["status"], registry=registry
        )
        # From zero, so that an alert sees the first failure.
        self._feedback.labels(503)
        self.accept_failures = Counter(
            "rcc_accept_failures", "Failed attempts to accept a connection", registry=registry
        )
        self._unfamiliar = Counter(
            "rcc_unfamiliar_answers",
            "Answers on data unlike the training corpus, or with dependent rows",
            registry=registry,
        )
        self._recent_unfamiliar = self._share("rcc_unfamiliar_share", "Their share")
        self._recent_dependent = self._share(
            "rcc_dependent_rows_share", "The share of series and of grouped rows"
        )

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        def read_or_nan() -> float:
            # A broken disk must not take away the metrics that report it.
            try:
                return read()
            except OSError:
                return math.nan

        Gauge(name, meaning, registry=self.registry).set_function(read_or_nan)

    def outcomes(self, name: str, meaning: str, counts: Mapping[str, int]) -> None:
        self.registry.register(_Outcomes(name, meaning, counts))

    def model(self, name: str, meaning: str, read: Callable[[], str]) -> None:
        self._names.append((Info(name, meaning, registry=self.registry), read))

    def count_request(self, status: int, seconds: float) -> None:
        self._requests.labels(status).inc()
        self._seconds.observe(seconds)

    def count_feedback(self, status: int) -> None:
        self._feedback.labels(status).inc()

    def count_labels(self, outcomes: Iterable[str]) -> None:
        for outcome in outcomes:
            self._labels.labels(outcome).inc()

    def watch(self, answered: Answered) -> None:
        for answer in answered.answers:
            self._answers.labels(answer.get("verdict", "none")).inc()
            if answer.get("unfamiliar") is not None:
                dependent = _has_dependent_rows(answer)
                self._unfamiliar.inc(unfamiliar := answer["unfamiliar"] or dependent)
                self._recent_unfamiliar.append(unfamiliar)
                self._recent_dependent.append(dependent)

    def text(self) -> bytes:
        for info, read in self._names:
            info.info({"name": read()})
        return generate_latest(self.registry)

    def _share(self, name: str, meaning: str) -> deque[bool]:
        recent: deque[bool] = deque(maxlen=_RECENT_ANSWERS)
        meaning += f" in the last {_RECENT_ANSWERS} answers"
        self.gauge(name, meaning, lambda: sum(recent) / max(len(recent), 1))
        return recent


def _has_dependent_rows(answer: Record) -> bool:
    return any(one["code"] in _DEPENDENT_ROWS for one in answer.get("diagnostics", ()))


class DriftGauges:
    """Answering a pair only copies some of its rows. The test runs when the metrics are read."""

    def __init__(self, monitor: Monitor, model: Callable[[], Model]) -> None:
        self._model = model
        self._latest: deque[Excerpt] = deque(maxlen=_WATCHED_PAIRS)
        self._reference: tuple[Learner, Reference] | None = None
        self._testing = threading.Lock()
        self._tested: Model | None = None
        self.p_value = 1.0
        monitor.refreshers.append(self.refresh)
        monitor.gauge(
            "rcc_drift_p_value",
            f"That the last {_WATCHED_PAIRS} pairs are like the training corpus; 1 if untested",
            lambda: self.p_value,
        )
        monitor.gauge("rcc_drifted", f"1 if that is below {ALPHA}", lambda: self.p_value < ALPHA)

    def add(self, pairs: Iterable[Pair]) -> None:
        self._latest.extend([excerpt(pair) for pair in list(pairs)[-_WATCHED_PAIRS:]])
        self._tested = None

    def refresh(self) -> None:
        """Test again if pairs have come, or the model has changed."""
        with self._testing:
            if (model := self._model()) is not self._tested and isinstance(model, Learner):
                self._tested = model
                self.p_value = self._test(model)

    def _test(self, model: Learner) -> float:
        traffic = distinct(sketches_of(self._latest.copy()))
        if len(traffic) < FEWEST_PAIRS:
            return 1.0
        if self._reference is None or self._reference[0] is not model:
            try:
                self._reference = model, Reference.of_model(model)
            except InputError:
                # The model keeps no record of its training pairs.
                return 1.0
        return self._reference[1].nearest(traffic)[1].p_value
