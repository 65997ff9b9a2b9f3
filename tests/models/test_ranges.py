import numpy as np
import pytest
from sklearn.base import BaseEstimator

from rcc import catalog
from rcc.errors import InputError
from rcc.support.estimators import check_setting, check_settings

PARTS = sorted({part for r in catalog.LEARNERS.values() for part in (r.featurizer, r.classifier)})


@pytest.mark.parametrize("part", PARTS)
def test_every_default_passes_and_every_number_has_a_range(part):
    component = catalog.component(part)
    for name, default in component().get_params(deep=False).items():
        check_setting(component, name, default)
        if type(default) in (int, float):
            check_settings(component(**{name: np.array(default)[()]}))
            for wrong in (-(10**30), float("nan"), float("inf"), "many"):
                with pytest.raises(InputError, match=f"^{name}: "):
                    check_settings(component(**{name: wrong}))


@pytest.mark.parametrize(
    ("part", "name", "value", "message"),
    [
        ("boosting", "colsample_bytree", 30, "less than or equal to 1, not 30"),
        ("boosting", "learning_rate", -1, "greater than 0, not -1"),
        ("boosting", "num_leaves", 1, "greater than or equal to 2"),
        ("boosting", "n_estimators", 2.5, "multiple of 1"),
        ("kernel_mean", "n_features", 100_000_000, "less than or equal to 1000000,"),
        ("forest", "max_features", "most", "'sqrt' or 'log2'"),
        ("forest", "max_features", 1.5, "less than or equal to 1,"),
        ("stack", "folds", 1, "greater than or equal to 2"),
        ("kcdc", "penalties", (0.1, 0), "greater than 0"),
    ],
)
def test_a_value_out_of_range_is_told_its_limit(part, name, value, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        check_settings(catalog.component(part)(**{name: value}))


@pytest.mark.parametrize(
    ("part", "settings"),
    [
        ("forest", {"max_features": None, "min_samples_leaf": 0.01, "extra_trees": 1}),
        ("forest", {"max_features": 1.0, "random_state": np.random.default_rng(0)}),
        ("boosting", {"n_estimators": 1e3, "learning_rate": 2, "random_state": None}),
        ("boosting", {"min_child_samples": 0, "reg_lambda": 0, "colsample_bytree": np.float32(1)}),
        ("kcdc", {"penalties": np.logspace(-3, 0, 3), "input_bandwidths": (1, np.int8(2))}),
        ("svm", {"n_components": 0}),
    ],
)
def test_what_the_libraries_take_passes(part, settings):
    check_settings(catalog.component(part)(**settings))


def test_a_plugins_plain_hints_do_not_stop_its_fit():
    class Plain(BaseEstimator):
        def __init__(self, bins: int = 3):
            self.bins = bins

    class Unresolved(BaseEstimator):
        def __init__(self, bins: "Absent" = 3):  # noqa: F821
            self.bins = bins

    check_settings(Plain(2.5))
    check_settings(Unresolved())
    with pytest.raises(InputError, match="bins"):
        check_setting(Plain, "bins", 2.5)
