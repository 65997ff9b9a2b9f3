"""Decides what a column holds, from its text or its pandas dtype, and encodes it as numbers.

A column that is nearly all numbers or dates is refused, with the cell that spoils it.
"""

import datetime
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from rcc.data.cells.dates import (
    DATE_LIKE,
    compact_dates,
    iso_dates,
    read_dates,
    seconds_since_1970,
    stated_dates,
)
from rcc.data.cells.numbers import (
    MONEY,
    WITH_MAGNITUDE,
    are_amounts,
    has_spaced_unit,
    plain_numbers,
    read_numbers,
    whole_numbers,
    without_flags,
)
from rcc.data.cells.spelling import (
    COLON_GAP,
    MISSING,
    MISSING_AMONG_NUMBERS,
    AmbiguousCellError,
    Spelling,
    matches,
    substitute,
    tidy,
)
from rcc.data.columns import EXACT_INTEGERS, Column, Kind, has_long_numbers
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats, Ints

_DASH_ADVICE = "could be an accounting zero or a missing value. Write 0, or add --na - for missing."
_AMOUNTS_ADVICE = (
    "looks like an amount, but its column's currencies, units or marks are mixed or unknown. Write "
    "plain numbers, or read the column as categories with --categorical."
)
_DATES_ADVICE = (
    "looks like a date of an unknown form. Give --date-format, such as %y/%m/%d, write it as "
    "2024-01-31, or read the column as categories with --categorical."
)
# What pandas' `infer_dtype` calls them.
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
    as_numbers = partial(_numeric, name, partial(whole_numbers, cells), categorical=categorical)
    as_dates = partial(Column.of, name, categorical=categorical, is_date=True)
    if not spelling.date_formats:
        filled = _without_declared(cells, spelling)
        if (values := _machine_written(filled, spelling)) is not None:
            return as_numbers(values)
        if (values := iso_dates(filled)) is not None:
            return as_dates(values)

    # Each distinct spelling is read once.
    encoded = cells.fill_null("").dictionary_encode()
    rows, distinct = np.asarray(encoded.indices), tidy(encoded.dictionary)
    na = pc.utf8_lower(tidy(pa.array(spelling.na, distinct.type)))
    declared = np.asarray(pc.is_in(pc.utf8_lower(distinct), na))
    gaps = declared | matches(distinct, MISSING_AMONG_NUMBERS)
    present = np.flatnonzero(~gaps)
    filled = distinct.take(present)
    has_flags = spelling.has_flags or bool(matches(distinct, COLON_GAP).any())
    unflagged = filled if categorical else without_flags(filled, has_flags)

    def complaint(position: int, problem: str) -> InputError:
        row = int(np.argmax(rows == position))
        cell = cells[row].as_py().strip()
        shown = cell if len(cell) <= 40 else cell[:40] + "…"
        number = row + 1 if numbers is None else numbers[row]
        return InputError(f"Column {name!r}, {place} {number:,}: {shown!r} {problem}")

    values = np.full(len(distinct), np.nan)
    counts = np.bincount(rows, minlength=len(distinct))[present]
    try:
        for noun, readings in _readings(filled, unflagged, counts, spelling):
            strays = np.isnan(readings)
            if not strays.any():
                zeros = ~declared & matches(distinct, "^-$")
                zeros &= matches(encoded.dictionary, " $") | matches(filled, MONEY).any()
                if noun == "number" and zeros.any() and not categorical:
                    raise complaint(int(zeros.argmax()), _DASH_ADVICE)
                values[present] = without_sentinels(readings, spelling)
                if noun == "date":
                    return as_dates(values[rows])
                _remark_on_letters(name, filled, unflagged, readings)
                return as_numbers(values[rows])
            if categorical:
                break
            if not strays.all() and _mostly(~strays | has_spaced_unit(filled), counts):
                raise complaint(present[strays][0], _stray_advice(noun, counts[strays].sum()))
    except AmbiguousCellError as error:
        if not categorical:
            raise complaint(present[error.position], str(error)) from None
    if not categorical and are_amounts(filled):
        raise complaint(present[0], _AMOUNTS_ADVICE)
    if not categorical and _mostly(dated := matches(filled, DATE_LIKE), counts):
        raise complaint(present[dated.argmax()], _DATES_ADVICE)

    levels = ~(declared | matches(distinct, MISSING))
    values[levels] = _level_codes(distinct.filter(levels), name, exact=categorical)
    return Column(name, values[rows], Kind.CATEGORICAL)


def _readings(
    cells: pa.Array, unflagged: pa.Array, counts: np.ndarray, spelling: Spelling
) -> Iterator[tuple[str, Floats]]:
    """Yield the ways to read the cells, in order of precedence, with NaN where one fails."""
    if spelling.date_formats and len(cells):
        dates = stated_dates(cells, spelling.date_formats)
        if _mostly(~np.isnan(dates), counts):
            yield "date", dates
    yield "number", read_numbers(unflagged, spelling)
    yield "date", read_dates(cells, spelling)


