"""Whose effect it is, and whether its interval holds, when columns are held fixed."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rcc
from benchmarks import effects as simulated
from tests.conftest import real_table
from tests.tables import codes, confounded, holds, shops

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")


def two_slopes(rows=3000):
    rng = np.random.default_rng(0)
    urban = np.arange(rows) % 2
    discount = rng.normal(size=rows) * np.where(urban, 3, 0.5)
    sales = np.where(urban, -1, 3) * discount + rng.normal(size=rows)
    return pd.DataFrame({"urban": urban, "discount": discount, "sales": sales})


def treated(seed=0, rows=1000):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    t = 1 * (rng.random(rows) < expit(a))
    return pd.DataFrame({"a": a, "b": b, "t": t, "y": 2 * t + 2 * a + b + rng.normal(size=rows)})


@pytest.mark.parametrize("two_valued", [False, True])
def test_a_category_with_many_levels_is_really_held_fixed(two_valued):
    frame = shops()
    if two_valued:
        frame = frame.assign(price=1 * (frame.price > 0), sales=frame.sales + frame.price)
        frame["sales"] -= frame.price
    found = rcc.effect(
        frame.assign(shop="S" + frame.shop.astype(str)), "price", "sales", adjust=["shop"]
    )
    assert holds(found, -1) and np.ptp(found.interval) < 0.25


@pytest.mark.parametrize("told", [{"adjust": ["urban"]}, {"group": "urban"}, {"by": "urban"}])
def test_unequal_slopes_are_averaged_over_the_rows(told):
    found = rcc.effect(two_slopes(), "discount", "sales", **told)
    assert holds(found, 1) and found.standard_error < 0.06 and found.estimand == "average effect"


def test_subgroups_have_their_own_effects_and_a_test_of_the_difference():
    found = rcc.effect(two_slopes(), "discount", "sales", by="urban").to_dict()
    assert [(one["value"], one["rows"]) for one in found["subgroups"]] == [("0", 1500), ("1", 1500)]
    assert [one["effect"] for one in found["subgroups"]] == pytest.approx([3, -1], abs=0.12)
    assert found["subgroups_p_value"] < 1e-9
    same = rcc.effect(confounded(), "dose", "relief", by="age")
    assert same.subgroups_p_value > 0.05 and [one.rows for one in same.subgroups] == [375] * 4
    assert all(holds(one, 2) and " to " in one.value for one in same.subgroups)


def test_a_subgroup_that_is_too_small_gets_a_reason():
    frame = confounded().assign(town=["Rye"] * 10 + ["Ely"] * 1490)
    large, small = rcc.effect(frame, "dose", "relief", adjust=["age"], by="town").subgroups
    assert holds(large, 2) and small.effect is None and "Too little data" in small.reason


@pytest.mark.parametrize("sites", [2, 40])
@pytest.mark.parametrize("way", ["group", "adjust"])
def test_sites_count_by_their_rows_and_not_by_their_variance(sites, way):
    rng = np.random.default_rng(0)
    site = np.arange(4000) % sites
    t = 1 * (rng.random(4000) < np.where(site % 2, 0.5, 0.08))
    frame = {
        "site": site.astype(str),
        "t": t,
        "y": np.where(site % 2, 0, 4) * t + site + rng.normal(size=4000),
    }
    found = rcc.effect(frame, "t", "y", categorical=["site"], **{way: "site"})
    assert found.effect == pytest.approx(2, abs=0.15)
    on_treated = rcc.effect(frame, "t", "y", categorical=["site"], on_treated=True, **{way: "site"})
    assert on_treated.effect == pytest.approx(4 * t[site % 2 == 0].sum() / t.sum(), abs=0.15)


def test_weights_undo_a_sampling_that_depends_on_the_effect():
    case = simulated.weighted(np.random.default_rng(0), 2000)
    assert holds(rcc.effect(case.frame, "a", "y", **case.told), 1)
    assert not holds(rcc.effect(case.frame, "a", "y", adjust=simulated.COVARIATES), 1)
    with pytest.raises(rcc.InputError, match="row 1: a weight cannot be negative"):
        rcc.effect(case.frame.assign(w=-1.0), "a", "y", weights="w")


@pytest.mark.parametrize(
    ("kind", "seeds", "fewest"),
    [
        (simulated.rare_outcome, 40, 37),
        (simulated.few_groups_treated, 40, 37),
        (simulated.series, 5, 4),
    ],
)
def test_intervals_hold_the_truth_where_plain_ones_fail(kind, seeds, fewest):
    cases = [kind(np.random.default_rng(seed), 1000) for seed in range(seeds)]
    assert (
        sum(holds(rcc.effect(one.frame, "a", "y", **one.told), one.truth) for one in cases)
        >= fewest
    )


def test_one_treated_group_without_a_time_gets_no_number():
    site = np.arange(600) % 20
    frame = {"site": site, "t": 1 * (site == 0), "y": np.random.default_rng(0).normal(size=600)}
    assert codes(rcc.effect(frame, "t", "y", group="site"))[-1] == "too_few_groups"


def test_the_range_holds_the_effect_where_paths_cancel():
    c, first, second, third = np.random.default_rng(0).standard_normal((4, 2000))
    d = c + first
    frame = {"c": c, "d": d, "m": d + second, "y": d - (d + second) + 2 * c + third}
    found = rcc.effect(frame, "d", "y")
    assert holds(found, 0) and found.range[0] == pytest.approx(0, abs=0.07)
    assert set(found.depends_on) == {"c", "m"}


def test_every_level_has_its_range():
    rng = np.random.default_rng(0)
    size = rng.normal(size=1500)
    cut = np.array(["fair", "good", "ideal"])[np.digitize(size + rng.normal(0, 2, 1500), [-1, 1])]
    frame = {"size": size, "cut": cut, "price": 3 * size + rng.normal(size=1500)}
    found = rcc.effect(frame, "cut", "price", knowledge=rcc.Knowledge([["*"], ["price"]]))
    assert len(found.levels) == 2 and all(
        holds(one, 0) and np.ptp(one.range) > 0.5 for one in found.levels
    )
    assert str(found).count("between") == 2


def test_a_gappy_unsettled_column_says_how_few_rows_it_leaves():
    frame = confounded()
    frame.loc[np.random.default_rng(1).random(1500) < 0.6, "age"] = np.nan
    found = rcc.effect(frame, "dose", "relief")
    assert holds(found, 2) and "many_incomplete_rows" in codes(found)


def test_the_bound_for_a_twin_of_a_known_cause_reaches_the_truth():
    x, hidden, first, second = np.random.default_rng(0).standard_normal((4, 20_000))
    frame = {"x": x, "dose": x + hidden + first, "relief": x + hidden + second}
    found = rcc.effect(frame, "dose", "relief", adjust=["x"])
    assert found.sensitivity.bound[0] == pytest.approx(0, abs=0.04)
    assert found.sensitivity.strongest_share == pytest.approx(found.sensitivity.share, abs=0.03)
    assert "as strong as x could be enough" in str(found)


def test_a_plain_treatment_is_not_said_to_point_the_other_way():
    for seed in range(6):
        assert rcc.effect(treated(seed), "t", "y", adjust=["a", "b"]).caution is None
        assert rcc.effect(treated(seed)[["t", "y"]], "t", "y").caution is None


def test_no_caution_goes_against_what_the_user_stated(parabola):
    frame = dict(zip("xy", parabola, strict=True))
    for told in ({"knowledge": rcc.Knowledge([["y"], ["x"]])}, {"randomised": ["y"]}):
        assert rcc.effect(frame, "y", "x", **told).caution is None


def test_the_split_does_not_decide_the_answer(monkeypatch):
    case, found = simulated.nonlinear(np.random.default_rng(0), 500), []
    seeded = np.random.default_rng
    for seed in range(5):
        monkeypatch.setattr(np.random, "default_rng", lambda _=None, seed=seed: seeded(seed))
        found.append(rcc.effect(case.frame, "a", "y", **case.told))
    assert 0 < np.std([one.effect for one in found]) < found[0].standard_error / 5


@pytest.mark.parametrize("controls", ["cps", "psid"])
def test_survey_controls_give_the_experiments_effect_on_the_treated(public_data, controls):
    frame = pd.read_csv(public_data / f"experiments/lalonde-{controls}.csv")
    told = {"adjust": list(frame)[1:-1]}
    found = rcc.effect(frame, "treat", "re78", on_treated=True, **told)
    assert holds(found, 1794) and found.standard_error < 1794 and found.caution is None
    assert found.rows == found.overlap.rows < len(frame) / 2 and found.estimand.endswith("treated")
    everyone = rcc.effect(frame, "treat", "re78", **told)
    assert f"{everyone.rows:,} of {len(frame):,} rows" in everyone.estimand
    assert "--on-treated" in everyone.warnings[0]


def test_an_experiment_holds_nothing_fixed_unasked_and_checks_its_balance():
    frame = real_table("causaldata", "nsw_mixtape")
    found = rcc.effect(frame, "treat", "re78", randomised=["treat"])
    assert (round(found.effect), round(found.standard_error)) == (1794, 671)
    assert found.adjusted_for == [] and found.range is None and found.balance.p_value > 0.05
    broken = rcc.effect(treated(), "t", "y", randomised=["t"], adjust=["a", "b"])
    assert broken.diagnostics[0].code == "imbalance" and broken.diagnostics[0].columns[0] == "a"
    assert broken.balance.differences == pytest.approx({"a": 0.83, "b": 0}, abs=0.12)


def test_nothing_causes_a_randomised_column_in_a_graph_or_a_report(parabola):
    frame = dict(zip("xy", parabola, strict=True))
    assert [
        (edge.cause, edge.oriented) for edge in rcc.discover(frame, randomised=["y"]).edges
    ] == [("y", True)]
    report = rcc.report(real_table("causaldata", "nsw_mixtape"), "re78", randomised=["treat"])
    (driver,) = (one for one in report.drivers if one.column == "treat")
    assert (driver.role, round(driver.effect)) == ("cause", 1794)


def test_the_reference_can_be_chosen():
    frame = real_table("AER", "STAR")
    found = rcc.effect(
        frame, "stark", "mathk", randomised=["stark"], reference="Regular", by="gender"
    )
    means = frame.groupby("stark", observed=True).mathk.mean()
    assert found.reference == "regular" and len(found.subgroups) == 4
    assert {one.level: one.effect for one in found.levels} == pytest.approx(
        (means - means["regular"]).drop("regular").to_dict(), abs=0.2
    )
    with pytest.raises(rcc.InputError, match=r"no level 'tiny'.*'small'"):
        rcc.effect(frame, "stark", "mathk", adjust=[], reference="tiny")
    with pytest.raises(rcc.InputError, match="--on-treated is for a cause with two values"):
        rcc.effect(confounded(), "dose", "relief", on_treated=True)


def test_an_estimate_that_is_not_significant_still_shows_its_number(cli, tmp_path):
    frame = confounded().assign(relief=np.random.default_rng(5).normal(0, 1000, 1500))
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    flags = (path, "--columns", "dose", "relief", "--adjust", "age")
    found, text = json.loads(cli("effect", *flags, "--json")[1]), cli("effect", *flags)[1]
    header, row, estimand, method, _, sentence, *_ = text.splitlines()
    assert found["interval"][0] < 0 < found["interval"][1] and "std. error" in header
    shown = [float(word.replace("−", "-")) for word in row.split()[-5:] if word != "to"]
    assert shown == pytest.approx(
        [found["effect"], found["standard_error"], *found["interval"]], abs=0.6
    )
    assert found["estimand"] in estimand and found["method"] in method and "is about" in sentence


def test_an_effect_needs_no_lightgbm(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert holds(rcc.effect(treated(), "t", "y", adjust=["a", "b"]), 2)
