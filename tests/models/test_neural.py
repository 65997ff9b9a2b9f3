import json
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import rcc
from rcc.data.relations import label_signs, mirror_labels
from rcc.models.classifiers.neural import ImageNetwork, PointNetwork
from rcc.models.features.examples import embed
from rcc.models.features.scatter import PointSample, ScatterImages
from rcc.support.compiled import thread_limit

needs_torch = pytest.mark.skipif(
    not find_spec("torch") and not os.environ.get("CI"), reason="needs the extra `neural`"
)


@pytest.fixture(scope="module")
def points(small_corpus):
    data = embed(PointSample(64), small_corpus)
    return PointNetwork(epochs=10, device="cpu").fit(data[:300]), data


@pytest.fixture(scope="module")
def images(small_corpus):
    data = embed(ScatterImages(12), small_corpus)
    return ImageNetwork(epochs=10, device="cpu").fit(data[:300]), data


@pytest.fixture(params=["points", "images"])
def fitted(request):
    return request.getfixturevalue(request.param)


def variant(classifier, **settings):
    return clone(classifier).set_params(**{"epochs": 2} | settings)


def accuracy(classifier, data):
    forward, backward, *_ = classifier.predict_symmetric(data.forward, data.mirrored).T
    return np.mean(np.sign(forward - backward) == label_signs(data.labels))


def test_without_torch_they_construct_and_then_name_the_extra():
    script = """
import sys
class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoTorch())
from rcc.errors import InputError
from rcc.models.classifiers.neural import ImageNetwork
from rcc.models.classifiers.neural import PointNetwork
for network in (ImageNetwork(), PointNetwork()):
    network.get_params()
    for method in (network.fit, network.predict_proba):
        try:
            method(None)
        except InputError as error:
            print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.count('pip install ".[neural]"') == 4


@needs_torch
class TestBothNetworks:
    def test_it_learns_and_gives_unseen_relations_nothing(self, fitted):
        classifier, data = fitted
        assert accuracy(classifier, data[300:]) > 0.7
        assert not classifier.predict_proba(data.forward[:20])[:, 2:].any()

    def test_arrays_and_json_restore_it(self, fitted):
        classifier, data = fitted
        state = {name: value for name, value in vars(classifier).items() if name.endswith("_")}
        weights = state.pop("weights_")
        assert all(type(array) is np.ndarray for array in weights.values())
        twin = type(classifier)(**json.loads(json.dumps(classifier.get_params())))
        vars(twin).update(json.loads(json.dumps(state)), weights_=weights)
        features = data.forward[:20]
        assert twin.predict_proba(features).tolist() == classifier.predict_proba(features).tolist()

    def test_the_batch_does_not_matter(self, fitted):
        classifier, data = fitted
        alone = [classifier.predict_proba(row[None])[0].tolist() for row in data.forward[:35]]
        assert alone == classifier.predict_proba(data.forward[:35]).tolist()

    def test_it_repeats_itself_and_leaves_torch_as_it_was(self, fitted):
        import torch

        classifier, data = fitted
        before = torch.get_rng_state().tolist(), torch.get_num_threads()
        with thread_limit(1):
            fits = [variant(classifier, random_state=seed).fit(data[:60]) for seed in (1, 1, 2)]
            first, again, other = (fit.predict_proba(data.forward[:5]).tolist() for fit in fits)
        assert first == again != other
        assert (torch.get_rng_state().tolist(), torch.get_num_threads()) == before

    def test_one_pair_is_enough_to_fit(self, fitted):
        classifier, data = fitted
        answer = variant(classifier).fit(data[:1]).predict_proba(data.forward[:3])
        np.testing.assert_allclose(answer.sum(axis=1), 1)

    def test_other_features_are_refused(self, fitted):
        classifier, data = fitted
        with pytest.raises(rcc.InputError, match="reads only the features"):
            clone(classifier).fit(replace(data, forward=data.forward[:, 1:]))
        with pytest.raises(rcc.InputError, match="Expected"):
            classifier.predict_proba(data.forward[:, 1:])


@needs_torch
class TestTraining:
    def test_it_stops_early_and_keeps_the_best_epoch(self, points):
        classifier, data = points
        noise = replace(data, labels=np.random.default_rng(0).permutation(data.labels))[:60]
        settings = {"epochs": 200, "held_out_share": 0.5}
        short, long = (variant(classifier, patience=p, **settings).fit(noise) for p in (5, 8))
        losses = long.curves_["held_out_loss"]
        assert len(long.curves_["training_loss"]) == len(losses) == np.argmin(losses) + 1 + 8
        assert len(short.curves_["held_out_loss"]) == len(losses) - 3
        np.testing.assert_equal(short.weights_, long.weights_)

    def test_weights_decide_between_contradicting_labels(self, points):
        classifier, data = points
        twice = data[np.tile(np.arange(150), 2)]
        labels = np.concatenate([data.labels[:150], mirror_labels(data.labels[:150])])
        trusting, contrary = (
            clone(classifier).fit(replace(twice, labels=labels, weights=np.repeat(weights, 150)))
            for weights in ([1, 0.01], [0.01, 1])
        )
        assert accuracy(trusting, data[300:]) > 0.65 > 0.35 > accuracy(contrary, data[300:])

    def test_it_tells_independent_pairs_from_causal_ones(self, small_corpus):
        rng = np.random.default_rng(0)
        causal = small_corpus[:150]
        shuffled = [(x, rng.permutation(y)) for x, y in causal.pairs]
        corpus = causal.of([*causal.pairs, *shuffled], [*causal.labels, *["independent"] * 150])
        data = embed(PointSample(64), corpus)
        answer = PointNetwork(epochs=15).fit(data[::2]).predict_proba(data.forward[1::2])
        assert np.mean((answer[:, 3] > 0.5) == (data.labels[1::2] == "independent")) > 0.8
        assert not answer[:, 2].any()

    @pytest.mark.parametrize(
        "setting",
        [{"epochs": 0}, {"held_out_share": 1}, {"device": "abacus"}, {"inputs": "pixels"}],
    )
    def test_a_bad_setting_is_named(self, points, setting):
        with pytest.raises(rcc.InputError, match=next(iter(setting))):
            PointNetwork(**setting).fit(points[1])


@needs_torch
@given(seed=st.integers(0, 10**6), count=st.integers(2, 64))
def test_the_mean_ignores_the_order_of_points_and_the_padding(points, seed, count):
    classifier, data = points
    rng = np.random.default_rng(seed)
    features = np.tile(data.forward[seed % len(data)], (2, 1))
    features[:, -4] = count
    rows = features[1, :-4].reshape(64, -1)
    rows[:count], rows[count:] = rng.permutation(rows[:count]), rng.normal(size=rows[count:].shape)
    np.testing.assert_allclose(*classifier.predict_proba(features), atol=1e-5)


@needs_torch
def test_the_papers_forms_read_nothing_but_their_own_inputs(points, images):
    for (classifier, data), featurizer, setting, extras in (
        (points, PointSample(64), {"inputs": "values"}, ("rank", "residual", "spread")),
        (images, ScatterImages(12), {"residuals": False}, ("plain", "scaled")),
    ):
        plain = variant(classifier, **setting).fit(data[:60])
        extra = [any(e in name for e in extras) for name in featurizer.get_feature_names_out()]
        features = data.forward[:5]
        np.testing.assert_equal(*map(plain.predict_proba, (features, np.where(extra, 0, features))))
