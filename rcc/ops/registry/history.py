"""The history of the champion alias: moving it safely, and reading what the moves mean."""

import getpass
from datetime import UTC, datetime

from mlflow.entities.model_registry import ModelVersion

from rcc.ops.registry.ledger import Ledger, Move, Step, twice
from rcc.ops.registry.versions import CHAMPION, Registry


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
