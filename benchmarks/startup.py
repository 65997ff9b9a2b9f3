"""How long the command takes to start and answer: `python -m benchmarks.startup`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import best_time

TARGET_RATIO = 2


def seconds(*arguments: str) -> float:
    command = [sys.executable, *arguments]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True), 7)


def main() -> int:
    x, noise = np.random.default_rng(0).standard_normal((2, 1000))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pair.csv")
        np.savetxt(path, np.column_stack([x, x**2 + noise]), "%.5f", ",", header="a,b", comments="")
        imports = seconds("-c", "import pandas, sklearn.base")
        predict = seconds("-m", "rcc", "predict", str(path))
    print(f"import pandas, sklearn.base: {imports:.2f} s")
    print(f"predict, 1,000 rows: {predict:.2f} s, {predict / imports:.2f} times that")
    print(f"--help: {seconds('-m', 'rcc', '--help'):.2f} s")
    return int(predict > TARGET_RATIO * imports)


if __name__ == "__main__":
    sys.exit(main())
