"""Whole numbers beyond 2^53, which floats would merge."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import rcc
from rcc.data.cells.array_likes import as_column
from rcc.data.columns import Kind
from rcc.data.tables.table import Table
from rcc.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")

BASE = 2**62
NUMBERS = [BASE + 3, BASE, None, BASE + 1]
SHIFTED = [3, 0, np.nan, 1]


@pytest.mark.parametrize(
    "values",
    [
        NUMBERS,
        [np.nan if n is None else n for n in NUMBERS],
        [n and -2 * BASE + n for n in NUMBERS],
        [n and str(n) for n in NUMBERS],
        [n and f"{n:,}" for n in NUMBERS],
        [n and 10**30 + n for n in NUMBERS],
        pd.Series(NUMBERS, dtype="Int64"),
        pd.Series([n and 2 * BASE + n for n in NUMBERS], dtype="UInt64"),
        pd.Series(NUMBERS, dtype="int64[pyarrow]"),
        pl.Series(NUMBERS),
        np.ma.array([n or 0 for n in NUMBERS], mask=[0, 0, 1, 0]),
    ],
)
def test_differences_stay_exact(values):
    assert_array_equal(as_column(values, "x").values, SHIFTED)
    assert_array_equal(as_column(values, "x", categorical=True).values, [2, 0, np.nan, 1])
    if not np.ma.isMaskedArray(values):
        frame = values.to_frame("x") if isinstance(values, pl.Series) else {"x": values}
        assert_array_equal(Table.from_frame(frame).column("x").values, SHIFTED)


@pytest.mark.parametrize("form", ["to_csv", "to_parquet", "to_feather", "to_excel"])
def test_files_keep_every_digit(read, form):
    frame = pd.DataFrame({"x": pd.array(NUMBERS, "Int64"), "y": [1, 2, 3, 4]})
    frame = frame.astype({"x": "str"}) if form == "to_excel" else frame
    getattr(frame, form)(content := io.BytesIO(), **({} if "feather" in form else {"index": False}))
    table = read(content.getvalue())
    assert_array_equal(table.column("x").values, SHIFTED)
    assert table.texts("x").to_pylist() == [str(n or "") for n in NUMBERS]
    (found,) = table.diagnostics
    assert (found.code, found.columns, found.facts) == (
        "shifted_integers",
        ("x",),
        {"origin": BASE},
    )


def test_numbers_that_no_shift_keeps_apart_are_categories():
    column = as_column(np.array([BASE + 1, 5, BASE]), "x")
    assert (column.kind, column.values.tolist()) == (Kind.CATEGORICAL, [2, 0, 1])


def test_numbers_that_floats_keep_apart_stay_as_they_are():
    assert as_column(np.array([BASE, 5]), "x").values.tolist() == [BASE, 5]


def test_ids_that_a_spreadsheet_has_rounded_are_refused(read):
    frame = pd.DataFrame({"shop": 12 * 10**17 + np.arange(100), "y": np.arange(100) / 7})
    frame.to_excel(content := io.BytesIO(), index=False)
    for table in (read(content.getvalue()), Table.from_frame(frame.astype(float))):
        with pytest.raises(InputError, match=r"'shop'.*lost their last digits"):
            table.column("shop")


def test_a_slope_and_groups_survive():
    rng = np.random.default_rng(0)
    shop = np.repeat(np.arange(40), 10)
    price = 2 * shop + rng.integers(0, 20, 400)
    sales = 5 * shop - price + 3 * rng.standard_normal(400)
    frame = pd.DataFrame({"shop": 12 * 10**17 + shop, "price": BASE + price, "sales": sales})
    found = rcc.effect(frame, "price", "sales", group="shop", adjust=[])
    assert found.effect == pytest.approx(-1, abs=0.1)
