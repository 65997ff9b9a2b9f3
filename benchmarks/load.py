"""Load tests of the server, from 8 clients: `python -m benchmarks.load [TEST]`.

swap     loses no request across a promotion and a rollback. Run it in a workspace with a champion
         and another version; it works on a copy of the registry.
capture  compares servers with and without --capture, and one with a shadow.
heavy    sends the heaviest requests that the limits allow, and watches memory and /ping.
speed    compares this server with each --against COMMAND, which may run in another environment.
"""

import argparse
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.answers import thousand_row_pairs
from benchmarks.load_clients import Reply, as_body, load, serving
from rcc.models.store import BUNDLED
from rcc.ops.paths import DATABASE
from rcc.ops.registry.history import move_champion
from rcc.ops.registry.promotion import rollback
from rcc.ops.registry.versions import Registry
from rcc.ops.workspace import find_root

SERVE = [sys.executable, "-m", "rcc", "serve"]
PAIR_SERVER = [*SERVE, "--model", str(BUNDLED / "hybrid")]
# The length of the test of swapping models, and the targets that the server is held to.
SWAP_SECONDS, TARGET_RATE = 60, 80
MOST_CAPTURE_COST, MOST_MEGABYTES, MOST_PING_SECONDS = 0.1, 1500, 1


class Record(NamedTuple):
    """Answers a second, a request's 99th percentile and CPU time, and requests not answered."""

    rate: float
    slowest: float
    cpu: float
    lost: int


def ordinary_bodies() -> list[bytes]:
    return [
        as_body({"x": x.tolist(), "y": y.tolist(), "id": f"pair {number}"})
        for number, (x, y) in enumerate(thousand_row_pairs(50))
    ]


def summary(replies: list[Reply], seconds: float) -> str:
    median, slowest = 1000 * np.quantile([reply.seconds for reply in replies], [0.5, 0.99])
    rate = len(replies) / seconds
    return f"{rate:.0f} requests a second; median {median:.0f} ms, 99% within {slowest:.0f} ms"


def swap(folder: Path, options: argparse.Namespace) -> bool:
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    shutil.copy(find_root() / DATABASE, folder)
    shutil.copytree(find_root() / "registry", folder / "registry")
    registry, memory = Registry.open(folder), []
    champion = int(registry.resolve("models:/rcc@champion").version)
    other = next(int(v.version) for v in registry.versions("rcc") if int(v.version) != champion)
    moves = {
        2: lambda: move_champion(registry, "rcc", champion, other, {"action": "promote"}),
        3: lambda: rollback(registry),
    }
    command = [*SERVE, *options.flags]
    with serving(command, RCC_WORKSPACE=str(folder)) as server, ThreadPoolExecutor(1) as pool:
        running = pool.submit(load, server, ordinary_bodies(), SWAP_SECONDS)
        for sixth in range(1, 7):
            time.sleep(SWAP_SECONDS / 6)
            memory.append(round(server.megabytes()))
            moves.get(sixth, lambda: None)()
        replies = running.result()
    counts = Counter(reply.model or "lost" for reply in replies)
    print(summary(replies, SWAP_SECONDS))
    print(f"answered by: {dict(counts)}; lost: {counts['lost']}")
    print(f"resident MB every {SWAP_SECONDS // 6} s: {memory}")
    return len(replies) / SWAP_SECONDS >= TARGET_RATE and not counts["lost"] and len(counts) == 2


def compare(commands: dict[str, list[str]], rounds: int) -> dict[str, Record]:
    """Load servers in turns of a second, so that all meet the same noise."""
    bodies = ordinary_bodies()
    replies: dict[str, list[Reply]] = {name: [] for name in commands}
    seconds, cpu = dict.fromkeys(commands, 0.0), dict.fromkeys(commands, 0.0)
    rates: dict[str, list[float]] = {name: [] for name in commands}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(serving(line)) for name, line in commands.items()}
        for server in servers.values():
            load(server, bodies, 1)
            server.settle()
        for number in range(rounds):
            for name, server in list(servers.items())[:: (-1) ** number]:
                used, started = server.cpu_seconds(), time.perf_counter()
                replies[name] += (turn := load(server, bodies, 1))
                seconds[name] += (taken := time.perf_counter() - started)
                rates[name].append(len(turn) / taken)
                # What a server puts off until after its answers is a cost too.
                server.settle()
                cpu[name] += server.cpu_seconds() - used
    records = {name: _record(replies[name], seconds[name], cpu[name]) for name in commands}
    first = next(iter(commands))
    for name, record in records.items():
        low, high = np.quantile(np.divide(rates[name], rates[first]), [0.25, 0.75])
        print(
            f"{name}: {summary(replies[name], seconds[name])}; {record.lost} lost; "
            f"{1000 * record.cpu:.2f} ms of CPU each; {record.rate / records[first].rate:.2f} "
            f"times the first's rate (the middle half of the rounds {low:.2f} to {high:.2f})"
        )
    return records


