import numpy as np
import pytest

import rcc

TRIPLES = [tuple(columns) for columns in np.random.default_rng(0).random((8, 3, 60))]


@pytest.mark.parametrize("model", [None, "reci"])
def test_a_third_column_spoils_only_its_own_pair(model):
    pair = TRIPLES[0][:2]
    bad, good = rcc.infer_all([TRIPLES[1], pair], model=model)
    assert bad.verdict == "invalid"
    assert "3 columns" in bad.reason
    assert good.score == rcc.infer(*pair, model=model).score


def test_a_model_trained_with_a_context_needs_one():
    model = rcc.make_learner("rcc", n_features=5, n_estimators=3).fit(TRIPLES, [1, -1] * 4)
    good, bad = rcc.infer_all([TRIPLES[0], TRIPLES[0][:2]], model=model)
    assert good.score == pytest.approx(model.causation_score(TRIPLES[:1])[0])
    assert bad.verdict == "invalid"
    assert "context" in bad.reason
