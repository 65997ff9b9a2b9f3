import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import ttest_ind

import rcc
from tests.conftest import real_table
from tests.tables import holds

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")


def confounded(rows=800, seed=0):
    """`z` drives both through a curve that no line would remove. The true slope is 2."""
    z, u, e = np.random.default_rng(seed).standard_normal((3, rows))
    a = z**2 + u
    return pd.DataFrame({"z": z, "a": a, "y": 2 * a + 3 * z**2 + e})


def test_nonlinear_confounding_is_removed_and_the_raw_association_is_shown():
    frame = confounded()
    found = rcc.effect(frame, "a", "y", adjust=["z"])
    assert holds(found, 2) and np.ptp(found.interval) < 0.2
    assert found.raw == pytest.approx(np.polyfit(frame.a, frame.y, 1)[0])
    assert found.adjusted_for == ["z"] and found.per == "one more unit of a"


def test_most_of_the_confounding_by_steps_and_products_is_removed():
    rng = np.random.default_rng(1)
    p, q, r, u, e = rng.standard_normal((5, 2000))
    pull = 2 * p * q + 3 * ((r > 0.3) & (p < 0))
    frame = {"p": p, "q": q, "r": r, "a": pull + u, "y": pull + u + pull + e}
    found = rcc.effect(frame, "a", "y", adjust=["p", "q", "r"])
    assert abs(found.effect - 1) < abs(found.raw - 1) / 5


@settings(max_examples=5)
@given(st.floats(-100, 100), st.floats(-100, 100), st.integers(0, 9))
def test_units_and_the_order_of_rows_change_only_the_units(cause_power, outcome_power, seed):
    frame = confounded(200)
    other = (frame * [7, 10**cause_power, 10**outcome_power]).sample(frac=1, random_state=seed)
    before, after = (rcc.effect(one, "a", "y", adjust=["z"]) for one in (frame, other))
    ratio = 10 ** (outcome_power - cause_power)
    assert np.divide(after.interval, ratio) == pytest.approx(before.interval, rel=1e-4)


def test_two_values_with_nothing_held_fixed_give_welchs_interval():
    rng = np.random.default_rng(0)
    treated = rng.random(300) < 0.3
    y = treated + rng.standard_normal(300) * (1 + treated)
    found = rcc.effect({"pill": np.where(treated, "yes", "no"), "y": y}, "pill", "y")
    welch = ttest_ind(y[treated], y[~treated], equal_var=False).confidence_interval()
    assert found.interval == pytest.approx(tuple(welch), abs=0.01)
    assert found.per == "pill at yes rather than no"


def test_a_two_valued_cause_gets_the_average_over_all_rows():
    """The treated gain more, so a regression's weighted average would be too high."""
    rng = np.random.default_rng(0)
    z = rng.uniform(-1, 1, 4000)
    a = rng.random(4000) < expit(1.5 * z - 1.5)
    y = a * (1 + 3 * z) + z + rng.normal(0, 0.5, 4000)
    found = rcc.effect({"z": z, "a": a, "y": y}, "a", "y", adjust=["z"])
    assert holds(found, 1) and np.ptp(found.interval) < 0.3


def test_categories_are_compared_with_the_commonest():
    rng = np.random.default_rng(0)
    z = rng.standard_normal(1500)
    plan = np.digitize(z + rng.normal(0, 1.5, 1500), [-1.2, 1.2])
    y = np.array([5, 0, -2])[plan] + 2 * z + rng.standard_normal(1500)
    names = np.array(["basic", "middle", "top"])[plan]
    found = rcc.effect({"z": z, "plan": names, "y": y}, "plan", "y", adjust=["z"])
    assert found.reference == "middle" and found.effect is None and found.reason is None
    effects = {level.level: level.effect for level in found.levels}
    assert effects == pytest.approx({"basic": 5, "top": -2}, abs=0.25)


def test_a_two_valued_outcome_is_spoken_of_as_a_chance():
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 1, 3000)
    cured = np.where(rng.random(3000) < 0.2 + 0.5 * dose, "yes", "no")
    found = rcc.effect({"dose": dose, "cured": cured}, "dose", "cured")
    assert holds(found, 0.5)
    assert (
        "the chance that cured is yes" in found.sentence and "percentage points" in found.sentence
    )


