"""The server as a process: clients that leave, workers that die, and signals."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from rcc.data.collections.reading import read_labelled
from tests.conftest import need

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("serving process")]
HERE = Path(__file__).parent
PAIR = {"x": list(range(40)), "y": [n * n % 17 for n in range(40)]}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def without_tokens():
    return {name: text for name, text in os.environ.items() if not re.match("RCC_.*_TOKEN", name)}


@contextmanager
def started(folder, *flags, model="reci", **variables):
    log = folder / "log"
    command = [sys.executable, "-m", "rcc", "serve", "--model", model, "--port", "0", *flags]
    paths = os.pathsep.join([str(HERE), str(HERE.parents[2])])
    environment = without_tokens() | {"RCC_PLUGINS": "moody", "PYTHONPATH": paths} | variables
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, cwd=folder, env=environment, stderr=errors, start_new_session=True
        ) as process,
    ):
        try:
            port = int(wait_for(lambda: re.search(r":(\d+)/invocations", log.read_text()))[1])
            transport = httpx.HTTPTransport(retries=5)
            address = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=address, timeout=120, transport=transport) as client:
                client.get("/ping")
                yield SimpleNamespace(process=process, port=port, client=client, log=log)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = "--max-memory", "5", "--workers", "1", "--log-requests", "--capture", "traffic"
    with started(tmp_path_factory.mktemp("server"), *flags) as server:
        yield server
        assert "Traceback" not in server.log.read_text()


def ask(server, *inputs):
    return server.client.post("/invocations", json={"inputs": inputs})


def label(server, id):
    return server.client.post("/feedback", json={"labels": [{"id": id, "relation": "forward"}]})


@contextmanager
def limited(server, resource, most):
    need(hasattr(psutil, resource), "Linux, to limit a running process")
    limit = partial(psutil.Process(server.process.pid).rlimit, getattr(psutil, resource))
    before = limit()
    limit((most, before[1]))
    try:
        yield
    finally:
        limit(before)


def begin(server, *inputs, length=None):
    """Send a request without waiting for its answer. With a `length`, the body is unfinished."""
    body = json.dumps({"inputs": inputs}).encode()
    head = f"POST /invocations HTTP/1.1\r\nHost: a\r\nContent-Length: {length or len(body)}\r\n\r\n"
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    connection.sendall(head.encode() + body)
    return connection


def metric(server, name):
    found = re.search(rf"^{re.escape(name)} (.*)", server.client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else 0


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_the_rest_of_a_long_request_is_dropped_when_its_client_leaves(server, tmp_path):
    notes = tmp_path / "notes"
    with begin(server, *[{"note": str(notes), "sleep": 0.005}] * 1000):
        wait_for(notes.exists)
        assert ask(server, PAIR).is_success
    wait_for(lambda: metric(server, 'rcc_requests_total{status="499"}'))
    assert ask(server, *[{}] * 200).is_success
    assert len(notes.read_text().split()) < 1000


def test_a_stuck_worker_keeps_ping_alive_and_ends_when_its_client_leaves(server, tmp_path):
    stuck, waiting = tmp_path / "stuck", tmp_path / "waiting"
    with begin(server, {"note": str(stuck), "sleep": 1000}):
        worker = psutil.Process(int(wait_for(lambda: stuck.exists() and stuck.read_text())))
        with begin(server, {"note": str(waiting)}):
            wait_for(lambda: metric(server, "rcc_waiting_requests"))
        wait_for(lambda: not metric(server, "rcc_waiting_requests"))
        assert server.client.get("/ping").is_success
    assert ask(server, PAIR).is_success
    assert has_ended(worker) and not waiting.exists()


@pytest.mark.parametrize(
    ("item", "status"), [({"crash": 1}, 503), ({"bytes": 300_000_000, "sleep": 100}, 413)]
)
def test_a_worker_that_dies_or_outgrows_its_limit_is_replaced(server, item, status):
    assert ask(server, item).status_code == status
    assert ask(server, PAIR).is_success


def test_a_server_whose_workers_are_all_killed_is_alive_but_not_ready(server):
    (hold := server.log.with_name("hold")).touch()
    for worker in psutil.Process(server.process.pid).children():
        worker.kill()
    wait_for(lambda: metric(server, "rcc_ready_workers") == 0)
    statuses = [server.client.get(route).status_code for route in ("/ping", "/ready")]
    hold.unlink()
    assert statuses == [200, 503]
    assert ask(server, PAIR).is_success and server.client.get("/ready").is_success


def test_idle_connections_that_take_every_descriptor_are_closed(server):
    with limited(server, "RLIMIT_NOFILE", 256), ExitStack() as idle:
        for _ in range(260):
            idle.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        assert httpx.get(f"{server.client.base_url}/ping", timeout=120).is_success
    assert metric(server, "rcc_accept_failures_total") > 0
    assert server.log.read_text().count("Too many open files") in (1, 2, 3)


def test_a_disk_that_takes_no_write_loses_no_acknowledged_label_and_misplaces_none(server):
    ask(server, *(PAIR | {"id": id} for id in ("before", "during", "asked twice")))
    assert label(server, "before").json()["added"] == 1
    with limited(server, "RLIMIT_FSIZE", 0):
        assert ask(server, {"x": PAIR["y"], "y": PAIR["x"], "id": "asked twice"}).is_success
        assert label(server, "during").status_code == 503
        for name in ("rcc_captured_total", "rcc_labels_total"):
            assert metric(server, name + '{outcome="failed"}') >= 1
        assert metric(server, 'rcc_feedback_requests_total{status="503"}') == 1
    assert label(server, "asked twice").json()["unknown"] == ["asked twice"]
    assert label(server, "during").json()["added"] == 1
    assert read_labelled(server.log.with_name("traffic")).pairs.ids == ["before", "during"]


def test_the_log_has_a_line_for_a_request_and_nothing_that_the_client_chose(server):
    ask(server, {"id": "SECRET", "x": ["SECRET"], "SECRET": 1})
    # Reading such long numbers gives a warning that quotes the first.
    ask(server, PAIR | {"time": [9558604604261168 + n for n in range(40)]})
    server.client.request("SECRET", "/SECRET?SECRET", headers={"X-Forwarded-For": "SECRET"})
    wait_for(lambda: '"method": null, "route": null, "status": 404' in server.log.read_text())
    assert '"method": "POST", "route": "/invocations", "status": 200' in server.log.read_text()
    assert not re.search("SECRET|9558604604", server.log.read_text())


def test_large_bodies_are_shed_while_small_ones_pass_and_hanging_up_frees_the_room(server):
    large = PAIR | {"padding": "x" * 2**21}
    with ExitStack() as stalled:
        # A large body may overtake a stalled one and get it shed, so eight are not always enough.
        for _ in range(100):
            stalled.enter_context(begin(server, length=16 * 2**20))
            if ask(server, large).status_code == 503:
                break
        assert ask(server, large).headers["Retry-After"] == "1"
        assert ask(server, PAIR).is_success
    wait_for(lambda: ask(server, large).is_success)


def test_labels_outlive_a_kill_and_sigterm_ends_every_worker(tmp_path):
    def ask_and_label(client):
        with suppress(httpx.TransportError):
            for id in (f"{client} {n}" for n in count()):
                assert ask(first, PAIR | {"id": id}).json()["predictions"][0]["id"] == id
                assert label(first, id).json()["added"] == 1
                ids.append(id)

    ids = []
    with (
        ThreadPoolExecutor(4) as clients,
        started(tmp_path, "--capture", "traffic", "--workers", "2") as first,
    ):
        workers = psutil.Process(first.process.pid).children()
        ask(first, PAIR | {"id": "later"})
        labelling = clients.map(ask_and_label, range(4))
        wait_for(lambda: len(ids) >= 40)
        first.process.kill()
        assert len(list(labelling)) == 4
        wait_for(lambda: all(map(has_ended, workers)))
    assert len(workers) == 2
    assert set(read_labelled(tmp_path / "traffic").pairs.ids) >= set(ids)

    with started(tmp_path, "--capture", "traffic", "--workers", "2") as second:
        assert label(second, "later").json()["added"] == 1
        assert label(second, ids[0]).json()["unchanged"] == 1
        workers, notes = psutil.Process(second.process.pid).children(), tmp_path / "notes"
        with (
            begin(second, length=1000) as stalled,
            begin(second, {"note": str(notes), "sleep": 1000}) as stuck,
        ):
            wait_for(notes.exists)
            second.process.terminate()
            assert second.process.wait(60) == 0
            assert stalled.recv(12) == stuck.recv(12) == b"HTTP/1.1 503"
        assert all(map(has_ended, workers)) and "Traceback" not in second.log.read_text()
