"""Lets another model answer the captured pairs, in the time that the workers leave."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable

from rcc.data.collections.capture import Asked
from rcc.models.base import Model
from rcc.ops.serving.capture import Capture, held_bytes
from rcc.ops.serving.limits import RefusalError
from rcc.ops.serving.worker import Worker

# Of Unix's 0 to 19: the scheduler then gives it about a thirtieth of a worker's time.
NICENESS = 15
# About 1,600 pairs of 1,000 rows.
_BACKLOG_BYTES = 32e6
# Small batches with rests between them keep it from holding a core when requests come.
_BATCH_PAIRS = 32
_REST_SECONDS = 0.1
# The share of the time that it may take while no worker is free.
_BUSY_SHARE = 0.05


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
        await asyncio.sleep(_REST_SECONDS)
        while self._queued_bytes > self._done_bytes:
            await asyncio.sleep(_REST_SECONDS)

    async def _give_way(self, seconds: float) -> None:
        """A low priority alone still costs the workers about a tenth of their rate."""
        until = time.monotonic() + seconds
        while self._is_busy() and time.monotonic() < until:
            await asyncio.sleep(_REST_SECONDS)

    def _offer(self, batch: list[Asked]) -> None:
        for asked in batch:
            if self._queued_bytes - self._done_bytes > _BACKLOG_BYTES:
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
        outcome = "failed"
        try:
            if batch:
                answers = await self.worker.call("judge", [asked.pair for asked in batch])
                self._capture.add_shadow(batch, answers)
            outcome = "answered"
        finally:
            self.counts[outcome] += len(batch)
            self._done_bytes += sum(map(held_bytes, taken))
