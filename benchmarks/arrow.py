"""The figures of docs/time.md: `python -m benchmarks.arrow [eeg] [simulated] [gaussian]`."""

import os
import sys
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from scipy.stats import binomtest

from rcc.data.collections.series import SeriesReader
from rcc.data.series import Series
from rcc.inference.arrow import judge
from rcc.models.arrow import ArrowModel
from rcc.models.store import bundled
from rcc.simulate.series import SeriesSimulator
from rcc.support.arrays import Flags, Floats
from rcc.training.own_data import recordings, train_on_series
from rcc.training.tasks.arrow import evaluate

# Of each set's recordings, the first train the models and the rest test them.
TRAINING_SEGMENTS = 60
# No model was trained or chosen on this seed.
SEED = 2015


def share(flags: Flags) -> str:
    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.mean():.1%} ({low:.1%} to {high:.1%})"


def called(model: ArrowModel, series: list[Series]) -> Flags:
    return np.array([arrow.verdict != "undecided" for arrow in judge(model, series)])


def gaussian_autoregression(rng: np.random.Generator, rows: int) -> Floats:
    """Of order 1 to 5 with uniform partial autocorrelations, which the simulator does not use."""
    polynomial = np.ones(1)
    for partial in rng.uniform(-0.95, 0.95, rng.integers(1, 6)):
        polynomial = np.append(polynomial, 0) - partial * np.append(0, polynomial[::-1])
    return np.asarray(lfilter([1], polynomial, rng.standard_normal(rows + 2000))[2000:])


def gaussian_series(rows: int, count: int = 300) -> list[Series]:
    rng = np.random.default_rng([SEED, rows])
    return [Series(gaussian_autoregression(rng, rows)) for _ in range(count)]


def eeg() -> None:
    folder = Path(os.environ.get("RCC_DATA_DIR", "../shared/data")) / "eeg"
    sets = {path.name: list(SeriesReader().read_all([path])) for path in sorted(folder.iterdir())}
    training = recordings(one for found in sets.values() for one in found[:TRAINING_SEGMENTS])
    test = [one for found in sets.values() for one in found[TRAINING_SEGMENTS:]]
    origins = np.array([name for name, found in sets.items() for _ in found[TRAINING_SEGMENTS:]])
    models = {
        name: train_on_series(training, name, holdout=0)[0] for name in ("arrow", "arrow_paper")
    }
    reversible = gaussian_series(len(test[0].values))
    print(f"EEG: {len(training)} segments to train, {len(test)} to test")
    for name, model in (models | {"bundled": bundled("arrow")}).items():
        right, decided = model.causation_score(test) > 0, called(model, test)
        by_set = ", ".join(f"{origin} {right[origins == origin].mean():.1%}" for origin in sets)
        print(f"  {name}: right {share(right)}; {by_set}")
        print(f"    decided {decided.sum()}, of them right {right[decided].sum()}")
        print(f"    Gaussian autoregressions called {share(called(model, reversible))}")


def simulated() -> None:
    for split in ("test", "unseen"):
        figures = evaluate(bundled("arrow"), SeriesSimulator().sample(1000, SEED, split))
        print(f"Simulated, {split}:")
        for name, value in figures.items():
            if isinstance(value, dict):
                print("  " + ", ".join(f"{family} {v:.2f}" for family, v in value.items()))
            else:
                print(f"  {name} {np.round(value, 3)}")


def gaussian() -> None:
    for rows in (50, 200, 1000):
        flags = called(bundled("arrow"), gaussian_series(rows))
        print(f"Gaussian autoregressions of {rows:,} values called: {share(flags)}")


if __name__ == "__main__":
    parts = {"eeg": eeg, "simulated": simulated, "gaussian": gaussian}
    for part in sys.argv[1:] or parts:
        parts[part]()
