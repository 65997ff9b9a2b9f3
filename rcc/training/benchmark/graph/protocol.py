"""The one protocol under which every method meets every table with known edges."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from rcc.data.collections.graphs import GraphSet
from rcc.errors import InputError
from rcc.support.jobs import progress
from rcc.training.benchmark.graph.methods import run
from rcc.training.benchmark.graph.peers import Peer
from rcc.training.benchmark.graph.result import FIGURES, GraphBenchmark, files_at
from rcc.training.tasks.graph.task import score_links

DEFAULT_TIMEOUT = 600.0
# In seconds. Python refuses to wait much longer, and `inf` should mean no limit.
_LONGEST_WAIT = 1e6


def run_benchmark(
    methods: dict[str, Any],
    sets: dict[str, GraphSet],
    seed: int,
    timeout: float | None,
    out: Path | None,
) -> GraphBenchmark:
    timeout = DEFAULT_TIMEOUT if timeout is None else min(timeout, _LONGEST_WAIT)
    if not timeout > 0:
        raise InputError(f"The timeout is a number of seconds above 0, not {timeout:g}.")
    if seed < 0:
        raise InputError(f"The seed is a whole number from 0, not {seed}.")
    if out is not None:
        files_at(out)
    frames = {name: known.shown(seed) for name, known in sets.items()}
    results = GraphBenchmark(
        {"method": method, "set": name, "status": "ok", "reason": None, **dict.fromkeys(FIGURES)}
        | _meet(methods[method], sets[name], frames[name], seed, timeout)
        for name, method in progress(list(product(sets, methods)), "Benchmarking")
    )
    if out is not None:
        results.save(out)
    return results


def _meet(
    method: Any, known: GraphSet, frame: pd.DataFrame, seed: int, timeout: float
) -> dict[str, Any]:
    if isinstance(method, Peer) and method.needs_time and not known.time:
        return {"status": "not applicable", "reason": "it needs a time"}
    try:
        if (answer := run(method, frame, seed, timeout)) is None:
            return {"status": "timed out", "reason": f"no answer in {timeout:g} seconds"}
        links, seconds = answer
        return score_links(links, known) | {"seconds": seconds}
    except (Exception, SystemExit) as error:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        return {"status": "failed", "reason": reason[:300]}
