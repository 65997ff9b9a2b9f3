import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

import rcc
from rcc.data.relations import label_signs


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
