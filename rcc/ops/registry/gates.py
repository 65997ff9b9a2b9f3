"""The gates that a challenger must pass, and their limits in `registry/policy.yaml`."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mlflow.entities.model_registry import ModelVersion
from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt
from scipy.stats import binom

from rcc import catalog
from rcc.data.shards.store import shard_name
from rcc.errors import InputError
from rcc.ops.paths import OWN, POLICY, REAL, STORE
from rcc.ops.registry.verification import Gate, check_files
from rcc.ops.registry.versions import Registry, uri_of
from rcc.ops.tracking.store import Tracker
from rcc.ops.workspace import load_workspace_plugins
from rcc.stats.intervals import bootstrap_interval
from rcc.support.environment import own_environment
from rcc.support.files import hash_value, staged_folder
from rcc.support.settings import Settings, read_yaml
from rcc.training.evaluation import Hits

# It ends a probe that hangs, and leaves one time to compile every kernel.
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
    own_pairs: str | None = None

    def frozen(self, tracker: Tracker, task_name: str) -> Any:
        """Draw the set once and keep it, so that a later simulator cannot move the bar."""
        task = catalog.task(task_name)
        key = hash_value(self.model_dump(exclude={"own_pairs"}))[:16]
        folder = tracker.root / STORE / "gate" / f"{task_name}-{key}"
        with tracker.lock("gate"):
            if not folder.exists():
                simulator = task.simulator.parse(self.simulate, f"{POLICY}: gate_set.simulate")
                with staged_folder(folder) as staging:
                    drawn = task.sample(simulator, range(self.items), self.seed, "gate")
                    task.write_shard(drawn, staging / shard_name(0))
        return task.read(folder)

    def own(self, root: Path, task_name: str) -> Any:
        """Return the user's own items, if any. None of them may be among those trained on."""
        if self.own_pairs is None:
            return None
        return catalog.task(task_name).read_gate_set(root / self.own_pairs, root / OWN)


class Limits(Settings):
    """The defaults serve a task that has no section in the file."""

    max_reference_error: float = 0.01
    max_swap_error: float = 0
    max_row_order_error: float = 0.01
    max_milliseconds: float = 250
    min_score: float = 0.55
    max_calibration_error: float = 0.15
    min_family_accuracy: float = 0
    min_real_accuracy: float = 0.5
    max_drop: float = 0.04
    gate_set: GateSet = GateSet(seed=0, items=2000)