def _record(replies: list[Reply], seconds: float, cpu: float) -> Record:
    answered = sum(reply.status == 200 for reply in replies)
    slowest = float(np.quantile([reply.seconds for reply in replies], 0.99))
    return Record(answered / seconds, slowest, cpu / len(replies), len(replies) - answered)


def capture(folder: Path, options: argparse.Namespace) -> bool:
    plain = [*PAIR_SERVER, *options.flags]
    commands = {
        "plain": plain,
        "capture": [*plain, "--capture", str(folder / "one")],
        "shadow": [*plain, "--capture", str(folder / "two"), "--shadow", str(BUNDLED / "hybrid")],
    }
    records = compare(commands, options.rounds)
    return records["capture"].rate >= (1 - MOST_CAPTURE_COST) * records["plain"].rate


def speed(folder: Path, options: argparse.Namespace) -> bool:
    others = {line: shlex.split(line) for line in options.against}
    records = compare(others | {"this": [*PAIR_SERVER, *options.flags]}, options.rounds)
    return not any(record.lost for record in records.values())


def heavy_bodies(task: str) -> Iterator[tuple[str, bytes]]:
    """Each is near the limit of the body or of memory. The last three are the dearest to parse."""
    rng = np.random.default_rng(0)

    def numbers(rows: int) -> list[float]:
        return list(rng.normal(size=rows).round(2).tolist())

    if task == "graph":
        table = {f"c{n}": numbers(10_000) for n in range(49)} | {"time": list(range(10_000))}
        yield "49 series of 10,000 rows", as_body({"columns": table, "time": "time"})
        return
    yield "a pair of 1.5M rows", as_body({"x": numbers(1_500_000), "y": numbers(1_500_000)})
    bits = rng.integers(2, size=(1000, 2, 4000)).tolist()
    yield "1,000 pairs of 4,000 bits", as_body(*({"x": x, "y": y} for x, y in bits))
    names = [f"{n:x}" for n in rng.integers(2**20, size=1_000_000)]
    yield "a million names", as_body({"x": names, "y": names[::-1]})
    columns = [numbers(10_000) for _ in range(52)]
    yield "50 held fixed", as_body({"x": columns[0], "y": columns[1], "adjust": columns[2:]})
    yield "8M inputs", as_body(*[1] * 8_000_000)
    yield "5M objects", as_body(*[{}] * 5_000_000)
    yield "1.5M keys", as_body({f"{n:x}": 1 for n in range(1_500_000)})


def heavy(folder: Path, options: argparse.Namespace) -> bool:
    passed = True
    servers = {
        "pairs": [*PAIR_SERVER, "--capture", str(folder)],
        "graph": [*SERVE, "--model", str(BUNDLED / "graph")],
    }
    for task, command in servers.items():
        with serving([*command, *options.flags]) as server, ThreadPoolExecutor(1) as pool:
            print(f"{task}, idle: {server.megabytes():.0f} MB")
            for name, body in heavy_bodies(task):
                running, memory, ping = pool.submit(load, server, [body], 0), 0.0, 0.0
                while not running.done():
                    memory, ping = max(memory, server.megabytes()), max(ping, server.ping())
                    time.sleep(0.02)
                statuses = dict(Counter(reply.status for reply in running.result()))
                print(
                    f"{name} ({len(body) / 2**20:.1f} MiB): {statuses}; "
                    f"at most {memory:.0f} MB; /ping within {ping:.2f} s"
                )
                passed &= memory < MOST_MEGABYTES and ping < MOST_PING_SECONDS
    return passed


def main() -> int:
    tests = {test.__name__: test for test in (swap, capture, heavy, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("test", nargs="?", choices=tests, default="swap")
    parser.add_argument("--against", action="append", default=[], metavar="COMMAND")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags of this server")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return int(not tests[options.test](Path(folder), options))


if __name__ == "__main__":
    sys.exit(main())
