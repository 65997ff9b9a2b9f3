"""The routes: MLflow's scoring protocol, feedback, metrics and probes."""

import asyncio
import io
import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

import rcc
from rcc.data.relations import LABELS, as_labels
from rcc.errors import InputError
from rcc.ops.serving import contract
from rcc.ops.serving.capture import Capture
from rcc.ops.serving.limits import Limits, RefusalError, parse_body
from rcc.ops.serving.monitoring import Monitor
from rcc.ops.serving.pool import SHORT_BYTES, Pool, busy
from rcc.training.tasks.base import LONGEST_ID, Record, input_fault, own_id

# Feedback is parsed in the process that answers /ping, and so must be small.
_FEEDBACK_BYTES = 2**20
_FEEDBACK_LABELS = 10_000
_EXPECTED = 'Send {"labels": [{"id": "...", "relation": "forward"}, ...]}.'
# The status by which nginx, too, counts a client that left before its answer.
_LEFT = 499
_CODES = {401: "UNAUTHENTICATED", 500: "INTERNAL_ERROR", 503: "TEMPORARILY_UNAVAILABLE"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def parse_labels(body: bytes) -> tuple[dict[str, str], str | None]:
    """Return the relation of each id, and their author. One faulty label refuses them all."""
    relations: dict[str, str] = {}
    keys = list(contract.Feedback.model_fields)
    content = parse_body(body, keys, _FEEDBACK_LABELS, 10 * _FEEDBACK_LABELS, _EXPECTED)
    author = content.get("author")
    if author is not None and not (isinstance(author, str) and len(author) <= LONGEST_ID):
        raise RefusalError(400, f"author: Give a text of at most {LONGEST_ID:,} characters.")
    for position, label in enumerate(content["labels"]):
        if fault := input_fault(label, ["relation"]):
            raise RefusalError(400, f"labels.{position}.{fault}")
        if (id := own_id(label)) is None:
            raise RefusalError(400, f"labels.{position}.id: Give the pair's id. {_EXPECTED}")
        given = label.get("relation")
        try:
            (relation,) = as_labels(given if type(given) in (str, int, float) else None).tolist()
        except InputError:
            choices = f"{', '.join(LABELS)}, 1, -1 or 0"
            raise RefusalError(400, f"labels.{position}.relation: Use {choices}.") from None
        if relations.setdefault(id, relation) != relation:
            raise RefusalError(409, f"labels.{position}: An earlier label of this id differs.")
    return relations, author


def receipt(outcomes: dict[str, str]) -> Record:
    counts = Counter(outcomes.values())
    return {key: counts[key] for key in ("added", "corrected", "unchanged")} | {
        "unknown": [id for id, outcome in outcomes.items() if outcome == "unknown"]
    }


class Tokens(NamedTuple):
    """`feedback`, if set, is the only one that may label, and may do nothing else."""

    serve: str | None = None
    feedback: str | None = None


def _check_token(request: Request, token: str | None) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if token and not (
        scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode())
    ):
        raise RefusalError(401, "Send the header Authorization: Bearer TOKEN.")


class _Admission:
    """Lets bodies in while there is room for them, and keeps count until they are answered."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._held: dict[int, int] = {}
        self._held_bytes = 0

    async def serve(
        self,
        request: Request,
        token: str | None,
        most_bytes: int,
        handle: Callable[[bytes], Awaitable[Response]],
    ) -> Response:
        try:
            _check_token(request, token)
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
    pool: Pool, monitor: Monitor, limits: Limits, tokens: Tokens, capture: Capture | None
) -> Starlette:
    admission = _Admission(limits)

    async def invocations(request: Request) -> Response:
        async def answer(body: bytes) -> Response:
            reply = await _unless_client_leaves(request, pool.submit(body))
            if isinstance(reply, RefusalError):
                return _refuse(request, reply)
            return Response(reply, media_type="application/json")

        started = time.perf_counter()
        response = await admission.serve(request, tokens.serve, limits.bytes, answer)
        monitor.count_request(response.status_code, time.perf_counter() - started)
        return response

    async def label(body: bytes) -> Response:
        if capture is None:
            raise RefusalError(404, "Nothing is captured to label. Start with serve --capture DIR.")
        relations, author = parse_labels(body)
        stored = asyncio.wrap_future(capture.label(relations, author))
        try:
            outcomes = await asyncio.wait_for(stored, limits.wait_seconds)
        except Exception:  # The capture has said why.
            monitor.count_labels(["failed"] * len(relations))
            raise RefusalError(503, "The labels could not be stored. Send them again.") from None
        monitor.count_labels(outcomes.values())
        return JSONResponse(receipt(outcomes))

    async def labels(request: Request) -> Response:
        token = tokens.feedback or tokens.serve
        response = await admission.serve(request, token, _FEEDBACK_BYTES, label)
        monitor.count_feedback(response.status_code)
        return response

    async def metrics(request: Request) -> Response:
        _check_token(request, tokens.serve)
        for refresh in monitor.refreshers:
            await asyncio.to_thread(refresh)
        return Response(monitor.text(), media_type=CONTENT_TYPE_LATEST)

    async def ping(request: Request) -> Response:
        return Response("\n")

    async def ready(request: Request) -> Response:
        if not pool.ready_workers:
            raise RefusalError(503, "No worker can answer.")
        return Response("\n")

    async def version(request: Request) -> Response:
        _check_token(request, tokens.serve)
        model = pool.model()
        return JSONResponse(
            {"version": rcc.__version__, "task": model.task, "model": model.info_["name"]}
        )

    async def openapi(request: Request) -> Response:
        return JSONResponse(contract.describe(pool.model().task))

    routes = [
        Route("/invocations", invocations, methods=["POST"]),
        Route("/feedback", labels, methods=["POST"]),
        Route("/metrics", metrics),
        Route("/openapi.json", openapi),
        Route("/version", version),
        Route("/ready", ready),
        Route("/ping", ping),
        Route("/health", ping),
    ]
    handlers: Any = {RefusalError: _refuse, HTTPException: _refuse_route}
    return Starlette(routes=routes, exception_handlers=handlers)


async def _unless_client_leaves(request: Request, reply: asyncio.Future[Any]) -> Any:
    # Once the body is read, the only message left is that the client has gone.
    leaving = asyncio.ensure_future(request.receive())
    leaving.add_done_callback(lambda _: reply.cancel())
    try:
        return await reply
    except asyncio.CancelledError:
        if leaving.done():
            raise ClientDisconnect from None
        raise
    finally:
        leaving.cancel()


def _refuse(request: Request, refusal: RefusalError) -> Response:
    content = {"error_code": _CODES.get(refusal.status, "BAD_REQUEST"), "message": refusal.message}
    return JSONResponse(content, refusal.status, _HEADERS.get(refusal.status))


def _refuse_route(request: Request, error: HTTPException) -> Response:
    response = _refuse(request, RefusalError(error.status_code, error.detail))
    response.headers.update(error.headers or {})
    return response
