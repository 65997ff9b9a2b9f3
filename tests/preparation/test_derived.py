import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.data.tables.table import Table
from rcc.preparation.knowledge import Knowledge
from rcc.preparation.prepare import prepare
from rcc.preparation.question import Question
from tests.conftest import real_table


def measured(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    age = rng.uniform(20, 80, rows).round(1)
    return pd.DataFrame(
        {
            "age": age,
            "height": rng.normal(170, 9, rows).round(1),
            "weight": (50 + age / 4 + rng.gamma(4, 4, rows)).round(1),
            "town": rng.choice(["Ely", "Rye", "Wem", "Diss"], rows),
            "smokes": rng.random(rows) < 0.3,
        }
    )


def derived(frame):
    found = prepare(Table.from_frame(frame), Question()).derived
    return {name: set(one.sources) for name, one in found.items()}


@pytest.mark.parametrize(
    ("compute", "sources"),
    [
        (lambda t: t.age > 65, {"age"}),
        (lambda t: pd.cut(t.age, [0, 35, 60, 99], labels=["b", "c", "a"]).astype(str), {"age"}),
        (lambda t: t.age + t.weight, {"age", "weight"}),
        (lambda t: (t.weight / (t.height / 100) ** 2).round(1), {"weight", "height"}),
        (lambda t: (t.height / 2.54).round(1), {"height"}),
        (lambda t: np.log(t.weight).round(4), {"weight"}),
        (lambda t: t.town == "Rye", {"town"}),
        (lambda t: t.town.str.upper() + "!", {"town"}),
    ],
)
def test_a_computed_column_is_named_with_its_sources(compute, sources):
    frame = measured().assign(worked_out=compute)
    frame.loc[::17, "age"] = np.nan
    assert derived(frame) == {"worked_out": sources}


def test_a_total_is_found_before_its_parts_too():
    frame = measured()
    frame.insert(0, "both", frame.age + frame.weight)
    assert derived(frame) == {"both": {"age", "weight"}}


@pytest.mark.parametrize("drop_first", [False, True])
def test_indicators_become_their_category_again(drop_first):
    frame = measured()
    table = Table.from_frame(
        pd.get_dummies(frame, columns=["town"], drop_first=drop_first, dtype=int)
    )
    variables = {column.name: column for column in prepare(table, Question()).variables}
    assert set(variables) == set(frame)
    assert (pd.crosstab(variables["town"].values, frame.town) > 0).sum().tolist() == [1] * 4


@given(seed=st.integers(0, 10**6), rows=st.sampled_from([30, 100, 1000]))
def test_measured_columns_are_left_alone(seed, rows):
    frame = measured(seed, rows)
    frame["again"] = frame.weight + np.random.default_rng(seed).normal(0, 0.8, rows)
    assert derived(frame) == {}


def test_groups_that_lie_far_apart_are_no_threshold():
    rng = np.random.default_rng(0)
    large = rng.random(200) < 0.5
    assert derived(pd.DataFrame({"large": large, "length": large * 5 + rng.random(200)})) == {}


def test_a_code_that_never_repeats_is_left_out_and_a_count_is_not():
    rng = np.random.default_rng(0)
    frame = measured().assign(
        district=rng.choice(np.arange(61_000, 64_000), 300, replace=False),
        income=rng.choice(np.arange(10**4, 10**6), 300, replace=False),
        pupils=rng.integers(100, 3000, 300),
    )
    assert Table.from_frame(frame).usable_columns()[1] == {"district": "it is an identifier"}


@pytest.mark.parametrize(("noise", "decimals"), [(1e-4, 8), (0.02, 2), (0.002, 3)])
def test_columns_that_only_correlate_strongly_are_no_formula(noise, decimals):
    rng = np.random.default_rng(0)
    # Like the channels of a spectrum: a few smooth factors, and little noise.
    channels = rng.normal(size=(300, 6)) @ rng.normal(size=(6, 30)) + rng.normal(
        0, noise, (300, 30)
    )
    found = derived(pd.DataFrame(channels.round(decimals)).add_prefix("c"))
    assert max(map(len, found.values()), default=0) <= 6 and (noise < 0.01 or not found)


def test_a_total_of_many_correlated_items_is_a_formula():
    rng = np.random.default_rng(0)
    items = pd.DataFrame((rng.normal(size=(300, 1)) + rng.normal(size=(300, 20))).round())
    items = items.add_prefix("item")
    assert derived(items.assign(total=items.sum(axis=1))) == {"total": set(items)}


def test_the_channels_of_a_real_spectrum_are_used():
    assert derived(real_table("modeldata", "meats").iloc[:, 1::4]) == {}


def test_a_change_is_the_result_and_a_column_in_a_tier_is_not():
    assert derived(real_table("wooldridge", "phillips"))["cunem"] == {"unem", "unem_1"}
    table = Table.from_frame(measured().assign(both=lambda t: t.age + t.weight))
    found = prepare(table, Question(knowledge=Knowledge([["age", "both"], ["*"]])))
    assert list(found.derived) == ["weight"]


def test_a_trait_of_a_group_is_not_computed_from_its_number():
    assert "education" not in derived(real_table("datasets", "infert"))
