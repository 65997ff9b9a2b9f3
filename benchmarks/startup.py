"""How long the command takes to start and answer: `python -m benchmarks.startup`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.timing import best_time

TARGET_RATIO = 2


def seconds(*arguments: str, repeats: int = 7) -> float:
    command = [sys.executable, *arguments]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True), repeats)


def main() -> int:
    x, noise = np.random.default_rng(0).standard_normal((2, 1000))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pair.csv")
        np.savetxt(path, np.column_stack([x, x**2 + noise]), "%.5f", ",", header="a,b", comments="")
        imports = seconds("-c", "import pandas, sklearn.base")
        predict = seconds("-m", "rcc", "predict", str(path))
        explaining = ("-m", "rcc", "explain", str(path), "--out", str(path.with_suffix(".html")))
        explain = seconds(*explaining)
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
            first_predict = seconds("-m", "rcc", "predict", str(path), repeats=1)
            first_explain = seconds(*explaining, repeats=1)
    print(f"import pandas, sklearn.base: {imports:.2f} s")
    print(f"predict, 1,000 rows: {predict:.2f} s, {predict / imports:.2f} times that")
    print(f"explain, 1,000 rows: {explain:.2f} s, {explain / imports:.2f} times that")
    print(f"Compiling: the first predict {first_predict:.0f} s, then explain {first_explain:.0f} s")
    print(f"--help: {seconds('-m', 'rcc', '--help'):.2f} s")
    return int(predict > TARGET_RATIO * imports)


if __name__ == "__main__":
    sys.exit(main())
