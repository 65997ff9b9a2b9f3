from contextlib import contextmanager
from types import SimpleNamespace

import anyio.from_thread
import pytest
from starlette.testclient import TestClient

import rcc
from rcc.ops.serving.limits import Limits
from rcc.ops.serving.service import Options, Service


@contextmanager
def running(options):
    """A service with real workers, reached without a socket."""
    service = Service(options)
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(service.running()) as app,
    ):
        client = TestClient(app, headers={"Authorization": f"Bearer {options.token}"})
        client.portal = portal
        yield SimpleNamespace(client=client, service=service, folder=options.capture)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    options = Options(
        rcc.load(),
        limits=Limits(bytes=1_500_000, inputs=200, seconds=5),
        token="open sesame",
        capture=tmp_path_factory.mktemp("traffic"),
        shadow=rcc.load("reci"),
    )
    with running(options) as served:
        yield served
