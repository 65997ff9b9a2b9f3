"""What is claimed by default, and what rounding may change."""

from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

import rcc
from rcc.models.classifiers.promise import fit_thresholds
from rcc.ops.registry.gates import promise_gate
from rcc.simulate.pairs import Mother


def thresholds(chances, right, sources, coarse=0):
    """Each pair is a family of its own, and leans forward."""
    probabilities = np.column_stack([chances, *[(1 - chances) / 3] * 3])
    count, labels = len(chances), np.where(right, "forward", "confounded")
    families, kinds = np.arange(count).astype(str), np.resize(coarse, count)
    return fit_thresholds(probabilities, labels, families, np.resize(sources, count), kinds)


def test_calibrated_chances_are_claimed_from_where_their_mean_is_the_promise():
    rng = np.random.default_rng(0)
    chances = rng.uniform(0.5, 1, 20_000)
    found = thresholds(chances, rng.random(20_000) < chances, "one")
    assert found[0] == pytest.approx(0.8, abs=0.021) and found[1:] == [0.7, 0.7]


def test_small_sources_are_not_outvoted_by_a_large_one():
    chances = np.resize(np.linspace(0.7, 0.99, 50), 2200)
    sources = np.r_[["large"] * 2000, np.repeat(list("abcd"), 50)]
    right = (sources == "large") | (chances > 0.9)
    assert 0.88 < thresholds(chances, right, sources)[0] <= 0.91


def test_a_kind_that_cannot_keep_the_promise_has_no_threshold():
    coarse = np.arange(600) % 3
    right = (coarse < 2) | (np.arange(600) % 4 > 0)
    assert thresholds(np.full(600, 0.95), right, "one", coarse) == [0.7, 0.7, None]


def with_thresholds(*needed):
    model = copy(rcc.load())
    model.classifier_ = copy(model.classifier_)
    model.classifier_.thresholds_ = list(needed)
    return model


@pytest.fixture(scope="module")
def table():
    x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    return {"x": x, "y": x**2 + noise / 5}


def test_without_a_promise_nothing_is_claimed_and_the_verdict_says_what_would_settle_it(table):
    verdict = rcc.infer(*table.values(), model=with_thresholds(None, 0.7, 0.7))
    assert (verdict.verdict, verdict.doubt.code) == ("undecided", "no_promise")
    assert all(part in verdict.sentence for part in ("--tier", "--time", "experiment"))
    assert rcc.infer(*table.values(), model=with_thresholds(0.7, None, None)).verdict == "forward"


def test_a_threshold_that_the_user_passes_is_the_probability_that_a_claim_needs(table):
    model = with_thresholds(None, None, None)
    chance = rcc.infer(*table.values(), model=model).p_forward
    found = [
        rcc.infer(*table.values(), model=model, threshold=threshold).verdict
        for threshold in (chance, np.nextafter(chance, 1))
    ]
    assert found == ["forward", "undecided"]


def test_tiers_settle_a_pair_that_the_model_cannot(table, tmp_path, cli):
    rcc.save(with_thresholds(None, None, None), tmp_path / "model")
    np.savetxt(
        path := tmp_path / "t.csv", np.transpose([*table.values()]), header="x y", comments=""
    )
    _, out, _ = cli("predict", path, "--model", tmp_path / "model", "--tier", "x", "--tier", "y")
    assert out.startswith("x probably causes y")


@pytest.mark.parametrize("decimals", [3, 4])
def test_fine_rounding_hardly_moves_a_probability(decimals):
    clean = {"wide": {"measurement": {"untouched": 1, "digits": 0}}, "rows": {"most": 3000}}
    pairs = Mother.parse(clean, "test").sample(300, split="test").pairs
    standard = [(p, (p.values - p.values.mean(axis=0)) / p.values.std(axis=0)) for p in pairs]
    rounded = rcc.Pairs(replace(pair, values=values.round(decimals)) for pair, values in standard)
    before, after = (rcc.load().assess(one).probabilities for one in (pairs, rounded))
    assert (np.abs(before - after).max(axis=1) > 0.1).mean() <= 0.02


def test_decisive_simulated_evidence_is_still_claimed_after_rounding():
    x, noise = np.random.default_rng(0).standard_normal((2, 40, 1000))
    verdicts = rcc.infer_all(zip(x.round(3), (np.tanh(2 * x) + noise / 4).round(3), strict=True))
    assert np.mean([verdict.verdict == "forward" for verdict in verdicts]) >= 0.9


@pytest.mark.parametrize(
    ("share", "count", "passes"),
    [(0.6, 5, True), (0.85, 100, True), (0.8, 100, False), (1, 9, True)],
)
def test_the_gate_refuses_a_source_that_is_significantly_below_the_promise(share, count, passes):
    sources = {"large": (0.99, 1000), "who/what.v2": (share, count)}
    figures = {
        f"real.sources.{name}.{key}": value
        for name, values in sources.items()
        for key, value in zip(("claims_right", "effective_claims"), values, strict=True)
    }
    (gate,) = promise_gate(figures, 0.9)
    assert gate.passed == passes == (binom.cdf(share * count, count, 0.9) > 0.025)
    assert passes or "who/what.v2: 80% right" in gate.detail
