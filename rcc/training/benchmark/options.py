"""Refuses an option that the task of a benchmark would ignore."""

from typing import Any

from rcc.errors import InputError


def check_options(task: str, for_pairs: dict[str, Any], for_graphs: dict[str, Any]) -> None:
    if task not in ("pairs", "graph"):
        raise InputError(f"The task of a benchmark is pairs or graph, not {task!r}.")
    other, options = ("graph", for_graphs) if task == "pairs" else ("pairs", for_pairs)
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} is only for --task {other}.")
