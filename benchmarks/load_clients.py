"""Starts a server, and loads it from several clients."""

import http.client
import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

import psutil

CLIENTS = 8


class Reply(NamedTuple):
    status: int
    seconds: float
    model: str | None


class Server(NamedTuple):
    port: int
    process: psutil.Process

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)

    def ping(self) -> float:
        with closing(self.connect()) as connection:
            return request(connection, "/ping").seconds

    def megabytes(self) -> float:
        """Return the resident memory of all its processes. Shared libraries count in each."""
        total = 0
        for process in self._processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total / 1e6

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:4]) for process in self._processes())

    def settle(self) -> None:
        """Wait until it rests, as a shadow that catches up would slow the next server's turn."""
        before = -1.0
        while (now := self.cpu_seconds()) > before + 0.01:
            before = now
            time.sleep(0.25)

    def _processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


@contextmanager
def serving(command: Sequence[str], **environment: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {k: v for k, v in os.environ.items() if k != "RCC_SERVE_TOKEN"} | environment
    with subprocess.Popen([*command, "--port", str(port)], env=environment) as process:
        try:
            server = Server(port, psutil.Process(process.pid))
            while True:
                if process.poll() is not None:
                    raise SystemExit("The server did not start.")
                with suppress(ConnectionError):
                    server.ping()
                    break
                time.sleep(0.2)
            yield server
        finally:
            process.terminate()


def request(connection: http.client.HTTPConnection, path: str, body: bytes | None = None) -> Reply:
    started = time.perf_counter()
    connection.request("POST" if body else "GET", path, body)
    response = connection.getresponse()
    content, seconds = response.read(), time.perf_counter() - started
    is_answer = body and response.status == 200
    model = json.loads(content)["predictions"][0]["model"] if is_answer else None
    return Reply(response.status, seconds, model)


def load(server: Server, bodies: Sequence[bytes], seconds: float) -> list[Reply]:
    """Have each client send one request after another, and at least one."""
    deadline = time.perf_counter() + seconds

    def client(number: int) -> list[Reply]:
        replies: list[Reply] = []
        with closing(server.connect()) as connection:
            while not replies or time.perf_counter() < deadline:
                body = bodies[(number + CLIENTS * len(replies)) % len(bodies)]
                replies.append(request(connection, "/invocations", body))
        return replies

    with ThreadPoolExecutor(CLIENTS) as pool:
        return [reply for replies in pool.map(client, range(CLIENTS)) for reply in replies]


def as_body(*inputs: object) -> bytes:
    return json.dumps({"inputs": inputs}, separators=(",", ":")).encode()
