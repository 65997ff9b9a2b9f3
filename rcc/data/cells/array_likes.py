"""Turns array-likes into columns, and matches the rows of those that have an index."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rcc.data.columns import Column, has_long_numbers
from rcc.errors import InputError


def as_pandas(data: Any) -> Any:
    """Convert a frame or series of polars or Arrow. Anything else stays as it is."""
    if type(data).__module__.startswith(("polars", "pyarrow")) and hasattr(data, "to_pandas"):
        # Whole numbers with a gap would otherwise become floats, and lose digits.
        return data.to_pandas(integer_object_nulls=True)
    return data.to_pandas() if hasattr(type(data), "to_pandas") else data


def aligned(*values: Any) -> list[Any]:
    """Put pandas objects, also within dicts and lists, in the row order of the first of them.

    Rows are matched by their index. Objects that share no label can only be matched by position,
    as arrays are, and those of another length are left for the caller to refuse.
    """
    first = None

    def align(item: Any) -> Any:
        nonlocal first
        if hasattr(item, "iloc"):
            first = item if first is None else first
            return _in_order_of(first.index, item)
        if isinstance(item, Mapping):
            return {name: align(column) for name, column in item.items()}
        if isinstance(item, list | tuple) and item and hasattr(item[0], "__len__"):
            return [align(column) for column in item]
        return item

    return [align(item) for item in values]


def _in_order_of(index: Any, item: Any) -> Any:
    own = item.index
    if own.nlevels > 1 and None not in own.names and set(own.names) == set(index.names):
        own = own.reorder_levels(index.names)
    if len(own) != len(index) or own.equals(index):
        return item
    own, index = own.to_flat_index(), index.to_flat_index()
    shared = own.isin(index)
    if not shared.any():
        return item
    if shared.all() and own.is_unique:
        return item.iloc[own.get_indexer(index)]
    fault = "repeat labels, in different orders" if shared.all() else "share only some labels"
    raise InputError(
        f"The columns' indexes {fault}, so it is unclear which rows belong together. Join them in "
        "one DataFrame to match rows by label, or pass .to_numpy() to match them by position."
    )


def as_column(values: Any, name: str, *, categorical: bool = False) -> Column:
    """Encode an array-like as a fresh array. A Series keeps its own name.

    Numbers, numeric strings and ordered categories are numeric, and so are dates and durations,
    in seconds. Booleans, other strings and unordered categories are category codes.
    """
    own_name = getattr(values := as_pandas(values), "name", None)
    name = name if own_name is None else str(own_name) or name
    if hasattr(values, "iloc") and values.shape[1:] == (1,):
        values = values.iloc[:, 0]
    # A pandas dtype says more than the NumPy array made from it would.
    is_pandas = type(values).__module__.startswith("pandas") and getattr(values, "ndim", 0) == 1
    if not is_pandas or isinstance(values.dtype, np.dtype):
        values = _one_dimensional(values, name)
        if values.dtype.kind == "f" or (values.dtype.kind in "iu" and not has_long_numbers(values)):
            numbers = np.ma.filled(values.astype(np.float64), np.nan)
            return Column.of(name, numbers, categorical=categorical)

    # Imported late: numeric arrays need neither pandas nor Arrow.
    import pandas as pd

    from rcc.data.cells.parse import parse_series
    from rcc.data.cells.spelling import Spelling

    if isinstance(values, np.ndarray):
        cells = np.ma.getdata(values)
        series = pd.Series(cells, dtype=None if cells.dtype.kind in "mM" else object)
        values = series.mask(np.ma.getmaskarray(values))
    return parse_series(pd.Series(values), name, Spelling(), categorical=categorical)


def as_array(values: Any) -> np.ndarray:
    """NumPy rounds a list's whole numbers to floats if a NaN is among them. This does not."""
    array = np.asarray(values)
    if isinstance(values, list | tuple) and array.dtype.kind == "f" and has_long_numbers(array):
        return np.array(values, dtype=object)
    return array


def _one_dimensional(values: Any, name: str) -> np.ndarray:
    values = list(values) if isinstance(values, Iterator) else values
    try:
        array = values if np.ma.isMaskedArray(values) else as_array(values)
    except ValueError:
        raise InputError(
            f"{name!r} must be one column of values, but its items differ in length."
        ) from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        raise InputError(f"{name!r} must be one column of values, but {found}.")
    return array
