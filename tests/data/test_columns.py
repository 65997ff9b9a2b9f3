import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rcc.data.cells.array_likes import as_column
from rcc.data.columns import Kind
from rcc.errors import InputError, InputWarning

NAN, DAY = np.nan, 86_400


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2.5, None], [1, 2.5, NAN]),
        (range(3), [0, 1, 2]),
        (iter([1, 2]), [1, 2]),
        (np.array([[1], [2]]), [1, 2]),
        (pd.DataFrame({"a": [1, 2]}), [1, 2]),
        (pd.Index([3, 4]), [3, 4]),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), [1, NAN, 3]),
        (pd.Series([1, None], dtype="Int64"), [1, NAN]),
        (pd.Series([1.5, None], dtype="double[pyarrow]"), [1.5, NAN]),
        (pd.array([1, None]), [1, NAN]),
        ([1, pd.NA, NAN], [1, NAN, NAN]),
        ([None, None], [NAN, NAN]),
        ([], []),
        ([Decimal("1.5"), None], [1.5, NAN]),
        ([10**30, 1], [1e30, 1]),
        ([1e300, 1e-300, np.inf], [1e300, 1e-300, np.inf]),
        (["1e300", "-1e-300", "-inf"], [1e300, -1e-300, -np.inf]),
        ([1, "2", None, "n/a", " 4 "], [1, 2, NAN, NAN, 4]),
        (["1,234.5", "(2)", "3-", "−4", "１２", "+5"], [1234.5, -2, -3, -4, 12, 5]),
        (["1.234,5", "2,5", "1 000"], [1234.5, 2.5, 1000]),
        (["1,234,567", "1,234", "12,34,567"], [1234567, 1234, 1234567]),
        (["$1.50", "-$2", "($3)", "4"], [1.5, -2, -3, 4]),
        (["12 kg", "13.5kg", "-"], [12, 13.5, NAN]),
        (["12%", "7.5 %"], [12, 7.5]),
        (pd.Categorical(["hi", "lo", None], ["lo", "hi"], ordered=True), [1, 0, NAN]),
        ([dt.date(1970, 1, 2), None], [DAY, NAN]),
        ([dt.date(1, 1, 1), dt.date(1970, 1, 1)], [-719_162 * DAY, 0]),
        (np.array(["1970-01-03", "NaT"], dtype="M8[D]"), [2 * DAY, NAN]),
        (pd.Series(pd.to_datetime(["1970-01-01 02:00+01:00"])), [3600]),
        (pd.Series(pd.to_timedelta(["90s", None])), [90, NAN]),
        ([dt.timedelta(minutes=1), None], [60, NAN]),
        ([dt.time(1, 30), dt.time(0, 0, 5)], [5400, 5]),
        (pd.period_range("1970-01", periods=2, freq="M"), [0, 31 * DAY]),
    ],
)
def test_numeric_values(values, expected):
    column = as_column(values, "x")
    assert column.kind is Kind.NUMERIC
    assert type(column.values) is np.ndarray
    assert_array_equal(column.values, np.array(expected, dtype=float), strict=True)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1970/01/14", 0),
        ("14/01/1970", 0),
        ("1/14/70", 0),
        ("14.01.1970", 0),
        ("14-Jan-70", 0),
        ("14JAN1970", 0),
        ("Wednesday, January 14th, 1970", 0),
        ("1970-01-14T01:00:30.5Z", 3630.5),
        ("1970-01-14 01:00:00+05:30", -16_200),
        ("1/14/1970 12:15 AM", 900),
        ("14 Jan 1970 1:00 pm", 13 * 3600),
        ("1970-02", 18 * DAY),
        ("Feb 1970", 18 * DAY),
        ("1970-Q2", 77 * DAY),
    ],
)
def test_date_spellings(text, seconds):
    assert_array_equal(as_column([text, "NA"], "x").values, [13 * DAY + seconds, NAN])


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([True, False, True], [1, 0, 1]),
        ([True, None, False], [1, NAN, 0]),
        (pd.Series([True, None, False], dtype="boolean"), [1, NAN, 0]),
        (["b", "a", None, NAN, "", " b"], [1, 0, NAN, NAN, NAN, 1]),
        (["some", "none", "all"], [2, 1, 0]),
        (["+", "-", "+"], [0, 1, 0]),
        (["0", "A", "B", "A"], [0, 1, 2, 1]),
        (["1A", "1B", "2A", "2B"], [0, 1, 2, 3]),
        (["Jan", "Feb"], [1, 0]),
        (["é", "e\u0301", "a"], [1, 1, 0]),
        (np.array([b"b", b"a"]), [1, 0]),
        (np.ma.array(["b", "a", "c"], mask=[0, 0, 1]), [1, 0, NAN]),
        (pd.Series([10, 30, None], dtype="category"), [0, 1, NAN]),
    ],
)
def test_categories(values, codes):
    column = as_column(values, "x")
    assert column.kind is Kind.CATEGORICAL
    assert_array_equal(column.values, codes)


