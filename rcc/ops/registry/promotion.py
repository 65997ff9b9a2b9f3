"""Moves the champion alias, and tells of each move on its versions in the MLflow UI."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion

from rcc import catalog
from rcc.errors import InputError
from rcc.ops.registry.comparison import Disputed, compare_versions
from rcc.ops.registry.descriptions import describe_versions, promotion_sentence
from rcc.ops.registry.gates import FILES_TAG, check_files, files_hash, is_usable, run_gates
from rcc.ops.registry.history import (
    earlier_champions,
    history,
    move_champion,
    record_manual_move,
    withdrawal,
)
from rcc.ops.registry.policy import Gate
from rcc.ops.registry.shadowing import Shadowing, shadowing
from rcc.ops.registry.versions import CHALLENGER, CHAMPION, Registry
from rcc.ops.tracking import store_errors

# Each move is stored twice in MLflow's tags, and all are read before every move.
_LONGEST_REASON = 20_000


@dataclass(frozen=True)
class Decision:
    """`outcome` is promoted, rolled back, unchanged, would promote, or refused."""

    outcome: str
    version: int
    previous: int | None
    message: str
    gates: list[Gate] = field(default_factory=list)
    shadow: Shadowing | None = None
    # They name users' pairs, so they are shown and never stored.
    disputed: list[Disputed] = field(default_factory=list)


@store_errors()
def promote(
    registry: Registry,
    version: int | None = None,
    *,
    task: str = catalog.DEFAULT_TASK,
    dry_run: bool = False,
    force: bool = False,
    reason: str | None = None,
    traffic: Path | None = None,
) -> Decision:
    """Make the challenger, or `version`, the champion if it passes the gates.

    `traffic` is a capture folder with the challenger's answers as a shadow.
    """
    if force and not (reason or "").strip():
        raise InputError('--force needs a reason for the record: add --reason "...".')
    _check_length(reason)
    name = registry.name_of(task)
    if not dry_run:
        notice_manual_move(registry, name)
    challenger = registry.resolve(
        f"models:/{name}" + (f"/{version}" if version else f"@{CHALLENGER}")
    )
    champion = registry.aliased(CHAMPION, name)
    number, previous = int(challenger.version), int(champion.version) if champion else None
    if number == previous:
        return Decision("unchanged", number, previous, f"Version {number} is already the champion.")
    shadow = None
    if champion is not None and task == catalog.DEFAULT_TASK:
        shadow = shadowing(registry, champion, challenger, traffic)
    gates, disputed = run_gates(registry, task, challenger), list[Disputed]()
    if champion is not None and is_usable(gates):
        winner = shadow.winner if shadow else None
        compared, disputed = compare_versions(registry, task, challenger, champion, winner)
        gates += compared
    if taken_out := withdrawal(registry, history(registry, name), challenger):
        detail = f"{promotion_sentence(taken_out)} Only --force with --reason brings it back."
        gates.append(Gate("has not been rolled back", False, detail))

    def decided(outcome: str, message: str) -> Decision:
        return Decision(outcome, number, previous, message, gates, shadow, disputed)

    failed = [gate.name for gate in gates if not gate.passed]
    # No reason is good enough to serve a model that is damaged or does not load.
    if failed and not (force and is_usable(gates)):
        return decided("refused", f"Version {number} fails: {'; '.join(failed)}.")
    if dry_run:
        return decided("would promote", f"Version {number} would be promoted.")
    event = {
        "action": "promote",
        "forced": bool(failed),
        "reason": reason,
        "gates": list(map(asdict, gates)),
        **_marks(registry, challenger),
    }
    if not move_champion(registry, name, previous, number, event):
        return decided("refused", "Another promotion got there first. Try again.")
    describe_versions(registry, name, number, previous)
    return decided("promoted", f"Version {number} is now the champion.")


@store_errors()
def rollback(
    registry: Registry, reason: str | None = None, task: str = catalog.DEFAULT_TASK
) -> Decision:
    """Withdraw the champion, and restore the one before. Repeating it goes further back."""
    _check_length(reason)
    name = registry.name_of(task)
    notice_manual_move(registry, name)
    champion = registry.aliased(CHAMPION, name)
    current = int(champion.version) if champion else None
    target, passed_over = _rollback_target(registry, name, champion)
    number = int(target.version)
    if not (files := check_files(registry, target)).passed:
        return Decision("refused", number, current, f"Version {number} is damaged.", [files])
    try:
        registry.load(f"models:/{name}/{number}")
    except InputError as error:
        return Decision("refused", number, current, f"Version {number} does not load: {error}")
    event = {
        "action": "rollback",
        "reason": reason,
        "previous_checksum": registry.checksum(champion) if champion else None,
        **_marks(registry, target),
    }
    if not move_champion(registry, name, current, number, event):
        return Decision("refused", number, current, "The champion has just changed. Try again.")
    describe_versions(registry, name, number, current)
    message = f"Version {number} is the champion again.{passed_over}"
    return Decision("rolled back", number, current, message)


def notice_manual_move(registry: Registry, name: str) -> None:
    """Record a move that someone made in MLflow itself, and tell of it on both versions."""
    if move := record_manual_move(registry, name):
        describe_versions(registry, name, move["version"], move["previous"])


def _rollback_target(
    registry: Registry, name: str, champion: ModelVersion | None
) -> tuple[ModelVersion, str]:
    """Return the latest earlier champion that may return, and sentences on any that may not."""
    moves, passed_over = history(registry, name), ""
    for number in dict.fromkeys(earlier_champions(moves)):
        if champion and number == int(champion.version):
            continue
        if (version := registry.version(name, number)) is None:
            passed_over += f" Version {number} has been deleted."
        elif withdrawal(registry, moves, version):
            passed_over += f" Version {number} has been rolled back."
        else:
            return version, passed_over
    if champion is None:
        raise InputError(f"{name} has no champion, and no earlier one to restore.{passed_over}")
    if passed_over:
        raise InputError(f"No champion before version {champion.version} is left.{passed_over}")
    raise InputError(f"There was no champion before version {champion.version}.")


def _marks(registry: Registry, version: ModelVersion) -> dict[str, str | None]:
    """The history keeps these, because a version's own tags can be edited."""
    return {
        "version_checksum": registry.checksum(version),
        FILES_TAG: files_hash(registry.files(version)),
    }


def _check_length(reason: str | None) -> None:
    if len(reason or "") > _LONGEST_REASON:
        raise InputError(f"A reason can have at most {_LONGEST_REASON:,} characters.")
