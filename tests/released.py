"""Workspaces that releases made and ran, without their data, DVC cache and pictures.

Each registered version holds the answers that its release gave.
"""

import json
import tarfile

import pytest

from rcc import catalog
from tests.conftest import ROOT

# Each sample's versions, with the folders under `models/` that they came from.
VERSIONS = {
    # By commit f9c32d8. The second is only a registry, beside that commit's example plugin.
    "workspace-1": {
        "models:/rcc/1": "rcc",
        "models:/rcc/2": "hybrid",
        "models:/rcc-graph/1": "graph",
        "models:/rcc-arrow/1": "arrow",
    },
    "plugin-1": {"models:/rcc/1": "my_learner"},
    # By commit b153e42. `listed.json` and `history.json` are what its `models` printed.
    "workspace-2": {
        "models:/rcc/1": "rcc",
        "models:/rcc/2": "hybrid",
        "models:/rcc-graph/1": "graph_paper",
        "models:/rcc-arrow/1": "arrow",
        "models:/rcc-noise-form/1": "noise_form",
        "models:/rcc-lag/1": "lag",
    },
}


def unpack_workspace(folder, sample="workspace-1"):
    with tarfile.open(ROOT / f"tests/formats/{sample}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def reference_of(registry, uri):
    """Return the task, the inputs and the scores that were logged with a version."""
    path = registry.files(registry.resolve(uri)) / "artifacts/reference.json"
    return json.loads(path.read_text())


def assert_as_released(answers, reference):
    scores = catalog.task(reference["task"]).scores(answers)
    assert scores == pytest.approx(reference["scores"], abs=1e-6)


def assert_model_as_released(model, reference):
    task = catalog.task(reference["task"])
    assert_as_released(task.answer(model, reference["inputs"]), reference)
