"""Runs a server: it follows the models, and joins the workers, capture, shadow and metrics."""

import asyncio
import gc
import signal
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import joblib
import uvicorn
from starlette.applications import Starlette

from rcc.catalog import DEFAULT_TASK
from rcc.data.collections.capture import CaptureWriter
from rcc.errors import InputError
from rcc.models.base import Model
from rcc.ops.registry.gates import check_files
from rcc.ops.registry.shadowing import note_capture
from rcc.ops.registry.versions import Registry, uri_of
from rcc.ops.serving.capture import NICENESS, Capture, Shadow
from rcc.ops.serving.connections import AcceptFailures, closing_idle, logged
from rcc.ops.serving.http import Tokens, create_app
from rcc.ops.serving.limits import Limits, RefusalError
from rcc.ops.serving.monitoring import DriftGauges, Monitor
from rcc.ops.serving.pool import Answered, Pool
from rcc.ops.serving.scoring import warm
from rcc.ops.serving.worker import Worker
from rcc.ops.workspace import find_root

# A look costs one query of the store, and bounds how long a rollback takes to reach users.
POLL_SECONDS = 2
# On stopping, the shadow and the requests get these. With the capture's 2 s, they fit in the 10 s
# that Docker allows before it kills.
_CATCH_UP_SECONDS = 2
_GRACE_SECONDS = 5


