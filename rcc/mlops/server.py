"""An HTTP server that speaks MLflow's scoring protocol."""

import socket
import sys
from typing import Any

import uvicorn
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from rcc import catalog
from rcc.evaluation.pairs_task import PairsTask
from rcc.learners.learner import Learner
from rcc.task import Task

MAX_BODY_BYTES = 64 * 2**20
MAX_INPUTS = 1000


class _Body(BaseModel):
    inputs: list[dict[str, Any]] = Field(max_length=MAX_INPUTS)


def serve(model: Learner, host: str, port: int, threshold: float) -> None:
    # Compile the kernels now, so that /ping means ready.
    task = PairsTask(threshold) if model.task == "pairs" else catalog.task(model.task)
    task.answer(model, task.reference_inputs())
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family, backlog=1024) as listener:
        address = f"http://{host}:{listener.getsockname()[1]}"
        print(
            f"Serving {model.info_['name']} at {address}/invocations", file=sys.stderr, flush=True
        )
        config = uvicorn.Config(create_app(model, task), log_level="warning")
        uvicorn.Server(config).run([listener])


def create_app(model: Learner, task: Task) -> Starlette:
    def answer(body: bytes) -> Response:
        return JSONResponse({"predictions": task.answer(model, _parse(body).inputs)})

    async def invocations(request: Request) -> Response:
        return await run_in_threadpool(answer, await _read_body(request))

    async def ping(request: Request) -> Response:
        return Response("\n")

    routes = [
        Route("/invocations", invocations, methods=["POST"]),
        Route("/ping", ping),
        Route("/health", ping),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refuse})


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)


def _parse(body: bytes) -> _Body:
    try:
        return _Body.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"])) or "body"
        raise HTTPException(
            413 if fault["type"] == "too_long" else 400,
            f'{place}: {fault["msg"]}. Send {{"inputs": [{{...}}, ...]}}.',
        ) from None


def _refuse(request: Request, error: Any) -> Response:
    return JSONResponse({"error_code": "BAD_REQUEST", "message": error.detail}, error.status_code)
