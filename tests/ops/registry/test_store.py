"""A store that is crowded, damaged, oddly placed, or tidied by hand."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest
from sqlalchemy import text

import rcc
from rcc.data.collections.public import data_folder
from rcc.errors import InputError
from rcc.ops.pipeline.tuning import Search
from rcc.ops.registry.gates import _probe, check_files, lineage
from rcc.ops.registry.history import history
from rcc.ops.registry.policy import Limits
from rcc.ops.registry.promotion import rollback
from rcc.ops.registry.registration import Candidate, register
from rcc.ops.registry.versions import Registry
from rcc.ops.tracking import Tracker
from rcc.ops.workspace import find_root, share_benchmarks
from rcc.training.evaluation import Report
from tests.conftest import ROOT
from tests.released import unpack_workspace


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack_workspace(tmp_path_factory.mktemp("released"))


@pytest.fixture
def workspace(released, tmp_path, monkeypatch):
    for name in ("MLFLOW_TRACKING_URI", "RCC_WORKSPACE", "DVC_ROOT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(shutil.copytree(released, tmp_path / "workspace"))
    return tmp_path / "workspace"


def insert(registry, table, rows):
    """The client would take minutes over so many."""
    columns = list(rows[0])
    values = ", ".join(f":{column}" for column in columns)
    with registry.client._tracking_client.store.engine.begin() as database:
        database.execute(
            text(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({values})"), rows
        )


def test_registering_outlasts_a_deleted_run_and_experiment(registry, released, tmp_path):
    client, root = registry.client, registry.tracker.root
    manifests = sorted(released.glob("registry/store/artifacts/models/*/*/*/model/manifest.json"))
    model = rcc.load(
        next(m.parent for m in manifests if json.loads(m.read_text())["task"] == "pairs")
    )
    rcc.save(model, tmp_path / "model")

    def register_with(accuracy):
        (tmp_path / "metrics.json").write_text(json.dumps({"test": {"accuracy": accuracy}}))
        candidate = Candidate(tmp_path / "model", tmp_path, ROOT / "registry/model.py")
        version = register(registry, candidate)
        assert registry.figures(version)["test.accuracy"] == accuracy
        return version

    first = register_with(0.6)
    assert root in registry.files(first).parents
    assert all(gate.passed for gate in _probe(registry, first, Limits(max_milliseconds=1e6)))
    assert [path.name for path in root.parents[1].iterdir()] == [root.parent.name]
    client.delete_run(first.run_id)
    assert register_with(0.7).version == first.version
    client.delete_experiment(registry.tracker.experiment_id())
    assert check_files(registry, first).passed
    with registry.tracker.run("later", {}) as run:
        registry.tracker.log(run, {}, {"score": 1})
    client.delete_logged_model(first.source.removeprefix("models:/"))
    assert register_with(0.8).version == first.version

    client.set_model_version_tag(first.name, first.version, "feature_seed", "seven")
    client.delete_run(first.run_id)
    client._tracking_client.store._hard_delete_run(first.run_id)
    (listed,) = (v for v in registry.describe() if v["run_id"] == first.run_id)
    assert (listed["metrics"], listed["feature_seed"]) == ({}, None)
    assert lineage(registry, first)["corpus_hash"] == model.info_["corpus_hash"]


def test_a_crowded_store_shows_all_of_ours_and_none_of_theirs(shelf):
    shelf.promote_new(0, 1)
    times = {"creation_time": 1, "last_updated_time": 2**42}
    others = [f"{prefix}{n}" for prefix in ("another", "rcc-theirs") for n in range(1000)]
    versions = [(name, 1) for name in others] + [(shelf.name, n) for n in range(3, 10_101)]
    insert(shelf, "registered_models", [{"name": name, **times} for name in others])
    common = times | {"current_stage": "None", "status": "READY", "source": "nowhere"}
    insert(shelf, "model_versions", [{"name": m, "version": n, **common} for m, n in versions])
    try:
        listed = shelf.describe()
        assert [v["version"] for v in listed if v["name"] == shelf.name] == list(range(1, 10_101))
        assert not {v["name"] for v in listed} & set(others)
        assert [v["version"] for v in listed if v["aliases"]] == [2]
        assert rollback(shelf).version == shelf.champion() == 1
        with pytest.raises(InputError, match="has no"):
            shelf.resolve(f"models:/{shelf.name}/{10**20}")
    finally:
        with shelf.client._tracking_client.store.engine.begin() as database:
            for table in ("model_versions", "registered_models"):
                database.execute(text(f"DELETE FROM {table} WHERE creation_time = 1"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:50],
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1],
        lambda data: data[:8192] + b"?" * 8192 + data[16384:],
    ],
    ids=["emptied", "header", "half", "last byte", "overwritten"],
)
def test_a_damaged_database_gets_one_line_and_is_left_alone(workspace, cli, damage):
    database = workspace / "mlflow.db"
    database.write_bytes(damaged := damage(database.read_bytes()))
    code, _, errors = cli("models")
    assert code == 2 and errors.count("\n") == 1 and "mlflow.db is damaged" in errors
    assert database.read_bytes() == damaged


def test_a_store_that_fails_later_gets_one_line(workspace, cli):
    Tracker()
    with closing(sqlite3.connect(workspace / "mlflow.db")) as database:
        database.execute("DROP TABLE registered_model_aliases")
    for command in ("models", "promote", "rollback"):
        code, _, errors = cli(command)
        assert code == 2 and errors.count("\n") == 1 and "The MLflow store failed" in errors


def test_a_moved_workspace_finds_its_files_though_the_experiment_was_renamed(workspace):
    tracker = Tracker()
    tracker.client.rename_experiment(tracker.experiment_id(), "last year")
    moved = workspace.rename(workspace.with_name("moved? %25"))
    registry = Registry.open(moved)
    assert moved in registry.files(registry.resolve("models:/rcc@champion")).parents


def test_a_history_of_the_last_release_goes_on_in_the_new_format(workspace):
    registry = Registry.open()
    before = history(registry, "rcc")
    champion = before[-1]["version"]
    registry.client.delete_registered_model_alias("rcc", "champion")
    assert rollback(registry).version == champion
    *kept, manual, restored = history(registry, "rcc")
    assert kept == before and not any("format" in move for move in kept)
    assert (manual["action"], restored["action"], restored["format"]) == ("manual", "rollback", 2)


def test_another_dvc_project_is_not_taken_for_the_workspace(workspace, tmp_path, monkeypatch):
    (tmp_path / "dvc.yaml").touch()
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    assert find_root() == workspace
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no workspace here"):
        find_root()
    # Nor is a workspace whose stage calls the tool in a second one.
    monkeypatch.setenv("DVC_ROOT", str(workspace))
    monkeypatch.chdir(second := shutil.copytree(workspace, workspace / "second"))
    assert find_root() == second


@pytest.mark.parametrize("inside", ["", "workspace"], ids=["whole project", "one folder"])
@pytest.mark.parametrize("chosen", ["", "../public"])
def test_a_temporary_copy_uses_the_real_store_and_benchmarks(
    workspace, monkeypatch, inside, chosen
):
    project = workspace.parent if inside else workspace
    copy = project / ".dvc/tmp/exps/standalone/tmp1" / inside
    shutil.copytree(workspace, copy, ignore=shutil.ignore_patterns(".dvc", "store"))
    monkeypatch.setenv("DVC_ROOT", str(project))
    monkeypatch.setenv("RCC_DATA_DIR", chosen)
    monkeypatch.chdir(copy)
    share_benchmarks()
    assert find_root() == workspace
    assert data_folder() == workspace / (chosen or "data/public")


@dataclass(frozen=True)
class QuickSearch(Search):
    """`read` holds one item for each attempt that may run before the kill."""

    def _attempt(self, settings, share):
        self.read.pop()
        return Report({"accuracy": 0.7, "log_loss": 1 / settings["n_estimators"]}), 100


def test_a_killed_search_resumes_under_another_hostname(registry, monkeypatch):
    root, space = registry.tracker.root, {"n_estimators": list(range(1, 500))}
    monkeypatch.setattr("rcc.ops.pipeline.tuning.log_summary", lambda *_: None)

    def search(tracker, attempts, inputs):
        return QuickSearch("rcc", {}, space, [None] * attempts, 0, "abc").run(tracker, 3, inputs)

    close = registry.client.set_terminated
    with monkeypatch.context() as patch, pytest.raises(IndexError):
        # A killed process closes none of its runs.
        patch.setattr(
            registry.client, "set_terminated", lambda *how: "FAILED" in how or close(*how)
        )
        search(registry.tracker, 3, "killed")
    monkeypatch.setattr("socket.gethostname", lambda: "another")
    tracker = Tracker(root)
    assert search(tracker, 9, "killed") == search(tracker, 9, "whole")
    runs = tracker.client.search_runs([tracker.experiment_id()], "tags.learner = 'rcc'")
    unfinished = {r.info.run_name: r.info.status for r in runs if r.info.status != "FINISHED"}
    assert "RUNNING" not in unfinished.values()
    assert unfinished["tune rcc"] == unfinished["rcc trial 2"] == "KILLED"
