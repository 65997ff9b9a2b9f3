import numpy as np
import pytest

import rcc
from rcc.models.store import bundled
from rcc.simulate.noise_forms import FormSimulator, simulate
from rcc.training.tasks.noise_form import FormTask

TASK = FormTask()


@pytest.fixture(scope="module")
def held_out():
    return FormSimulator().sample(range(80), seed=1)


def test_a_pair_depends_only_on_its_seed_and_number():
    np.testing.assert_equal(simulate(3, 5), simulate(3, 5))
    assert simulate(3, 5)[0][0] != simulate(4, 5)[0][0]


def test_the_bundled_model_fits_the_current_features(held_out):
    assert TASK.hits(bundled("noise_form"), held_out).mean > 0.8


def test_a_small_model_learns_and_survives_saving(held_out, tmp_path):
    corpus = FormSimulator().sample(range(250))
    rcc.save(rcc.make_learner("noise_form", rounds=100).fit(corpus.pairs, corpus.forms), tmp_path)
    assert TASK.hits(rcc.load(tmp_path, task="noise_form"), held_out).mean > 0.5
