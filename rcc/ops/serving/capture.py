"""Keeps answered pairs, their labels and a shadow model's answers, without delaying a request."""

import asyncio
import hashlib
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from rcc.data.collections.capture import Asked, CaptureWriter
from rcc.models.base import Model
from rcc.ops.serving.limits import RefusalError
from rcc.ops.serving.pool import Answered
from rcc.ops.serving.worker import Worker
from rcc.training.tasks.base import Record

# Pairs wait this long to be written together, and are lost if the server is killed meanwhile.
_GATHER_SECONDS = 0.2
# The part of a server's time to stop that is for writing what is left.
_CLOSE_SECONDS = 2
# It holds the values of several requests of the default size limit.
_BACKLOG_BYTES = 64e6
# Of Unix's 0 to 19: the scheduler then gives it about a thirtieth of a worker's time.
NICENESS = 15
# About 1,600 pairs of 1,000 rows.
_SHADOW_BACKLOG_BYTES = 32e6
# Small batches with rests between them keep it from holding a core when requests come.
_BATCH_PAIRS = 32
_REST_SECONDS = 0.1
# The share of the time that it may take while no worker is free.
_BUSY_SHARE = 0.05


class _Labels(NamedTuple):
    relations: dict[str, str]
    author: str | None
    outcomes: Future[dict[str, str]]


class _Shadowed(NamedTuple):
    batch: Sequence[Asked]
    answers: list[Record]
    counts: Counter[str]


def held_bytes(asked: Asked) -> int:
    """Return about how many bytes a pair holds while it waits."""
    return asked.pair.values.nbytes + 4000


class Capture:
    """All goes through one queue, so a label always follows the pair that was answered before it.

    `counts` says what became of the answers. `then` is given the pairs once they are stored.
    """

    def __init__(self, writer: CaptureWriter, rate: float = 1) -> None:
        self.writer, self._rate = writer, rate
        self.counts: Counter[str] = Counter(full=0)
        self.then: Callable[[list[Asked]], None] = lambda kept: None
        self._queue: SimpleQueue[list[Asked | str] | _Labels | _Shadowed | None] = SimpleQueue()
        self._urgent = threading.Event()
        # Each has one thread that writes it, so their difference needs no lock.
        self._queued_bytes = self._done_bytes = 0
        self._said: set[str] = set()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def watch(self, answered: Answered) -> None:
        """Queue a batch. This never waits: pairs that the disk cannot keep up with are dropped."""
        self.counts["unsuitable"] += len(answered.answers) - len(answered.pairs)
        kept = {}
        for asked in map(Asked, answered.pairs, answered.verdicts):
            if not self._is_sampled(asked.pair.id):
                self.counts["unsampled"] += 1
            elif self._queued_bytes - self._done_bytes > _BACKLOG_BYTES:
                self.counts["dropped"] += 1
            else:
                self._queued_bytes += held_bytes(asked)
                kept[id(asked.answer)] = asked
        # The others pass on their ids, lest an earlier pair take a label that is meant for them.
        self._queue.put([kept.get(id(one), str(one.get("id"))) for one in answered.answers])

    def add_shadow(self, shadowed: _Shadowed) -> None:
        self._queue.put(shadowed)

    def label(self, relations: dict[str, str], author: str | None = None) -> Future[dict[str, str]]:
        self._queue.put(labels := _Labels(relations, author, Future()))
        self._urgent.set()
        return labels.outcomes

    def close(self) -> None:
        self._queue.put(None)
        self._urgent.set()
        self._thread.join(_CLOSE_SECONDS)

    def _is_sampled(self, id: str) -> bool:
        """The id decides, so that a pair sent again meets the same fate."""
        return int.from_bytes(hashlib.sha256(id.encode()).digest()[:4]) < self._rate * 2**32

    def _run(self) -> None:
        while True:
            items = [self._queue.get()]
            # One write for many requests is far cheaper than one for each.
            self._urgent.wait(_GATHER_SECONDS)
            self._urgent.clear()
            items += [self._queue.get() for _ in range(self._queue.qsize())]
            questions: list[Asked | str] = []
            for item in items:
                if isinstance(item, list):
                    questions += item
                    continue
                # A label must not pass to a question that came after it.
                self._store(questions)
                questions = []
                if isinstance(item, _Labels):
                    self._label(item)
                elif isinstance(item, _Shadowed):
                    self._shadow(item)
            self._store(questions)
            if None in items:
                return
            del items, item, questions

    def _store(self, questions: list[Asked | str]) -> None:
        if not questions:
            return
        batch = [one for one in questions if isinstance(one, Asked)]
        try:
            kept = self.writer.add(questions)
        except Exception as error:
            self.counts["failed"] += len(batch)
            self._say(f"Pairs cannot be captured: {error}")
        else:
            self.counts["kept"] += len(kept)
            if len(kept) < len(batch):
                self.counts["full"] += len(batch) - len(kept)
                self._say(f"{self.writer.folder} has reached its cap. Move it away to go on.")
            self.then(kept)
        self._done_bytes += sum(map(held_bytes, batch))

    def _label(self, labels: _Labels) -> None:
        if labels.outcomes.set_running_or_notify_cancel():
            try:
                labels.outcomes.set_result(self.writer.label(labels.relations, labels.author))
            except Exception as error:
                self._say(f"Labels cannot be stored: {error}")
                labels.outcomes.set_exception(error)

    def _shadow(self, shadowed: _Shadowed) -> None:
        try:
            self.writer.add_shadow(shadowed.batch, shadowed.answers)
        except Exception as error:
            shadowed.counts["failed"] += len(shadowed.batch)
            self._say(f"The shadow's answers cannot be stored: {error}")
        else:
            shadowed.counts["answered"] += len(shadowed.batch)

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            with suppress(OSError):
                print(message, file=sys.stderr, flush=True)