def _remark_on_letters(name: str, cells: pa.Array, unflagged: pa.Array, values: Floats) -> None:
    if len(flagged := cells.filter(pc.not_equal(cells, unflagged))):
        remark(Code.REMOVED_FLAGS.of(name, example=flagged[0].as_py()), stacklevel=3)
    elif matches(cells[:1], WITH_MAGNITUDE).any():
        remark(Code.UNSCALED_UNIT.of(name, example=cells[0].as_py(), value=values[0]), stacklevel=3)


def _numeric(
    name: str,
    exactly: Callable[[Floats], list[int | None] | None],
    values: Floats,
    *,
    categorical: bool,
) -> Column:
    """`exactly` gives the whole numbers to which the `values` were rounded, if they were such."""
    if has_long_numbers(values):
        if (integers := exactly(values)) is not None:
            return _long_integers(name, integers, values, categorical)
        low, high = np.nanmin(np.abs(values)), np.nanmax(np.abs(values))
        # Ids of 64 bits, of whose digits at most the last three still vary.
        if high < 2**64 and high - low < 1e-12 * high:
            raise InputError(
                f"Column {name!r} holds numbers near {high:.3g} that have lost their last digits, "
                "as happens in a spreadsheet or a float. Export it as text or as whole numbers."
            )
    if not categorical and (dates := compact_dates(values)) is not None:
        remark(Code.COMPACT_DATES.of(name), stacklevel=3)
        return Column(name, dates, is_date=True)
    return Column.of(name, values, categorical=categorical)


def _long_integers(
    name: str, integers: list[int | None], rounded: Floats, categorical: bool
) -> Column:
    """Keep apart the whole numbers that floats would merge: by a shift, or else as categories."""
    levels = sorted({number for number in integers if number is not None})
    if not categorical:
        if levels[-1] - levels[0] <= EXACT_INTEGERS:
            remark(Code.SHIFTED_INTEGERS.of(name, origin=levels[0]), stacklevel=4)
            return Column(
                name, np.array([n if n is None else n - levels[0] for n in integers], float)
            )
        if len(set(map(float, levels))) == len(levels):
            return Column(name, rounded)
        remark(Code.INTEGERS_AS_CATEGORIES.of(name), stacklevel=4)
    codes: dict[int | None, int] = {level: code for code, level in enumerate(levels)}
    return Column(name, np.array([codes.get(n) for n in integers], float), Kind.CATEGORICAL)


def without_sentinels(values: Floats, spelling: Spelling) -> Floats:
    """Blank the `na` numbers, however each is written: -200, -200.0 or -200,0."""
    if not spelling.na:
        return values
    mark = spelling.decimal or spelling.likely_decimal or "."
    written = [tidy(pa.array([sentinel])) for sentinel in spelling.na]
    sentinels = [read_numbers(text, Spelling(likely_decimal=mark))[0] for text in written]
    return np.where(np.isin(values, sentinels), np.nan, values)


def _without_declared(cells: pa.Array, spelling: Spelling) -> pa.Array:
    gaps = pc.is_in(cells, pa.array(["", *spelling.na], cells.type))
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def _machine_written(cells: pa.Array, spelling: Spelling) -> Floats | None:
    mark = spelling.decimal or spelling.likely_decimal
    points_are_decimal = mark == "." or (mark is None and not matches(cells, r"\.\d{3}$").any())
    if points_are_decimal and (values := plain_numbers(cells)) is not None:
        return without_sentinels(values, spelling)
    return None


def _mostly(numeric: Flags, counts: np.ndarray) -> bool:
    """Most rows are numbers, or most spellings are, as when one word stands for many gaps."""
    return bool(2 * counts[numeric].sum() >= counts.sum() or numeric.mean() > 2 / 3)


def _stray_advice(noun: str, count: int) -> str:
    form = "give --date-format, " if noun == "date" else ""
    others = f" ({count:,} such cells)" if count > 1 else ""
    return (
        f"is not a {noun} like the rest of the column{others}. Correct it, {form}mark it as "
        "missing with --na, or read the column as categories with --categorical."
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
    if content in _NUMBERS:
        values = without_sentinels(_floats(series, name), spelling)
        if spelling.date_formats and (values[~np.isnan(values)] % 1 == 0).all():
            digits = substitute(as_strings(series.astype("str")), r"\.0$", "")
            return parse_cells(digits, name, spelling, categorical=categorical)
        return _numeric(name, partial(_integers, series), values, categorical=categorical)
    if content == "boolean":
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

    is_date = content in _MOMENTS or content == "period"
    return Column.of(name, values, categorical=categorical or content == "boolean", is_date=is_date)


def _integers(series: pd.Series, values: Floats) -> list[int | None] | None:
    integers: list[int | None] = []
    for cell, value in zip(series.astype(object), values, strict=True):
        if np.isfinite(value) and (isinstance(cell, float | np.floating) or cell != int(cell)):
            return None
        integers.append(int(cell) if np.isfinite(value) else None)
    return integers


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
