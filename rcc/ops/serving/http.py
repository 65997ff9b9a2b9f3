"""The routes: MLflow's scoring protocol, feedback and metrics."""

import asyncio
import io
import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from rcc.data.relations import LABELS, as_labels
from rcc.errors import InputError
from rcc.ops.serving.capture import Capture
from rcc.ops.serving.limits import Limits, RefusalError, parse_list
from rcc.ops.serving.monitoring import Monitor
from rcc.ops.serving.pool import SHORT_BYTES, Pool, busy
from rcc.training.tasks.base import Record, own_id

# Feedback is parsed in the process that answers /ping, and so must be small.
_FEEDBACK_BYTES = 2**20
_FEEDBACK_LABELS = 10_000
_EXPECTED = 'Send {"labels": [{"id": "...", "relation": "forward"}, ...]}.'
# The status by which nginx, too, counts a client that left before its answer.
_LEFT = 499
_CODES = {401: "UNAUTHENTICATED", 500: "INTERNAL_ERROR", 503: "TEMPORARILY_UNAVAILABLE"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def parse_labels(body: bytes) -> dict[str, str]:
    """Return the relation of each id. One faulty label refuses them all."""
    relations = {}
    labels = parse_list(body, "labels", _FEEDBACK_LABELS, 10 * _FEEDBACK_LABELS, _EXPECTED)
    for position, label in enumerate(labels):
        if (id := own_id(label)) is None:
            raise RefusalError(400, f"labels.{position}.id: Give the pair's id. {_EXPECTED}")
        given = label.get("relation")
        try:
            (relations[id],) = as_labels(given if type(given) in (str, int) else None).tolist()
        except InputError:
            choices = f"{', '.join(LABELS)}, 1, -1 or 0"
            raise RefusalError(400, f"labels.{position}.relation: Use {choices}.") from None
    return relations


def receipt(outcomes: dict[str, str]) -> Record:
    counts = Counter(outcomes.values())
    return {key: counts[key] for key in ("added", "corrected", "unchanged")} | {
        "unknown": [id for id, outcome in outcomes.items() if outcome == "unknown"]
    }


class _Admission:
    """Lets bodies in while there is room for them, and keeps count until they are answered."""

    def __init__(self, limits: Limits, token: str | None) -> None:
        self._limits, self._token = limits, token
        self._held: dict[int, int] = {}
        self._held_bytes = 0

    def check_token(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer"
            and secrets.compare_digest(given.encode(), self._token.encode())
        ):
            raise RefusalError(401, "Send the header Authorization: Bearer TOKEN.")

    async def serve(
        self, request: Request, most_bytes: int, handle: Callable[[bytes], Awaitable[Response]]
    ) -> Response:
        try:
            self.check_token(request)
            if len(self._held) >= self._limits.open_requests:
                raise busy()
            return await handle(await self._read(request, most_bytes))
        except RefusalError as refusal:
            return _refuse(request, refusal)
        except ClientDisconnect:
            return Response(status_code=_LEFT)
        except asyncio.CancelledError:
            return _refuse(request, RefusalError(503, "The server is stopping. Try again."))
        finally:
            self._held_bytes -= self._held.pop(id(request), 0)

    async def _read(self, request: Request, most_bytes: int) -> bytes:
        self._hold(request, int(request.headers.get("content-length", 0)), most_bytes)
        body, loop = io.BytesIO(), asyncio.get_running_loop()
        # A body that only trickles must not keep its room for ever.
        latest = loop.time() + 15 * self._limits.stall_seconds
        try:
            async with asyncio.timeout(self._limits.stall_seconds) as timeout:
                async for chunk in request.stream():
                    self._hold(request, body.tell() + len(chunk), most_bytes)
                    body.write(chunk)
                    timeout.reschedule(min(loop.time() + self._limits.stall_seconds, latest))
            # This makes no copy.
            return body.getvalue()
        except TimeoutError:
            raise RefusalError(408, "The body stopped arriving.") from None
        finally:
            body.close()

    def _hold(self, request: Request, size: int, most_bytes: int) -> None:
        if size > most_bytes:
            raise RefusalError(413, f"The body is over the limit of {most_bytes:,} bytes.")
        more = max(size - self._held.setdefault(id(request), 0), 0)
        # Large bodies leave some room for small ones.
        room = self._limits.held_bytes + (16 * SHORT_BYTES if size <= SHORT_BYTES else 0)
        if more and self._held_bytes + more > room:
            raise busy()
        self._held[id(request)] += more
        self._held_bytes += more


def create_app(
    pool: Pool, monitor: Monitor, limits: Limits, token: str | None, capture: Capture | None
) -> Starlette:
    admission = _Admission(limits, token)

    async def invocations(request: Request) -> Response:
        async def answer(body: bytes) -> Response:
            reply = await _unless_client_leaves(request, pool.submit(body))
            if isinstance(reply, RefusalError):
                return _refuse(request, reply)
            return Response(reply, media_type="application/json")

        started = time.perf_counter()
        response = await admission.serve(request, limits.bytes, answer)
        monitor.count_request(response.status_code, time.perf_counter() - started)
        return response

    async def label(body: bytes) -> Response:
        if capture is None:
            raise RefusalError(404, "Nothing is captured to label. Start with serve --capture DIR.")
        stored = asyncio.wrap_future(capture.label(parse_labels(body)))
        try:
            outcomes = await asyncio.wait_for(stored, limits.wait_seconds)
        except (OSError, InputError):
            raise RefusalError(503, "The labels could not be stored. Send them again.") from None
        monitor.count_labels(outcomes.values())
        return JSONResponse(receipt(outcomes))

    async def labels(request: Request) -> Response:
        return await admission.serve(request, _FEEDBACK_BYTES, label)

    async def metrics(request: Request) -> Response:
        admission.check_token(request)
        for refresh in monitor.refreshers:
            await asyncio.to_thread(refresh)
        return Response(monitor.text(), media_type=CONTENT_TYPE_LATEST)

    async def ping(request: Request) -> Response:
        return Response("\n")

    routes = [
        Route("/invocations", invocations, methods=["POST"]),
        Route("/feedback", labels, methods=["POST"]),
        Route("/metrics", metrics),
        Route("/ping", ping),
        Route("/health", ping),
    ]
    handlers: Any = {RefusalError: _refuse, HTTPException: _refuse_route}
    return Starlette(routes=routes, exception_handlers=handlers)


async def _unless_client_leaves(request: Request, reply: asyncio.Future[Any]) -> Any:
    # Once the body is read, the only message left is that the client has gone.
    leaving = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([reply, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not reply.done():
            raise ClientDisconnect
        return reply.result()
    finally:
        leaving.cancel()
        reply.cancel()


def _refuse(request: Request, refusal: RefusalError) -> Response:
    content = {"error_code": _CODES.get(refusal.status, "BAD_REQUEST"), "message": refusal.message}
    return JSONResponse(content, refusal.status, _HEADERS.get(refusal.status))


def _refuse_route(request: Request, error: HTTPException) -> Response:
    response = _refuse(request, RefusalError(error.status_code, error.detail))
    response.headers.update(error.headers or {})
    return response
