"""What a pandas index says about the rows."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rcc.data.cells.array_likes import aligned
from rcc.data.pairs import Pairs
from rcc.data.tables.table import Table
from rcc.errors import InputError

PANEL = pd.MultiIndex.from_product([["a", "b"], [2020, 2021]], names=["shop", "year"])


@pytest.mark.parametrize("index", [None, list("dacb"), pd.date_range("2020", periods=4), PANEL])
def test_series_are_matched_by_label(index):
    x = pd.Series([1, 2, 3, 4], index)
    y = (10 * x).iloc[[2, 0, 3, 1]]
    assert_array_equal(Pairs([(x, y)])[0].values, np.c_[x, 10 * x])


def test_levels_are_matched_by_name():
    x = pd.Series([1, 2, 3, 4], PANEL)
    assert aligned(x, x.swaplevel().sort_index())[1].tolist() == [1, 2, 3, 4]


def test_frames_dicts_and_lists_follow_the_first_index():
    x = pd.Series([1, 2, 3])
    y, plain = x[::-1], np.arange(3)
    none, _, frame, named, listed, array = aligned(None, x, y.to_frame(), {"y": y}, [y], plain)
    assert none is None
    assert array is plain
    assert frame[0].tolist() == named["y"].tolist() == listed[0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("first", "second"), [([0, 1, 2], [7, 8, 9]), ([0, 1, 2], "abc"), ("aab", "aab")]
)
def test_labels_that_say_nothing_leave_the_positions(first, second):
    x, y = pd.Series([1, 2, 3], list(first)), pd.Series([6, 4, 5], list(second))
    assert Pairs([(x, y)])[0][1].tolist() == [6, 4, 5]


@pytest.mark.parametrize(("first", "second"), [("abc", "bcd"), ("aab", "aba"), ("abc", "aab")])
def test_labels_that_match_in_part_are_refused(first, second):
    with pytest.raises(InputError, match="to_numpy"):
        Pairs([(pd.Series([1, 2, 3], list(first)), pd.Series([6, 4, 5], list(second)))])


@pytest.mark.parametrize("form", ["frame", "to_parquet", "to_feather"])
@pytest.mark.parametrize(
    ("index", "levels"),
    [
        (PANEL, ["shop", "year"]),
        (pd.RangeIndex(2020, 2024, name="year"), ["year"]),
        (PANEL.rename([None, "year"]), ["year"]),
        (pd.Index([7, 5, 9, 8]), []),
    ],
)
def test_named_levels_of_an_index_are_columns(read, form, index, levels):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [5, 7, 6, 8]}, index)
    if form == "frame":
        table = Table.from_frame(frame)
    else:
        getattr(frame, form)(content := io.BytesIO())
        table = read(content.getvalue())
    assert table.names == [*levels, "x", "y"]
    assert table.column("1").name == "x"
    if levels:
        assert_array_equal(table.column("year").values, index.get_level_values("year"))


def test_a_level_that_is_also_a_column_counts_once():
    frame = pd.DataFrame({"x": [1, 2], "y": [5, 7]}).set_index("x", drop=False)
    assert Table.from_frame(frame).names == ["x", "y"]
