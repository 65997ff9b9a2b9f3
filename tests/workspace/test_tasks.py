"""The tasks beside pairs, and one from a plugin, through the same stages, gates and server."""

import json
import shutil

import rcc
from rcc import catalog
from rcc.ops.pipeline.scaffold import editing
from tests.conftest import ROOT
from tests.workspace.conftest import ALWAYS, Workspace

SIZES = {
    "graph": {"train": 30, "validation": 6, "calibration": 10, "test": 10, "unseen": 0},
    "arrow": {"train": 400, "validation": 50, "calibration": 100, "test": 200, "unseen": 0},
    "noise_form": {"train": 500, "validation": 50, "calibration": 100, "test": 200},
    "lag": {"train": 300, "validation": 30, "calibration": 100, "test": 200, "unseen": 0},
}


def test_each_shipped_task_is_tuned_registered_promoted_and_served(copy):
    copy.run("git", "add", ".")
    copy.run("git", "commit", "-m", "Train")
    copy.set(
        learners=["rcc", "hybrid", *SIZES],
        **{name: {"items": items, "tune": {"trials": 1}} for name, items in SIZES.items()},
    )
    with editing(copy.root / "params.yaml") as params:
        params["train"].update(
            graph={"n_estimators": [100, 50]},
            arrow={"n_estimators": [100, 50]},
            noise_form={"rounds": [60, 30]},
            lag={"n_estimators": [100, 50]},
        )
    with editing(copy.root / "registry/policy.yaml") as policy:
        # Ten tables are too few to calibrate a model, or to measure how well it is.
        policy["graph"]["max_calibration_error"] = 0.3
    steps = ("embed", "tune", "train", "evaluate")
    assert copy.repro() == ALWAYS | {"simulate"} | {f"{s}@{t}" for s in steps for t in SIZES}
    # Some tasks have no curves, which must not keep DVC from drawing the others.
    copy.run("python", "-m", "dvc", "plots", "diff")
    assert "decision_rate" in (copy.root / "dvc_plots/index.html").read_text()
    assert "results/graph/metrics.json" in copy.run("python", "-m", "dvc", "metrics", "diff")
    for name in SIZES:
        assert copy.json("promote", "--task", name)["outcome"] == "promoted"
        task = catalog.task(name)
        inputs = task.reference_inputs()
        *answers, bad = copy.served([*inputs, {}], "--task", name)
        expected = task.answer(rcc.load(copy.root / "models" / name), inputs)
        assert task.scores(answers) == task.scores(expected) and bad["reason"]


def test_a_task_from_a_plugin_is_trained_promoted_and_served(environment, tmp_path):
    workspace = Workspace(tmp_path, environment)
    workspace.run("rcc-causal", "init", ".")
    shutil.copy(ROOT / "examples/my_task.py", tmp_path)
    workspace.set(
        plugins=["my_task"],
        learners=["trend"],
        trend={"simulate": {"noise": 1}, "items": {"train": 300}, "tune": {"trials": 2}},
        train={"trend": {"num_leaves": [4, 8]}},
    )
    workspace.repro()
    figures = json.loads((tmp_path / "results/trend/metrics.json").read_text())
    # With this noise, the sign of a least-squares slope is right for 95% of series.
    assert 0.88 < figures["test"]["accuracy"] < 1
    assert workspace.json("promote", "--task", "trend")["outcome"] == "promoted"
    workspace.run("rcc-causal", "verify", "--model", "models:/rcc-trend@champion")
    rising = list(range(8))
    inputs = [{"readings": readings} for readings in (rising, rising[::-1], [1, 2])]
    up, down, bad = workspace.served(inputs, "--task", "trend")
    assert up["rises"] > 0.9 and down["rises"] < 0.1 and "8 numbers" in bad["reason"]
