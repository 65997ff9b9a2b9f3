import pytest

import rcc


@pytest.fixture(scope="session")
def model():
    return rcc.load(task="lag")
