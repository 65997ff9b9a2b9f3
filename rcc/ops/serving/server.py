"""Runs the scoring server."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from rcc.ops.serving.service import Options, Service

_GRACE_SECONDS = 5


def serve(options: Options, host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT. Requests under way then get a few seconds to finish."""
    # Uvicorn raises the signal again once it has stopped, and the capture is yet to be written.
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with bound_socket(host, port) as listener:
            asyncio.run(_serve(Service(options), listener, host))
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


async def _serve(service: Service, listener: socket.socket, host: str) -> None:
    async with service.running() as app:
        # Collections are then short, and frequent enough to free what refused requests held.
        gc.freeze()
        gc.set_threshold(5000)
        address = f"http://{host}:{listener.getsockname()[1]}/invocations"
        print(f"Serving {service.model().info_['name']} at {address}", file=sys.stderr, flush=True)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        await uvicorn.Server(config).serve([listener])
