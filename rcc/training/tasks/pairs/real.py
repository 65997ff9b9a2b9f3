"""Teaches a model of simulated pairs what real ones look like."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from rcc.data.corpus import Corpus, Embedded, coarse_columns
from rcc.data.pairs import Pairs
from rcc.data.real import Label, load_split
from rcc.data.shards.pairs import read_corpus
from rcc.models.base import Familiarity
from rcc.models.classifiers.real_blend import Origins, RealBlend, RealExamples
from rcc.models.features.base import Featurizer
from rcc.models.features.examples import embed
from rcc.models.learner import Learner
from rcc.models.overlap import remember
from rcc.preparation.prepare import prepare_pair
from rcc.simulate.measurement import vary

# Augmented copies of each real pair, which together weigh as much as it does.
VARIATIONS = 3
# Simulated pairs on which the blend is fitted too: of the order of the real corpus.
MOST_SIMULATED = 3000


def learn_real(model: Learner, real: Path, simulated: Embedded, seed: int) -> Learner:
    corpus = read_corpus(real)
    examples = real_examples(model.featurizer_, corpus, seed)
    labels = load_split(real)
    successor = with_examples(model, examples, origins_of(corpus, labels), simulated, seed)
    remember(successor.classifier_, corpus.pairs[np.array([one.is_public for one in labels])])
    return successor


def with_examples(
    model: Learner, real: RealExamples, origins: Origins, simulated: Embedded, seed: int
) -> Learner:
    """Return a trained model's successor. `simulated` is a sample of the simulated world."""
    sample = simulated[:MOST_SIMULATED]
    successor = copy(model)
    successor.classifier_ = RealBlend(random_state=seed).fit(
        model.classifier_, model.calibration_, real, origins, sample
    )
    successor.calibration_ = None
    successor.familiarity_ = Familiarity().fit(Embedded.concatenate([sample, real.embedded]))
    return successor


def origins_of(corpus: Corpus, labels: Sequence[Label]) -> Origins:
    return Origins(
        np.array([label.fold for label in labels]),
        np.array([label.source for label in labels]),
        np.array([sum(coarse_columns(pair)) for pair in corpus.pairs]),
    )


def held_out(real: Path, models: list[Learner]) -> Corpus:
    """Read the real pairs of the families from which none of the models learned."""
    corpus = read_corpus(real)
    learned = [getattr(model.classifier_, "families_", []) for model in models]
    return corpus[~np.isin(corpus.groups, np.concatenate(learned))]


def real_examples(
    featurizer: Featurizer, real: Corpus, seed: int, variations: int = VARIATIONS
) -> RealExamples:
    rng = np.random.default_rng(seed)
    # The model learns from what it will be shown, which has no codes for "missing".
    real = replace(real, pairs=Pairs(prepare_pair(pair)[0] for pair in real.pairs))
    varied = (Pairs(vary(rng, pair) for pair in real.pairs) for _ in range(variations))
    parts = [embed(featurizer, replace(real, pairs=pairs)) for pairs in (real.pairs, *varied)]
    names = tuple(map(str, featurizer.get_feature_names_out()))
    return RealExamples(
        replace(Embedded.concatenate(parts), names=names),
        np.tile(real.groups, len(parts)),
        np.tile(real.families, len(parts)),
        len(real),
    )
