import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def garden():
    """sun → growth ← water, growth → harvest, and an unrelated lottery."""
    rng = np.random.default_rng(0)
    sun, water, lottery = rng.uniform(-2, 2, (3, 600))
    growth = np.tanh(2 * sun) + water**2 / 2 + rng.normal(0, 0.25, 600)
    harvest = np.sin(1.5 * growth) + rng.normal(0, 0.2, 600)
    return pd.DataFrame(
        {"sun": sun, "water": water, "growth": growth, "harvest": harvest, "lottery": lottery}
    )


@pytest.fixture(scope="session")
def garden_edges():
    return {("sun", "growth"), ("water", "growth"), ("growth", "harvest")}