class Policy(Settings):
    """Each further key is a task's name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Limits]

    format_version: Literal[1]


def read_limits(root: Path, task: str) -> Limits:
    sections = Policy.parse(read_yaml(root / POLICY), str(POLICY)).__pydantic_extra__
    load_workspace_plugins(root)
    if unknown := sorted(sections.keys() - catalog.TASKS.keys()):
        raise InputError(f"{POLICY}: {unknown[0]}: unknown key; check its spelling.")
    return sections.get(task, Limits())


def run_gates(
    registry: Registry,
    task_name: str,
    challenger: ModelVersion,
    champion: ModelVersion | None,
    shadow_winner: str | None = None,
) -> list[Gate]:
    """Stop at a failure of the first two gates, which say whether the challenger can be used."""
    task, limits = catalog.task(task_name), read_limits(registry.tracker.root, task_name)
    gates = [check_files(registry, challenger)]
    if gates[0].passed:
        gates += _probe(registry, challenger, limits)
    if not is_usable(gates):
        return gates
    try:
        figures = registry.figures(challenger)
    except InputError as lost:
        gates.append(Gate("its scores can be read", False, str(lost)))
        figures = registry.metrics(challenger)
    gates.append(
        _at_least(f"test {task.metric}", figures.get(f"test.{task.metric}"), limits.min_score)
    )
    error = figures.get("test.calibration_error")
    gates.append(_at_most("test calibration error", error, limits.max_calibration_error))
    gates += _family_floor(figures, limits.min_family_accuracy)
    gates += _real_floor(figures, limits.min_real_accuracy)
    if champion is not None:
        gates += _compare(
            registry, task_name, challenger, champion, limits, shadow_winner == "challenger"
        )
    if shadow_winner:
        detail = f"the {shadow_winner} was right significantly more often"
        gates.append(Gate("no worse as a shadow", shadow_winner == "challenger", detail))
    return gates


def is_usable(gates: list[Gate]) -> bool:
    return all(gate.passed for gate in gates[:2])


def _probe(registry: Registry, version: ModelVersion, limits: Limits) -> list[Gate]:
    name = "loads in a fresh process"
    try:
        command = [sys.executable, "-m", "rcc.ops.registry.probe", str(registry.files(version))]
        probe = subprocess.run(
            command, capture_output=True, text=True, timeout=_PROBE_SECONDS, env=own_environment()
        )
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


def _family_floor(figures: dict[str, float], floor: float) -> list[Gate]:
    """A family fails only if it is below the floor by a binomial test, at 5% over them all."""
    prefix = "test.pairs_by_family."
    sizes = {key.removeprefix(prefix): n for key, n in figures.items() if key.startswith(prefix)}
    if not sizes:
        return []
    families = {family: figures[f"test.accuracy_by_family.{family}"] for family in sizes}
    p_values = {
        family: binom.cdf(families[family] * size + 0.5, size, floor)
        for family, size in sizes.items()
    }
    worst = min(p_values, key=p_values.__getitem__)
    detail = (
        f"weakest is {worst}: {families[worst]:.2f} on {sizes[worst]:.0f} pairs (floor {floor:g})"
    )
    return [Gate("each family's accuracy", bool(p_values[worst] > 0.05 / len(p_values)), detail)]


def _real_floor(figures: dict[str, float], floor: float) -> list[Gate]:
    if "real.accuracy" not in figures:
        return []
    found, low, high = (figures[f"real.accuracy{end}"] for end in ("", "_low", "_high"))
    detail = f"{found:.3f}, from {low:.3f} to {high:.3f} (floor {floor:g})"
    return [Gate("accuracy on held-out real pairs", high >= floor, detail)]


def _compare(
    registry: Registry,
    task_name: str,
    challenger: ModelVersion,
    champion: ModelVersion,
    limits: Limits,
    wins_on_real: bool,
) -> list[Gate]:
    name, task = "no worse than the champion", catalog.task(task_name)
    try:
        models = [registry.load(uri_of(version)) for version in (challenger, champion)]
    except InputError as error:
        return [Gate(name, False, f"cannot be compared: {error}")]
    root, gates = registry.tracker.root, []

    def difference(corpus: Any) -> _Difference:
        return _Difference.of(*(task.hits(model, corpus) for model in models))

    # A few pairs can show that a model is worse, but never that it is nearly as good.
    if (root / REAL / "test").is_dir() and (
        real := task.held_out_real(root / REAL / "test", models)
    ):
        found = difference(real)
        gates.append(Gate("no worse on held-out real pairs", found.high >= 0, found.detail))
        wins_on_real |= found.low > 0
    if own := limits.gate_set.own(root, task_name):
        found = difference(own)
        gates.append(Gate("no worse on your own pairs", found.high >= 0, found.detail))
    found = difference(limits.gate_set.frozen(registry.tracker, task_name))
    passed = (found.high >= 0 or wins_on_real) and found.low >= -limits.max_drop
    return [Gate(name, passed, found.detail), *gates]


class _Difference(NamedTuple):
    """The paired bootstrap's 95% interval of the challenger's score less the champion's."""

    low: float
    high: float
    detail: str

    @classmethod
    def of(cls, new: Hits, old: Hits) -> "_Difference":
        low, high = bootstrap_interval(new.values - old.values, new.weights, new.groups)
        detail = (
            f"{new.mean:.3f} against {old.mean:.3f} "
            f"on {len(new.values):,} items; difference {low:+.3f} to {high:+.3f} (95%)"
        )
        return cls(low, high, detail)


def _at_most(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value <= limit, f"{value:.3g} (at most {limit:g})")


def _at_least(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value >= limit, f"{value:.3g} (at least {limit:g})")
