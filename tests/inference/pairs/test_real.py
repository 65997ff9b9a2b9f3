"""A model of the paper's simulator meets tables in which its habits mislead it."""

import numpy as np
import pytest

import rcc
from rcc.data.real import harvest, read_labels
from rcc.data.shards.pairs import write_shard
from rcc.models.features.examples import embed
from rcc.models.learner import simulated_half
from rcc.training.tasks.pairs.evaluation import hits
from rcc.training.tasks.pairs.real import held_out, origins_of, real_examples, with_examples
from tests.files import write_labelled_tables


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return read_labels(write_labelled_tables(tmp_path_factory.mktemp("real"), 50))


@pytest.fixture(scope="module")
def real(labels):
    return harvest(labels)[0]


def taught(parts, real, labels):
    learner, simulated = parts
    examples = real_examples(learner.featurizer_, real, 0)
    return with_examples(learner, examples, origins_of(real, labels), simulated, 0)


@pytest.fixture(scope="module")
def parts(small_corpus):
    learner = rcc.make_learner("marginals", n_estimators=40)
    learner.fit(small_corpus.pairs[:200], small_corpus.labels[:200])
    return learner, embed(learner.featurizer_, small_corpus[200:320])


@pytest.fixture(scope="module")
def model(parts, real, labels):
    return taught(parts, real[:80], labels[:80])


def test_it_learns_real_pairs(model, real):
    before = simulated_half(model)
    assert hits(model, real[80:]).mean >= 0.9 > hits(before, real[80:]).mean


def test_it_is_symmetric_and_survives_saving(model, real, tmp_path):
    straight = model.assess(real.pairs).probabilities
    rcc.save(model, tmp_path)
    swapped = rcc.load(tmp_path).assess(real.pairs.swapped()).probabilities
    assert swapped.tolist() == straight[:, [1, 0, 2, 3]].tolist()


def test_a_claim_from_shapes_says_so(model, real):
    causal = real[80:][real[80:].labels != "confounded"]
    claims = [v for v in rcc.infer_all(causal.pairs, model=model) if v.verdict != "undecided"]
    assert claims and all("own shapes" in verdict.note for verdict in claims)
    before = rcc.infer_all(causal.pairs, model=simulated_half(model))
    assert not any("own shapes" in verdict.note for verdict in before)


def test_gates_see_no_family_that_either_model_learned(model, real, tmp_path):
    write_shard(real, tmp_path / "part-0.parquet")
    unseen = held_out(tmp_path, [simulated_half(model), model])
    assert np.array_equal(unseen.groups, real.groups[80:])


def test_too_few_families_are_refused(parts, real, labels):
    with pytest.raises(rcc.InputError, match="12 families"):
        taught(parts, real[:10], labels[:10])
