"""A workspace of the last release, under this library."""

import json

import pytest

import rcc
from rcc import catalog
from rcc.ops.registry.versions import Registry
from rcc.support.settings import read_yaml
from tests.conftest import ROOT
from tests.released import VERSIONS, reference_of, unpack_workspace
from tests.workspace.conftest import ALWAYS, Workspace

STOCK_MLFLOW = """
import json, sys, mlflow.pyfunc
inputs = json.load(open(sys.argv[1]))
print(json.dumps({uri: mlflow.pyfunc.load_model(uri).predict(inputs[uri]) for uri in inputs}))
"""


@pytest.fixture
def released(environment, tmp_path):
    workspace = Workspace(unpack_workspace(tmp_path / "released"), environment)
    workspace.run("git", "init")
    return workspace


@pytest.fixture
def references(released, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    registry = Registry.open(released.root)
    return {uri: reference_of(registry, uri) for uri in VERSIONS}


def assert_as_released(answers, reference):
    scores = catalog.task(reference["task"]).scores(answers)
    assert scores == pytest.approx(reference["scores"], abs=1e-6)


def assert_retrained_as_released(folder, reference):
    task = catalog.task(reference["task"])
    assert_as_released(task.answer(rcc.load(folder), reference["inputs"]), reference)


def test_stock_mlflow_and_the_server_answer_as_the_release_did(released, references, tmp_path):
    inputs = {uri: reference["inputs"] for uri, reference in references.items()}
    (tmp_path / "inputs.json").write_text(json.dumps(inputs))
    answers = json.loads(released.run("python", "-c", STOCK_MLFLOW, tmp_path / "inputs.json"))
    for uri, reference in references.items():
        assert_as_released(answers[uri], reference)
    for uri in ("models:/rcc/2", "models:/rcc-graph/1", "models:/rcc-arrow/1"):
        served = released.served(inputs[uri], "--task", references[uri]["task"])
        assert_as_released(served, references[uri])


def test_its_own_stages_run_with_an_edit_and_a_plugin(released, references):
    plugin = (ROOT / "examples/my_plugin.py").read_text()
    (released.root / "my_plugin.py").write_text(plugin)
    old_imports = "from rcc import extend\nfrom rcc.pairs import Pair"
    released.edit("my_plugin.py", "from rcc import Pair, extend", old_imports)
    released.edit("params.yaml", "plugins: []", "plugins: [my_plugin]")
    released.edit("params.yaml", "- hybrid\n", "- hybrid\n- my_learner\n")
    for section in ("embed", "train"):
        released.edit("params.yaml", f"\n{section}:\n", f"\n{section}:\n  my_learner: {{}}\n")
    released.edit("pipelines/train.py", "**corpus,", '**corpus, "site": "north",')

    released.repro()
    for uri, learner in VERSIONS.items():
        assert_retrained_as_released(released.root / "models" / learner, references[uri])
    assert rcc.load(released.root / "models/hybrid").info_["site"] == "north"
    assert "my_learner" in [version["learner"] for version in released.json("models")]
    assert released.repro() == ALWAYS

    assert released.json("rollback")["version"] == 1
    assert all(check["passed"] for check in released.json("verify")["checks"])
    # This is the champion's learner trained again, and has the workspace's own entry point.
    assert released.json("promote", "--version", 3)["outcome"] == "promoted"
    assert released.json("promote", "--task", "arrow")["outcome"] == "promoted"


def test_upgrade_keeps_what_is_the_users_and_the_results(released, references):
    def text(name):
        return (released.root / name).read_text()

    released.edit("pipelines/train.py", "**corpus,", '**corpus, "site": "north",')
    released.edit("params.yaml", "seed: 0 #", "seed: 0 # our note;")
    names = ("params.yaml", "pipelines/train.py", "registry/policy.yaml", "registry/register.py")
    before = {name: text(name) for name in names}
    settings = read_yaml(released.root / "params.yaml")
    versions, moves = released.json("models"), released.json("models", "--history")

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
    for uri, folder in (VERSIONS | {"models:/rcc-graph/1": "graph_paper"}).items():
        assert_retrained_as_released(released.root / "models" / folder, references[uri])
    assert released.json("models", "--history") == moves
    assert released.json("promote")["outcome"] == "promoted"
    assert released.json("rollback")["version"] == 2
