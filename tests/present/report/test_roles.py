"""Roles and headlines on tables whose answers their users know."""

import numpy as np
import pandas as pd
import pytest

import rcc
from tests.conftest import real_table

pytestmark = pytest.mark.filterwarnings("ignore::rcc.InputWarning")


def studied(table, *tiers):
    report = rcc.report(table, tiers[-1], knowledge=rcc.Knowledge([[tier] for tier in tiers]))
    return report, {driver.column: driver for driver in report.drivers}


def test_the_treatment_of_a_trial_leads_and_no_trait_is_to_be_assigned():
    report, drivers = studied(real_table("causaldata", "nsw_mixtape"), "*", "treat", "re78")
    assert report.headline == "re78 is probably changed by treat."
    assert report.drivers[0] is drivers["treat"] and 1300 < drivers["treat"].effect < 2000
    assert not {"black", "random"} & set(" ".join(report.advice).split())


@pytest.mark.parametrize(
    ("table", "tiers"),
    [
        (("MatchIt", "lalonde"), ("*", "treat", "re78")),
        (("mosaicData", "Whickham"), ("age", "smoker", "outcome")),
    ],
)
def test_an_interval_that_holds_zero_is_inconclusive_and_keeps_its_figure(table, tiers):
    report, drivers = studied(real_table(*table), *tiers)
    asked = drivers[tiers[1]]
    assert asked.role == "inconclusive" and asked.interval[0] < 0 < asked.interval[1]
    assert asked.figure in repr(report) and "do not settle" in report.headline


def test_plain_links_have_figures_and_faint_ones_stay_out_of_the_headline():
    kept = (
        "Attrition OverTime JobLevel JobRole MonthlyIncome TotalWorkingYears Age DailyRate Gender"
    )
    report, drivers = studied(real_table("modeldata", "attrition")[kept.split()], "*", "Attrition")
    assert report.headline.startswith("Attrition is probably driven by OverTime")
    for name in ("JobLevel", "JobRole"):
        assert drivers[name].role != "unrelated" and drivers[name].figure
    assert not {"DailyRate", "Gender"} & set(report.headline.replace(",", "").strip(".").split())


def test_noise_among_400_columns_is_no_driver():
    values = np.random.default_rng(0).standard_normal((500, 400))
    table = pd.DataFrame(values).add_prefix("x")
    report, _ = studied(table.assign(x399=values[:, 399] + values[:, 0]), "*", "x399")
    assert report.headline == "x399 is probably driven by x0."
    ordered = rcc.Knowledge([["*"], ["x0", "x1"], ["y"]])
    table = table.assign(x399=table.x399 + table.x0).rename(columns={"x399": "y"})
    report = rcc.report(table, "y", knowledge=ordered)
    assert "x0" in report.headline


def test_no_cause_of_a_price_has_an_unsettled_sign():
    report, _ = studied(real_table("mosaicData", "SaratogaHouses"), "*", "price")
    causes = [driver for driver in report.drivers if driver.role == "cause"]
    assert causes[0].column == "livingArea" and len(report.headline.split()) < 15
    for driver in causes:
        low, high = driver.sentence.rpartition("interval: ")[2].split(" to ")
        assert low[0] == high[0] == driver.figure[0]


def test_a_second_test_score_is_a_parallel_measure():
    kept = ["gender", "ethnicity", "stark", "lunchk", "readk", "mathk"]
    report, drivers = studied(real_table("AER", "STAR")[kept].dropna(), "*", "mathk")
    assert "two measures of one thing" in drivers["readk"].sentence
    assert "readk" not in report.headline and "readk" not in drivers["stark"].adjusted_for
    assert drivers["stark"].role in ("cause", "unknown") and drivers["stark"].change > 5


def test_a_jump_is_told_as_one_with_the_level_that_is_counted():
    kept = ["number_customer_service_calls", "international_plan", "churn"]
    report, drivers = studied(real_table("modeldata", "mlc_churn")[kept], "*", "churn")
    calls = drivers[kept[0]]
    assert calls.step == "at 4 or more (a jump)" and 30 < calls.change < 45
    assert "the chance that churn is yes" in calls.sentence and "<polyline" in report.to_html()


def test_a_panel_gets_its_event_study():
    rng = np.random.default_rng(0)
    shop, year = np.divmod(np.arange(400), 10)
    opened = 1 * ((shop < 20) & (year >= 5))
    sales = rng.normal(0, 2, 40)[shop] + year / 3 + 2 * opened + rng.standard_normal(400)
    table = {"shop": shop, "year": year, "late": opened, "sales": sales}
    known = rcc.Knowledge([["late"], ["sales"]])
    report = rcc.report(table, "sales", group="shop", time="year", knowledge=known)
    assert report.drivers[0].role == "cause" and "Steps since" in report.to_html()


def test_a_link_whose_size_depends_on_the_order_is_not_put_down_to_chance():
    report, drivers = studied(real_table("datasets", "airquality"), "*", "Ozone")
    assert drivers["Temp"].role in ("cause", "unknown")
    assert "rest on 11" in report.to_html() and "The average of" in report.to_html()
    prices = rcc.report(real_table("ISLR", "Carseats"), "Sales")
    (rival,) = (driver for driver in prices.drivers if driver.column == "CompPrice")
    assert "depends on whether it comes after Price" in rival.sentence


def test_the_treatments_of_a_factorial_trial_are_held_fixed_for_each_other():
    table = real_table("datasets", "ToothGrowth")
    report = rcc.report(table, "len", randomised=["supp", "dose"])
    (supp,) = (driver for driver in report.drivers if driver.column == "supp")
    assert supp.role == "cause" and supp.adjusted_for == ["dose"] and supp.interval[1] < -1


def test_a_close_link_with_no_estimate_is_on_the_first_screen():
    tiers = [["sex"], ["discipline", "yrs.since.phd", "yrs.service"], ["rank"], ["*"], ["salary"]]
    report = rcc.report(real_table("carData", "Salaries"), "salary", knowledge=rcc.Knowledge(tiers))
    assert "rank" in report.to_html().partition("</header>")[0].partition("<header>")[2]
