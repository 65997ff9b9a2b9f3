import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.data.columns import Column, Kind
from rcc.preparation.missing_codes import without_missing_codes

RNG = np.random.default_rng(0)
SKEWED = RNG.gamma(1.5, 160, 2000).round()


def warning(*parts, kind=Kind.NUMERIC):
    values = np.concatenate(parts).astype(float)
    column, found = without_missing_codes(Column("a", values, kind))
    blanked = np.isnan(column.values).sum() - np.isnan(values).sum()
    assert f"in {blanked} row" in found.message if found else not blanked
    return found and found.message


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        (SKEWED, [-200]),
        (SKEWED, [9999]),
        (RNG.normal(size=500), [-999]),
        (RNG.normal(size=500), [-200]),
        (RNG.normal(20, 5, 500), [99.9]),
        (RNG.integers(1, 6, 500), [9]),
        (RNG.integers(1, 6, 500), [98, 99]),
        (RNG.integers(18, 80, 500), [-9, 999]),
    ],
)
def test_codes_are_named_with_the_flag(rest, codes):
    found = warning(rest, np.repeat(codes, 30), [np.nan])
    assert f"--na {' '.join(map(str, codes))};" in found and f"{30 * len(codes)} rows" in found


@pytest.mark.parametrize(
    ("rest", "codes", "is_sure"),
    [
        ([0, 1], [8, 9], False),
        ([0, 1], [9], True),
        ([0, 1], [7, 9], False),
        ([0, 1], [8], False),
        ([0, 1], [-1], False),
        (range(1, 6), [8, 9], False),
        (range(1, 6), [7, 8, 9], False),
        (range(1, 6), [-1], False),
        (range(1, 6), [-1, 99], False),
        (range(20, 81), [0], False),
        ([9, 19, 29], [99], False),
    ],
)
def test_a_survey_code_is_blanked_only_if_it_is_sure(rest, codes, is_sure):
    values = np.r_[np.resize(rest, 600), np.repeat(codes, 20)].astype(float)
    column, found = without_missing_codes(Column("a", values))
    assert found.facts["codes"] == " or ".join(map(str, codes))
    assert found.code == ("missing_code" if is_sure else "possible_code")
    assert np.isnan(column.values).sum() == is_sure * 20 * len(codes)


def test_a_lone_run_of_nines_is_a_code():
    assert "is -999 in 1 row," in warning(RNG.normal(size=500), [-999])


@pytest.mark.parametrize(
    "parts",
    [
        (RNG.normal(1000, 10, 500), np.zeros(200)),
        (SKEWED, [-12]),
        (SKEWED, [50_000] * 9),
        (np.minimum(SKEWED, 999),),
        (RNG.integers(-1, 10, 500),),
        (np.repeat([0, 1, 10, 100, 1000], 50),),
        (np.repeat([-1, 1], 50),),
        (np.repeat([-1, 0, 1], 50),),
        (np.repeat([0, 1, 3, 9], 50),),
        ([],),
    ],
)
def test_zeros_outliers_ceilings_and_doses_are_no_codes(parts):
    assert warning(*parts) is None


@given(st.integers(0, 999), st.sampled_from([0.1, 1, 10, 1000]))
def test_rounded_heavy_tails_are_no_codes(seed, scale):
    assert warning((scale * np.random.default_rng(seed).lognormal(size=1000)).round()) is None


@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize(
    "command", [["predict", "--columns", "a", "b"], ["explain", "--columns", "a", "b"], ["graph"]]
)
def test_commands_warn_until_the_advice_is_taken(cli, command, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(200, 3)), columns=list("abc"))
    frame.loc[::10, "b"] = -200
    frame.to_csv(tmp_path / "t.csv", index=False)

    def warnings(*flags):
        found = json.loads(cli(command[0], tmp_path / "t.csv", *command[1:], "--json", *flags)[1])
        return " ".join((found[0] if isinstance(found, list) else found)["warnings"])

    assert "'b' is -200 in 20 rows" in warnings()
    assert "-200" not in warnings("--na", "-200") + warnings("--numeric", "b")
