"""Real requests and answers, held to the published description."""

import json

import pytest

from rcc import catalog
from rcc.ops.serving.contract import describe
from tests.ops.serving.test_scoring import TASKS, body, scorer

pytestmark = pytest.mark.xdist_group("served")
TYPES = {
    "object": [dict],
    "array": [list],
    "string": [str],
    "number": [int, float],
    "integer": [int],
    "boolean": [bool],
    "null": [type(None)],
}
ROWS = list(range(200))
OPTIONS = {
    "pairs": [
        {"adjust": [n % 7 for n in ROWS], "numeric": ["x"]},
        {"adjust": {"z": ["a", "b"] * 100}},
        {"time": ROWS, "group": ["a", "b"] * 100},
        {"x": [None, *ROWS[1:]]},
    ],
    "graph": [{"target": "x1", "tiers": [["x1"], ["x2"]], "forbidden": [["x3", "x4"]]}],
    "lag": [{"group": [1] * 150}],
}


def fits(value, schema, description):
    """Validate by JSON Schema. A keyword that is not here is an error.

    It is stricter in one way: an object with `properties` may have no others.
    """

    def inner(value, schema):
        return schema is True or fits(value, schema, description)

    if "$ref" in schema:
        return inner(value, description["components"]["schemas"][schema["$ref"].split("/")[-1]])
    if "type" in schema and type(value) not in TYPES[schema["type"]]:
        return False
    checks = {
        "anyOf": lambda schemas: any(inner(value, one) for one in schemas),
        "enum": lambda choices: value in choices,
        "items": lambda one: all(inner(item, one) for item in value),
        "prefixItems": lambda schemas: all(map(inner, value, schemas)),
        "required": lambda keys: set(keys) <= set(value),
        "properties": lambda known: all(k in known and inner(value[k], known[k]) for k in value),
        "additionalProperties": lambda one: not one or all(inner(v, one) for v in value.values()),
        **dict.fromkeys(["minItems", "minLength"], lambda least: len(value) >= least),
        **dict.fromkeys(["maxItems", "maxLength"], lambda most: len(value) <= most),
        **dict.fromkeys(["type", "title", "description", "default"], lambda _: True),
    }
    return all(checks[keyword](argument) for keyword, argument in schema.items())


def is_described(description, route, value, status=None):
    """Without a status, the value is a request."""
    (operation,) = description["paths"][route].values()
    part = operation["responses"][str(status)] if status else operation["requestBody"]
    return fits(value, part["content"]["application/json"]["schema"], description)


@pytest.mark.parametrize("name", TASKS)
def test_each_tasks_inputs_and_answers_fit_its_description(name):
    description, worker = describe(name), scorer(name)
    schemas = description["components"]["schemas"]
    typed, other = schemas["Inputs"]["properties"]["inputs"]["items"]["anyOf"]
    assert other["$ref"].endswith("/OtherInput")
    good = catalog.task(name).reference_inputs()[0]
    inputs = [good | change for change in [{}, {"id": 7}, *OPTIONS.get(name, [])]]
    for item in [*inputs, {}, good | {"ajust": []}]:
        reply = json.loads(worker.take({1: body(item)}).replies[1])
        assert is_described(description, "/invocations", reply, 200), reply
        assert fits(item, typed, description) == (item in inputs)
    described = schemas[typed["$ref"].split("/")[-1]]
    taken = reply["predictions"][0]["reason"].rstrip(".").partition("The keys are ")[2].split(", ")
    assert set(taken) == set(described["properties"]) and described["additionalProperties"] is False


def test_every_route_answers_as_the_server_publishes(served):
    client = served.client
    description = client.get("/openapi.json", headers={"Authorization": ""}).json()
    assert {*description["paths"], "/openapi.json"} == {route.path for route in client.app.routes}
    pair = catalog.task("pairs").reference_inputs()[0]
    labels = [{"id": "q", "relation": "forward"}, {"id": 7, "relation": -1}]
    for route, request, status in [
        ("/invocations", {"inputs": [pair | {"id": "q"}]}, 200),
        ("/invocations", {"inputs": [], "params": {}}, 400),
        ("/feedback", {"labels": labels, "author": "Ada"}, 200),
        ("/feedback", {"labels": labels, "author": 1}, 400),
        ("/feedback", {"labels": [{"id": "q", "relation": "sideways"}]}, 400),
    ]:
        response = client.post(route, json=request)
        assert response.status_code == status
        assert is_described(description, route, request) == (status == 200)
        assert is_described(description, route, response.json(), status)
    for headers in ({}, {"Authorization": ""}):
        response = client.get("/version", headers=headers)
        assert is_described(description, "/version", response.json(), response.status_code)


def test_a_plugins_task_is_described_as_taking_any_object():
    assert is_described(describe("trend"), "/invocations", {"inputs": [{"anything": 1}]})
