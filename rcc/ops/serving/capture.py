"""Writes answered pairs and their labels to a capture folder, from a thread of its own."""

import hashlib
import sys
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from rcc.data.collections.capture import Asked, CaptureWriter
from rcc.errors import InputError
from rcc.ops.serving.pool import Answered
from rcc.training.tasks.base import Record

# Pairs wait this long to be written together, and are lost if the server is killed meanwhile.
_GATHER_SECONDS = 0.05
# The part of a server's time to stop that is for writing what is left.
_CLOSE_SECONDS = 2
# It holds the values of several requests of the default size limit.
_BACKLOG_BYTES = 64e6


class _Labels(NamedTuple):
    relations: dict[str, str]
    outcomes: Future[dict[str, str]]


class _Shadowed(NamedTuple):
    batch: Sequence[Asked]
    answers: list[Record]


def held_bytes(asked: Asked) -> int:
    """Return about how many bytes a pair holds while it waits."""
    return asked.pair.values.nbytes + 4000


class Capture:
    """All goes through one queue, so a label always follows the pair that was answered before it.

    `counts` says what became of the answers. `then` is given the pairs once they are stored.
    """

    def __init__(self, writer: CaptureWriter, rate: float = 1) -> None:
        self.writer, self._rate = writer, rate
        self.counts: Counter[str] = Counter()
        self.then: Callable[[list[Asked]], None] = lambda kept: None
        self._queue: SimpleQueue[list[Asked] | _Labels | _Shadowed | None] = SimpleQueue()
        self._urgent = threading.Event()
        # Each has one thread that writes it, so their difference needs no lock.
        self._queued_bytes = self._done_bytes = 0
        self._said: set[str] = set()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def watch(self, answered: Answered) -> None:
        """Queue a batch. This never waits: pairs that the disk cannot keep up with are dropped."""
        self.counts["unsuitable"] += len(answered.answers) - len(answered.pairs)
        batch = []
        for asked in map(Asked, answered.pairs, answered.verdicts):
            if not self._is_sampled(asked.pair.id):
                self.counts["unsampled"] += 1
            elif self._queued_bytes - self._done_bytes > _BACKLOG_BYTES:
                self.counts["dropped"] += 1
            else:
                self._queued_bytes += held_bytes(asked)
                batch.append(asked)
        if batch:
            self._queue.put(batch)

    def add_shadow(self, batch: Sequence[Asked], answers: list[Record]) -> None:
        self._queue.put(_Shadowed(batch, answers))

    def label(self, relations: dict[str, str]) -> Future[dict[str, str]]:
        self._queue.put(labels := _Labels(relations, Future()))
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
            self._store([asked for item in items if isinstance(item, list) for asked in item])
            for item in items:
                if isinstance(item, _Labels):
                    self._label(item)
                elif isinstance(item, _Shadowed):
                    with suppress(OSError, InputError):
                        self.writer.add_shadow(*item)
            if None in items:
                return
            del items, item

    def _store(self, batch: list[Asked]) -> None:
        if not batch:
            return
        try:
            kept = self.writer.add(batch)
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
                labels.outcomes.set_result(self.writer.label(labels.relations))
            except Exception as error:
                self._say(f"Labels cannot be stored: {error}")
                labels.outcomes.set_exception(error)

    def _say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            with suppress(OSError):
                print(message, file=sys.stderr, flush=True)
