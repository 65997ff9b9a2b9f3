"""What the featurizers of the hand-made methods all promise."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import rcc
from rcc.data.columns import Kind
from rcc.data.pairs import Pair
from rcc.models.features.classic import ClassicScores
from rcc.models.features.jarfo import JarfoFeatures
from rcc.models.features.kcdc import KcdcFeatures, KcdcScore
from rcc.models.features.protoml import PATTERNS, PatternFeatures

FEATURIZERS = {
    "classic": ClassicScores(),
    "jarfo": JarfoFeatures(max_rows=100),
    "protoml": PatternFeatures(n_selected=len(PATTERNS), max_rows=100),
    "kcdc": KcdcFeatures(max_rows=100),
    "direct": KcdcScore("direct"),
    "vote": KcdcScore("vote"),
}
STYLES = ("continuous", "rounded", "binary", "categorical")


@pytest.fixture(scope="module", params=FEATURIZERS)
def featurizer(request, small_corpus):
    return clone(FEATURIZERS[request.param]).fit(small_corpus.pairs[:20], small_corpus.labels[:20])


@st.composite
def pairs(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    x, noise = rng.standard_t(3, (2, draw(st.sampled_from([2, 3, 4, 7, 20, 60, 300]))))
    styles = [draw(st.sampled_from(STYLES)) for _ in range(2)]
    columns = [
        {"continuous": v, "binary": 1.0 * (v > 0.5)}.get(style, np.round(2 * v))
        for v, style in zip((x, np.abs(x) + noise), styles, strict=True)
    ]
    kinds = tuple(Kind.CATEGORICAL if s == "categorical" else Kind.NUMERIC for s in styles)
    return Pair(np.column_stack(columns), kinds=kinds)


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-3, equal_nan=False)


@given(pair=pairs())
def test_features_are_finite_named_and_mirrored(featurizer, pair):
    forward, mirrored = featurizer.transform_both([pair])
    assert forward.dtype == mirrored.dtype == np.float32
    assert np.isfinite(forward).all()
    assert forward.shape == (1, len(set(featurizer.get_feature_names_out())))
    assert_same(mirrored, featurizer.transform([pair.swapped()]))


@given(pair=pairs(), unit=st.sampled_from([1e-200, 0.3, 1e200]))
def test_row_order_units_names_and_the_batch_do_not_matter(featurizer, parabola, pair, unit):
    rng = np.random.default_rng(0)
    columns = []
    for values, kind in zip(pair, pair.kinds, strict=True):
        codes = np.unique(values, return_inverse=True)[1]
        renamed = rng.permutation(codes.max() + 1)[codes].astype(float)
        columns.append(renamed if kind == Kind.CATEGORICAL else unit * (values + 40))
    changed = replace(pair, values=rng.permutation(np.column_stack(columns)))
    assert_same(featurizer.transform([parabola, changed])[1:], featurizer.transform([pair]))


def test_a_falling_curve_that_is_cut_short_is_still_mirrored(featurizer):
    x = np.random.default_rng(0).exponential(size=3200)
    mirrored = featurizer.transform_both([(x, 1 / (1 + x))])[1]
    assert_same(mirrored, featurizer.transform([(1 / (1 + x), x)]))


def test_what_was_fitted_is_json(featurizer):
    fitted = {name: value for name, value in vars(featurizer).items() if name.endswith("_")}
    assert fitted
    assert json.loads(json.dumps(fitted)) == fitted


def test_no_pairs_give_no_rows(featurizer):
    assert featurizer.transform([]).shape == (0, len(featurizer.get_feature_names_out()))


def test_one_row_is_refused(featurizer):
    with pytest.raises(rcc.InputError, match="at least two complete rows"):
        featurizer.transform([([1.0], [2.0])])


@pytest.mark.parametrize(
    "wrong",
    [
        ClassicScores("lingam"),
        ClassicScores(reference="normal"),
        ClassicScores(estimator="knn"),
        JarfoFeatures(max_rows=1),
        PatternFeatures(n_selected=0),
        KcdcFeatures(input_bandwidths=[0.01]),
        KcdcFeatures(penalties=[0.0]),
        KcdcScore("forest"),
    ],
    ids=repr,
)
def test_wrong_settings_are_refused_in_fit(wrong, parabola):
    with pytest.raises(rcc.InputError):
        wrong.fit([parabola], [1])
