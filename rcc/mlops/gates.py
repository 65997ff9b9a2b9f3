"""What a challenger must pass, as set in `registry/policy.yaml`."""

import json
import subprocess
import sys
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from pydantic import Field, NonNegativeInt, PositiveInt

from rcc import catalog
from rcc.errors import InputError
from rcc.evaluation.metrics import bootstrap_interval
from rcc.mlops.params import read_yaml
from rcc.mlops.registry import Registry
from rcc.mlops.workspace import POLICY
from rcc.settings import Settings
from rcc.task import Task

_PROBE_SECONDS = 600
_PROBED = {
    "reference_error": "error on its reference inputs",
    "swap_error": "asymmetry under mirroring",
    "row_order_error": "change when rows are reordered",
    "milliseconds": "milliseconds an answer",
}


class GateSet(Settings):
    seed: NonNegativeInt
    items: PositiveInt
    simulate: dict[str, Any] = Field(default_factory=dict)


class Limits(Settings):
    max_reference_error: float
    max_swap_error: float
    max_row_order_error: float = 0.01
    max_milliseconds: float
    min_score: float
    max_calibration_error: float
    max_drop: float
    gate_set: GateSet


class Policy(Settings):
    format_version: Literal[1]
    pairs: Limits
    graph: Limits
    arrow: Limits


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool
    detail: str


def run_gates(
    registry: Registry, task_name: str, challenger: ModelVersion, champion: ModelVersion | None
) -> list[Gate]:
    """The first gate says whether the challenger loads."""
    policy = Policy.parse(read_yaml(registry.tracker.root / POLICY), str(POLICY))
    task, limits = catalog.task(task_name), getattr(policy, task_name)
    gates = _probe(registry, challenger, limits)
    if not gates[0].passed:
        return gates
    figures = registry.metrics(challenger)
    gates.append(
        _at_least(f"test {task.metric}", figures.get(f"test.{task.metric}"), limits.min_score)
    )
    error = figures.get("test.calibration_error")
    gates.append(_at_most("test calibration error", error, limits.max_calibration_error))
    if champion is not None:
        gates.append(_no_worse(registry, task, challenger, champion, limits))
    return gates


def _probe(registry: Registry, version: ModelVersion, limits: Limits) -> list[Gate]:
    name = "loads in a fresh process"
    try:
        command = [sys.executable, "-m", "rcc.mlops.probe", str(registry.files(version))]
        probe = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_SECONDS)
    except (InputError, subprocess.TimeoutExpired) as error:
        return [Gate(name, False, str(error))]
    if probe.returncode:
        return [Gate(name, False, probe.stderr.strip().rpartition("\n")[2])]
    found = json.loads(probe.stdout.splitlines()[-1])
    measured = [
        _at_most(title, found[key], getattr(limits, f"max_{key}"))
        for key, title in _PROBED.items()
        if key in found
    ]
    return [Gate(name, True, "yes"), *measured]


def _no_worse(
    registry: Registry, task: Task, challenger: ModelVersion, champion: ModelVersion, limits: Limits
) -> Gate:
    name, gate_set = "no worse than the champion", limits.gate_set
    simulator = task.simulator.parse(gate_set.simulate, f"{POLICY}: gate_set.simulate")
    corpus = task.sample(simulator, range(gate_set.items), gate_set.seed, "gate")
    try:
        new, old = (
            task.hits(registry.load(f"models:/{v.name}/{v.version}"), corpus)
            for v in (challenger, champion)
        )
    except InputError as error:
        return Gate(name, False, f"cannot be compared: {error}")
    low, high = bootstrap_interval(new - old, np.ones(len(new)), np.arange(len(new)).astype(str))
    detail = (
        f"{task.metric} {new.mean():.3f} against {old.mean():.3f} on {len(new):,} items; "
        f"difference {low:+.3f} to {high:+.3f} (95%)"
    )
    return Gate(name, high >= 0 and low >= -limits.max_drop, detail)


def _at_most(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value <= limit, f"{value:.3g} (at most {limit:g})")


def _at_least(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value >= limit, f"{value:.3g} (at least {limit:g})")
