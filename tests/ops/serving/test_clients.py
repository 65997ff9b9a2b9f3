"""The server as others' tools meet it: a fuzzer, a generated client, and the manual's commands."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import pytest

import rcc
from rcc.models.store import BUNDLED
from rcc.ops.registry.gates import FILES_TAG, files_hash
from rcc.ops.registry.versions import CHAMPION, SAVED_MODEL, Registry
from tests.conftest import ROOT, need
from tests.ops.serving.test_process import started, without_tokens
from tests.workspace.conftest import free_port

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("serving clients")]
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
SETTINGS = """
headers = {Authorization = "Bearer ask"}
[[operations]]
include-path = "/feedback"
headers = {Authorization = "Bearer label"}
"""


def run(command, folder):
    environment = os.environ | {"PATH": PATH}
    done = subprocess.run(
        command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def guarded(folder, model, *flags):
    tokens = {"RCC_SERVE_TOKEN": "ask", "RCC_FEEDBACK_TOKEN": "label", "RCC_PLUGINS": ""}
    return started(folder, "--workers", "1", *flags, model=BUNDLED / model, **tokens)


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    with guarded(tmp_path_factory.mktemp("pairs"), "hybrid", "--capture", "traffic") as server:
        yield server


def fuzz(server, folder, flags):
    need(find_spec("schemathesis"), "Schemathesis, which `make install-all` adds")
    (folder / "schemathesis.toml").write_text(SETTINGS)
    # Hypothesis's health checks time the machine, and say nothing of the server.
    steady = "--seed 1 --suppress-health-check all --request-timeout 120"
    address = f"http://127.0.0.1:{server.port}/openapi.json"
    assert "No issues found" in run(f"st run {address} --checks all {steady} {flags}", folder)


def test_schemathesis_finds_no_fault_in_any_route(pairs, tmp_path):
    fuzz(pairs, tmp_path, "--max-examples 50")


@pytest.mark.parametrize("task", ["graph", "arrow", "lag", "noise_form"])
def test_schemathesis_finds_no_fault_in_another_tasks_answers(task, tmp_path):
    with guarded(tmp_path, task) as server:
        fuzz(server, tmp_path, "--max-examples 20 --include-path /invocations")


def test_a_generated_client_gets_a_verdict_and_sends_a_label(
    pairs, parabola, tmp_path, monkeypatch
):
    need(find_spec("openapi_python_client"), "openapi-python-client, which .ci/run installs")
    address = f"http://127.0.0.1:{pairs.port}"
    flags = "--meta none --output-path generated --fail-on-warning"
    run(f"openapi-python-client generate --url {address}/openapi.json {flags}", tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    models = import_module("generated.models")

    def call(operation, token, body):
        with import_module("generated").AuthenticatedClient(address, token) as client:
            return import_module(f"generated.api.default.{operation}").sync(
                client=client, body=body
            )

    pair = models.PairInput(*(column.tolist() for column in parabola), id="generated")
    (answer,) = call("predict", "ask", models.Inputs([pair])).predictions
    assert (answer.verdict, answer.score) == ("forward", rcc.infer(*parabola).score)
    feedback = models.Feedback([models.Label("generated", models.LabelRelationType0.FORWARD)])
    assert call("label", "ask", feedback).error_code == "UNAUTHENTICATED"
    assert call("label", "label", feedback).added == 1


def test_the_manuals_commands_get_a_verdict_and_label_its_pair(tmp_path, monkeypatch):
    """tests/workspace runs the last command, MLflow's, since it needs a whole version."""
    need(which("curl"), "curl")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    rcc.save(rcc.load(), (files := tmp_path / "version") / SAVED_MODEL)
    store = Registry.open(tmp_path).client
    store.create_registered_model("rcc")
    store.create_model_version("rcc", files.as_uri(), tags={FILES_TAG: files_hash(files)})
    store.set_registered_model_alias("rcc", CHAMPION, "1")

    port = str(free_port())
    page = (ROOT / "docs/serving.md").read_text().replace("5001", port)
    first, capturing, labelling, _ = re.findall(r"```sh\n(.*?)```", page, re.S)
    plain, asking = first.split(" &\n")

    @contextmanager
    def serving(line):
        command, environment = [*line.split(), "--port", port], without_tokens() | {"PATH": PATH}
        with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
            try:
                yield
            finally:
                server.send_signal(signal.SIGTERM)

    with serving(plain):
        (answer,) = json.loads(run(asking, tmp_path))["predictions"]
    assert (answer["model"], answer["rows"]) == ("models:/rcc/1", 3)
    with serving(capturing):
        run(asking, tmp_path)
        assert json.loads(run(labelling, tmp_path))["added"] == 1
