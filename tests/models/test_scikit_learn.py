import pickle
from functools import partial

import numpy as np
import pytest
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline

import rcc
from rcc.data.relations import label_signs
from rcc.simulate.pairs import Mother


@pytest.mark.parametrize("name", ["rcc", "hybrid"])
def test_a_featurizer_works_in_a_pipeline_on_a_plain_list(small_corpus, name):
    featurizer = rcc.make_learner(name, n_features=20).featurizer
    pipeline = make_pipeline(featurizer, RandomForestClassifier(50, random_state=0))
    pairs = [(x.copy(), y.copy()) for x, y in small_corpus.pairs]
    assert cross_val_score(pipeline, pairs, small_corpus.labels, cv=3).mean() > 0.65
    assert (
        np.concatenate([x for x, _ in pairs]).tolist() == small_corpus.pairs.values[:, 0].tolist()
    )


def test_a_learner_can_be_searched_with_signs_as_labels(small_corpus):
    pipeline = Pipeline([("learner", rcc.make_learner("rcc", n_estimators=20))])
    grid = {"learner__featurizer__n_features": [1, 30]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", error_score="raise")
    search.fit(small_corpus.pairs, label_signs(small_corpus.labels))
    assert search.best_params_ == {"learner__featurizer__n_features": 30}
    assert set(search.predict(small_corpus.pairs[:30])) == {-1, 1}


def test_the_label_zero_gets_a_column_of_its_own(small_corpus):
    rng = np.random.default_rng(0)
    unrelated = [(x, rng.permutation(y)) for x, y in small_corpus.pairs[:100]]
    targets = [*label_signs(small_corpus.labels[:200]), *[0] * 80]
    model = rcc.make_learner("hybrid", n_estimators=100).fit(
        [*small_corpus.pairs[:200], *unrelated[:80]], targets
    )
    assert model.classes_.tolist() == [-1, 0, 1]
    np.testing.assert_allclose(model.predict_proba(unrelated[80:]).sum(axis=1), 1)
    assert np.mean(model.predict(unrelated[80:]) == 0) >= 0.8


def drawn(relations, count=30):
    """Return easy pairs of each relation, in turn."""
    rng, pairs = np.random.default_rng(0), []
    for relation in relations * count:
        cause, other = rng.uniform(-1, 2, (2, 150))
        effect, noises = cause**2 + rng.normal(0, 0.2, 150), rng.normal(0, 0.5, (2, 150))
        pairs.append(
            {
                "forward": (cause, effect),
                "backward": (effect, cause),
                "confounded": tuple(cause + noises),
                "independent": (other, effect),
            }[relation]
        )
    return pairs


def quick(name="hybrid"):
    return rcc.make_learner(name, n_features=10, n_estimators=100)


@pytest.mark.parametrize(
    ("relations", "labels"),
    [
        (["forward", "backward"], [1, -1]),
        (["forward", "backward", "independent"], [1, -1, 0]),
        (["forward", "backward"], None),
        (["forward", "backward", "confounded"], None),
        (["forward", "backward", "independent"], None),
        (["forward", "backward", "confounded", "independent"], None),
    ],
)
def test_labels_that_scikit_learn_recodes_keep_their_meaning(relations, labels):
    y, learner = np.array((labels or relations) * 30), quick().set_params(classifier__reg_lambda=0)
    chances = cross_val_predict(learner, drawn(relations), y, cv=2, method="predict_proba")
    of_truth = chances[np.arange(len(y)), np.unique(y, return_inverse=True)[1]]
    assert of_truth.mean() > (0.98 if len(relations) == 2 else 0.9)
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_codes_are_read_on_hard_pairs_too_and_are_stored(tmp_path):
    corpus = Mother().sample(120)
    codes = label_signs(corpus.labels) + 1
    coded, signed = (quick().fit(corpus.pairs, y) for y in (codes, codes - 1))
    rcc.save(coded.calibrate(corpus.pairs, codes), tmp_path)
    expected = signed.calibrate(corpus.pairs, codes - 1).predict_proba(corpus.pairs)
    np.testing.assert_array_equal(rcc.load(tmp_path).predict_proba(corpus.pairs), expected)
    assert coded.fit(corpus.pairs, codes - 1).predict_proba(corpus.pairs[:1]).shape == (1, 3)


@pytest.mark.parametrize(
    "ensemble", [partial(VotingClassifier, voting="soft"), partial(StackingClassifier, cv=2)]
)
def test_learners_vote_and_stack(ensemble):
    pairs, y = drawn(["forward", "backward"]), ["forward", "backward"] * 30
    model = ensemble([("hybrid", quick()), ("rcc", quick("rcc"))]).fit(pairs[:40], y[:40])
    assert model.predict(pairs[40:]).tolist() == y[40:]


@pytest.mark.parametrize("other", ["independent", "confounded"])
def test_a_users_own_zero_still_means_neither(other):
    pairs = drawn(["forward", other])
    model = quick().fit(pairs, [1, 0] * 30)
    assert model.predict([pairs[0], pairs[0][::-1], pairs[1]]).tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    "relations", [["forward", "independent"], ["confounded", "forward", "independent"]]
)
def test_codes_with_no_mirror_image_among_them_are_refused(relations):
    with pytest.raises(rcc.InputError, match="which relation each stands for"):
        cross_val_predict(quick(), drawn(relations), relations * 30, cv=2, method="predict_proba")


def test_a_learner_follows_the_estimator_protocol():
    learner = quick().set_params(classifier__num_leaves=4)
    copy = pickle.loads(pickle.dumps(clone(learner)))
    assert is_classifier(copy) and not is_classifier(copy.featurizer)
    assert repr(copy.classifier) == "Boosting(n_estimators=100, num_leaves=4)"
    assert "Boosting" in copy._repr_html_()
    with pytest.raises(ValueError, match="leaves"):
        learner.set_params(classifier__leaves=4)
    pairs, y = drawn(["forward", "backward"]), [1, -1] * 30
    assert CalibratedClassifierCV(learner, cv=2).fit(pairs, y).score(pairs, y) == 1


def test_weights_are_routed_to_the_score():
    pairs, y = drawn(["forward", "backward"]), np.array([1, -1] * 30)
    y[:4] *= -1
    weights = {"sample_weight": np.arange(60) >= 4}
    with sklearn.config_context(enable_metadata_routing=True):
        learner = quick().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        assert cross_validate(learner, pairs, y, cv=2, params=weights)["test_score"].min() == 1


def test_a_featurizer_gives_a_frame_when_asked():
    pipeline = clone(make_pipeline(quick("rcc").featurizer).set_output(transform="pandas"))
    frame = pipeline.fit_transform(drawn(["forward"], 2))
    assert frame.shape == (2, 30) and frame.columns[0] == "x_0"
