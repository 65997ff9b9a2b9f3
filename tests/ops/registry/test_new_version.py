"""A newly registered version: its alias, its page, and what stock MLflow makes of it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pytest

import rcc
from rcc.ops.pipeline.stages import register
from rcc.ops.registry.descriptions import describe_versions
from rcc.ops.registry.versions import CHALLENGER, CHAMPION, Registry
from rcc.support.files import write_json
from tests.conftest import ROOT
from tests.released import unpack_workspace
from tests.workspace.conftest import free_port

PARAMS = SimpleNamespace(tasks=["pairs"], learners=["hybrid"], learners_of=lambda task: ["hybrid"])
URI = "models:/rcc@champion"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """A released workspace, in which an experiment has registered one more version."""
    root = unpack_workspace(tmp_path_factory.mktemp("new"), "workspace-2")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MLFLOW_TRACKING_URI", "RCC_WORKSPACE", "DVC_ROOT"):
            patch.delenv(name, raising=False)
        patch.chdir(root)
        registry, model = Registry.open(), rcc.load("models:/rcc/1")
        model.info_["name"] = "another"
        shutil.rmtree("models/hybrid", ignore_errors=True)
        rcc.save(model, "models/hybrid")
        figures = {"validation": {"accuracy": 0.7, "bidirectional_auc": 0.7}}
        for path, value in (("hybrid/metrics.json", figures), ("audit/audit.json", {})):
            Path("results", path).parent.mkdir(parents=True, exist_ok=True)
            Path("results", path).write_text(json.dumps(value))
        write_json(Path("data/own/manifest.json"), None)
        patch.setattr(register, "ENTRY_POINT", ROOT / "registry/model.py")

        def run():
            (version,), _ = register._register(PARAMS, registry)
            return registry.version("rcc", version.version), registry.registered_model(
                "rcc"
            ).aliases

        before = registry.registered_model("rcc").aliases
        with pytest.MonkeyPatch.context() as experiment:
            experiment.setenv("DVC_EXP_NAME", "a-trial")
            tried = run()
        kept = run()
        registry.client.set_registered_model_alias("rcc", CHAMPION, kept[0].version)
        describe_versions(registry, "rcc", 1, int(kept[0].version))
        yield SimpleNamespace(registry=registry, before=before, tried=tried, kept=kept)


def example(stage, language):
    page = stage.registry.resolve(URI).description
    (code,) = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    assert URI in code
    return code


def test_an_experiment_moves_no_alias_and_a_plain_run_does(stage):
    version, aliases = stage.tried
    assert aliases == stage.before and version.description.startswith("**This is neither")
    same, aliases = stage.kept
    assert int(aliases[CHALLENGER]) == int(same.version) == int(version.version)
    assert same.description.startswith("**This is the challenger.**")


def test_a_released_page_gets_the_new_call_in_place_of_the_old(stage):
    page = stage.registry.version("rcc", 1).description
    assert page.count("Call it with") == page.count("rolled back to version 1") == 1
    assert "rcc.load" not in page and "It was trained on" in page


def test_the_python_on_the_page_runs_as_shown(stage):
    printed = subprocess.check_output([sys.executable, "-c", example(stage, "python")], text=True)
    assert "'verdict'" in printed and "'invalid'" not in printed


@pytest.mark.system
def test_the_commands_on_the_page_run_as_shown_but_for_a_free_port(stage, tmp_path):
    port = str(free_port())
    script = example(stage, "sh").replace("5001", port).replace(" &\n", f" --port {port} &\n")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with (tmp_path / "printed").open("w") as printed:
        shell = subprocess.Popen(
            ["sh", "-ec", script],
            stdout=printed,
            env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
            start_new_session=True,
        )
    try:
        assert shell.wait() == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)
    assert '"verdict"' in (tmp_path / "printed").read_text()


def test_stock_mlflow_takes_arrays_and_needs_only_x_and_y(stage, parabola):
    model = mlflow.pyfunc.load_model(str(stage.registry.files(stage.registry.resolve(URI))))
    x, y = parabola
    days = np.datetime64("2020-01-01", "ns") + np.arange(len(x)) * np.timedelta64(1, "D")
    as_arrays = [{"x": x, "y": y}, {"x": x, "y": y, "adjust": {"day": days}}]
    plain = {"x": x.tolist(), "y": y.tolist()}
    as_lists = [plain, plain | {"adjust": {"day": days.astype(str).tolist()}}]
    answers = model.predict(as_arrays)
    assert answers == model.predict(as_lists)
    assert "invalid" not in [answer["verdict"] for answer in answers]
    (column,) = model.metadata.get_input_schema().inputs
    assert [field.name for field in column.type.properties if field.required] == ["x", "y"]


def test_pip_finds_the_wheel_from_another_folder_and_prefers_it_to_a_release(stage, tmp_path):
    """MLflow's Dockerfile installs /opt/ml/model/requirements.txt from /opt/mlflow."""
    folder = shutil.copytree(stage.registry.files(stage.registry.resolve(URI)), tmp_path / "model")
    lines = (folder / "requirements.txt").read_text().splitlines()
    (folder / "ours.txt").write_text("\n".join(x for x in lines if "code" in x or "rcc" in x))
    (wheel,) = folder.glob("code/*.whl")
    (tmp_path / wheel.name.replace("+packed", "")).touch()
    offline = ["--isolated", "--no-index", "--find-links", ".", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "download", *offline, "-d", "got"]
    subprocess.run([*pip, "-r", folder / "ours.txt"], cwd=tmp_path, check=True)
    assert (tmp_path / "got" / wheel.name).read_bytes() == wheel.read_bytes()
