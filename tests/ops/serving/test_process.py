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
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from rcc.data.collections.reading import read_labelled

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("serving process")]
HERE = Path(__file__).parent
PAIR = {"x": list(range(40)), "y": [n * n % 17 for n in range(40)]}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def started(folder, *flags):
    log = folder / "log"
    command = [sys.executable, "-m", "rcc", "serve", "--model", "reci", "--port", "0", *flags]
    paths = os.pathsep.join([str(HERE), str(HERE.parents[2])])
    environment = os.environ | {"RCC_PLUGINS": "moody", "PYTHONPATH": paths}
    environment.pop("RCC_SERVE_TOKEN", None)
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
    with started(
        tmp_path_factory.mktemp("server"), "--max-memory", "5", "--workers", "1", "--log-requests"
    ) as server:
        yield server
        assert "Traceback" not in server.log.read_text()


def ask(server, *inputs):
    return server.client.post("/invocations", json={"inputs": inputs})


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


def test_the_log_has_a_line_for_a_request_and_nothing_that_the_client_chose(server):
    ask(server, {"id": "SECRET", "x": ["SECRET"], "SECRET": 1})
    server.client.request("SECRET", "/SECRET?SECRET", headers={"X-Forwarded-For": "SECRET"})
    wait_for(lambda: '"method": null, "route": null, "status": 404' in server.log.read_text())
    assert '"method": "POST", "route": "/invocations", "status": 200' in server.log.read_text()
    assert "SECRET" not in server.log.read_text()


def test_large_bodies_are_shed_while_small_ones_pass_and_hanging_up_frees_the_room(server):
    large = PAIR | {"padding": "x" * 2**21}
    with ExitStack() as stalled:
        for _ in range(8):
            stalled.enter_context(begin(server, length=16 * 2**20))
        wait_for(lambda: ask(server, large).status_code == 503)
        assert ask(server, large).headers["Retry-After"] == "1"
        assert ask(server, PAIR).is_success
    wait_for(lambda: ask(server, large).is_success)


def test_labels_outlive_a_kill_and_sigterm_ends_every_worker(tmp_path):
    def label(server, id):
        labels = [{"id": id, "relation": "forward"}]
        return server.client.post("/feedback", json={"labels": labels}).json()

    def ask_and_label(id):
        assert ask(first, PAIR | {"id": id}).json()["predictions"][0]["id"] == id
        return label(first, id)["added"]

    ids = [f"pair {n}" for n in range(40)]
    with started(tmp_path, "--capture", "traffic", "--workers", "2") as first:
        workers = psutil.Process(first.process.pid).children()
        ask(first, PAIR | {"id": "later"})
        with ThreadPoolExecutor(4) as clients:
            assert list(clients.map(ask_and_label, ids)) == [1] * 40
        assert metric(first, 'rcc_requests_total{status="200"}') == 41
        first.process.kill()
        wait_for(lambda: all(map(has_ended, workers)))
    assert len(workers) == 2
    assert sorted(read_labelled(tmp_path / "traffic").pairs.ids) == sorted(ids)

    with started(tmp_path, "--capture", "traffic", "--workers", "2") as second:
        assert (label(second, "later")["added"], label(second, ids[0])["unchanged"]) == (1, 1)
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
