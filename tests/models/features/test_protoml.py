import numpy as np
import pytest
from scipy.stats import skew
from sklearn.exceptions import NotFittedError

import rcc
from rcc.data.relations import label_signs
from rcc.models.features import protoml
from rcc.models.features.measures import conditional
from rcc.models.features.protoml import PatternFeatures


@pytest.fixture(scope="module")
def fitted(small_corpus):
    return PatternFeatures(n_selected=5).fit(small_corpus.pairs[:200], small_corpus.labels[:200])


def test_the_best_pattern_tells_the_direction_of_new_pairs(fitted, small_corpus):
    held_out = small_corpus[200:]
    difference = fitted.transform(held_out.pairs)[:, -fitted.n_selected]
    assert abs(np.mean(np.sign(difference) * label_signs(held_out.labels))) > 0.5


def test_numbers_as_labels_select_the_same(fitted, small_corpus):
    signs = label_signs(small_corpus.labels[:200])
    twin = PatternFeatures(n_selected=5).fit(small_corpus.pairs[:200], signs)
    assert twin.measures_ == fitted.measures_


def test_transform_computes_only_the_selected_patterns(fitted, parabola, monkeypatch):
    computed = []
    for stem, one in protoml.PASSES.items():

        def recorded(direction, wanted, stem=stem, one=one):
            computed.extend(f"{stem}.{one.yields[number]}" for number in wanted)
            return one.run(direction, wanted)

        monkeypatch.setitem(protoml.PASSES, stem, one._replace(run=recorded))
    fitted.transform_both([parabola])
    assert sorted(computed) == sorted(2 * fitted.measures_)


def test_a_conversion_that_no_pattern_needs_is_not_made(parabola, monkeypatch):
    monkeypatch.delattr(conditional, "fit_location_scale")
    protoml.evaluate(rcc.Pairs([parabola])[0], ("values.effect.deciles.skew.range",), 3000)


def test_selection_leaves_a_patterns_value_alone(parabola):
    pair = rcc.Pairs([parabola])[0]
    every = protoml.evaluate(pair, protoml.PATTERNS, 3000)
    some = protoml.evaluate(pair, protoml.PATTERNS[::-7], 3000)
    np.testing.assert_array_equal(some, every[:, ::-7])


def test_a_pattern_is_what_its_name_composes():
    x, y = np.random.default_rng(0).beta(2, 5, (2, 400))
    quartiles = y[np.argsort(x)].reshape(4, -1)
    found = protoml.evaluate(rcc.Pairs([(x, y)])[0], ("values.effect.quartiles.skew.range",), 400)
    assert found[0, 0] == pytest.approx(np.ptp(skew(quartiles, axis=1)), abs=1e-3)


def test_it_needs_labels_and_a_fit(parabola):
    with pytest.raises(rcc.InputError, match="labelled pairs"):
        PatternFeatures().fit([parabola])
    with pytest.raises(NotFittedError):
        PatternFeatures().transform([parabola])
