import lightgbm
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from rcc.errors import InputError
from rcc.models.classifiers.boosting import as_trees
from rcc.models.classifiers.forest import as_tree
from rcc.models.classifiers.trees import Trees


@pytest.fixture
def features():
    return np.random.default_rng(0).normal(size=(300, 5)).astype(np.float32)


@pytest.mark.parametrize("min_samples_leaf", [1, 200])
def test_arrays_predict_as_scikit_learn_does(features, min_samples_leaf):
    labels = (features[:, 0] * features[:, 1] > 0).astype(int) + (features[:, 2] > 1)
    forest = RandomForestClassifier(7, min_samples_leaf=min_samples_leaf, random_state=0)
    trees = Trees().gather(
        as_tree(grown.tree_) for grown in forest.fit(features, labels).estimators_
    )
    on_the_edge = np.repeat(forest.estimators_[0].tree_.threshold, 5).reshape(-1, 5)
    probes = np.concatenate([features, on_the_edge]).astype(np.float32)
    np.testing.assert_allclose(trees.total(probes) / 7, forest.predict_proba(probes), atol=1e-6)


@pytest.mark.parametrize("child", [0, 10**6, -(10**6)])
def test_a_loop_or_a_stray_child_is_refused(features, child):
    forest = RandomForestClassifier(1, random_state=0).fit(features, features[:, 0] > 0)
    trees = Trees().gather([as_tree(forest.estimators_[0].tree_)])
    trees.check_restored()
    trees.children_[0, 0] = child
    with pytest.raises(InputError, match="damaged"):
        trees.check_restored()


@pytest.mark.parametrize("min_child_samples", [5, 200])
def test_arrays_predict_as_lightgbm_does(features, min_child_samples):
    settings = {"objective": "binary", "verbosity": -1, "min_child_samples": min_child_samples}
    truth = features[:, 0] * features[:, 1] > 0.2
    booster = lightgbm.train(settings, lightgbm.Dataset(features, truth), 20)
    expected = booster.predict(features, raw_score=True)
    np.testing.assert_allclose(as_trees(booster).total(features)[:, 0], expected, atol=1e-5)


def with_gaps(features, seed):
    return np.where(np.random.default_rng(seed).random(features.shape) < 0.3, np.nan, features)


@pytest.mark.parametrize("trained_with_gaps", [False, True])
def test_nan_goes_where_the_libraries_send_it(features, trained_with_gaps):
    seen = with_gaps(features, 1) if trained_with_gaps else features
    truth = (features[:, 0] + features[:, 1] > -0.5) ^ np.isnan(seen[:, 2])
    probes = with_gaps(features, 2)
    booster = lightgbm.train({"verbosity": -1}, lightgbm.Dataset(seen, truth), 20)
    found = as_trees(booster).total(probes)[:, 0]
    np.testing.assert_allclose(found, booster.predict(probes), atol=1e-5)
    forest = RandomForestClassifier(5, random_state=0).fit(seen, truth)
    trees = Trees().gather(as_tree(grown.tree_) for grown in forest.estimators_)
    np.testing.assert_allclose(trees.total(probes) / 5, forest.predict_proba(probes), atol=1e-6)


def test_trees_stored_without_a_side_for_nan_send_it_left(features):
    forest = RandomForestClassifier(1, random_state=0).fit(features, features[:, 0] > -1)
    trees = Trees().gather([as_tree(forest.estimators_[0].tree_)])
    del trees.missing_right_
    trees.check_restored()
    assert (trees.total(np.full((1, 5), np.nan)) == trees.total(np.full((1, 5), -9.0))).all()


@pytest.mark.parametrize("leaves", [2, 40, 600])
def test_a_row_gets_the_same_sum_alone_and_in_any_batch(leaves):
    rng = np.random.default_rng(leaves)
    features = rng.normal(size=(1500, 6)).astype(np.float32)
    settings = {"num_leaves": leaves, "min_data_in_leaf": 1, "num_threads": 1, "verbosity": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(features, rng.normal(size=1500)), 7)
    trees, rows = as_trees(booster), features[:150]
    together = trees.total(rows)
    assert (together == np.concatenate([trees.total(row[None]) for row in rows])).all()
    assert together[:, 0] == pytest.approx(booster.predict(rows), abs=1e-6)
