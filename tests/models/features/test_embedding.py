import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from rcc.data.pairs import Pair, Pairs
from rcc.errors import InputError
from rcc.models.features.kernel_mean.embedding import (
    KernelMeanEmbedding,
    draw_features,
    median_gamma,
)
from rcc.models.features.kernel_mean.fourier import CosineMeans
from tests.oracles import plain_cosine_means, plain_embedding

TOLERANCE = 1e-4
SHAPES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "cauchy": lambda rng, rows: rng.standard_cauchy(rows),
    "skewed": lambda rng, rows: rng.lognormal(0, 2, rows),
    "binary": lambda rng, rows: rng.integers(0, 2, rows).astype(float),
    "outlier": lambda rng, rows: np.append(rng.normal(size=rows - 1), 1e9),
    "constant": lambda rng, rows: np.full(rows, 0.1),
}
seeds = st.integers(0, 2**32)


def noisy_pairs(sizes=(400, 1000, 3, 150), columns=2, seed=0):
    rng = np.random.default_rng(seed)
    causes = [rng.standard_t(3, rows) for rows in sizes]
    return Pairs(
        (x, np.tanh(x) + rng.normal(size=len(x)), x * rng.uniform(size=len(x)))[:columns]
        for x in causes
    )


def assert_plain(embedding, pairs):
    expected = plain_embedding(pairs, embedding.frequencies_, embedding.phases_)
    assert_allclose(embedding.transform(pairs), expected, rtol=0, atol=TOLERANCE)


@pytest.fixture(scope="module")
def embedding():
    return KernelMeanEmbedding(100).fit(noisy_pairs())


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("bandwidth", [1e-6, 0.02, 0.25, 1, 30, 1e12])
def test_equals_the_plain_formula_at_any_bandwidth(bandwidth, columns):
    pairs = noisy_pairs((1, 2, 129, 5000), columns)
    assert_plain(KernelMeanEmbedding(200, bandwidth=bandwidth).fit(pairs), pairs)


@given(
    shapes=st.lists(st.sampled_from(list(SHAPES)), min_size=2, max_size=3),
    rows=st.integers(1, 3000),
    n_features=st.integers(1, 200),
    log_gamma=st.floats(-4, 4),
    seed=seeds,
)
def test_equals_the_plain_formula_on_any_data(shapes, rows, n_features, log_gamma, seed):
    rng = np.random.default_rng(seed)
    pairs = [[SHAPES[shape](rng, rows) for shape in shapes]]
    assert_plain(KernelMeanEmbedding(n_features, 10**log_gamma, 1, seed).fit(pairs), pairs)


@pytest.mark.parametrize("shape", SHAPES)
def test_long_pairs_gather_no_rounding_error(shape):
    rng = np.random.default_rng(0)
    pairs = [(SHAPES[shape](rng, 60_000), SHAPES["binary"](rng, 60_000))]
    assert_plain(KernelMeanEmbedding(30).fit(pairs), pairs)


def test_normal_data_gives_the_normal_characteristic_function(embedding):
    points = np.random.default_rng(0).normal(size=(400_000, 2))
    decay = np.exp(-(embedding.frequencies_**2).sum(axis=0) / 2)
    assert_allclose(
        embedding.transform([points])[0], 2 * decay * np.cos(embedding.phases_), atol=0.01
    )


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e300, 0), (1.7e305, 0), (1e-300, 0), (5e-324, 0), (1, 2.0**52)]
)
def test_units_do_not_matter(embedding, scale, offset):
    points = np.random.default_rng(0).integers(-1000, 1000, (500, 2)).astype(float)
    moved = embedding.transform([points * scale + offset])
    assert_allclose(moved, embedding.transform([points]), atol=1e-5)


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("bandwidth", [0.1, 1])
def test_mirror_features_are_exactly_those_of_the_swapped_pairs(bandwidth, columns):
    pairs = noisy_pairs((5, 300, 1000, 20_000), columns)
    embedding = KernelMeanEmbedding(301, bandwidth=bandwidth).fit(pairs)
    forward, mirrored = embedding.transform_both(pairs)
    assert_array_equal(forward, embedding.transform(pairs))
    assert_array_equal(mirrored, embedding.transform(pairs.swapped()))


