import pytest

from rcc.explanation import neighbours, resampling


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    """The same steps, with fewer draws."""
    monkeypatch.setattr(neighbours, "SEARCHED_PAIRS", 80)
    monkeypatch.setattr(resampling, "_HALVES", 20)
    monkeypatch.setattr(resampling, "_THINNINGS", 80)
