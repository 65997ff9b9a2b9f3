import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcc
from rcc.models.features.scatter import ScatterImages


def image(pair, channel, size=8):
    featurizer = ScatterImages(size).fit([pair])
    chosen = np.char.startswith(featurizer.get_feature_names_out(), channel)
    pixels = featurizer.transform([pair])[0, chosen]
    return pixels.reshape(round(len(pixels) ** 0.5), -1)


def test_the_raw_image_marks_the_pixels_that_hold_a_point():
    x, y = np.array([0, 0, 0, 1, 2, 7]), np.array([1, 1, 0, 7, 3, 2])
    expected = np.zeros((8, 8))
    expected[x, y] = 1
    np.testing.assert_allclose(image((x, y), "raw"), expected, atol=1e-4)


def test_the_density_image_is_a_sum_of_gaussians():
    x, y = np.array([0, 0.4, 1.3, 2.2, 7]), np.array([1.5, 0, 7, 3.1, 2])
    i, j = np.indices((8, 8))[..., None]
    expected = np.exp(-((x - i) ** 2 + (y - j) ** 2) / (2 * 0.6**2)).sum(axis=2)
    np.testing.assert_allclose(image((x, y), "density") ** 2, expected / expected.max(), atol=2e-4)


def test_binary_variables_are_shaded_by_frequency():
    x, y = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [40, 20, 10, 4], axis=1)
    np.testing.assert_allclose(image((x, y), "raw")[::7, ::7], [[1, 0.5], [0.25, 0.1]], atol=1e-4)


def test_additive_noise_looks_the_same_for_every_cause():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 3, 2000)
    pair = x, x**2 + rng.normal(0, 0.6, 2000)
    causal, anticausal = (
        image(pair, channel, 16)[1:-1].std(axis=0).mean() for channel in ("y_plain", "x_plain")
    )
    assert causal < anticausal / 2


@given(seed=st.integers(0, 10**6), rows=st.integers(10, 2500), digits=st.integers(1, 6))
def test_row_order_units_and_signs_do_not_matter(seed, rows, digits):
    rng = np.random.default_rng(seed)
    x, noise = rng.standard_t(3, (2, rows)).round(digits)
    y, order = np.abs(x) + noise, rng.permutation(rows)
    pairs = [(x, y), (5 - 1e3 * x[order], 1e-9 * y[order]), (y, x)]
    forward, mirrored = ScatterImages(12).fit(pairs).transform_both(pairs)
    np.testing.assert_allclose(forward[1], forward[0], atol=1e-3)
    np.testing.assert_allclose(forward[2], mirrored[0], atol=1e-3)


@pytest.mark.parametrize(
    "pair", [([0, 1], [1, 0]), ([1, 2, 3], [4, 4, 4]), (list("aabbcc"), list("xyxyxy"))]
)
def test_degenerate_pairs_give_finite_images(pair):
    assert np.isfinite(ScatterImages().fit_transform([pair])).all()


@pytest.mark.parametrize("size", [6, 9, 12.0])
def test_a_bad_size_is_refused(size, parabola):
    with pytest.raises(rcc.InputError, match="size"):
        ScatterImages(size).fit([parabola])
