"""The registries and files of released workspaces, without running their stages."""

import json
import os
import subprocess
import sys

import pytest

import rcc
from rcc import catalog
from rcc.cli import main
from rcc.ops.registry.gates import verify
from rcc.ops.registry.versions import Registry
from rcc.support.files import read_json
from tests.conftest import ROOT
from tests.released import VERSIONS, assert_model_as_released, reference_of, unpack_workspace

LOAD_AND_REPORT = """
import json, os, sys, warnings

contacts = []
def stay_offline(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        contacts.append(repr(arguments))
        raise OSError("This test is offline.")
sys.addaudithook(stay_offline)

# These add settings of their own when they are imported, by anyone.
import numba, ruamel.yaml, sklearn.ensemble
environment = dict(os.environ)
import mlflow, mlflow.store.tracking.sqlalchemy_store
filters = list(warnings.filters)
if "_RJEM_MALLOC_CONF" in os.environ:  # From Polars, which MLflow imports where it is installed.
    environment["_RJEM_MALLOC_CONF"] = os.environ["_RJEM_MALLOC_CONF"]

import rcc
rcc.load("models:/rcc@champion")

from mlflow.telemetry import get_telemetry_client
print(json.dumps({
    "environment": sorted(os.environ.items() ^ environment.items()),
    "filters": [repr(f) for f in set(warnings.filters) ^ set(filters)],
    "telemetry": get_telemetry_client() is not None,
    "contacts": contacts,
}))
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return unpack_workspace(tmp_path_factory.mktemp("released"))


@pytest.fixture
def registry(root, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(root)
    return Registry.open()


def run_python(folder, *arguments, code=0):
    # MLflow turns its own telemetry off under pytest and CI, so nothing else is inherited.
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


@pytest.mark.parametrize("sample", ["workspace-1", "workspace-2"])
def test_each_model_and_version_answers_as_its_release_did(sample, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(unpack_workspace(tmp_path, sample))
    registry = Registry.open()
    for uri, learner in VERSIONS[sample].items():
        for source in (uri, f"models/{learner}"):
            assert_model_as_released(rcc.load(source), reference_of(registry, uri))
        assert all(check.passed for check in verify(registry, registry.resolve(uri)))


def test_the_versions_and_history_are_listed_as_the_release_did(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(unpack_workspace(tmp_path, "workspace-2"))
    for flags, printed in (([], "listed.json"), (["--history"], "history.json")):
        assert main(["models", "--json", *flags]) == 0
        found = json.loads(capsys.readouterr().out)
        for now, then in zip(found, read_json(tmp_path / printed), strict=True):
            assert now.items() >= then.items()
    assert [move["action"] for move in found] == ["promote", "promote", "rollback"]


def test_a_version_with_the_first_example_plugin_answers_as_it_did(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    root = unpack_workspace(tmp_path, "plugin-1")
    assert "from rcc.pairs import Pair" in (root / "my_plugin.py").read_text()
    # In a process of its own, as a plugin stays in the catalog.
    verified = run_python(root, "-m", "rcc", "verify", "--model", "models:/rcc/1", "--json")
    checks = json.loads(verified.stdout)["checks"]
    assert [check["passed"] for check in checks] == [True, True]


@pytest.mark.parametrize("stage", ["pipelines.fingerprint", "pipelines.train", "registry.register"])
def test_a_stage_of_format_1_says_to_upgrade(root, stage):
    said = run_python(root, "-m", stage, code=2).stderr
    assert "rcc-causal upgrade" in said and "Traceback" not in said


def test_verify_checks_the_answers_of_a_model_without_random_features(registry, monkeypatch):
    version, task = registry.resolve("models:/rcc-arrow/1"), type(catalog.task("arrow"))
    reference = reference_of(registry, "models:/rcc-arrow/1")
    drifted = [score + 0.02 for score in reference["scores"]]
    monkeypatch.setattr(task, "scores", lambda self, answers: drifted)
    checks = {check.name: check.passed for check in verify(registry, version)}
    assert checks == {
        "files match their checksums": True,
        "answers as it did when registered": False,
    }


def test_verify_fails_frequencies_that_it_cannot_draw_again(registry, monkeypatch):
    model = rcc.load("models:/rcc/1")
    monkeypatch.setattr(registry, "load", lambda uri: model)
    monkeypatch.delattr(type(model.featurizer_), "draw")
    _, frequencies, _ = verify(registry, registry.resolve("models:/rcc/1"))
    assert not frequencies.passed and "cannot be checked" in frequencies.detail


def test_loading_a_version_leaves_the_callers_process_as_it_was(root):
    done = run_python(root, "-c", LOAD_AND_REPORT)
    untouched = {"environment": [], "filters": [], "telemetry": False, "contacts": []}
    assert json.loads(done.stdout) == untouched, done.stdout
    assert done.stderr == ""