class Follower:
    """`model` is replaced only by one that is intact, has loaded and has answered."""

    def __init__(
        self, registry: Registry, uri: str, warm: Callable[[Model], object], doing: str = "serving"
    ) -> None:
        self._registry, self._uri, self._warm, self._doing = registry, uri, warm, doing
        self._complaint = ""
        self.failures = 0
        self.model = self._load_if_other(None)

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(POLL_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        serving = self.model.info_["name"]
        try:
            self.model = self._load_if_other(serving)
        except Exception as error:
            # Whatever the store or the new model does, the old one serves on.
            self.failures += 1
            self._say(f"Still {self._doing} {serving}: {error}")
        else:
            if self.model.info_["name"] != serving:
                self._say(f"Now {self._doing} {self.model.info_['name']}")

    def _load_if_other(self, serving: str | None) -> Model:
        version = self._registry.resolve(self._uri)
        name = uri_of(version)
        if name == serving:
            return self.model
        if not (files := check_files(self._registry, version)).passed:
            raise InputError(f"{name} is damaged: {files.detail}.")
        model = self._registry.load(name)
        self._warm(model)
        return model

    def _say(self, message: str) -> None:
        if message != self._complaint:
            print(message, file=sys.stderr, flush=True)
        self._complaint = message


@dataclass(frozen=True)
class Options:
    """`model` and `shadow` are models, or `models:/` addresses to follow.

    `short_workers` come on top of `workers`, and take only short requests.
    """

    model: Model | str
    threshold: float | None = None
    limits: Limits = field(default_factory=Limits)
    token: str | None = None
    workers: int = 1
    capture: Path | None = None
    capture_rate: float = 1
    capture_bytes: float = 1e9
    shadow: Model | str | None = None
    short_workers: int = 0
    feedback_token: str | None = None
    log_requests: bool = False


@dataclass
class _Fixed:
    model: Model
    failures: int = 0


class Service:
    def __init__(self, options: Options) -> None:
        self._options, self._stop = options, threading.Event()
        threads = max(joblib.cpu_count() // options.workers, 1)
        worker = partial(Worker, options.limits, options.threshold)
        short_only = [worker(1) for _ in range(options.short_workers)]
        self._answering = [*(worker(threads) for _ in range(options.workers)), *short_only]
        self._shadowing = [worker(1, NICENESS)] if options.shadow is not None else []
        self._capture: Capture | None = None
        self._shadow: Shadow | None = None
        self._sources: list[Follower | _Fixed] = []
        self.monitor = Monitor()
        # Each sees every batch of answers, in the event loop, so must return at once.
        self.watchers: list[Callable[[Answered], None]] = [self.monitor.watch]
        self._pool = Pool(self._answering, self.model, options.limits, self._watch, short_only)

    def model(self) -> Model:
        return self._sources[0].model

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Starlette]:
        """Yield the application once every worker can answer."""
        options, workers = self._options, [*self._answering, *self._shadowing]
        tasks: list[asyncio.Task[None]] = []
        try:
            # They import the library while this process loads the models.
            for worker in workers:
                await worker.start()
            self._open()
            await self._ready()
            self._add_metrics(workers)
            tasks = [asyncio.create_task(part.run()) for part in (self._pool, self._shadow) if part]
            tokens = Tokens(options.token, options.feedback_token)
            yield create_app(self._pool, self.monitor, options.limits, tokens, self._capture)
        finally:
            self._stop.set()
            if self._shadow and tasks:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._shadow.catch_up(), _CATCH_UP_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await asyncio.gather(*(worker.stop() for worker in workers))
            if self._capture:
                self._capture.close()

    def _open(self) -> None:
        options = self._options
        self._sources.append(self._source(options.model, "serving"))
        if options.shadow is not None:
            self._sources.append(self._source(options.shadow, "shadowing with"))
        if self.model().task == DEFAULT_TASK:
            drift = DriftGauges(self.monitor, self.model)
            self.watchers.append(lambda answered: drift.add(answered.pairs))
        if options.capture is None:
            return
        if any(source.model.task != DEFAULT_TASK for source in self._sources):
            raise InputError("--capture and --shadow are only for models of pairs.")
        writer = CaptureWriter(options.capture, options.capture_bytes)
        self._capture = Capture(writer, options.capture_rate)
        self.watchers.append(self._capture.watch)
        if isinstance(options.shadow, str):
            note_capture(find_root(), writer.folder)
        for worker in self._shadowing:
            self._shadow = Shadow(
                worker, lambda: self._sources[1].model, self._capture, self._pool.is_busy
            )

    def _source(self, model: Model | str, doing: str) -> Follower | _Fixed:
        check = partial(warm, threshold=self._options.threshold)
        if not isinstance(model, str):
            check(model)
            return _Fixed(model)
        follower = Follower(Registry.open(), model, check, doing)
        threading.Thread(target=follower.follow, args=[self._stop], daemon=True).start()
        return follower

    async def _ready(self) -> None:
        loads = [worker.use(self.model()) for worker in self._answering]
        loads += [worker.use(self._sources[1].model) for worker in self._shadowing]
        for outcome in await asyncio.gather(*loads, return_exceptions=True):
            if isinstance(outcome, RefusalError):
                raise InputError("A worker could not load the model. The lines above say why.")
            if outcome is not None:
                raise outcome

    def _watch(self, answered: Answered) -> None:
        for watcher in self.watchers:
            watcher(answered)

    def _add_metrics(self, workers: list[Worker]) -> None:
        monitor, sources, shadow = self.monitor, self._sources, self._shadow
        monitor.model("rcc_model", "The model being served", lambda: self.model().info_["name"])
        monitor.gauge(
            "rcc_reload_failures",
            "Failed attempts to follow an alias",
            lambda: sum(source.failures for source in sources),
        )
        monitor.gauge("rcc_ready_workers", "Workers with a model", lambda: self._pool.ready_workers)
        monitor.gauge("rcc_waiting_requests", "Requests in the queue", lambda: self._pool.waiting)
        monitor.gauge(
            "rcc_worker_restarts", "Workers started again", lambda: sum(w.losses for w in workers)
        )
        monitor.gauge(
            "rcc_worker_memory_bytes",
            "Resident memory of all workers",
            lambda: sum(worker.resident_bytes() for worker in workers),
        )
        if capture := self._capture:
            monitor.outcomes("rcc_captured", "What became of answered pairs", capture.counts)
            monitor.gauge("rcc_capture_bytes", "Size of the capture folder", capture.writer.size)
        if shadow:
            monitor.outcomes("rcc_shadowed", "What became of captured pairs", shadow.counts)
            monitor.model("rcc_shadow_model", "The shadow", lambda: shadow.model().info_["name"])


def serve(options: Options, host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT. Requests under way then get a few seconds to finish."""
    # Uvicorn raises the signal again once it has stopped, and the capture is yet to be written.
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with bound_socket(host, port) as listener:
            asyncio.run(_serve(options, listener, host))
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def bound_socket(host: str, port: int) -> Iterator[socket.socket]:
    """Take the port. Unlike `socket.create_server`, refuse clients until the models have loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        # This lets a server restart at once, but on Windows it would let two share the port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        listener.bind((host, port))
        yield listener


async def _serve(options: Options, listener: socket.socket, host: str) -> None:
    service = Service(options)
    failures = AcceptFailures(service.monitor.accept_failures.inc)
    asyncio.get_running_loop().set_exception_handler(failures)
    async with service.running() as app:
        # Collections are then short, and frequent enough to free what refused requests held.
        gc.freeze()
        gc.set_threshold(5000)
        address = f"http://{host}:{listener.getsockname()[1]}/invocations"
        print(f"Serving {service.model().info_['name']} at {address}", file=sys.stderr, flush=True)
        config = uvicorn.Config(
            logged(app) if options.log_requests else app,
            http=closing_idle(options.limits.idle_seconds),
            log_level="warning",
            access_log=False,
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        await uvicorn.Server(config).serve([listener])
