"""Where the numbered moves of a champion alias are stored. Each is stored twice.

MLflow's aliases have no compare-and-swap. Its experiments have unique names, on any database and
through a server, so creating one claims a step. Deleting it then hides it, keeps its name and
freezes its tags. That copy outlives anything done to the registered model. The other, in the
model's tags, outlives `mlflow gc`.
"""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count, takewhile
from typing import Any, Literal

from mlflow.entities import Experiment, ViewType
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException
from pydantic import BaseModel, StrictInt

from rcc.errors import InputError
from rcc.ops.registry.versions import Registry
from rcc.ops.tracking.store import every_page

Move = dict[str, Any]

# Format 1 had no number, no manual moves and no record in several parts.
_FORMAT = 2
_CLAIM_KEY = "record"
_TAG_KEY = re.compile(r"history\.(\d{6})")
# PostgreSQL holds no longer tag of a registered model.
_LONGEST_TAG = 5000


class _Gate(BaseModel):
    name: str
    passed: bool


class _Record(BaseModel):
    action: Literal["promote", "rollback", "manual"]
    version: StrictInt | None
    previous: StrictInt | None
    who: str | None
    when: str
    reason: str | None = None
    gates: list[_Gate] = []


@dataclass(frozen=True)
class Step:
    """`move` is None if no copy can be read. `open_claim` is set until a move has been closed."""

    number: int
    move: Move | None
    open_claim: str | None = None
    is_tagged: bool = False


class Ledger:
    """The steps of a registered model, as they stood when this object was made."""

    def __init__(self, registry: Registry, name: str) -> None:
        self._client, self._name = registry.client, name
        claims = self._read_claims()
        self._model: RegisteredModel | None = registry.registered_model(name)
        created = self._model.creation_timestamp if self._model else None
        self._prefix = f"{name} ({created}) champion move "
        self.steps = _merge(claims.pop(created, {}), self._model.tags if self._model else {})
        # The steps of models that had this name, and were deleted or renamed.
        self.former = [_merge(claims[key], {}) for key in sorted(claims, key=str)]

    def claim(self, move: Move) -> Step | None:
        """Take the next step, unless someone else has."""
        number = self.steps[-1].number + 1 if self.steps else 1
        name, move = f"{self._prefix}{number}", move | {"format": _FORMAT}
        try:
            claim = self._client.create_experiment(name, tags=_encode(_CLAIM_KEY, move))
        except MlflowException:
            if self._client.get_experiment_by_name(name) is None:
                raise
            return None
        return Step(number, move, claim)

    def close(self, step: Step) -> None:
        """Write the step's second copy if it is missing or was edited, and hide its claim."""
        if step.move and not step.is_tagged:
            for key, text in _encode(f"history.{step.number:06d}", step.move).items():
                twice(self._client.set_registered_model_tag, self._name, key, text)
        if step.open_claim:
            with suppress(MlflowException):
                self._client.delete_experiment(step.open_claim)

    def _read_claims(self) -> dict[int | None, dict[int, Experiment]]:
        pattern = re.compile(rf"{re.escape(self._name)} \((\d+)\) champion move (\d+)")
        claims: dict[int | None, dict[int, Experiment]] = {}
        for experiment in every_page(
            self._client.search_experiments,
            view_type=ViewType.ALL,
            filter_string=f"name LIKE '{self._name} (%) champion move %'",
            order_by=["experiment_id"],
        ):
            if found := pattern.fullmatch(experiment.name):
                claims.setdefault(int(found[1]), {})[int(found[2])] = experiment
        return claims


def twice(write: Callable[..., None], *arguments: str) -> None:
    """Two processes that finish the same move may collide in writing the same value."""
    try:
        write(*arguments)
    except MlflowException:
        write(*arguments)


def _merge(claims: Mapping[int, Experiment], tags: Mapping[str, str]) -> list[Step]:
    tagged = {
        int(found[1]): move
        for key in tags
        if (found := _TAG_KEY.fullmatch(key)) and (move := _decode(key, tags))
    }
    steps = []
    for number in sorted(claims.keys() | tagged.keys()):
        claim, copy = claims.get(number), tagged.get(number)
        move = (_decode(_CLAIM_KEY, claim.tags) if claim else None) or copy
        # A claim that was hidden and then restored has a later time of update.
        is_open = (
            claim is not None
            and claim.lifecycle_stage == "active"
            and claim.last_update_time == claim.creation_time
        )
        steps.append(
            Step(number, move, claim.experiment_id if claim and is_open else None, copy == move)
        )
    return steps


def _encode(key: str, move: Move) -> dict[str, str]:
    text = json.dumps(move)
    return {
        _part(key, index): text[start : start + _LONGEST_TAG]
        for index, start in enumerate(range(0, len(text), _LONGEST_TAG))
    }


def _decode(key: str, tags: Mapping[str, str]) -> Move | None:
    keys = takewhile(tags.__contains__, (_part(key, index) for index in count()))
    try:
        move = json.JSONDecoder().raw_decode("".join(tags[key] or "" for key in keys))[0]
    except ValueError:
        return None
    if not isinstance(move, dict):
        return None
    if isinstance(stored := move.get("format", 1), int) and stored > _FORMAT:
        raise InputError("A newer rcc-causal wrote this registry's history. Upgrade to use it.")
    try:
        datetime.fromisoformat(_Record.model_validate(move).when)
    except ValueError:
        return None
    return move


def _part(key: str, index: int) -> str:
    return f"{key}.{index}" if index else key
