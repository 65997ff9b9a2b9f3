"""One workspace, made from an installed wheel, cloned, and trained with the quick preset."""

import json
import os
import shutil
import site
import socket
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from rcc.ops.pipeline.scaffold import editing
from rcc.support.environment import own_environment
from tests.conftest import ROOT
from tests.workspace import warm_start

ALWAYS = {"fingerprint", "register"}


@dataclass
class Workspace:
    root: Path
    environment: dict

    def run(self, *command, code=0):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr if code else done.stdout

    def json(self, *arguments):
        return json.loads(self.run("rcc-causal", *arguments, "--json"))

    def repro(self, *arguments):
        """Return the stages that ran."""
        lines = self.run("python", "-m", "dvc", "repro", *arguments).splitlines()
        return {line.split("'")[1] for line in lines if line.startswith("Running stage")}

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new, 1))

    def set(self, **settings):
        """Replace or add whole sections of `params.yaml`."""
        with editing(self.root / "params.yaml") as params:
            params.update(settings)

    def only_hybrid(self):
        self.set(learners=["hybrid"])

    def served(self, inputs, *options):
        with self.serving("rcc-causal", "serve", *options) as client:
            return client.post("/invocations", json={"inputs": inputs}).json()["predictions"]

    def version(self, alias):
        return next(v for v in self.json("models") if alias in v["aliases"] and v["name"] == "rcc")

    @contextmanager
    def running(self, *command, **options):
        """Start a command, and end with `kill -9` on it and all that it started."""
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=self.root,
            env=self.environment,
            start_new_session=True,
            **options,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            process.wait()

    @contextmanager
    def serving(self, *command, ready="/ping"):
        port = free_port()
        address = f"http://127.0.0.1:{port}"
        with (
            self.running(*command, "--port", port) as server,
            httpx.Client(base_url=address, timeout=60, trust_env=False) as client,
        ):
            wait_until(lambda: server.poll() is not None or client.get(ready).is_success)
            yield client


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if condition():
                return
        time.sleep(0.1)
    pytest.fail("Gave up waiting.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.system)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A new environment with the wheel. It borrows the dependencies, but not the checkout."""
    folder = tmp_path_factory.mktemp("installed")
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run(
        [
            *uv,
            "build",
            "--wheel",
            "--no-build-isolation",
            "--python",
            sys.executable,
            "-o",
            folder,
            ROOT,
        ],
        check=True,
    )
    venv.create(folder / "env", symlinks=True)
    wheel = next(folder.glob("*.whl"))
    subprocess.run(
        [*uv, "pip", "install", "--no-deps", "--python", folder / "env", wheel], check=True
    )
    packages = next((folder / "env").glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    borrow_kernels(packages)
    shutil.copy(warm_start.__file__, packages)
    (packages / "warm_start.pth").write_text("import warm_start; warm_start.hand_over()")
    return folder / "env", packages


@pytest.fixture(scope="session")
def warm_address(installed):
    """The socket of a process that saves stages and commands their imports."""
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/socket"
        code = f"import warm_start; warm_start.serve({address!r})"
        with subprocess.Popen(
            [installed[0] / "bin/python", "-P", "-c", code],
            env=without_checkout(own_environment()),
            stdout=subprocess.PIPE,
        ) as server:
            assert server.stdout.readline()
            yield address
            server.kill()


def borrow_kernels(packages):
    """Copy what Numba has compiled for the checkout. It knows a source by its time and size."""
    for compiled in ROOT.glob("rcc/**/__pycache__/*.nb[ic]"):
        source = compiled.parents[1] / f"{compiled.name.partition('.')[0]}.py"
        if source.exists():
            target = packages / compiled.relative_to(ROOT)
            target.parent.mkdir(exist_ok=True)
            shutil.copy(compiled, target)
            shutil.copystat(source, packages / source.relative_to(ROOT))


def without_checkout(variables):
    left_out = (
        "MLFLOW_TRACKING_URI",
        "MLFLOW_REGISTRY_URI",
        "PYTHONDONTWRITEBYTECODE",
        "PYTHONPATH",
    )
    return {key: value for key, value in variables.items() if key not in left_out}


@pytest.fixture(scope="session")
def environment(installed, warm_address):
    return without_checkout(os.environ) | {
        warm_start.ADDRESS: warm_address,
        "PATH": os.pathsep.join(
            [str(installed[0] / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
        ),
        "AWS_EC2_METADATA_DISABLED": "true",
        "RCC_DATA_DIR": str(installed[0] / "no-benchmarks"),
        **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
    }


@pytest.fixture(scope="session")
def trained(environment, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("workspace"), environment)
    workspace.run("rcc-causal", "init", ".", "--preset", "quick")
    workspace.edit("registry/policy.yaml", "items: 3000", "items: 300")
    # Real pairs would slow every test here. test_real.py adds them.
    workspace.edit("params.yaml", "labels: [bundled]", "labels: []")
    workspace.run("git", "add", ".")
    workspace.run("git", "commit", "-m", "Start")
    clone = tmp_path_factory.mktemp("clone")
    workspace.run("git", "clone", ".", clone)
    workspace = Workspace(clone, environment)
    workspace.repro()
    workspace.run("rcc-causal", "promote")
    return workspace


@pytest.fixture
def copy(trained, tmp_path):
    """A copy that a test may change."""
    return Workspace(shutil.copytree(trained.root, tmp_path / "copy"), dict(trained.environment))