def test_the_curve_shows_a_turn_that_the_average_hides():
    rng = np.random.default_rng(0)
    z, u, e = rng.standard_normal((3, 1500))
    a = (z + u) / 2
    found = rcc.effect({"z": z, "a": a, "y": -(a**2) + z + e / 2}, "a", "y", adjust=["z"])
    curve = found.curve
    assert curve.shape == "peaks" and "rises and then falls" in found.sentence
    assert curve.outcome == pytest.approx(z.mean() - np.square(curve.cause), abs=0.2)


def test_dates_count_in_days():
    days = np.random.default_rng(0).permutation(200)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    y = 0.5 * days + np.random.default_rng(1).standard_normal(200)
    found = rcc.effect({"start": dates.strftime("%Y-%m-%d"), "y": y}, "start", "y")
    assert holds(found, 0.5) and found.per == "one more day of start"


def test_groups_are_compared_within_and_whole_groups_count_once():
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(30), 30)
    level, u, e = rng.standard_normal(30)[site], *rng.standard_normal((2, 900))
    frame = {"site": site, "a": 2 * level + u, "treated": site % 2, "y": 3 * level + u + e}
    assert holds(rcc.effect(frame, "a", "y", adjust=[], group="site"), 1)
    between = rcc.effect(frame, "treated", "y", group="site")
    means = pd.DataFrame(frame).groupby("site").y.mean()
    by_site = ttest_ind(means[1::2], means[::2]).confidence_interval()
    assert np.ptp(between.interval) >= np.ptp(by_site) * 0.8


def test_walks_give_no_number_untold_and_no_effect_when_told():
    walks = np.random.default_rng(3).standard_normal((2, 400)).cumsum(axis=1)
    frame = {"t": np.arange(400), "a": walks[0], "y": walks[1]}
    untold = rcc.effect(frame, "a", "y", adjust=[])
    assert untold.effect is None and "--time" in untold.reason
    assert holds(rcc.effect(frame, "a", "y", time="t"), 0)


def test_a_delayed_effect_is_measured_at_its_lag():
    a, e = np.random.default_rng(0).standard_normal((2, 600))
    frame = pd.DataFrame({"t": np.arange(600), "a": a, "y": 1.5 * np.roll(a, 2) + e})
    found = rcc.effect(frame.sample(frac=1, random_state=0), "a", "y", time="t")
    assert found.lag == 2 and holds(found, 1.5) and "2 steps later" in found.sentence


def chain(rows=1500):
    rng = np.random.default_rng(0)
    z, u, v, e, w = rng.standard_normal((5, rows))
    a = z + u
    m = a + v
    y = m + z + e
    return pd.DataFrame({"z": z, "a": a, "m": m, "y": y, "later": y + w})


def test_tiers_hold_a_common_cause_fixed_and_never_a_mediator_or_an_effect():
    tiers = rcc.Knowledge(tiers=[["z"], ["a"], ["m"], ["y"], ["later"]])
    found = rcc.effect(chain(), "a", "y", knowledge=tiers)
    assert found.adjusted_for == ["z"] and holds(found, 1) and found.range is None
    assert set(found.not_adjusted) == {"m", "later"} and "before a" in found.why_adjusted["z"]


def test_an_edge_that_cannot_be_oriented_gives_a_range():
    frame = chain()[["z", "a", "y"]]
    found = rcc.effect(frame, "a", "y", knowledge=rcc.Knowledge(tiers=[["*"], ["y"]]))
    assert found.depends_on == ["z"] and found.adjusted_for == []
    assert found.range == pytest.approx((1, 1.5), abs=0.1)
    assert holds(found, 1) and holds(found, 1.5)


def test_the_graph_alone_finds_what_to_hold_fixed():
    found = rcc.effect(confounded(2000), "a", "y")
    assert found.adjusted_for == ["z"] and holds(found, 2)


def test_a_named_mediator_is_held_fixed_with_a_warning():
    tiers = rcc.Knowledge(tiers=[["a"], ["m"]])
    found = rcc.effect(chain(), "a", "y", adjust=["z", "m"], knowledge=tiers)
    assert holds(found, 0) and "comes later than a: m" in found.warnings[0]


def test_a_reversed_question_is_said_first(parabola):
    found = rcc.effect(dict(zip("xy", parabola, strict=True)), "y", "x")
    assert found.sentence.startswith("The data points the other way")


