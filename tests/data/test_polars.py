import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
from numpy.testing import assert_array_equal

import rcc
from rcc.data.columns import Kind


def test_a_frame_keeps_its_names_and_types():
    columns = {
        "count": [1, None, 3],
        "day": [dt.date(1970, 1, 2), dt.date(1970, 1, 3), None],
        "ok": [True, None, False],
        "site": pl.Series(["b", "a", "b"], dtype=pl.String),
        "size": pl.Series(["big", "small", None], dtype=pl.Enum(["small", "big"])),
    }
    table = rcc.Table.from_frame(pl.DataFrame(columns))
    assert table.names == list(columns)
    read = [table.column(name) for name in columns]
    expected = [
        [1, np.nan, 3],
        [86_400, 172_800, np.nan],
        [1, np.nan, 0],
        [1, 0, 1],
        [1, 0, np.nan],
    ]
    assert_array_equal([column.values for column in read], expected)
    assert [column.name for column in read if column.kind is Kind.CATEGORICAL] == ["ok", "site"]


def test_pairs_of_frames_series_and_lists():
    frame = pl.DataFrame({"dose": [1, 2, 3], "rate": [4.5, None, 6]})
    whole, by_series, unnamed = rcc.Pairs([frame, tuple(frame), (pl.Series([1]), pl.Series([2]))])
    assert whole.names == by_series.names == ("dose", "rate")
    assert whole.values.tolist() == by_series.values.tolist() == [[1, 4.5], [3, 6]]
    assert unnamed.names == ("x", "y")
    (nested,) = rcc.Pairs(pl.DataFrame({"A": [[1, 2]], "B": [[3, 4]]}))
    assert nested.values.tolist() == [[1, 3], [2, 4]]


def test_answers_are_those_for_pandas():
    dose, noise = np.random.default_rng(0).uniform(size=(2, 200))
    columns = {"dose": dose, "rate": dose**3 + noise / 9}
    ours, theirs = pl.DataFrame(columns), pd.DataFrame(columns)
    assert str(rcc.infer(*ours)) == str(rcc.infer(theirs["dose"], theirs["rate"]))
    assert str(rcc.discover(ours)) == str(rcc.discover(theirs))
