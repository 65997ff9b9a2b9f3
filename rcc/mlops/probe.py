"""Run in a fresh process: loads a logged model as stock MLflow would, and tries it."""

import json
import sys
import time
from pathlib import Path

import mlflow.pyfunc
import numpy as np

from rcc.files import read_json


def probe(folder: Path) -> dict[str, float]:
    model = mlflow.pyfunc.load_model(str(folder))
    reference = read_json(folder / "artifacts" / "reference.json")

    def scores(inputs: list[dict[str, list[float]]]) -> np.ndarray:
        return np.array([answer["score"] for answer in model.predict(inputs)], dtype=float)

    inputs = reference["inputs"]
    answered = scores(inputs)
    swapped = scores([{"x": pair["y"], "y": pair["x"]} for pair in inputs])
    started = time.perf_counter()
    reordered = scores([{"x": pair["x"][::-1], "y": pair["y"][::-1]} for pair in inputs])
    elapsed = time.perf_counter() - started
    return {
        "reference_error": float(np.abs(answered - reference["scores"]).max()),
        "swap_error": float(np.abs(answered + swapped).max()),
        "row_order_error": float(np.abs(answered - reordered).max()),
        "milliseconds_a_pair": 1000 * elapsed / len(inputs),
    }


if __name__ == "__main__":
    print(json.dumps(probe(Path(sys.argv[1]))))
