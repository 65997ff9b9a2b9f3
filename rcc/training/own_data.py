"""Trains a model on a user's own pairs or series in one step, with no workspace."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from rcc import catalog
from rcc.data.corpus import Corpus, split
from rcc.data.pairs import Pairs
from rcc.data.relations import Relation
from rcc.data.series import Series, beside_reversal, cut
from rcc.data.shards.pairs import pair_digests
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.models.arrow import ArrowModel
from rcc.models.learner import Learner
from rcc.models.overlap import remember
from rcc.simulate.pairs import Mother
from rcc.simulate.processes import surrogate
from rcc.simulate.series import SeriesSimulator
from rcc.training.tasks.arrow import evaluate
from rcc.training.tasks.pairs.evaluation import baseline_outcomes, predict_outcomes, report

# Calibration fits up to eight coefficients. Fewer examples serve better in training.
_FEWEST_TO_CALIBRATE = 20
# A series is also learned from in halves and quarters, if those keep enough steps.
_PARTS = (2, 4)
_SHORTEST_PART = 250


@dataclass(frozen=True)
class Holdout:
    """`share` of the examples is held out: half to calibrate, if they are enough, half to test."""

    learner: str
    simulated: int
    share: float
    seed: int

    def __post_init__(self) -> None:
        if not 0 <= self.share < 1 or self.simulated < 0 or self.seed < 0:
            raise InputError(
                "--holdout is from 0 to below 1; --simulated and --seed are not negative."
            )

    def parts(self, own: Corpus, examples: int) -> dict[str, Corpus]:
        half = self.share / 2
        calibrating = half * (half * examples >= _FEWEST_TO_CALIBRATE)
        shares = {"train": 1 - half - calibrating, "calibration": calibrating, "test": half}
        return split(own, shares, self.seed)

    def fit(self, training: Corpus, calibration: Corpus, facts: dict[str, Any]) -> Any:
        """Return the calibrated model, named after what it saw."""
        model: Learner = catalog.make_learner(self.learner)
        seeds = [key for key in model.get_params() if key.endswith("__random_state")]
        model.set_params(**dict.fromkeys(seeds, self.seed))
        model.fit(training.pairs, training.labels, training.weights)
        if len(calibration):
            model.calibrate(calibration.pairs, calibration.labels, calibration.weights)
        corpus_hash = hashlib.sha256(pair_digests(training)).hexdigest()
        model.info_ |= {
            "name": f"{self.learner}-{corpus_hash[:8]}",
            "seed": self.seed,
            "feature_seed": self.seed,
            "corpus_hash": corpus_hash,
            **facts,
        }
        return model


def train_on_own(
    own: Corpus, learner: str, simulated: int, holdout: float, seed: int
) -> tuple[Learner, dict[str, Any]]:
    """Return the model and a report."""
    plan = Holdout(learner, simulated, holdout, seed)
    parts = plan.parts(own, len(own))
    training, test = parts["train"], parts["test"]
    if simulated:
        training = Corpus.concatenate([training, Mother().sample(simulated, seed)])
    counts = {name: len(part) for name, part in parts.items()} | {"simulated": simulated}
    model = plan.fit(training, parts["calibration"], {"pairs": counts})
    # Simulated pairs would only make the model larger.
    remember(model, Pairs([*parts["train"].pairs, *parts["calibration"].pairs]), afresh=True)
    figures = (
        report(test, predict_outcomes(model, test), baseline_outcomes(test)) if len(test) else None
    )
    return model, {"model": model.info_["name"], "pairs": counts, "test": figures}


def recordings(series: Iterable[Series], weight: float = 1) -> Corpus:
    """Label the windows of each series forward, and make each series a group."""
    if not 0 < weight < np.inf:
        raise InputError(f"--weight is a positive number, not {weight}.")
    pairs, groups = [], []
    for one in series:
        if defect := one.defect():
            remark(Code.NOTICE.of(detail=f"{one.id} is left out. {defect}"), stacklevel=2)
        for number, window in enumerate(one.windows(), 1):
            pairs.append(beside_reversal(window, f"{one.id}#{number}"))
            groups.append(one.id)
    if not pairs:
        raise InputError("There is no usable series to train on.")
    return Corpus.of(pairs, [Relation.FORWARD] * len(pairs), [weight] * len(pairs), groups)


def train_on_series(
    own: Corpus, learner: str = "arrow", simulated: int = 0, holdout: float = 0.3, seed: int = 0
) -> tuple[ArrowModel, dict[str, Any]]:
    """Return the model and a report."""
    plan = Holdout(learner, simulated, holdout, seed)
    if catalog.recipe(learner).task != "arrow":
        raise InputError(f"{learner} does not learn from series. Choose arrow or arrow_paper.")
    parts = plan.parts(own, _count(own))
    rng = np.random.default_rng(seed)
    training = examples(parts["train"], rng)
    if simulated:
        training = Corpus.concatenate([training, SeriesSimulator().sample(simulated, seed)])
    counts = {name: _count(part) for name, part in parts.items()} | {"simulated": simulated}
    model = plan.fit(training, examples(parts["calibration"], rng), {"series": counts})
    test = parts["test"]
    figures = (
        evaluate(model, Corpus.concatenate([test, _surrogates(test, rng)])) if len(test) else None
    )
    return model, {"model": model.info_["name"], "series": counts, "test": figures}


def examples(own: Corpus, rng: Generator) -> Corpus:
    """Add the halves and quarters of each series, and reversible look-alikes of half of all."""
    pairs, owners = [], []
    for owner, pair in enumerate(own.pairs):
        lengths = [pair.rows // parts for parts in _PARTS if pair.rows >= parts * _SHORTEST_PART]
        # Rounded up, so that the remainder makes no window of its own.
        windows = [pair[0], *(part for length in lengths for part in cut(pair[0], length + 1))]
        pairs += [beside_reversal(window, pair.id) for window in windows]
        owners += [owner] * len(windows)
    cuts = Corpus.of(pairs, own.labels[owners], own.weights[owners], own.groups[owners])
    # Without them a model would have to name a direction for everything.
    return Corpus.concatenate([cuts, _surrogates(cuts[::2], rng)])


def _surrogates(corpus: Corpus, rng: Generator) -> Corpus:
    pairs = [beside_reversal(surrogate(rng, pair[0]), pair.id) for pair in corpus.pairs]
    reversible = Corpus.of(pairs, [Relation.INDEPENDENT] * len(pairs), corpus.weights)
    return replace(reversible, groups=corpus.groups)


def _count(corpus: Corpus) -> int:
    return len(np.unique(corpus.groups))
