"""Workspaces that releases made, under this library."""

import json

import pytest

import rcc
from rcc.ops.registry.versions import Registry
from rcc.support.settings import read_yaml
from tests.released import (
    VERSIONS,
    assert_as_released,
    assert_model_as_released,
    reference_of,
    unpack_workspace,
)
from tests.workspace.conftest import ALWAYS, Workspace

LIBRARY = """
import json, sys, rcc, rcc.catalog
inputs = json.load(open(sys.argv[1]))
models = {uri: rcc.load(uri) for uri in inputs}
print(json.dumps({u: rcc.catalog.task(m.task).answer(m, inputs[u]) for u, m in models.items()}))
"""
STOCK_MLFLOW = """
import json, sys, mlflow.pyfunc
inputs = json.load(open(sys.argv[1]))
print(json.dumps({uri: mlflow.pyfunc.load_model(uri).predict(inputs[uri]) for uri in inputs}))
"""


@pytest.fixture
def released(sample, environment, tmp_path):
    workspace = Workspace(unpack_workspace(tmp_path / "released", sample), environment)
    workspace.run("git", "init")
    return workspace


@pytest.fixture
def references(sample, released, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    registry = Registry.open(released.root)
    return {uri: reference_of(registry, uri) for uri in VERSIONS[sample]}


@pytest.mark.parametrize("sample", VERSIONS)
def test_python_stock_mlflow_and_the_server_answer_as_the_release_did(
    released, references, tmp_path
):
    inputs = {uri: reference["inputs"] for uri, reference in references.items()}
    (tmp_path / "inputs.json").write_text(json.dumps(inputs))
    for program in (LIBRARY, STOCK_MLFLOW):
        answers = json.loads(released.run("python", "-P", "-c", program, tmp_path / "inputs.json"))
        for uri, reference in references.items():
            assert_as_released(answers[uri], reference)
    last_of_each_task = {reference["task"]: uri for uri, reference in references.items()}
    for uri in last_of_each_task.values():
        assert_as_released(released.served(inputs[uri], "--model", uri), references[uri])


def assert_trained_alike(released, learners, references):
    """The simulators of pairs and graphs have changed. The rest give the models that they gave."""
    for uri, learner in learners.items():
        model = rcc.load(released.root / "models" / learner)
        if model.task not in ("pairs", "graph"):
            assert_model_as_released(model, references[uri])


@pytest.mark.parametrize("sample", ["workspace-2"])
def test_a_workspace_of_format_2_runs_as_it_is(sample, released, references):
    moves = released.json("models", "--history")
    assert {f"train@{learner}" for learner in VERSIONS[sample].values()} <= released.repro()
    assert released.repro() == ALWAYS
    assert released.json("models", "--history") == moves
    assert_trained_alike(released, VERSIONS[sample], references)

    # The history remembers that the release rolled this one back.
    refusal = released.run("rcc-causal", "promote", "--version", 2, code=1)
    assert "has not been rolled back" in refusal.splitlines()[-1]
    assert released.json("promote", "--force", "--reason", "a drill")["outcome"] == "promoted"
    assert released.json("rollback")["version"] == 1
    assert released.json("promote", "--task", "lag")["outcome"] == "promoted"


@pytest.mark.parametrize("sample", ["workspace-1"])
def test_a_workspace_of_format_1_asks_for_an_upgrade_which_keeps_what_is_the_users(
    sample, released, references
):
    def text(name):
        return (released.root / name).read_text()

    released.edit("pipelines/train.py", "**corpus,", '**corpus, "site": "north",')
    released.edit("params.yaml", "seed: 0 #", "seed: 0 # our note;")
    names = ("params.yaml", "pipelines/train.py", "registry/policy.yaml", "registry/register.py")
    before = {name: text(name) for name in names}
    settings = read_yaml(released.root / "params.yaml")
    versions, moves = released.json("models"), released.json("models", "--history")

    said = released.run("python", "-m", "dvc", "repro", code=255)
    assert "rcc-causal upgrade" in said and "Traceback" not in said
    assert "backup-1" in released.run("rcc-causal", "upgrade")
    assert text("registry/policy.yaml") == before.pop("registry/policy.yaml")
    assert {name: text(f"backup-1/{name}") for name in before} == before
    assert "# our note;" in text("params.yaml") and "# tried at each split" in text("params.yaml")
    upgraded = read_yaml(released.root / "params.yaml")
    assert upgraded["learners"] == ["rcc", "hybrid", "graph_paper", "arrow"]
    assert upgraded["simulate"] == settings["simulate"]
    assert upgraded["train"]["graph_paper"] == settings["graph"]["train"]
    assert released.json("models") == versions

    released.repro()
    learners = VERSIONS[sample] | {"models:/rcc-graph/1": "graph_paper"}
    assert_trained_alike(released, learners, references)
    assert released.json("models", "--history") == moves
    # The sample's gate set is too small to show that a new model is nearly as good.
    assert released.json("promote", "--force", "--reason", "a drill")["outcome"] == "promoted"
    assert released.json("rollback")["version"] == 2
