"""What surrounds the routes: idle connections, failures to accept one, and the request log."""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPMethod
from typing import Any

from starlette.applications import Starlette
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

_COMPLAINT_SECONDS = 60


def closing_idle(seconds: float) -> type[asyncio.Protocol]:
    """Uvicorn's own timeout starts only after an answer, and any byte cancels it."""

    class Protocol(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
        def connection_made(self, transport: asyncio.Transport) -> None:
            super().connection_made(transport)
            self._idle = self.loop.call_later(seconds, self._close_if_idle)

        def on_response_complete(self) -> None:
            super().on_response_complete()
            self._idle.cancel()
            self._idle = self.loop.call_later(seconds, self._close_if_idle)

        def connection_lost(self, error: Exception | None) -> None:
            self._idle.cancel()
            super().connection_lost(error)

        def _close_if_idle(self) -> None:
            if self.cycle is None or self.cycle.response_complete:
                self.transport.close()

    return Protocol


class AcceptFailures:
    """An event loop's exception handler. Out of descriptors, asyncio logs thousands a second."""

    def __init__(self, count: Callable[[], None]) -> None:
        self._count, self._quiet_until = count, 0.0

    def __call__(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # Each failure leaves a retry, which fails in turn if the server has stopped meanwhile.
        if "._start_serving(" in context.get("message", ""):
            return
        if "socket" not in context or not isinstance(context.get("exception"), OSError):
            loop.default_exception_handler(context)
            return
        self._count()
        if loop.time() >= self._quiet_until:
            self._quiet_until = loop.time() + _COMPLAINT_SECONDS
            _say(f"Connections cannot be accepted: {context['exception']}")


def logged(app: Starlette) -> ASGIApp:
    """Write a line of JSON for each request. It holds no text that the client chose."""
    paths = {route.path for route in app.routes if isinstance(route, Route)}

    async def logging_app(scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await app(scope, receive, noting_status)
        finally:
            line = {
                "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
                "method": scope["method"] if scope.get("method") in list(HTTPMethod) else None,
                "route": scope["path"] if scope["path"] in paths else None,
                "status": status,
                "seconds": round(time.perf_counter() - started, 4),
            }
            _say(json.dumps(line))

    return logging_app


def _say(line: str) -> None:
    # A full disk must not fail a request.
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)
