import numpy as np
import pytest

import rcc
from rcc.data.corpus import Embedded
from rcc.models.classifiers.forest import TwoForests
from rcc.models.classifiers.stack import Stack


def test_out_of_fold_weights_ignore_a_member_that_only_memorises():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 600)
    features = np.column_stack([signs + rng.normal(size=600), rng.normal(size=(600, 5))]).astype(
        np.float32
    )
    names = ("reci/score", *(f"rcc/noise_{i}" for i in range(5)))
    training = Embedded(
        features, -features, np.where(signs > 0, "forward", "backward"), np.ones(600), names
    )
    informed, memoriser = Stack().fit(training).weights_[:, 2]
    assert informed > 0.8 and memoriser < 0.4
    assert Stack(folds=0).fit(training).weights_[:, 2].tolist() == [0.5, 0.5]


def test_two_forests_multiply_being_causal_by_the_direction():
    labels = np.array(["forward", "backward", "confounded", "independent"] * 30)
    features = np.array([[1, 0], [-1, 0], [0, 1], [0, 2]] * 30, np.float32)
    model = TwoForests(max_features=2).fit(
        Embedded(features, features * [-1, 1], labels, np.ones(120))
    )
    np.testing.assert_allclose(model.predict_proba(features[:4]), np.eye(4))


@pytest.mark.parametrize("name", ["reci", "anm", "cds", "location_scale"])
def test_a_classic_score_gives_probabilities_only_once_calibrated(name, parabola, small_corpus):
    model = rcc.load(name)
    verdict = rcc.infer(*parabola, model=model)
    assert (verdict.verdict, verdict.p_forward, verdict.note) == (
        "forward",
        None,
        "Uncalibrated score",
    )
    with pytest.raises(rcc.InputError, match="only a score"):
        model.predict_proba([parabola])
    model.calibrate(small_corpus.pairs, small_corpus.labels)
    assert rcc.infer(*parabola, model=model).p_forward > 0.5
