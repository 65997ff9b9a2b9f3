"""Run in a fresh process: loads a logged model as stock MLflow would, and tries it."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import mlflow.pyfunc
import numpy as np

from rcc import catalog
from rcc.support.arrays import Floats
from rcc.support.files import read_json
from rcc.training.tasks.base import Record


def probe(folder: Path) -> dict[str, float]:
    # MLflow takes a path for an address, in which ?, # and % mean something else.
    with tempfile.TemporaryDirectory() as scratch:
        return _try(shutil.copytree(folder, Path(scratch, "model")))


def _try(folder: Path) -> dict[str, float]:
    model = mlflow.pyfunc.load_model(str(folder))
    reference = read_json(folder / "artifacts" / "reference.json")
    task, inputs = catalog.task(reference["task"]), reference["inputs"]

    def scores(inputs: list[Record]) -> Floats:
        return np.array(task.scores(model.predict(inputs)), dtype=float)

    answered = scores(inputs)
    started = time.perf_counter()
    scores(inputs)
    found = {
        "milliseconds": 1000 * (time.perf_counter() - started) / len(inputs),
        "reference_error": float(np.abs(answered - reference["scores"]).max()),
    }
    if mirrored := task.mirror(inputs):
        found["swap_error"] = float(np.abs(answered + scores(mirrored)).max())
    if reordered := task.reorder(inputs):
        found["row_order_error"] = float(np.abs(answered - scores(reordered)).max())
    return found


if __name__ == "__main__":
    print(json.dumps(probe(Path(sys.argv[1]))))