@pytest.mark.parametrize("threads", ["1", "2"])
def test_neither_batch_nor_threads_change_a_bit(embedding, threads, monkeypatch):
    pairs = noisy_pairs(range(1, 1000, 7))
    alone = np.vstack([embedding.transform([pair]) for pair in pairs])
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert_array_equal(embedding.transform(pairs), alone)


def test_output_is_float32_with_a_name_for_each_column(embedding):
    features = embedding.transform(noisy_pairs())
    names = embedding.get_feature_names_out()
    assert (features.dtype, features.shape) == (np.float32, (4, 300))
    assert list(names[[0, 100, 299]]) == ["x_0", "y_0", "joint_99"]
    assert embedding.transform([]).shape == (0, 300)


@pytest.mark.parametrize("columns", [2, 3])
def test_blocks_involve_only_their_variables(columns):
    frequencies = KernelMeanEmbedding(1).fit(noisy_pairs(columns=columns)).frequencies_
    assert_array_equal(frequencies != 0, [[1, 0, 1], [0, 1, 1], [0, 0, 1]][:columns])


@pytest.mark.parametrize(("third", "factor"), [(0, 0.1), (1, 1), (2, 10)])
def test_features_approximate_the_gaussian_kernel(third, factor):
    frequencies, phases = draw_features(60_000, gamma=0.5, random_state=0)
    joint = slice(120_000 + third, None, 3)
    a, b = np.array([0.3, -0.2]), np.array([-0.1, 0.4])
    at_a, at_b = (np.cos(point @ frequencies[:, joint] + phases[joint]) for point in (a, b))
    kernel = np.exp(-0.5 * factor * ((a - b) ** 2).sum())
    assert 2 * np.mean(at_a * at_b) == pytest.approx(kernel, abs=0.02)


def test_median_heuristic_on_normal_data():
    # The squared distance between two standard normal points is twice a chi-squared variable.
    pairs = list(np.random.default_rng(0).normal(5, 100, (300, 500, 2)))
    gamma = KernelMeanEmbedding(3).fit(pairs).gamma_
    assert gamma == pytest.approx(1 / (2 * chi2(2).median()), rel=0.1)
    assert KernelMeanEmbedding(3, bandwidth=2, random_state=1).fit(pairs).gamma_ == gamma / 4


def test_median_heuristic_ignores_ties():
    assert median_gamma(np.array([[0.0]] * 99 + [[2.0]])) == 1 / 4
    assert median_gamma(np.zeros((5, 2))) == 1


def test_seed_and_gamma_give_back_the_frequencies(embedding):
    frequencies, phases = draw_features(100, embedding.gamma_, random_state=0)
    assert_array_equal(frequencies, embedding.frequencies_)
    assert_array_equal(phases, embedding.phases_)
    assert not np.array_equal(draw_features(100, embedding.gamma_, random_state=1)[1], phases)


def test_restored_pickled_and_cloned_copies_agree(embedding):
    pairs = noisy_pairs()
    expected = embedding.transform(pairs)
    restored = KernelMeanEmbedding(**embedding.get_params())
    for name in ("gamma_", "frequencies_", "phases_"):
        setattr(restored, name, getattr(embedding, name))
    pickled = pickle.dumps(embedding)
    assert len(pickled) < 2 * (embedding.frequencies_.nbytes + embedding.phases_.nbytes)
    for copy in (restored, pickle.loads(pickled), clone(embedding).fit(pairs)):
        assert_array_equal(copy.transform(pairs), expected)


