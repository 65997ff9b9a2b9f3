"""Typed requests and answers, and the OpenAPI description that is made from them.

No request is parsed by these models: a bad input must get its own reason, and fail no other.
"""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import models_json_schema

import rcc
from rcc.data.relations import LABELS
from rcc.training.tasks import arrow, lag
from rcc.training.tasks.base import LONGEST_ID, Record
from rcc.training.tasks.graph import task as graph

Id = Annotated[str, Field(max_length=LONGEST_ID)] | float
Cells = list[float | str | bool | None]


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Input(_Closed):
    id: Id | None = None


class NoiseFormInput(_Input):
    x: Cells
    y: Cells


class PairInput(NoiseFormInput):
    adjust: Cells | list[Cells] | dict[str, Cells] | None = None
    group: Cells | None = None
    time: Cells | None = None
    numeric: list[str] | str | None = None


class GraphInput(_Input, graph.GraphInput):
    columns: dict[str, Cells]


class ArrowInput(_Input, arrow.ArrowInput):
    pass


class LagInput(_Input, lag.LagInput):
    pass


class OtherInput(BaseModel):
    """Any other object is answered too, with a `reason` that says what is wrong with it."""


class Diagnostic(BaseModel):
    code: str
    columns: list[str]
    message: str
    option: str | None


# Answers are open, so that a generated client survives a new field.
class _Answer(BaseModel):
    id: str
    model: str
    reason: str | None


class _Diagnosed(_Answer):
    warnings: list[str]
    diagnostics: list[Diagnostic]


class _Directed(_Diagnosed):
    verdict: str
    sentence: str
    rows: int
    score: float | None
    p_forward: float | None
    p_backward: float | None


class PairAnswer(_Directed):
    x: str
    y: str
    dropped_rows: int
    effective_rows: int | None
    p_confounded: float | None
    p_independent: float | None
    strength_forward: float | None
    strength_backward: float | None
    dependence: float | None
    confounding: float | None
    unfamiliar: bool | None
    adjusted_for: list[str]
    lag: int | None
    reason_code: str | None


class Edge(BaseModel):
    cause: str
    effect: str
    probability: float
    stability: float | None
    oriented: bool
    sign: int
    lag: int | None
    basis: str | None
    confounded: bool
    feedback: bool


class HiddenCause(BaseModel):
    columns: list[str]


class Confounded(BaseModel):
    x: str
    y: str
    probability: float


class GraphAnswer(_Diagnosed):
    nodes: list[str]
    edges: list[Edge]
    hidden: list[HiddenCause]
    confounded: list[Confounded] = []
    target: Record | None = None
    rows: int | None = None
    skipped: dict[str, str] = {}


class ArrowAnswer(_Directed):
    unused_rows: int
    p_reversible: float | None


class LagAnswer(_Diagnosed):
    probabilities: dict[str, float] | None
    lag: int | None
    step: float | None
    rows: int | None


class NoiseFormAnswer(_Answer):
    form: str | None
    probabilities: dict[str, float] | None


class Label(_Closed):
    id: Annotated[str, Field(min_length=1, max_length=LONGEST_ID)] | float
    relation: Literal[tuple(map(str, LABELS))] | Literal[1, -1, 0]  # type: ignore[valid-type]


class Feedback(_Closed):
    labels: list[Label]
    author: Annotated[str, Field(max_length=LONGEST_ID)] | None = None


class Receipt(BaseModel):
    added: int
    corrected: int
    unchanged: int
    unknown: list[str]


class Version(BaseModel):
    version: str
    task: str
    model: str


class Refusal(BaseModel):
    error_code: str
    message: str


_TASKS: dict[str, tuple[Any, Any]] = {
    "pairs": (PairInput, PairAnswer),
    "graph": (GraphInput, GraphAnswer),
    "arrow": (ArrowInput, ArrowAnswer),
    "lag": (LagInput, LagAnswer),
    "noise_form": (NoiseFormInput, NoiseFormAnswer),
}
_REFUSALS = {
    400: "The body is malformed",
    401: "The token is missing or wrong",
    404: "Nothing is captured",
    408: "The body stopped arriving",
    409: "Two labels of one id differ",
    413: "The request is over a limit",
    500: "The model failed",
    503: "The server cannot answer now; it is safe to send again",
}


@cache
def describe(task: str) -> Record:
    """A plugin's task takes and returns any objects."""
    one, answer = _TASKS.get(task, (Record, Record))
    one = one | OtherInput if task in _TASKS else one
    inputs = create_model("Inputs", __base__=_Closed, inputs=(list[one], ...))  # type: ignore[valid-type]
    answers = create_model("Predictions", predictions=(list[answer], ...))  # type: ignore[valid-type]
    models: list[type[BaseModel]] = [inputs, answers, Feedback, Receipt, Version, Refusal]
    references, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )

    def content(model: type[BaseModel] | None) -> Record:
        if model is None:
            return {}
        return {"content": {"application/json": {"schema": references[model, "validation"]}}}

    def route(name: str, takes: Any, gives: Any, *refusals: int) -> Record:
        responses = {"200": {"description": "Success"} | content(gives)}
        for status in refusals:
            responses[str(status)] = {"description": _REFUSALS[status]} | content(Refusal)
        operation: Record = {"operationId": name, "responses": responses}
        if 401 in refusals:
            operation["security"] = [{"token": []}, {}]
        if takes is None:
            return {"get": operation}
        return {"post": operation | {"requestBody": {"required": True} | content(takes)}}

    return {
        "openapi": "3.1.0",
        "info": {"title": f"rcc-causal: {task}", "version": rcc.__version__},
        "paths": {
            "/invocations": route("predict", inputs, answers, 400, 401, 408, 413, 500, 503),
            "/feedback": route("label", Feedback, Receipt, 400, 401, 404, 408, 409, 413, 503),
            "/metrics": route("metrics", None, None, 401),
            "/version": route("version", None, Version, 401),
            "/ready": route("ready", None, None, 503),
            "/ping": route("ping", None, None),
            "/health": route("health", None, None),
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
