"""The registry and the files of a workspace of the last release, without running its stages."""

import ast
import json
import os
import subprocess
import sys

import pytest

import rcc
from rcc import catalog
from rcc.ops.registry.verification import verify
from rcc.ops.registry.versions import Registry
from tests.conftest import ROOT
from tests.released import VERSIONS, reference_of, unpack_workspace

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


def run_python(code, folder):
    # MLflow turns its own telemetry off under pytest and CI, so nothing else is inherited.
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_every_library_name_that_its_files_import_is_there(root, tmp_path):
    imports = {
        ast.unparse(node)
        for file in root.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "rcc"
    }
    assert len(imports) > 35
    run_python("\n".join(sorted(imports)), tmp_path)


@pytest.mark.parametrize("uri", VERSIONS)
def test_a_version_answers_as_the_release_did_and_verifies(registry, uri):
    reference = reference_of(registry, uri)
    task = catalog.task(reference["task"])
    scores = task.scores(task.answer(rcc.load(uri), reference["inputs"]))
    assert scores == pytest.approx(reference["scores"], abs=1e-6)
    assert all(check.passed for check in verify(registry, registry.resolve(uri)))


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
    done = run_python(LOAD_AND_REPORT, root)
    untouched = {"environment": [], "filters": [], "telemetry": False, "contacts": []}
    assert json.loads(done.stdout) == untouched, done.stdout
    assert done.stderr == ""
