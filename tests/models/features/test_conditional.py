import numpy as np
import pytest

from rcc.models.features.hybrid import HybridFeatures
from rcc.models.features.measures.conditional import factorise, group_by_cell, smooth


def measures(x, y):
    featurizer = HybridFeatures().fit(None)
    return dict(
        zip(featurizer.get_feature_names_out(), featurizer.transform([(x, y)])[0], strict=True)
    )


@pytest.fixture
def draws():
    return np.random.default_rng(0).standard_normal((2, 3000))


@pytest.mark.parametrize("waves", [0, 1, 3])
def test_the_smoother_finds_a_curve_of_any_roughness(draws, waves):
    positions = np.linspace(0, 1, 3000)
    truth, fitted = np.sin(2 * np.pi * waves * positions), np.empty(3000)
    _, *cells = group_by_cell(positions)
    weights = np.ones(3000)
    smooth(*cells, weights, factorise(*cells, weights), truth + 0.5 * draws[0], fitted)
    assert np.std(fitted - truth) < 0.06


def test_a_gaussian_pair_has_its_textbook_values(draws):
    x, noise = draws
    found = measures(x, 0.8 * x + 0.6 * noise)
    gaussian_entropy = np.log(2 * np.pi * np.e) / 2
    assert found["xy_marginal_entropy"] == pytest.approx(gaussian_entropy, abs=0.05)
    assert found["xy_values_log_error"] == pytest.approx(np.log(0.6), abs=0.03)
    assert found["xy_values_residual_entropy"] == pytest.approx(
        gaussian_entropy + np.log(0.6), abs=0.05
    )
    assert found["difference_values_location_scale_cost"] == pytest.approx(0, abs=0.03)


def test_only_the_true_direction_leaves_independent_residuals(parabola):
    found = measures(*parabola)
    assert found["xy_values_residual_dependence"] < 0.2 < found["yx_values_residual_dependence"]


def test_scaling_removes_a_changing_spread(draws):
    x, noise = draws
    found = measures(x, x + 0.3 * np.exp(0.6 * x) * noise)
    assert found["xy_values_scale_spread"] == pytest.approx(0.6, abs=0.08)
    assert found["xy_values_scaled_dependence"] < 0.1 < found["xy_values_residual_dependence"]


def test_a_table_has_its_textbook_entropies():
    found = measures(list("aabbccdd") * 50, list("uuuuvvww") * 50)
    assert found["xy_table_entropy"] == pytest.approx(np.log(4), abs=1e-3)
    assert found["xy_table_conditional_entropy"] == 0
    assert found["yx_table_conditional_entropy"] == pytest.approx(np.log(2) / 2, abs=1e-3)
