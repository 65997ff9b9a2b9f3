"""Encode a pandas Series of any dtype."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from rcc.data.cells.dates import iso_dates, read_dates, seconds_since_1970
from rcc.data.cells.numbers import MONEY, has_spaced_unit, plain_numbers, read_numbers
from rcc.data.cells.spelling import (
    MISSING,
    MISSING_AMONG_NUMBERS,
    AmbiguousCellError,
    Spelling,
    matches,
    substitute,
    tidy,
)
from rcc.data.columns import Column, Kind
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats, Ints

_DASH_ADVICE = "could be an accounting zero or a missing value. Write 0, or add --na - for missing."
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_MOMENTS = {"datetime64", "datetime", "date"}


def parse_cells(
    cells: pa.Array,
    name: str,
    spelling: Spelling,
    *,
    categorical: bool = False,
    place: str = "row",
    numbers: Ints | None = None,
) -> Column:
    """Encode a column of strings. An error names a cell's `place`, by `numbers` or from 1."""
    if (values := _machine_written(cells, spelling)) is not None:
        return Column.of(name, values, categorical=categorical)

    # Each distinct spelling is read once.
    encoded = cells.fill_null("").dictionary_encode()
    rows, distinct = np.asarray(encoded.indices), tidy(encoded.dictionary)
    na = pc.utf8_lower(tidy(pa.array(spelling.na, distinct.type)))
    declared = np.asarray(pc.is_in(pc.utf8_lower(distinct), na))
    gaps = declared | matches(distinct, MISSING_AMONG_NUMBERS)
    present = np.flatnonzero(~gaps)
    filled = distinct.take(present)

    def complaint(position: int, problem: str) -> InputError:
        row = int(np.argmax(rows == position))
        cell = cells[row].as_py().strip()
        shown = cell if len(cell) <= 40 else cell[:40] + "…"
        number = row + 1 if numbers is None else numbers[row]
        return InputError(f"Column {name!r}, {place} {number:,}: {shown!r} {problem}")

    values = np.full(len(distinct), np.nan)
    counts = np.bincount(rows, minlength=len(distinct))[present]
    try:
        for noun, read in (("number", read_numbers), ("date", read_dates)):
            readings = read(filled, spelling)
            strays = np.isnan(readings)
            if not strays.any():
                zeros = ~declared & matches(distinct, "^-$")
                zeros &= matches(encoded.dictionary, " $") | matches(filled, MONEY).any()
                if noun == "number" and zeros.any() and not categorical:
                    raise complaint(int(zeros.argmax()), _DASH_ADVICE)
                values[present] = without_sentinels(readings, spelling)
                return Column.of(name, values[rows], categorical=categorical)
            if categorical:
                break
            if not strays.all() and _mostly(~strays | has_spaced_unit(filled), counts):
                raise complaint(present[strays][0], _stray_advice(noun, counts[strays].sum()))
    except AmbiguousCellError as error:
        if not categorical:
            raise complaint(present[error.position], str(error)) from None

    levels = ~(declared | matches(distinct, MISSING))
    values[levels] = _level_codes(distinct.filter(levels), name, exact=categorical)
    return Column(name, values[rows], Kind.CATEGORICAL)


def without_sentinels(values: Floats, spelling: Spelling) -> Floats:
    """Blank the `na` numbers, however each is written: -200, -200.0 or -200,0."""
    if not spelling.na:
        return values
    mark = spelling.decimal or spelling.likely_decimal or "."
    written = [tidy(pa.array([sentinel])) for sentinel in spelling.na]
    sentinels = [read_numbers(text, Spelling(likely_decimal=mark))[0] for text in written]
    return np.where(np.isin(values, sentinels), np.nan, values)


def _machine_written(cells: pa.Array, spelling: Spelling) -> Floats | None:
    gaps = pc.is_in(cells, pa.array(["", *spelling.na], cells.type))
    cells = pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells
    mark = spelling.decimal or spelling.likely_decimal
    points_are_decimal = mark == "." or (mark is None and not matches(cells, r"\.\d{3}$").any())
    if points_are_decimal and (values := plain_numbers(cells)) is not None:
        return without_sentinels(values, spelling)
    return iso_dates(cells)


def _mostly(numeric: Flags, counts: np.ndarray) -> bool:
    """Most rows are numbers, or most spellings are, as when one word stands for many gaps."""
    return bool(2 * counts[numeric].sum() >= counts.sum() or numeric.mean() > 2 / 3)


def _stray_advice(noun: str, count: int) -> str:
    others = f" ({count:,} such cells)" if count > 1 else ""
    return (
        f"is not a {noun} like the rest of the column{others}. Correct it, mark it as missing "
        "with --na, or read the column as categories with --categorical."
    )


def _level_codes(levels: pa.Array, name: str, *, exact: bool) -> Floats:
    """Number the levels in alphabetical order, so that the order of rows changes nothing."""
    keys = levels if exact else pc.utf8_lower(levels)
    # The second pattern is slow to compile.
    if not exact and matches(keys, r"\.$").any():
        keys = substitute(keys, r"(\pL)\.$", r"\1")
    codes = np.asarray(pc.rank(keys, tiebreaker="dense"), dtype=np.float64) - 1
    if len(pc.unique(keys)) < len(pc.unique(levels)):
        spellings = pd.Series(levels.to_pylist()).groupby(codes).unique()
        first, second, *_ = next(alike for alike in spellings if len(alike) > 1)
        remark(Code.MERGED_SPELLINGS.of(name, first=first, second=second), stacklevel=2)
    return codes


def parse_series(
    series: pd.Series, name: str, spelling: Spelling, *, categorical: bool = False
) -> Column:
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy(dtype=np.float64, copy=True)
        declared = np.flatnonzero(series.cat.categories.astype(str).isin(spelling.na))
        codes[(codes < 0) | np.isin(codes, declared)] = np.nan
        ranked = series.cat.ordered and not categorical
        return Column(name, codes, Kind.NUMERIC if ranked else Kind.CATEGORICAL)

    content = types.infer_dtype(series.dropna())
    if content in _NUMBERS or content == "boolean":
        values = without_sentinels(_floats(series, name), spelling)
    elif content in _MOMENTS:
        values = seconds_since_1970(pd.to_datetime(series, utc=True))
    elif content in {"timedelta64", "timedelta"}:
        values = pd.to_timedelta(series).dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    elif content == "period":
        values = seconds_since_1970(pd.Series(pd.PeriodIndex(series).to_timestamp()))
    else:
        cells = series if content == "string" else [_as_text(cell, name) for cell in series]
        return parse_cells(as_strings(cells), name, spelling, categorical=categorical)

    return Column.of(name, values, categorical=categorical or content == "boolean")


def as_strings(cells: Any) -> pa.Array:
    strings = pa.array(cells, pa.large_string(), from_pandas=True)
    return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings


def _floats(series: pd.Series, name: str) -> np.ndarray:
    try:
        return series.to_numpy(np.float64, na_value=np.nan, copy=True)
    except OverflowError:
        raise InputError(f"{name!r} holds a number beyond 1e308. Rescale it.") from None


def _as_text(cell: Any, name: str) -> str | None:
    if cell is np.ma.masked:
        return None
    if isinstance(cell, complex | np.complexfloating):
        raise InputError(f"{name!r} holds complex numbers. Use their real part or their modulus.")
    if types.is_list_like(cell):
        raise InputError(
            f"{name!r} must be one column of values, but holds a {type(cell).__name__} in a cell. "
            "Give one value a row."
        )
    if pd.isna(cell):
        return None
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
