"""A `Scorer` in a process of its own, which can be watched and killed.

Calls and results travel over its standard streams, pickled. Nothing else can write to those.
"""

import asyncio
import gc
import io
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from rcc.errors import InputWarning
from rcc.models.base import Model
from rcc.ops.serving.limits import Limits, RefusalError
from rcc.plugins import named_plugins
from rcc.support.environment import own_this_process

# A message starts with its length, in so many bytes.
_HEADER_BYTES = 8
# A batch then passes in one write, and neither side waits for the other to read.
_PIPE_BYTES = 2**19
# How often a working process's memory is read, and so how long it can grow unseen.
_WATCH_SECONDS = 0.05
# Starting again takes about as long.
_ABANDONED_SECONDS = 2
# Left alone, glibc and Arrow keep what a large request has freed, and the next comes on top.
_ALLOCATION = {
    "MALLOC_MMAP_THRESHOLD_": str(4 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(32 * 2**20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


class Worker:
    """Its methods raise `RefusalError` once the process is lost. The next `use` starts another."""

    def __init__(
        self, limits: Limits, threshold: float | None, threads: int, niceness: int = 0
    ) -> None:
        self._limits, self._threshold = limits, threshold
        self._threads, self._niceness = threads, niceness
        self._process: asyncio.subprocess.Process | None = None
        self._idle_bytes = 0
        self.model: Model | None = None
        self.losses = 0

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.returncode is None

    def resident_bytes(self) -> int:
        with suppress(psutil.Error):
            if self._process is not None and self.is_alive:
                return int(psutil.Process(self._process.pid).memory_info().rss)
        return 0

    async def start(self) -> None:
        if self._process is not None:
            self.losses += 1
        own = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
        self.model = None
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", __name__),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={"OMP_NUM_THREADS": str(self._threads), **_ALLOCATION, **os.environ, **own},
            limit=2**20,
        )
        self._send((self._limits, self._threshold, self._niceness))

    async def use(self, model: Model) -> None:
        """Have a living process with this model."""
        if not self.is_alive:
            await self.start()
        if model is not self.model:
            self._send(("load", (pickle.dumps(model), named_plugins(), sys.path)))
            await self._receive()
            self.model, self._idle_bytes = model, self.resident_bytes()

    async def call(
        self, method: str, *arguments: Any, is_wanted: Callable[[], bool] = lambda: True
    ) -> Any:
        """Call a method of the scorer. It is killed if it overruns, or works on unwanted."""
        self._send((method, arguments))
        watch = asyncio.create_task(self._watch(is_wanted))
        try:
            return await self._receive()
        except RefusalError as loss:
            raise (watch.result() if watch.done() else loss) from None
        finally:
            watch.cancel()

    async def stop(self) -> None:
        self._kill()
        if self._process is not None:
            await self._process.communicate()

    async def _watch(self, is_wanted: Callable[[], bool]) -> RefusalError:
        started = wanted = time.monotonic()
        refusal = None
        while refusal is None:
            await asyncio.sleep(_WATCH_SECONDS)
            now = time.monotonic()
            wanted = now if is_wanted() else wanted
            if self.resident_bytes() > self._idle_bytes + self._limits.worker_growth:
                refusal = RefusalError(413, "It took more memory than --max-memory allows.")
            elif now - started > self._limits.overrun_seconds:
                refusal = overrun()
            elif now - wanted > _ABANDONED_SECONDS:
                refusal = RefusalError(499, "The client has left.")
        self._kill()
        return refusal

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            if self._process is not None:
                self._process.kill()

    def _send(self, message: Any) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.write(_framed(message))

    async def _receive(self) -> Any:
        assert self._process and self._process.stdout
        try:
            size = int.from_bytes(await self._process.stdout.readexactly(_HEADER_BYTES))
            return pickle.loads(await self._process.stdout.readexactly(size))
        except asyncio.IncompleteReadError:
            await self._process.wait()
            raise lost() from None


def lost() -> RefusalError:
    return RefusalError(503, "The worker stopped before it could answer. Try again.")


def overrun() -> RefusalError:
    return RefusalError(503, "It took far longer than --max-seconds, and was stopped.")


def _framed(message: Any) -> memoryview:
    frame = io.BytesIO()
    frame.seek(_HEADER_BYTES)
    pickle.dump(message, frame, pickle.HIGHEST_PROTOCOL)
    view = frame.getbuffer()
    view[:_HEADER_BYTES] = (len(view) - _HEADER_BYTES).to_bytes(_HEADER_BYTES)
    return view


def _main() -> None:
    from rcc.ops.serving.scoring import Scorer

    # The server decides when its workers end, also when their whole group is signalled.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    own_this_process()
    # They may quote a client's values, which must not reach the log.
    warnings.simplefilter("ignore", InputWarning)
    if sys.platform == "linux":
        import fcntl

        # A user's pipes have a quota.
        with suppress(OSError):
            for pipe in (0, 1):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    calls, results = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    # What a plugin prints must not get among the results.
    os.dup2(2, 1)

    def receive() -> Any:
        return pickle.loads(calls.read(int.from_bytes(calls.read(_HEADER_BYTES))))

    # These mean that the server is gone.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        limits, threshold, niceness = receive()
        scorer = Scorer(limits, threshold)
        while True:
            method, arguments = receive()
            results.write(_framed(getattr(scorer, method)(*arguments)))
            results.flush()
            if method == "load":
                gc.collect()
                gc.set_threshold(10_000)
                # Only now, or on a busy machine it might never be ready.
                if niceness and sys.platform != "win32":
                    os.nice(niceness)
                    niceness = 0
    os._exit(0)


if __name__ == "__main__":
    _main()
