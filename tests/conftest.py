import gc
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import rcc
from rcc.cli import main
from rcc.data import real
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother

pytest_plugins = ["tests.postgres"]

ROOT = Path(__file__).parents[1]

os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_SKIP_PIP_REQUIREMENTS_CHECK="true",
    DVC_NO_ANALYTICS="1",
)

# Numba and Matplotlib make many small objects, and each full collection walks every loaded library.
gc.set_threshold(100_000, 20, 100)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
# Hypothesis also draws constants from whichever modules a worker has imported, which varies by run.
providers._get_local_constants = providers.Constants


@pytest.fixture(autouse=True)
def no_store_left_behind():
    """Registering points MLflow, and through the environment later subprocesses, at one store."""
    yield
    if mlflow := sys.modules.get("mlflow"):
        mlflow.set_tracking_uri(None)
        mlflow.set_registry_uri(None)
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):
        os.environ.pop(name, None)


def need(found, what):
    """Return `found`. Without it, skip the test, or fail it under CI, which installs everything."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"Needs {what}.")
    return found


def need_torch():
    need(find_spec("torch"), "the extra `neural`")


def real_table(package, item):
    need(real.is_installed(), "the extra `real`, which `make install-real` adds")
    return real.read_frame(package, item)


def need_chromium():
    """Return the path of a browser that Playwright can drive."""
    need(find_spec("playwright"), "Playwright, which `make install-all` adds")
    return need(which("chromium"), "Chromium")


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("RCC_DATA_DIR", ROOT.parent / "shared" / "data"))
    need(folder.is_dir(), f"the public benchmarks in {folder}; set RCC_DATA_DIR")
    return folder.resolve()


@pytest.fixture(scope="session")
def small_corpus():
    return Mother(simulator="paper", rows=Rows(fewest=150, typical=200, most=300)).sample(400)


@pytest.fixture(scope="session")
def small_model(small_corpus):
    learner = rcc.make_learner("rcc", n_features=30, n_estimators=30)
    return learner.fit(small_corpus.pairs, small_corpus.labels)


@pytest.fixture(scope="session")
def small_model_folder(small_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    rcc.save(small_model, folder)
    return folder


@pytest.fixture
def parabola():
    """A cause and its effect, which no method should find hard."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 3, 500)
    return x, x**2 + rng.normal(0, 0.6, 500)


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and return its exit code, output and errors."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return (code, *capsys.readouterr())

    return run


@pytest.fixture
def brief(monkeypatch):
    """Explanations take the same steps, with fewer draws."""
    monkeypatch.setattr("rcc.present.explanation.neighbours.SEARCHED_PAIRS", 80)
    monkeypatch.setattr("rcc.present.explanation.attribution._HALVES", 20)
    monkeypatch.setattr("rcc.present.explanation.attribution._THINNINGS", 80)
