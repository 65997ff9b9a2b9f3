"""Trains a learner on a user's own pairs in one step, with no workspace."""

import hashlib
from typing import Any

from rcc import catalog
from rcc.corpus import Corpus
from rcc.data.corpus_store import pair_digests
from rcc.data.splits import split
from rcc.errors import InputError
from rcc.evaluation.report import baseline_outcomes, predict_outcomes, report
from rcc.learners.learner import Learner
from rcc.simulate.mother import Mother

_FEWEST_TO_CALIBRATE = 20


def train_on_own(
    own: Corpus, learner: str, simulated: int, holdout: float, seed: int
) -> tuple[Learner, dict[str, Any]]:
    """Return the model and a report. Held-out pairs go half to calibration and half to a test."""
    if not 0 <= holdout < 1 or simulated < 0 or seed < 0:
        raise InputError("--holdout is from 0 to below 1; --simulated and --seed are not negative.")
    model: Learner = catalog.make_learner(learner)
    model.set_params(**{key: seed for key in model.get_params() if key.endswith("__random_state")})
    calibrating = holdout / 2 * (holdout / 2 * len(own) >= _FEWEST_TO_CALIBRATE)
    shares = {
        "train": 1 - holdout / 2 - calibrating,
        "calibration": calibrating,
        "test": holdout / 2,
    }
    parts = split(own, shares, seed)
    training = parts["train"]
    if simulated:
        training = Corpus.concatenate([training, Mother().sample(simulated, seed)])
    model.fit(training.pairs, training.labels, training.weights)
    if len(held := parts["calibration"]):
        model.calibrate(held.pairs, held.labels, held.weights)
    corpus_hash = hashlib.sha256(pair_digests(training)).hexdigest()
    counts = {name: len(part) for name, part in parts.items()} | {"simulated": simulated}
    model.info_ |= {
        "name": f"{learner}-{corpus_hash[:8]}",
        "seed": seed,
        "feature_seed": seed,
        "corpus_hash": corpus_hash,
        "pairs": counts,
    }
    test = parts["test"]
    figures = (
        report(test, predict_outcomes(model, test), baseline_outcomes(test)) if len(test) else None
    )
    return model, {"model": model.info_["name"], "pairs": counts, "test": figures}
