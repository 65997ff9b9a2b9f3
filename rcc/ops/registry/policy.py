"""The limits in `registry/policy.yaml`, and the record of a check against them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt

from rcc import catalog
from rcc.data.shards.store import shard_name
from rcc.errors import InputError
from rcc.models.classifiers.promise import PROMISE
from rcc.ops.paths import POLICY, STORE
from rcc.ops.tracking import Tracker
from rcc.ops.workspace import load_workspace_plugins
from rcc.support.files import hash_value, staged_folder
from rcc.support.settings import Settings, read_yaml


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool
    detail: str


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

    def own(self, root: Path, task_name: str, models: list[Any]) -> Any:
        """Return the user's own items, if any. None of them may be among those trained on."""
        if self.own_pairs is None:
            return None
        return catalog.task(task_name).read_gate_set(root / self.own_pairs, models)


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
    min_claims_right: float = PROMISE
    max_drop: float = 0.04
    max_slice_drop: float = 0.25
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
