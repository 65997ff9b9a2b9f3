import numpy as np
import pytest
from scipy.signal import lfilter


@pytest.fixture(scope="session")
def decays():
    """Make an autoregression of skewed shocks: sudden rises, slow falls, and a plain arrow."""

    def make(rows=1000, seed=0):
        return lfilter([1], [1, -0.8], np.random.default_rng(seed).exponential(size=rows + 50))[50:]

    return make