def test_the_stated_hidden_cause_is_the_one_that_erases_the_effect():
    """A hidden cause explains half of both columns, and nothing else joins them."""
    hidden, u, e = np.random.default_rng(0).standard_normal((3, 5000))
    # Given the cause, it explains a third of the outcome; the equal share lies between.
    share = rcc.effect({"a": hidden + u, "y": hidden + e}, "a", "y").sensitivity.share
    assert share / np.sqrt(1 - share) == pytest.approx(np.sqrt(0.5 * (1 / 3) / 0.5), abs=0.03)


def test_poor_overlap_is_warned_of():
    rng = np.random.default_rng(0)
    z = rng.standard_normal(1000)
    a = rng.random(1000) < expit(3 * z)
    found = rcc.effect({"z": z, "a": a, "y": a + z + rng.normal(size=1000)}, "a", "y", adjust=["z"])
    assert found.warnings[0].startswith("Poor overlap")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda f: f.head(20), "Too little data"),
        (lambda f: f.assign(a=1), "constant"),
        (lambda f: f.assign(a=np.sin(f.z) + 1e-3 * f.a), "No overlap"),
        (lambda f: f.assign(a=f.z + 0.02 * np.sin(50 * f.y) > 0), "No overlap"),
        (lambda f: f.assign(y=3 * f.a + 1), "Computed column"),
        (lambda f: f.assign(y=np.resize(list("pqr"), len(f))), "No scale"),
        (lambda f: f.assign(a=[f"c{n % 40}" for n in range(len(f))]), "Too many categories"),
    ],
)
def test_what_cannot_be_estimated_gets_a_reason_and_no_number(change, reason):
    found = rcc.effect(change(confounded()), "a", "y", adjust=["z"])
    assert reason in found.reason and reason in found.sentence
    assert found.effect is found.interval is found.raw is found.curve is None


def test_a_code_for_missing_values_is_named():
    frame = confounded()
    frame.loc[::20, "z"] = -999
    assert "-999" in rcc.effect(frame, "a", "y", adjust=["z"]).warnings[0]


def test_quitting_smoking_adds_what_the_textbook_finds():
    covariates = [
        "sex",
        "race",
        "age",
        "education",
        "smokeintensity",
        "smokeyrs",
        "exercise",
        "active",
        "wt71",
    ]
    found = rcc.effect(
        real_table("causaldata", "nhefs_complete"), "qsmk", "wt82_71", adjust=covariates
    )
    assert 3 < found.effect < 3.9 and found.raw == pytest.approx(2.54, abs=0.01)
    assert found.caution is None


@pytest.mark.parametrize("adjust", [None, ["age", "educ", "black", "hisp", "marr", "re74", "re75"]])
def test_a_randomised_trial_keeps_its_difference_of_means(adjust):
    assert holds(
        rcc.effect(real_table("causaldata", "nsw_mixtape"), "treat", "re78", adjust=adjust), 1794
    )


def test_the_command_prints_the_agreed_json(cli, tmp_path):
    confounded().to_csv(path := tmp_path / "t.csv", sep=";", index=False)
    code, out, _ = cli("effect", path, "--columns", "A", "y", "--adjust", "z", "--json")
    found = json.loads(out)
    assert code == 0 and list(found)[:6] == [
        "cause",
        "outcome",
        "effect",
        "interval",
        "per",
        "adjusted_for",
    ]
    assert found["cause"] == "a" and found["interval"][0] < 2 < found["interval"][1]
    assert cli("effect", path, "--columns", "a", "y", "--adjust", "a")[0] == 2


def test_a_fold_may_hold_only_untreated_groups():
    rng = np.random.default_rng(0)
    site, (age, noise) = np.arange(1200) % 12, rng.standard_normal((2, 1200))
    for treated in ([1, 2, 3], [4, 5, 6], [7, 8, 9], [0, 10, 11]):
        dose = 1.0 * np.isin(site, treated)
        table = {"site": site, "age": age, "dose": dose, "relief": dose + age + noise}
        found = rcc.effect(table, "dose", "relief", adjust=["age"], group="site")
        assert found.effect is None or abs(found.effect - 1) < 0.3


def test_only_a_chance_is_drawn_as_a_share_whatever_the_columns_are_called():
    dose, noise = np.random.default_rng(0).normal(size=(2, 400))
    table = {"dose": dose, "percentage points": dose + noise, "cured": dose + noise > 0}
    for outcome, is_share in (("percentage points", False), ("cured", True)):
        page = rcc.effect(table, "dose", outcome, adjust=[]).to_html()
        assert ("as a share" in page) == is_share
