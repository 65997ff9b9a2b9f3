"""The numbered moves of a champion alias: making one safely, and reading what they mean.

MLflow's aliases have no compare-and-swap. Its experiments have unique names, on any database and
through a server, so creating one claims a step. Deleting it then hides it, keeps its name and
freezes its tags. That copy outlives anything done to the registered model. The other, in the
model's tags, outlives `mlflow gc`.
"""

import getpass
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, takewhile
from typing import Any, Literal

from mlflow.entities import Experiment, ViewType
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException
from pydantic import BaseModel, StrictInt

from rcc.errors import InputError
from rcc.ops.registry.versions import CHAMPION, Registry
from rcc.ops.tracking import every_page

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


def history(registry: Registry, name: str) -> list[Move]:
    """Return every move of the champion alias, oldest first.

    A move's `action` is promote, rollback, manual (made in MLflow itself) or lost (no copy of its
    record is left). Those of a deleted or renamed model of this name have `former_model` set.
    """
    ledger, champion = _read(registry, name)
    steps = ledger.steps[:-1] if _is_unfinished(ledger.steps, champion) else ledger.steps
    moves = _chain(steps)
    if champion != (last := moves[-1]["version"] if moves else None):
        is_lost = bool(steps) and steps[-1].move is None
        moves.append(_unrecorded("lost" if is_lost else "manual", last, champion))
    former = [move | {"former_model": True} for steps in ledger.former for move in _chain(steps)]
    return former + moves


def current_moves(moves: list[Move]) -> list[Move]:
    """Return the moves whose numbers are those of today's versions."""
    return [move for move in moves if not move.get("former_model")]


def move_champion(
    registry: Registry, name: str, expected: int | None, version: int, event: Move
) -> bool:
    """Move the alias if it still names `expected`, and return whether this call moved it."""
    move = event | {
        "version": version,
        "previous": expected,
        "who": getpass.getuser(),
        "when": _now(),
    }
    with registry.tracker.lock("promotion"):
        ledger, champion = _settle(registry, name)
        is_next = champion == expected and not _is_unfinished(ledger.steps, champion)
        if not (is_next and (step := ledger.claim(move))):
            # The winner may die half way, so the loser finishes the winner's move.
            _settle(registry, name)
            return False
        _finish(registry, name, ledger, step)
    return True


def record_manual_move(registry: Registry, name: str) -> Move | None:
    """If the alias is not where the last move left it, store that as a move, and return it."""
    ledger, champion = _read(registry, name)
    last = ledger.steps[-1].move if ledger.steps else {"version": None}
    if last is None or last["version"] == champion or _is_unfinished(ledger.steps, champion):
        return None
    move = _unrecorded("manual", last["version"], champion) | {"when": _now()}
    if not (step := ledger.claim(move)):
        return None
    ledger.close(step)
    return move


def _read(registry: Registry, name: str) -> tuple[Ledger, int | None]:
    """The alias is read last: a move made meanwhile then holds the step that we would claim."""
    ledger, champion = Ledger(registry, name), registry.aliased(CHAMPION, name)
    return ledger, int(champion.version) if champion else None


def _settle(registry: Registry, name: str) -> tuple[Ledger, int | None]:
    """Finish a move whose owner died, mend edited tags, and record a move made by hand."""
    ledger, champion = _read(registry, name)
    steps = list(ledger.steps)
    is_whole = all(step.is_tagged and not step.open_claim for step in steps)
    if is_whole and champion == (steps[-1].move["version"] if steps and steps[-1].move else None):
        return ledger, champion
    if _is_unfinished(steps, champion):
        _finish(registry, name, ledger, steps.pop())
    for step in steps:
        ledger.close(step)
    record_manual_move(registry, name)
    return _read(registry, name)


def _finish(registry: Registry, name: str, ledger: Ledger, step: Step) -> None:
    assert step.move
    if registry.version(name, step.move["version"]):
        twice(registry.client.set_registered_model_alias, name, CHAMPION, str(step.move["version"]))
    ledger.close(step)


def _is_unfinished(steps: list[Step], champion: int | None) -> bool:
    """Whether the last step is claimed, and its alias has yet to move."""
    if not steps or not steps[-1].open_claim or not (move := steps[-1].move):
        return False
    # Format 1 wrote the tag before it moved the alias. Now the tag comes after.
    if steps[-1].is_tagged and "format" in move:
        return False
    return bool(move["action"] != "manual" and move["previous"] == champion)


def _chain(steps: list[Step]) -> list[Move]:
    """Return the steps' moves, with one added wherever a move starts from another champion."""
    moves: list[Move] = []
    number, champion = 0, None
    for step in steps:
        if step.move is None:
            continue
        if step.move["previous"] != champion:
            action = "manual" if step.number == number + 1 else "lost"
            moves.append(_unrecorded(action, champion, step.move["previous"]))
        moves.append(step.move)
        number, champion = step.number, step.move["version"]
    return moves


def _unrecorded(action: str, previous: int | None, version: int | None) -> Move:
    """MLflow keeps neither who moved an alias nor when."""
    unknown = dict.fromkeys(("who", "when", "reason"))
    return {"action": action, "version": version, "previous": previous, **unknown}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def withdrawal(registry: Registry, moves: list[Move], version: ModelVersion) -> Move | None:
    """Return the rollback that took this model out, unless it has been forced back since.

    The same model counts under any number, since `dvc repro` registers a deleted one again.
    """
    checksum = registry.checksum(version)

    def is_this(move: Move, side: str) -> bool:
        if checksum and checksum == move.get(f"{side}_checksum"):
            return True
        return not move.get("former_model") and move[side] == int(version.version)

    found = None
    for move in moves:
        if move["action"] == "rollback" and is_this(move, "previous"):
            found = move
        elif move["action"] == "promote" and is_this(move, "version"):
            found = None
    return found


def earlier_champions(moves: list[Move]) -> list[int]:
    """Return the versions that repeated rollbacks would pass through, the latest first."""
    earlier: list[int] = []
    for move in current_moves(moves):
        if move["action"] != "rollback":
            if move["previous"] is not None:
                earlier.insert(0, move["previous"])
        elif move["version"] in earlier:
            del earlier[: earlier.index(move["version"]) + 1]
    return earlier
