"""What a challenger must pass, as set in `registry/policy.yaml`."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from pydantic import PositiveInt

from rcc.corpus import Corpus
from rcc.errors import InputError
from rcc.evaluation.metrics import bootstrap_interval
from rcc.evaluation.report import predict_outcomes
from rcc.mlops.params import read_yaml
from rcc.mlops.registry import Registry
from rcc.mlops.workspace import POLICY
from rcc.settings import Settings
from rcc.simulate.mother import Mother

_PROBE_SECONDS = 600


class GateSet(Settings):
    seed: int
    pairs: PositiveInt
    mother: Mother


class Policy(Settings):
    format_version: Literal[1]
    max_reference_error: float
    max_swap_error: float
    max_row_order_error: float
    max_milliseconds_a_pair: float
    min_accuracy: float
    max_calibration_error: float
    max_accuracy_drop: float
    gate_set: GateSet


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool
    detail: str


def load_policy(root: Path) -> Policy:
    return Policy.parse(read_yaml(root / POLICY), str(POLICY))


def run_gates(
    registry: Registry, challenger: ModelVersion, champion: ModelVersion | None
) -> list[Gate]:
    policy = load_policy(registry.tracker.root)
    gates = probe_gates(registry, challenger, policy)
    if not gates[0].passed:
        return gates
    figures = registry.metrics(challenger)
    gates.append(_at_least("test accuracy", figures.get("test.accuracy"), policy.min_accuracy))
    error = figures.get("test.calibration_error")
    gates.append(_at_most("test calibration error", error, policy.max_calibration_error))
    if champion is not None:
        gates.append(_no_worse(registry, challenger, champion, policy))
    return gates


def probe_gates(registry: Registry, version: ModelVersion, policy: Policy) -> list[Gate]:
    """The first gate says whether the version loads at all."""
    name = "loads in a fresh process"
    try:
        command = [sys.executable, "-m", "rcc.mlops.probe", str(registry.files(version))]
        probe = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_SECONDS)
    except (InputError, subprocess.TimeoutExpired) as error:
        return [Gate(name, False, str(error))]
    if probe.returncode:
        return [Gate(name, False, probe.stderr.strip().rpartition("\n")[2])]
    found = json.loads(probe.stdout.splitlines()[-1])
    return [
        Gate(name, True, "yes"),
        _at_most(
            "error on its reference pairs", found["reference_error"], policy.max_reference_error
        ),
        _at_most("asymmetry when columns swap", found["swap_error"], policy.max_swap_error),
        _at_most(
            "change when rows are reordered", found["row_order_error"], policy.max_row_order_error
        ),
        _at_most(
            "milliseconds a pair", found["milliseconds_a_pair"], policy.max_milliseconds_a_pair
        ),
    ]


def _gate_set(policy: Policy) -> Corpus:
    return policy.gate_set.mother.sample(policy.gate_set.pairs, policy.gate_set.seed, "gate")


def _no_worse(
    registry: Registry, challenger: ModelVersion, champion: ModelVersion, policy: Policy
) -> Gate:
    name = "no worse than the champion"
    corpus = _gate_set(policy)
    try:
        new, old = (
            predict_outcomes(registry.load(f"models:/{v.name}/{v.version}"), corpus).causal
            for v in (challenger, champion)
        )
    except InputError as error:
        return Gate(name, False, f"cannot be compared: {error}")
    low, high = bootstrap_interval(new.hits - old.hits, new.weights, new.groups)
    new_accuracy, old_accuracy = (
        np.average(side.hits, weights=side.weights) for side in (new, old)
    )
    detail = (
        f"accuracy {new_accuracy:.3f} against {old_accuracy:.3f} on {len(new.labels):,} pairs; "
        f"difference {low:+.3f} to {high:+.3f} (95%)"
    )
    return Gate(name, high >= 0 and low >= -policy.max_accuracy_drop, detail)


def _at_most(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value <= limit, f"{value:.3g} (at most {limit:g})")


def _at_least(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value >= limit, f"{value:.3g} (at least {limit:g})")
