"""Who may start a server, ask it and label, and when it is ready."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from starlette.testclient import TestClient

from rcc.ops.serving import service
from rcc.ops.serving.http import Tokens, create_app
from rcc.ops.serving.limits import Limits
from rcc.ops.serving.monitoring import Monitor
from rcc.ops.serving.pool import Pool


def client(tokens, workers=()):
    pool = Pool(workers, None, Limits(), None)
    return TestClient(create_app(pool, Monitor(), Limits(), tokens, None))


@pytest.mark.parametrize(
    ("flags", "serve", "feedback", "starts"),
    [
        ("", None, None, True),
        ("--host localhost", None, None, True),
        ("--host ::1", None, None, True),
        ("--host 0.0.0.0", "ask", "label", True),
        ("--host 0.0.0.0 --open", None, None, True),
        ("--open", "", None, True),
        ("--host 0.0.0.0", None, None, False),
        ("--host 0.0.0.0", None, "label", False),
        ("--host ::", None, None, False),
        ("--host=", None, None, False),
        ("", "", None, False),
        ("", " ", None, False),
        ("", "ask", "", False),
    ],
)
def test_an_open_server_starts_only_when_told(cli, monkeypatch, flags, serve, feedback, starts):
    monkeypatch.setattr(service, "serve", started := Mock())
    for name, token in {"RCC_SERVE_TOKEN": serve, "RCC_FEEDBACK_TOKEN": feedback}.items():
        monkeypatch.delenv(name, raising=False)
        if token is not None:
            monkeypatch.setenv(name, token)
    code, _, errors = cli("serve", "--model", "reci", *flags.split())
    if starts:
        options = started.call_args.args[0]
        assert (code, options.token, options.feedback_token) == (0, serve, feedback)
    else:
        assert code == 2 and "--open" in errors and not started.called


@pytest.mark.parametrize(
    ("tokens", "askers", "labellers"),
    [
        (Tokens("ask"), ["ask"], ["ask"]),
        (Tokens("ask", "label"), ["ask"], ["label"]),
        (Tokens(None, "label"), ["", "ask", "label"], ["label"]),
    ],
)
def test_only_the_feedback_token_may_label_and_it_may_not_ask(tokens, askers, labellers):
    def admitted(route):
        # A body over the limit is refused after the token is checked, and needs no worker.
        for token in ("", "ask", "label"):
            headers = {"Content-Length": str(2**30), "Authorization": f"Bearer {token}"}
            if client(tokens).post(route, headers=headers).status_code == 413:
                yield token

    assert ([*admitted("/invocations")], [*admitted("/feedback")]) == (askers, labellers)


def test_ready_needs_a_living_worker_that_has_loaded_its_model():
    dead = SimpleNamespace(is_alive=False, model="loaded")
    starting = SimpleNamespace(is_alive=True, model=None)
    server = client(Tokens(), [dead, starting])
    assert (server.get("/ready").status_code, server.get("/ping").status_code) == (503, 200)
    starting.model = "loaded"
    assert server.get("/ready").status_code == 200
