import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.data.pairs import Pairs
from rcc.data.shards.pairs import pair_digests
from rcc.errors import InputError
from rcc.ops.pipeline.params import load_params
from rcc.simulate.causes import CAUSES
from rcc.simulate.draws import Rows, standardise
from rcc.simulate.mechanisms import MECHANISMS
from rcc.simulate.pairs import Mother
from rcc.simulate.wide import WideSimulator
from rcc.stats.dependence import dependence_p_value
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def corpus():
    return Mother().sample(1200)


@pytest.mark.parametrize("family", MECHANISMS)
def test_every_mechanism_gives_a_finite_effect_that_depends_on_any_cause(family):
    rng = np.random.default_rng(0)
    causes = [standardise(cause(rng, 1000)) for cause in CAUSES.values()]
    pairs = Pairs((cause, MECHANISMS[family](rng, cause)) for cause in causes)
    assert not any(pair.dropped_rows for pair in pairs)
    assert np.median([dependence_p_value(pair) for pair in pairs]) < 1e-4


def test_the_corpus_spans_relations_lengths_and_kinds(corpus):
    assert set(corpus.labels) == {"forward", "backward", "confounded", "independent"}
    assert np.mean(corpus.labels == "forward") == pytest.approx(
        np.mean(corpus.labels == "backward"), abs=0.07
    )
    rows = np.diff(corpus.pairs.offsets)
    assert 30 <= rows.min() < 50 and 5000 < rows.max() <= 10_000
    assert len({pair.kinds for pair in corpus[corpus.labels == "forward"].pairs}) == 4


def test_independent_pairs_are_independent(corpus):
    p_values = [dependence_p_value(pair) for pair in corpus[corpus.labels == "independent"].pairs]
    assert np.mean(np.array(p_values) < 0.01) < 0.04


def test_held_out_splits_use_only_their_own_families(corpus):
    mother = Mother()
    for split in ("calibration", "unseen"):
        families = set(mother.sample(60, split=split).families)
        assert families == set(getattr(mother.wide, f"{split}_families"))
        assert not families & set(corpus.families)


@given(st.integers(0, 2**31 - 1), st.integers(1, 5))
def test_chunks_do_not_change_a_corpus(seed, cut):
    mother = Mother(rows=Rows(fewest=10, typical=40, most=100))
    parts = [pair_digests(mother.sample(numbers, seed)) for numbers in (range(cut), range(cut, 6))]
    assert b"".join(parts) == pair_digests(mother.sample(6, seed))


def test_the_shipped_params_spell_out_the_defaults():
    assert load_params(ROOT / "params.yaml").simulate.mother == Mother()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"families": {"additiv": 1}}, "families.additiv is unknown"),
        ({"families": {"network": 1}}, "network is held out"),
        ({"causes": {"gaussian": 0}}, "causes needs a weight above zero"),
    ],
)
def test_a_bad_mix_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        WideSimulator.parse(settings, "params.yaml")
