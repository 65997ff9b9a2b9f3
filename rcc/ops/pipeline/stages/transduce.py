"""If asked, fits the paper's simulator of pairs to unlabelled ones."""

from pathlib import Path
from typing import Any

import numpy as np
import optuna
from filelock import FileLock
from sklearn.metrics import pairwise_distances_argmin_min

from rcc.catalog import DEFAULT_TASK
from rcc.data.pairs import Pairs
from rcc.errors import InputError
from rcc.models.features.kernel_mean.embedding import KernelMeanEmbedding
from rcc.ops.paths import FINGERPRINTS, SIMULATOR_FIT, STORE
from rcc.ops.pipeline.params import Params
from rcc.ops.pipeline.study import best_trial, fail_killed_trials, open_study, run_trials
from rcc.ops.workspace import find_root
from rcc.simulate.pairs import Mother
from rcc.support.files import hash_value, read_json, write_json

_COUNTS = ("components", "knots")
_SPREADS = ("mean_spread", "deviation_spread", "max_noise")


def fit_simulator(
    mother: Mother, unlabelled: Pairs, pairs: int, trials: int, seed: int, study_path: Path
) -> dict[str, Any]:
    """Return the five parameters whose simulated pairs lie nearest, and their summed distance."""
    usable = Pairs(pair for pair in unlabelled if pair.defect() is None)
    if mother.simulator != "paper" or not len(usable):
        raise InputError("The transductive fit needs `simulator: paper` and a usable pair.")
    embedding = KernelMeanEmbedding(random_state=seed).fit(usable)
    targets = embedding.transform(usable)

    def distance(_: int, trial: optuna.Trial) -> float:
        theta: dict[str, float] = {name: trial.suggest_int(name, 1, 10) for name in _COUNTS}
        theta |= {name: trial.suggest_float(name, 0, 5, step=0.5) for name in _SPREADS}
        try:
            simulated = mother.with_paper(theta).sample(pairs, seed, "transduce").pairs
        except InputError:
            # Some corners of the grid give only constants.
            return float("inf")
        # Which column is the cause is unknown, so both orientations compete.
        candidates = np.concatenate(embedding.transform_both(simulated))
        return float(np.square(pairwise_distances_argmin_min(targets, candidates)[1]).sum())

    start = mother.paper.model_dump(include={*_COUNTS, *_SPREADS})
    with FileLock(f"{study_path}.lock"):
        study = open_study(study_path.parent, study_path.name)
        fail_killed_trials(study)
        run_trials(study, trials, seed, start, distance)
        best = best_trial(study, trials)
    return {"parameters": best.params, "distance": best.value}


def run(params: Params) -> None:
    settings, mother = params.transduce, params.simulate.mother
    if settings.unlabelled is None:
        write_json(SIMULATOR_FIT, {})
        return
    from rcc.data.collections.reading import read_pairs

    inputs = read_json(FINGERPRINTS / "transduce.json")["inputs"]
    study = find_root() / STORE / "studies" / f"transduce-{hash_value(inputs)[:16]}"
    unlabelled = read_pairs(settings.unlabelled)
    fit = fit_simulator(mother, unlabelled, settings.pairs, settings.trials, params.seed, study)
    fitted = mother.with_paper(fit["parameters"]).model_dump()
    write_json(SIMULATOR_FIT, {DEFAULT_TASK: fit | {"simulator": fitted}})
