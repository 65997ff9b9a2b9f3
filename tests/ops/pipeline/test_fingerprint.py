"""A stage's record changes when, and only when, something that the stage uses has."""

import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest

from rcc import catalog, entry, plugins
from rcc.errors import InputError
from rcc.ops.pipeline import receipts
from rcc.ops.pipeline.params import load_params
from rcc.ops.pipeline.stages import fingerprint
from tests.conftest import ROOT

PLUGIN = '''
from rcc import extend
from early_helper import WIDTH

@extend.component("widths")
class Widths(extend.PerPairFeaturizer):
    """Measures."""

    def describe(self, pair):
        from late_helper import scale
        return scale(WIDTH)

extend.learner("widths", featurizer="widths", classifier="boosting")
'''
FILES = {
    "widths.py": PLUGIN,
    "early_helper.py": "WIDTH = 1\n",
    "late_helper.py": "from deep_helper import FACTOR\ndef scale(x): return FACTOR * x\n",
    "deep_helper.py": "FACTOR = 1\n",
    "unrelated.py": "OTHER = 1\n",
}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    shutil.copy(ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path / "no-benchmarks"))


@pytest.fixture
def library(tmp_path, monkeypatch):
    """The sources that are hashed, in a copy that a test may edit."""
    ignored = shutil.ignore_patterns("__pycache__", "bundled")
    copy = shutil.copytree(ROOT / "rcc", tmp_path / "library", ignore=ignored)
    monkeypatch.setattr(fingerprint, "_LIBRARY", copy)
    monkeypatch.setattr(receipts, "_LIBRARY", copy)
    return copy


@pytest.fixture
def plugin(monkeypatch):
    for name, text in FILES.items():
        Path(name).write_text(text)
    edit("params.yaml", "plugins: []", "plugins: [widths]")
    edit("params.yaml", "[rcc, hybrid]", "[rcc, widths]")
    for owner, name in [(catalog, "COMPONENTS"), (catalog, "LEARNERS"), (plugins, "_in_use")]:
        monkeypatch.setattr(owner, name, getattr(owner, name).copy())
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for name in FILES:
        sys.modules.pop(Path(name).stem, None)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def records():
    fingerprint.run(load_params())
    return {path.stem: path.read_text() for path in Path("build/fingerprints").iterdir()}


def changed_by(path, old, new):
    before = records()
    edit(path, old, new)
    return {stage for stage, record in records().items() if record != before.get(stage)}


def stages(learners, *steps):
    return {f"{step}-{learner}" for learner in learners.split() for step in steps}


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("simulate/mechanisms.py", {"simulate"}),
        ("models/classifiers/forest.py", stages("rcc", "tune", "train", "evaluate")),
        (
            "models/features/hybrid.py",
            # Every evaluation on real pairs has a control, whose features lie here too.
            {"audit", "evaluate-rcc", *stages("hybrid", "embed", "train", "evaluate")},
        ),
        ("training/tasks/pairs/evaluation.py", stages("rcc hybrid", "evaluate")),
        ("models/graph/model.py", set()),
        ("cli/serve.py", set()),
    ],
)
def test_changed_code_reaches_only_the_stages_that_use_it(library, module, expected):
    assert changed_by(library / module, "\nfrom ", "\nEDITED = True\nfrom ") == expected


def test_one_feature_differs_from_all_of_them():
    edit("params.yaml", "max_features: {low: 8, high: 48, log: true}", "max_features: 1")
    assert changed_by("params.yaml", "max_features: 1", "max_features: 1.0") == {"tune-rcc"}


@pytest.mark.parametrize("helper", ["early_helper.py", "deep_helper.py"])
def test_a_plugins_helpers_count(plugin, helper):
    # Any plugin may hold a mechanism, so the simulator depends on it too.
    expected = {"simulate"} | stages("widths", "embed", "train", "evaluate")
    assert changed_by(helper, "= 1", "= 2") == expected


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("widths.py", '"""Measures."""', '"""Measures widths."""  # In metres.'),
        ("early_helper.py", "WIDTH = 1", '"""Constants."""\n\n# A note.\nWIDTH = (\n    1\n)'),
        ("params.yaml", "seed: 0 #", "seed: 0 # A note;"),
        ("unrelated.py", "= 1", "= 2"),
    ],
)
def test_comments_docstrings_layout_and_unused_files_do_not_count(plugin, path, old, new):
    assert changed_by(path, old, new) == set()


def test_a_list_of_tasks_is_not_passed_over_in_silence():
    edit("params.yaml", "plugins: []", "tasks: [arrow]\nplugins: []")
    with pytest.raises(InputError, match="rcc-causal upgrade"):
        records()


@pytest.fixture
def has_worked(monkeypatch):
    """Run the stage as DVC does, and say whether it did more than repeat its last outcome."""
    monkeypatch.setattr(sys, "argv", ["fingerprint"])

    def run():
        shutil.rmtree("build/fingerprints", ignore_errors=True)
        with mock.patch.object(fingerprint, "run", wraps=fingerprint.run) as work:
            entry._run_unless_settled("fingerprint")
        return work.called

    return run


def test_the_last_outcome_is_repeated_until_anything_behind_it_changes(library, has_worked):
    files = {
        "own [1]/pairs.csv": "SampleID,A,B,Target\nsquares,1 2 3,1 4 9,1\n",
        "theirs/pairs.csv": "",
        "table.csv": "",
        "labels.csv": "table,x,y,relation\ntable.csv,a,b,forward\n",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    edit("params.yaml", "path: null", "path: own [1]")
    edit("params.yaml", "unlabelled: null", "unlabelled: theirs/pairs.csv")
    edit("params.yaml", "labels: [bundled]", "labels: [labels.csv]")
    assert has_worked() and not has_worked()
    assert {
        path.stem: path.read_text() for path in Path("build/fingerprints").iterdir()
    } == records()

    added = ["own [1]/more.bin", "theirs/target.csv", "no-benchmarks/SIM/pair.txt"]
    code = [library / "simulate/paper.py", library / "new.py"]
    for path in map(Path, [*files, *added, *code, "params.yaml"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write("\n")
        assert has_worked(), path
    assert not has_worked()
    Path("table.csv").unlink()
    with pytest.raises(InputError, match="there is no table"):
        has_worked()


@pytest.mark.parametrize("name", ["RCC_DATA_DIR", "RCC_WORKSPACE", "MLFLOW_TRACKING_URI"])
def test_a_receipt_holds_only_in_its_own_environment(monkeypatch, name):
    monkeypatch.delenv(name, raising=False)
    outcome = receipts.Outcome({}, lines=["done"])
    receipts.Receipt("stage").keep(outcome)
    assert receipts.Receipt("stage").last_outcome() == outcome
    monkeypatch.setenv(name, "elsewhere")
    assert receipts.Receipt("stage").last_outcome() is None


@pytest.mark.parametrize(("old", "new"), [("done", "edited"), ("}", ""), ("seal", "other")])
def test_a_damaged_receipt_is_ignored(old, new):
    receipts.Receipt("stage").keep(receipts.Outcome({}, lines=["done"]))
    edit("build/receipts/stage.json", old, new)
    assert receipts.Receipt("stage").last_outcome() is None


def test_with_a_plugin_the_stage_always_works(plugin, has_worked):
    assert has_worked() and has_worked()