@pytest.mark.parametrize("values", [[30, 4, NAN, 30], ["30", "4", "", "30.0"], ["z", 1, None, "z"]])
def test_any_column_can_be_declared_categorical(values):
    column = as_column(values, "x", categorical=True)
    assert column.kind is Kind.CATEGORICAL
    assert_array_equal(column.values, [1, 0, NAN, 1])


def test_letter_case_joins_categories_unless_they_are_declared():
    with pytest.warns(InputWarning, match="'AA' and 'Aa'"):
        assert_array_equal(as_column(["AA", "Aa", "b"], "x").values, [0, 0, 1])
    assert_array_equal(as_column(["AA", "Aa", "b"], "x", categorical=True).values, [0, 1, 2])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2, "oops", 4], "'x', row 3: 'oops'.*--na.*--categorical"),
        (["low"] * 9 + ["1.5", "2.5", "3.5"], "row 1: 'low'.*9 such cells"),
        (["1", "2", "10²"], "row 3"),
        (["5 kg", "6 kg", "300 g"], "row 3: '300 g'"),
        (["5%", "6%", "0.07"], "row 3"),
        (["$5", "$6", "€7"], "row 3"),
        (["1,5", "2,5", "3.5"], "row 3"),
        (["2024-01-01", "2024-01-02", "2024-02-31"], "row 3.*not a date"),
        (["12", "1,234"], "row 2: '1,234'.*--decimal"),
        (["01/01/2024", "01/02/2024"], "row 2.*--day-first"),
        ([1 + 2j, 3], "complex"),
        (pd.Series([1j]), "complex"),
        ([[1, 2], [3]], "differ in length"),
        (np.ones((3, 2)), r"shape \(3, 2\)"),
        (pd.Series([[1], [2]]), "holds a list"),
        ([{"a": 1}], "holds a dict"),
        ("abc", "is a str"),
        (None, "is a NoneType"),
        ([10**400], "beyond 1e308"),
    ],
)
def test_refusals_name_the_cause(values, message):
    with pytest.raises(InputError, match=message):
        as_column(values, "x")


@pytest.mark.parametrize("wrap", [np.asarray, pd.Series, lambda a: pd.Series(a, dtype="Float64")])
def test_the_result_shares_no_memory_with_the_input(wrap):
    values = wrap(np.array([1.0, 2.0]))
    as_column(values, "x").values[0] = 9
    assert list(values) == [1, 2]


def test_a_series_keeps_its_name():
    assert as_column(pd.Series([1], name="age"), "x").name == "age"


def test_numeric_arrays_do_not_import_pandas():
    code = "import sys, rcc; rcc.Pairs([([1.0], [2.0])]); print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_printed_floats_read_back_exactly(values):
    texts = [repr(value) for value in values]
    assert_array_equal(as_column(texts, "x").values, values)
    assert_array_equal(as_column([*texts, "?"], "x").values[:-1], values)


@given(st.lists(st.text() | st.floats() | st.none() | st.booleans() | st.dates()))
@pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")
def test_any_list_is_read_or_refused(values):
    try:
        column = as_column(values, "x")
    except InputError:
        return
    assert column.values.shape == (len(values),)
