import threading

import pytest
from optuna.trial import TrialState

from rcc.ops.pipeline.stages.transduce import fit_simulator
from rcc.ops.pipeline.study import (
    best_trial,
    fail_killed_trials,
    finished_trials,
    open_study,
    run_trials,
)
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother


class KilledError(Exception):
    pass


def search(folder, killed_in=None, during=lambda: None, trials=8):
    def attempt(number, trial):
        x = trial.suggest_float("x", -1, 1)
        if number == killed_in:
            raise KilledError
        during()
        return x**2

    study = open_study(folder, folder.name)
    fail_killed_trials(study)
    run_trials(study, trials, 3, {"x": 0.5}, attempt)
    return study


@pytest.fixture(params=["journal", "sqlite", pytest.param("postgresql", marks=pytest.mark.system)])
def storage(request, tmp_path, monkeypatch):
    shared = {"journal": "", "sqlite": f"sqlite:///{tmp_path}/optuna.db"}.get(request.param)
    if shared is None:
        shared = request.getfixturevalue("new_database")()
    monkeypatch.setenv("RCC_OPTUNA_STORAGE", shared)
    monkeypatch.setattr("rcc.ops.pipeline.study._BEAT_SECONDS", 0.02)
    monkeypatch.setattr("rcc.ops.pipeline.study._SILENT_SECONDS", 0.1)


def test_a_resumed_study_equals_an_uninterrupted_one(tmp_path, storage):
    for killed_in in (0, 2, 6):
        with pytest.raises(KilledError):
            search(tmp_path / "killed", killed_in)
    resumed, whole = search(tmp_path / "killed"), search(tmp_path / "whole")
    settings = [trial.params for trial in finished_trials(whole)]
    assert [trial.params for trial in finished_trials(resumed)] == settings
    assert len({params["x"] for params in settings}) == 8
    assert not resumed.get_trials(states=(TrialState.RUNNING,))


@pytest.mark.parametrize(
    "storage", ["sqlite", pytest.param("postgresql", marks=pytest.mark.system)], indirect=True
)
def test_a_second_workspace_leaves_a_live_trial_alone(tmp_path, storage, monkeypatch):
    monkeypatch.setattr("rcc.ops.pipeline.study._SILENT_SECONDS", 120)
    started, joined = threading.Event(), threading.Event()

    def wait():
        started.set()
        joined.wait(120)

    first = threading.Thread(target=search, args=[tmp_path / "one/study", None, wait, 3])
    first.start()
    assert started.wait(120)
    study = search(tmp_path / "two/study", trials=3)
    joined.set()
    first.join()
    assert [trial.state for trial in study.trials] == [TrialState.COMPLETE] * 4


def test_a_trial_given_up_for_dead_is_run_again(tmp_path):
    study, given_up = open_study(tmp_path, "study"), []

    def attempt(number, trial):
        if not given_up:
            given_up.extend(fail_killed_trials(study))
        return trial.suggest_float("x", -1, 1)

    run_trials(study, 1, 3, {"x": 0.5}, attempt)
    assert [trial.state for trial in study.trials] == [TrialState.FAIL, TrialState.COMPLETE]


def test_fewer_trials_ignore_what_a_longer_search_found(tmp_path):
    assert best_trial(search(tmp_path), 1).params == {"x": 0.5}


def test_the_transductive_fit_moves_towards_the_unlabelled_pairs(tmp_path):
    start = Mother(simulator="paper", rows=Rows(fewest=200, typical=200, most=200)).with_paper(
        {"max_noise": 5.0}
    )
    unlabelled = start.with_paper({"max_noise": 0.2}).sample(20, seed=9).pairs
    first, best = (fit_simulator(start, unlabelled, 40, n, 0, tmp_path / "fit") for n in (1, 12))
    assert best["distance"] < first["distance"]
    assert best["parameters"]["max_noise"] <= 2