def test_a_refit_or_an_edit_is_noticed():
    pairs = noisy_pairs()
    embedding = KernelMeanEmbedding(20).fit(pairs)
    embedding.transform(pairs)
    assert_plain(embedding.set_params(random_state=1).fit(pairs), pairs)
    embedding.frequencies_ *= 2
    assert_plain(embedding, pairs)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_features", 0),
        ("n_features", 2.5),
        ("gamma", "mean"),
        ("gamma", -1),
        ("gamma", np.nan),
        ("bandwidth", 0),
        ("bandwidth", 1e-200),
        ("random_state", None),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        KernelMeanEmbedding(**{name: value}).fit(noisy_pairs())


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (([np.nan], [1.0]), "Pair 2 .* no complete rows"),
        (Pair.unreadable("odd", "Not a table."), "Pair odd .* Not a table"),
        (([1, 2], [3, 4], [5, 6]), "Pair 2 has 3 columns"),
    ],
)
def test_a_bad_pair_is_named(embedding, item, message):
    for method in (clone(embedding).fit, embedding.transform, embedding.transform_both):
        with pytest.raises(InputError, match=message):
            method([([1, 2], [3, 4]), item])


def test_fitting_comes_first_and_needs_pairs():
    with pytest.raises(NotFittedError):
        KernelMeanEmbedding().transform(noisy_pairs())
    with pytest.raises(InputError, match="no pairs"):
        KernelMeanEmbedding().fit([])


@given(
    columns=st.integers(1, 3),
    log_scale=st.floats(-3, 3),
    offset=st.sampled_from([0, 3, -1e4]),
    seed=seeds,
)
def test_cosine_means_of_raw_points(columns, log_scale, offset, seed):
    rng = np.random.default_rng(seed)
    frequencies = rng.normal(0, 10**log_scale, (columns, 400))
    frequencies *= rng.random(frequencies.shape) < 0.7
    phases = rng.uniform(-10, 10, 400)
    samples = [offset + rng.standard_cauchy((rows, columns)) for rows in (1, 40, 2000)]
    means = CosineMeans(frequencies, phases)
    expected = [plain_cosine_means(points, frequencies, phases) for points in samples]
    assert_allclose(means(samples), expected, rtol=0, atol=TOLERANCE / 2)
    if columns > 1:
        swapped = [points[:, [1, 0, 2][:columns]] for points in samples]
        assert_array_equal(means.both(samples)[1], means(swapped))


@pytest.mark.parametrize("columns", [1, 2])
def test_the_worst_case_for_a_grid_is_within_the_tolerance(columns):
    # Tied points at the top frequency: no error averages out.
    rng = np.random.default_rng(0)
    frequencies = np.clip(rng.uniform(-12, 12, (columns, 500)), -10, 10)
    phases = rng.uniform(0, 2 * np.pi, 500)
    points = rng.uniform(-2, 2, (300, columns))
    means = CosineMeans(frequencies, phases)([np.tile(point, (500, 1)) for point in points])
    assert_allclose(means, np.cos(points @ frequencies + phases), rtol=0, atol=TOLERANCE / 2)


def test_points_on_and_beyond_the_edge_of_the_largest_grid():
    points = np.linspace(-60, 60, 20_001)
    frequencies, phases = np.linspace(-15, 15, 200)[None], np.ones(200)
    expected = plain_cosine_means(points[:, None], frequencies, phases)
    assert_allclose(CosineMeans(frequencies, phases)([points])[0], expected, atol=1e-6)


@pytest.mark.parametrize("sample", [[], [1.0, np.nan], [np.inf], [[1.0, 2.0]], 1.0])
def test_cosine_means_refuse_bad_points(sample):
    with pytest.raises(InputError):
        CosineMeans([[1.0]], [0.0])([sample])


@pytest.mark.parametrize(
    ("frequencies", "phases"), [(np.ones((4, 1)), [0]), ([[1, 2]], [0]), ([[np.nan]], [0])]
)
def test_cosine_means_refuse_bad_frequencies(frequencies, phases):
    with pytest.raises(InputError):
        CosineMeans(frequencies, phases)
