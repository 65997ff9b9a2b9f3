import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rcc.data.shards.pairs import pair_digests
from rcc.errors import InputError
from rcc.simulate.draws import Rows
from rcc.simulate.pairs import Mother, PaperSimulator

SHORT = Mother(simulator="paper", rows=Rows(fewest=50, typical=50, most=50))
spreads = st.integers(1, 10).map(lambda half: half / 2)


@given(
    st.builds(
        PaperSimulator,
        components=st.integers(1, 10),
        mean_spread=spreads,
        deviation_spread=spreads,
        max_noise=spreads,
        knots=st.integers(1, 10),
        recipe=st.sampled_from(["script", "text"]),
    )
)
def test_both_variables_are_standardised_across_the_papers_grid(simulator):
    values = np.array(simulator.draw(np.random.default_rng(0), 200))
    np.testing.assert_allclose(
        [values.mean(axis=1), values.std(axis=1)], [[0, 0], [1, 1]], atol=1e-9
    )


def test_one_component_is_gaussian_and_two_knots_without_noise_are_a_line():
    simulator = PaperSimulator(components=1, knots=2, max_noise=0)
    cause, effect = simulator.draw(np.random.default_rng(1), 2000)
    assert stats.normaltest(cause).pvalue > 0.01
    assert abs(np.corrcoef(cause, effect)[0, 1]) == pytest.approx(1)


def test_chunks_do_not_change_a_corpus():
    parts = [pair_digests(SHORT.sample(numbers)) for numbers in (range(7), range(7, 20))]
    assert b"".join(parts) == pair_digests(SHORT.sample(20))


def test_seeds_and_splits_share_no_pair():
    corpora = [SHORT.sample(20), SHORT.sample(20, seed=1), SHORT.sample(20, split="test")]
    assert len({np.sort(pair.values, None).tobytes() for c in corpora for pair in c.pairs}) == 60


def test_settings_that_give_only_constants_are_an_error():
    with pytest.raises(InputError, match="constant"):
        SHORT.with_paper({"knots": 1, "max_noise": 0}).sample(1)
