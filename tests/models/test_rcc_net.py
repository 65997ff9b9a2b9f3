"""The centred embedding, and the network that reads it."""

import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from scipy.stats import rankdata, skew

import rcc
from rcc.data.corpus import Embedded
from rcc.errors import InputError
from rcc.models.classifiers.mirrored_network import (
    MirroredNetwork,
    activations,
    gradients,
    initial_layers,
)
from rcc.models.features.kernel_mean.centred import CentredEmbedding, sign_changes

EMBEDDING = CentredEmbedding(n_frequencies=3).fit([])
NAMES = list(EMBEDDING.get_feature_names_out())


def plain_embedding(x, y):
    """The definition, one feature at a time, with the signs as given."""
    views = {
        "values": lambda v: 0.6 * np.clip((v - v.mean()) / v.std(), -4, 4),
        "ranks": lambda v: 2.2 * (2 * rankdata(v) - len(v) - 1) / len(v),
    }
    waves = list(product((np.cos, np.sin), (1, 2, 3)))
    found = {"log_rows": np.log(len(x)), "x_categorical": 0, "y_categorical": 0}
    for view, angle in views.items():
        grid = {}
        for (f, j), (g, k) in product(waves, waves):
            a, b = f(j * angle(x)), g(k * angle(y))
            name = f"embedding_{view}_{f.__name__}{j}_{g.__name__}{k}"
            grid[name] = np.mean(a * b) - a.mean() * b.mean()
        size = np.sqrt(np.mean(np.square(list(grid.values())))) + 1e-4
        found |= {name: value / size for name, value in grid.items()}
        found[f"embedding_{view}_log_size"] = np.log(size)
    return np.array([found[name] for name in NAMES])


def noisy_curve(rng, rows):
    x = rng.normal(size=rows)
    return x, np.sin(2 * x + rng.uniform(0, 6)) + 0.3 * rng.normal(size=rows)


@pytest.fixture(scope="module")
def model():
    """Trained on pairs of nearly one length."""
    rng = np.random.default_rng(0)
    pairs = [noisy_curve(rng, rng.integers(198, 202)) for _ in range(100)]
    learner = rcc.make_learner("rcc_net", n_frequencies=3, width=32, epochs=10)
    return learner.fit(pairs, ["forward"] * len(pairs))


@pytest.mark.parametrize("seed", range(5))
def test_the_embedding_follows_its_definition(seed):
    rng = np.random.default_rng(seed)
    # With ties, and with outliers beyond the clipping.
    x = rng.standard_t(2, rng.integers(30, 400)).round(1)
    y = np.sin(x) + rng.standard_t(2, len(x))
    (forward,), (mirrored,) = EMBEDDING.transform_both([(x, y)])
    x, y = (v * np.sign(skew(v)) for v in (x, y))
    np.testing.assert_allclose(forward, plain_embedding(x, y), atol=1e-4)
    np.testing.assert_allclose(mirrored, plain_embedding(y, x), atol=1e-4)


def test_an_exactly_independent_table_has_no_covariance():
    x, y = np.array(list(product([0, 1, 5], [0, 2, 3, 9])), float).T
    assert not EMBEDDING.transform([(x, y)])[0, :-5].any()


def test_sign_changes_are_those_of_negating_the_variables():
    x, y = noisy_curve(np.random.default_rng(0), 100)
    negated = [plain_embedding(a * x, b * y) for a, b in product((1, -1), repeat=2)]
    np.testing.assert_allclose(plain_embedding(x, y) * sign_changes(NAMES), negated, atol=1e-9)


@pytest.mark.parametrize("sizes", [[4, 3], [5, 6, 4, 3]])
def test_gradients_match_finite_differences(sizes):
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=layer.shape) for layer in initial_layers(sizes, rng)]
    inputs = rng.normal(size=(7, sizes[0]))
    entering = activations(layers, inputs)
    # The loss is the sum of the outputs' sines.
    found = gradients(layers, entering, np.cos(entering[-1]))
    for layer, gradient in zip(layers, found, strict=True):
        for index in np.ndindex(layer.shape):
            losses = []
            for step in (1e-6, -2e-6, 1e-6):
                layer[index] += step
                losses.append(np.sin(activations(layers, inputs)[-1]).sum())
            assert gradient[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


def test_the_signs_of_the_variables_cannot_change_an_answer(model):
    x, y = noisy_curve(np.random.default_rng(1), 200)
    signed = [(a * x, b * y) for a, b in product((1, -1), repeat=2)]
    forward = np.array([plain_embedding(x, y) for x, y in signed])
    mirrored = np.array([plain_embedding(y, x) for x, y in signed])
    answers = model.classifier_.predict_symmetric(forward, mirrored)
    np.testing.assert_allclose(answers, answers[[0] * 4], rtol=1e-6)


def test_training_on_nearly_one_length_carries_over_to_others(model):
    rng = np.random.default_rng(2)
    scores = model.causation_score([noisy_curve(rng, 1500) for _ in range(30)])
    assert (scores > 0.5).all()


def contradiction(weights):
    """The same features twice, with opposite labels."""
    ones = np.ones((2, 1), np.float32)
    return Embedded(ones, -ones, np.array(["forward", "backward"]), np.array(weights, float))


@pytest.mark.parametrize(("weights", "expected"), [([3, 1], 0.75), ([1, 9], 0.1)])
def test_the_probability_learnt_is_the_weighted_share(weights, expected):
    data = contradiction(weights)
    network = MirroredNetwork(width=16, epochs=300, weight_decay=0).fit(data)
    answer = network.predict_symmetric(data.forward, data.mirrored)[0]
    np.testing.assert_allclose(answer, [expected, 1 - expected, 0, 0], atol=0.03)


@pytest.mark.parametrize("weights", [[0, 0], [2, -1], [1, np.nan]])
def test_unusable_weights_are_refused(weights):
    with pytest.raises(InputError, match="Sample weights"):
        MirroredNetwork().fit(contradiction(weights))


def test_the_wrong_number_of_features_is_refused(model):
    with pytest.raises(InputError, match="Expected 77 features, found 5"):
        model.classifier_.predict_proba(np.zeros((1, 5)))


def test_training_and_answering_import_no_torch(tmp_path):
    code = """
import sys, numpy as np, rcc
pairs = [(x, x**2) for x in np.random.default_rng(0).normal(size=(4, 50))]
rcc.save(rcc.make_learner("rcc_net", epochs=1).fit(pairs, [1] * 4), sys.argv[1])
rcc.load(sys.argv[1]).predict(pairs)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "model"], check=True)