class Shadow:
    """When it falls behind, pairs get no shadow answer. `counts` says what became of them."""

    def __init__(
        self,
        worker: Worker,
        model: Callable[[], Model],
        capture: Capture,
        is_busy: Callable[[], bool],
    ) -> None:
        self._is_busy = is_busy
        self.worker, self.model, self._capture = worker, model, capture
        self.counts: Counter[str] = Counter()
        self._backlog: deque[Asked] = deque()
        # Each has one thread that writes it, so their difference needs no lock.
        self._queued_bytes = self._done_bytes = 0
        capture.then = self._offer

    async def run(self) -> None:
        while True:
            try:
                await self.worker.use(model := self.model())
                if self._backlog:
                    started = time.monotonic()
                    await self._answer(model.info_["name"])
                    await self._give_way((time.monotonic() - started) * (1 / _BUSY_SHARE - 1))
                else:
                    await asyncio.sleep(_REST_SECONDS)
            except RefusalError:
                await asyncio.sleep(1)

    async def catch_up(self) -> None:
        await asyncio.sleep(_GATHER_SECONDS + _REST_SECONDS)
        while self._queued_bytes > self._done_bytes:
            await asyncio.sleep(_REST_SECONDS)

    async def _give_way(self, seconds: float) -> None:
        """A low priority alone still costs the workers about a tenth of their rate."""
        until = time.monotonic() + seconds
        while self._is_busy() and time.monotonic() < until:
            await asyncio.sleep(_REST_SECONDS)

    def _offer(self, batch: list[Asked]) -> None:
        for asked in batch:
            if self._queued_bytes - self._done_bytes > _SHADOW_BACKLOG_BYTES:
                self.counts["dropped"] += 1
            else:
                self._queued_bytes += held_bytes(asked)
                self._backlog.append(asked)

    async def _answer(self, name: str) -> None:
        taken = [self._backlog.popleft() for _ in range(min(len(self._backlog), _BATCH_PAIRS))]
        # After a promotion, both aliases name one version.
        is_version = name.startswith("models:/")
        batch = [asked for asked in taken if not (is_version and asked.answer["model"] == name)]
        self.counts["same_model"] += len(taken) - len(batch)
        try:
            if batch:
                answers = await self.worker.call("judge", [asked.pair for asked in batch])
                self._capture.add_shadow(_Shadowed(batch, answers, self.counts))
        except RefusalError:
            self.counts["failed"] += len(batch)
            raise
        finally:
            self._done_bytes += sum(map(held_bytes, taken))
