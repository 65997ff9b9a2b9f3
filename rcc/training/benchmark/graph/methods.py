"""What can be benchmarked on graphs, a model, a peer or a function, and how each is run."""

import os
import random
from collections.abc import Callable
from concurrent import futures
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor

from rcc.errors import InputError
from rcc.models.base import Model
from rcc.training.benchmark.graph.peers import PEERS, Peer
from rcc.training.benchmark.methods import cpu_seconds, import_method
from rcc.training.benchmark.protocol import BUNDLED, _named
from rcc.training.tasks.graph.task import Links, found_links


def open_methods(methods: Any, load: Callable[[Any], Model]) -> dict[str, Any]:
    return {name: _open(name, source, load) for name, source in _named(methods, "method")}


def _open(name: str, source: Any, load: Callable[[Any], Model]) -> Any:
    if isinstance(source, Model):
        return load(source)
    if callable(source):
        return source
    text = str(source)
    if peer := PEERS.get(text.casefold().replace("directlingam", "direct_lingam")):
        peer.require()
        return peer
    if text.casefold() == BUNDLED:
        return load(None)
    if text.startswith("models:/"):
        return load(text)
    if (folder := Path(text).expanduser()).is_dir():
        return load(folder)
    if ":" in text:
        return import_method(name, text).function
    raise InputError(
        f"{text} is no method for graphs. Give {BUNDLED}, a graph model's folder, module:function, "
        f"or one of {', '.join(PEERS)}."
    )


def as_pairs(edges: Any) -> Links:
    """Take pairs of names, a networkx graph, or an adjacency frame with causes in rows."""
    edges = edges.to_networkx() if hasattr(edges, "to_networkx") else edges
    if hasattr(edges, "is_directed"):
        drawn = list(edges.edges(data="oriented", default=edges.is_directed()))
        return [(a, b) for a, b, _ in drawn] + [(b, a) for a, b, oriented in drawn if not oriented]
    if isinstance(edges, pd.DataFrame):
        if set(edges.index) != set(edges.columns):
            raise InputError("An adjacency frame needs the same names in its index and columns.")
        return [pair for pair, entry in edges.fillna(0).stack().items() if entry]
    if isinstance(edges, str) or not hasattr(edges, "__iter__"):
        raise InputError(
            "Edges are pairs of names, a networkx graph or an adjacency DataFrame, "
            f"not a {type(edges).__name__}."
        )
    return list(edges)


def run(method: Any, frame: pd.DataFrame, seed: int, timeout: float) -> tuple[Links, float] | None:
    """Return the edges with the CPU seconds that they took, or None if the time ran out."""
    if isinstance(method, Model):
        start = cpu_seconds()
        return found_links(method, frame), cpu_seconds() - start
    # Only a process can be stopped. What it prints must not end up in the command's JSON.
    pool = ProcessPoolExecutor(1, initializer=os.dup2, initargs=(2, 1))
    try:
        job = pool.submit(_timed, method, frame, seed)
        return job.result() if futures.wait([job], timeout).done else None
    finally:
        pool.shutdown(kill_workers=True)


def _timed(method: Any, frame: pd.DataFrame, seed: int) -> tuple[Links, float]:
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if is_peer := isinstance(method, Peer):
        # Loading a package is no cost of a table.
        import_module(method.module)
    start = cpu_seconds()
    return as_pairs(method(frame, seed) if is_peer else method(frame)), cpu_seconds() - start
