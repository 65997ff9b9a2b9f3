"""An Optuna study that, killed and resumed, ends as it would have without the kill."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.exceptions import StorageInternalError, UpdateFinishedTrialError
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
from optuna.trial import TrialState

from rcc.support.jobs import progress

Attempt = Callable[[int, optuna.Trial], float | None]

# Optuna's default of 10 would leave all of a default search, of 6 trials, to chance.
_RANDOM_TRIALS = 4
_SHARED_STORAGE = "RCC_OPTUNA_STORAGE"
# A trial in a shared study counts up at this pace, and is dead if its count stands still too long.
_BEAT_SECONDS = 1.0
_SILENT_SECONDS = 20.0


def open_study(folder: Path, name: str) -> optuna.Study:
    """Open a study that minimises. Its name should hash all that its trials depend on.

    The caller holds a lock on that name in its workspace, for as long as it uses the study.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage: str | JournalStorage = os.environ.get(_SHARED_STORAGE, "")
    if not storage:
        folder.mkdir(parents=True, exist_ok=True)
        journal = folder / f"{name}.log"
        if journal.exists():
            # A kill or a full disk can cut off the last entry.
            os.truncate(journal, journal.read_bytes().rfind(b"\n") + 1)
        storage = JournalStorage(
            JournalFileBackend(str(journal), JournalFileOpenLock(str(journal), grace_period=5))
        )
    return optuna.create_study(
        storage=storage,
        study_name=name,
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
        load_if_exists=True,
    )


def finished_trials(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    return study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.PRUNED))


def best_trial(study: optuna.Study, trials: int) -> optuna.trial.FrozenTrial:
    """Return the best of the first `trials`, whatever an earlier and longer search added."""
    complete = [t for t in finished_trials(study)[:trials] if t.state == TrialState.COMPLETE]
    return min(complete, key=lambda trial: trial.values[0])


def fail_killed_trials(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    """Fail and return the running trials that no process works on, wherever they were started."""
    killed = study.get_trials(states=(TrialState.RUNNING,))
    if os.environ.get(_SHARED_STORAGE):
        deadline = time.monotonic() + _SILENT_SECONDS
        while killed and time.monotonic() < deadline:
            time.sleep(_BEAT_SECONDS)
            beats = {trial.number: trial.user_attrs.get("beat") for trial in killed}
            killed = [
                trial
                for trial in study.get_trials(states=(TrialState.RUNNING,))
                if (trial.number, trial.user_attrs.get("beat")) in beats.items()
            ]
    for trial in killed:
        study.tell(trial.number, state=TrialState.FAIL, skip_if_finished=True)
    return killed


def run_trials(
    study: optuna.Study,
    trials: int,
    seed: int,
    first: Mapping[str, Any],
    attempt: Attempt,
) -> None:
    """Run trials until there are enough. The very first one tries `first`.

    `attempt` takes a trial's number and the trial, and returns its loss, or None to prune it.
    """
    for _ in progress(range(len(finished_trials(study)), trials), "Trials"):
        # A process that was suspended may find its trial given up for dead, and runs another.
        while len(finished_trials(study)) < trials:
            with suppress(UpdateFinishedTrialError):
                _run_trial(study, seed, first, attempt)
                break


def _run_trial(study: optuna.Study, seed: int, first: Mapping[str, Any], attempt: Attempt) -> None:
    # Seeding by the count of trials makes a resumed study ask the same questions.
    number = len(finished_trials(study)) + len(study.get_trials(states=(TrialState.RUNNING,)))
    trial_seed = int(np.random.default_rng([seed, number]).integers(2**31))
    study.sampler = optuna.samplers.TPESampler(seed=trial_seed, n_startup_trials=_RANDOM_TRIALS)
    if number == 0 and not study.get_trials(states=(TrialState.WAITING,)):
        study.enqueue_trial(dict(first))
    trial = study.ask()
    with _heartbeat(trial):
        loss = attempt(number, trial)
    state = TrialState.PRUNED if loss is None else TrialState.COMPLETE
    if study.tell(trial, loss, state, skip_if_finished=True).state == TrialState.FAIL:
        raise UpdateFinishedTrialError


@contextmanager
def _heartbeat(trial: optuna.Trial) -> Iterator[None]:
    """Optuna's own heartbeat works only inside `optimize`, and trusts the age of the last beat."""
    done = threading.Event()

    def beat() -> None:
        for number in count():
            if done.wait(_BEAT_SECONDS):
                return
            with suppress(UpdateFinishedTrialError, StorageInternalError):
                trial.set_user_attr("beat", number)

    if os.environ.get(_SHARED_STORAGE):
        threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
