"""Queues requests, and hands them to workers."""

import asyncio
import itertools
import math
import time
import traceback
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from rcc.data.pairs import Pairs
from rcc.models.base import Model
from rcc.ops.serving.limits import Limits, RefusalError
from rcc.ops.serving.scoring import Reply, Step
from rcc.ops.serving.worker import Worker, lost, overrun
from rcc.training.tasks.base import Record

# A larger body is taken to be a long request, and is not parsed beside another.
SHORT_BYTES = 2**20
# A batch shares the fixed cost of a call, but each request in it waits for all the others.
_BATCH_REQUESTS = 16


class Answered(NamedTuple):
    """One batch of answers. `pairs` holds those that can be captured, and `verdicts` theirs."""

    model: Model
    answers: list[Record]
    pairs: Pairs
    verdicts: list[Record]


@dataclass(eq=False)
class Job:
    """A request. Cancelling `reply` drops its work."""

    number: int
    body: bytes
    reply: asyncio.Future[Reply] = field(default_factory=asyncio.Future)
    seconds: float = 0

    def finish(self, reply: Reply) -> None:
        self.body = b""
        if not self.reply.done():
            self.reply.set_result(reply)


class Pool:
    """Each worker takes turns between a batch of short requests and a step of one long request.

    Those in `short_only` leave long requests to the others, and so never need their memory.
    `watch` sees each batch of answers before any client does. It runs in the event loop.
    """

    def __init__(
        self,
        workers: list[Worker],
        model: Callable[[], Model],
        limits: Limits,
        watch: Callable[[Answered], None],
        short_only: Collection[Worker] = (),
    ) -> None:
        self._short_only = short_only
        self._workers, self.model, self._limits, self._watch = workers, model, limits, watch
        self._short: dict[int, Job] = {}
        self._long: dict[int, Job] = {}
        self._begun: dict[Worker, Job] = {}
        self._numbers = itertools.count()
        self._arrival = asyncio.Event()
        self._idle = 0

    @property
    def waiting(self) -> int:
        return len(self._short) + len(self._long)

    @property
    def ready_workers(self) -> int:
        """How many are alive and have loaded a model, busy or not."""
        return sum(worker.is_alive and worker.model is not None for worker in self._workers)

    def is_busy(self) -> bool:
        return not self._idle

    def submit(self, body: bytes) -> asyncio.Future[Reply]:
        job = Job(next(self._numbers), body)
        (self._short if len(body) <= SHORT_BYTES else self._long)[job.number] = job
        timer = asyncio.get_running_loop().call_later(self._limits.wait_seconds, self._expire, job)

        def forget(_: object) -> None:
            timer.cancel()
            self._dequeue(job)

        job.reply.add_done_callback(forget)
        self._arrival.set()
        return job.reply

    async def run(self) -> None:
        await asyncio.gather(*map(self._drive, self._workers))

    def _dequeue(self, job: Job) -> bool:
        return bool(self._short.pop(job.number, None) or self._long.pop(job.number, None))

    def _expire(self, job: Job) -> None:
        if self._dequeue(job):
            job.finish(busy())

    async def _drive(self, worker: Worker) -> None:
        while True:
            try:
                await self._work(worker)
            except Exception as error:
                if not isinstance(error, RefusalError):
                    traceback.print_exception(error)
                await worker.stop()
                await asyncio.sleep(0.2)

    async def _work(self, worker: Worker) -> None:
        takes_long = worker not in self._short_only
        while True:
            await worker.use(model := self.model())
            long = await self._take(worker, self._next_short())
            if long is None and takes_long and self._long:
                long = await self._take(worker, [self._long.pop(min(self._long))])
            if long is not None:
                await self._see_through(worker, long, model)
            elif not self._short and not (takes_long and self._long):
                await self._rest()

    async def _rest(self) -> None:
        """Wait for a request, but now and then look for a new model or a dead worker."""
        self._arrival.clear()
        self._idle += 1
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._arrival.wait()
        self._idle -= 1

    def _next_short(self) -> list[Job]:
        count = min(math.ceil(len(self._short) / (self._idle + 1)), _BATCH_REQUESTS)
        jobs, size = [], 0
        for job in list(itertools.islice(self._short.values(), count)):
            if (size := size + len(job.body)) > SHORT_BYTES:
                break
            jobs.append(self._short.pop(job.number))
        return jobs

    async def _take(self, worker: Worker, jobs: list[Job]) -> Job | None:
        """Send requests to a worker. Return the long one that it has begun, if any."""
        if not jobs:
            return None
        assert worker.model is not None
        bodies = {job.number: job.body for job in jobs}
        takes_long = worker not in self._short_only
        step = await self._step(worker, worker.model, jobs, "take", bodies, takes_long)
        for job in jobs:
            if job.number != step.begun and not job.reply.done():
                self._long[job.number] = job
                self._arrival.set()
        return next((job for job in jobs if job.number == step.begun), None)

    async def _see_through(self, worker: Worker, job: Job, model: Model) -> None:
        self._begun[worker] = job
        try:
            while not job.reply.done():
                started = time.monotonic()
                await self._step(worker, model, [job], "advance")
                job.seconds += time.monotonic() - started
                if job.seconds > self._limits.overrun_seconds:
                    job.finish(overrun())
                if not job.reply.done() and worker.is_alive:
                    await worker.use(self.model())
                    await self._take(worker, self._next_short())
            await worker.call("drop")
        finally:
            self._begun.pop(worker).finish(lost())

    async def _step(
        self, worker: Worker, model: Model, jobs: list[Job], method: str, *arguments: object
    ) -> Step:
        at_stake = [*jobs, self._begun[worker]] if worker in self._begun else jobs
        try:
            step: Step = await worker.call(
                method, *arguments, is_wanted=lambda: not all(job.reply.done() for job in at_stake)
            )
        except Exception as error:
            # Of several requests, it is not known which was at fault.
            is_own = isinstance(error, RefusalError) and len(jobs) == 1
            for job in jobs:
                job.finish(RefusalError(*error.args) if is_own else lost())
            raise
        self._show(model, step)
        for job in jobs:
            if job.number in step.replies:
                job.finish(step.replies[job.number])
        return step

    def _show(self, model: Model, step: Step) -> None:
        if not step.results:
            return
        kept = [(answer, pair) for answer, pair in step.results if pair is not None]
        answers = [answer for answer, _ in step.results]
        try:
            self._watch(Answered(model, answers, Pairs(p for _, p in kept), [a for a, _ in kept]))
        except Exception:  # Keeping records never fails a request.
            traceback.print_exc()


def busy() -> RefusalError:
    return RefusalError(503, "The server is too busy. Try again shortly.")
