"""Panels and instruments."""

import json

import numpy as np
import pytest

import rcc
from benchmarks import effects as simulated
from tests.tables import codes, holds, panel

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")
STAGGERED = [2, 5, 8, 99] * 15


def law(frame, **told):
    return rcc.effect(frame, "law", "jobs", group="state", time="year", **told)


def test_a_cause_that_hardly_varies_within_groups_is_still_compared_within_them():
    case = simulated.slow_panel(np.random.default_rng(0), 0)
    for time in ("time", None):
        found = rcc.effect(
            case.frame.assign(y=case.frame.y - case.frame.time / 20),
            "a",
            "y",
            group="group",
            time=time,
        )
        assert holds(found, -1) and found.raw > 0.5


def test_staggered_adoption_gives_the_effect_on_the_treated_and_its_growth():
    found = law(panel(STAGGERED).sample(frac=1, random_state=0))
    assert holds(found, (55 + 28 + 10) / 21) and found.estimand == "average effect on the treated"
    assert [event.since for event in found.event_study] == list(range(-6, 10))
    for event in found.event_study:
        assert event.effect == pytest.approx(max(event.since + 1, 0), abs=1)
    assert found.pretrend_p_value > 0.05 and found.warnings == []


def test_without_noise_the_imputation_is_exact_also_with_gaps_and_no_group_that_never_adopts():
    frame = panel([3, 6, 9] * 8).sample(frac=0.9, random_state=0)
    gain = np.maximum(frame.year - 2010 - np.array([3, 6, 9])[frame.state % 3] + 1, 0)
    found = law(frame.assign(jobs=frame.state**2 + np.sin(frame.year) + gain))
    assert found.effect == pytest.approx(gain[(gain > 0) & (frame.year < 2019)].mean())
    assert "uncompared_rows" in codes(found) and found.rows == (frame.year < 2019).sum()


def test_trends_that_differ_beforehand_are_found():
    frame = panel(STAGGERED)
    found = law(frame.assign(jobs=frame.jobs + 0.4 * frame.year * (frame.state % 4 < 3)))
    assert found.pretrend_p_value < 0.01 and codes(found) == ["unparallel_trends"]
    assert found.sentence.startswith("The treated groups")


def test_a_covariate_that_changes_is_held_fixed():
    frame = panel(STAGGERED)
    boom = np.random.default_rng(1).normal(size=len(frame)) + frame.law
    found = law(frame.assign(boom=boom, jobs=frame.jobs + 3 * boom), adjust=["boom"])
    assert holds(found, 93 / 21) and np.ptp(found.interval) < 1


@pytest.mark.parametrize("kind", [simulated.one_treated_group, simulated.two_treated_groups])
def test_few_treated_groups_get_an_interval_that_holds(kind):
    cases = [kind(np.random.default_rng(seed), 0) for seed in range(30)]
    found = [rcc.effect(one.frame, "a", "y", **one.told) for one in cases]
    assert sum(map(holds, found, (one.truth for one in cases))) >= 27
    assert (
        "few_groups" in codes(found[0]) and np.median([one.standard_error for one in found]) < 1.3
    )


@pytest.mark.parametrize(
    ("starts", "code"), [([5] * 20, "nothing_to_compare"), ([20, 99], "too_few_groups")]
)
def test_a_panel_with_nothing_to_compare_with_gets_a_reason(starts, code):
    found = law(panel(starts, steps=30))
    assert found.effect is None and codes(found)[-1] == code


def test_a_cause_that_also_switches_off_gets_fixed_effects():
    frame = panel([99] * 30)
    on = 1 * (np.random.default_rng(0).random(len(frame)) < 0.2 + frame.state / 50)
    found = law(frame.assign(law=on, jobs=frame.jobs + frame.state + 2 * on))
    assert holds(found, 2) and "fixed effects of state and year" in found.method


def test_the_command_gives_the_event_study_and_draws_it(cli, tmp_path):
    panel(STAGGERED).rename(columns={"jobs": "$jobs$"}).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    flags = ("--columns", "law", "$jobs$", "--group", "state", "--time", "year")
    code, out, _ = cli("effect", path, *flags, "--json", "--plot", tmp_path / "events.svg")
    assert code == 0 and set(json.loads(out)["event_study"][0]) >= {"since", "effect", "interval"}
    drawn = (tmp_path / "events.svg").read_text()
    assert "Steps since law began" in drawn and "$jobs$" in drawn


def test_an_instrument_removes_a_hidden_cause():
    case = simulated.strong_instrument(np.random.default_rng(0), 2000)
    found = rcc.effect(case.frame, "a", "y", **case.told)
    assert (
        holds(found, 0.5) and np.ptp(found.interval) < 0.25 and found.first_stage.f_statistic > 100
    )
    assert not holds(rcc.effect(case.frame, "a", "y", adjust=simulated.COVARIATES), 0.5)


def test_a_weak_instrument_gets_no_number():
    case = simulated.strong_instrument(np.random.default_rng(0), 500, strength=0.02)
    found = rcc.effect(case.frame, "a", "y", **case.told)
    assert found.effect is None and codes(found) == ["weak_instrument"] and "F of" in found.reason


@pytest.mark.parametrize(("direct", "expected"), [(0, []), (0.5, ["instruments_disagree"])])
def test_instruments_are_tested_against_each_other(direct, expected):
    first, second, hidden, noise = np.random.default_rng(1).standard_normal((4, 1000))
    a = first + second + hidden
    frame = {
        "first": first,
        "second": second,
        "a": a + noise / 2,
        "y": a + hidden + direct * second - noise,
    }
    assert codes(rcc.effect(frame, "a", "y", instrument=["first", "second"])) == expected


def test_a_difference_in_differences_holds_nothing_fixed_unasked():
    frame = panel(STAGGERED)
    benefit = frame.law + np.random.default_rng(1).normal(0, 0.3, len(frame))
    found = law(frame.assign(benefit=benefit, jobs=frame.jobs + benefit))
    assert found.range is None and list(found.not_adjusted) == ["benefit"]
    assert holds(found, 1 + (55 + 28 + 10) / 21)


def test_the_growth_is_told_only_as_far_as_half_of_the_treated_groups_go():
    found = law(panel([1, *[8] * 9, *[99] * 10]))
    assert [event.groups for event in found.event_study if event.since in (3, 4)] == [10, 1]
    assert any(note.endswith("3 steps later.") for note in found.notes)


def test_an_experiment_does_not_stop_for_a_doubtful_code_in_a_column_that_it_does_not_use():
    rng = np.random.default_rng(0)
    offer, rating = (
        rng.integers(2, size=900),
        rng.choice([-1, 1, 2, 3, 4, 5], 900, p=[0.05, *[0.19] * 5]),
    )
    table = {"offer": offer, "rating": rating, "spent": offer + rng.normal(size=900)}
    with pytest.raises(rcc.InputError, match="rating"):
        rcc.effect(table, "offer", "spent")
    assert holds(rcc.effect(table, "offer", "spent", randomised=["offer"]), 1)


def test_a_table_that_was_read_already_takes_no_reading_options():
    table = rcc.Table.from_frame(panel(STAGGERED))
    with pytest.raises(rcc.InputError, match="read_table"):
        law(table, na=[-1])
