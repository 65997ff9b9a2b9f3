"""The valid range of a component's setting, which is part of its type hint, and the check of it.

The constraints come from `annotated_types`, so that loading a model does not import pydantic.
"""

import sys
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from annotated_types import Ge, Gt, Interval

from rcc.errors import InputError

# LightGBM and scikit-learn keep their whole numbers in 32 bits.
LARGEST_COUNT = 2**31 - 1
# Of features or trees: more would not fit in memory.
LARGEST_SIZE = 1_000_000

Count = Annotated[int, Interval(ge=1, le=LARGEST_COUNT)]
CountOrZero = Annotated[int, Interval(ge=0, le=LARGEST_COUNT)]
Size = Annotated[int, Interval(ge=1, le=LARGEST_SIZE)]
# Features of fewer rows than 30 are mostly noise.
RowLimit = Annotated[int, Interval(ge=30, le=sys.maxsize)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(gt=0, le=1)]
ShareBelowOne = Annotated[float, Interval(ge=0, lt=1)]
# A square layer of this width holds 400 MB of weights.
LayerWidth = Annotated[int, Interval(ge=1, le=10_000)]
Seed = Annotated[int, Ge(0)]
SeedOrGenerator = Seed | np.random.Generator | np.random.RandomState | None

_RANGE_FAULTS = ("_than", "_than_equal", "multiple_of", "finite_number")


def check_setting(component: type, name: str, value: Any) -> None:
    """Raise an `InputError`, which begins with `name`, unless `value` fits that argument's hint."""
    from pydantic import ValidationError

    try:
        _validator(component, name).validate_python((_plain(value),), strict=True)
    except ValidationError as error:
        faults = error.errors()
        # A value of the right type needs to hear only of the range.
        faults = [fault for fault in faults if fault["type"].endswith(_RANGE_FAULTS)] or faults
        wanted = dict.fromkeys(
            fault["msg"].removeprefix("Input should be ")
            for fault in faults
            if fault["type"] != "is_instance_of" or len(faults) == 1
        )
        raise InputError(f"{name}: It should be {' or '.join(wanted)}, not {value!r}.") from None


def check_settings(estimator: Any) -> None:
    """Check each setting whose hint gives a range. A plain hint, as in a plugin, is only advice."""
    component: type = type(estimator)
    hints = _hints(component)
    for name, value in estimator.get_params(deep=False).items():
        if _has_range(hints.get(name)):
            check_setting(component, name, value)


@cache
def _hints(component: Any) -> dict[str, Any]:
    try:
        return get_type_hints(component.__init__, include_extras=True)
    except NameError:
        # A plugin's hints may name what it imports only for type checkers.
        return {}


@cache
def _validator(component: type, name: str) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    # Inside a tuple, even a hint with a configuration of its own takes this one.
    hint: Any = tuple[_hints(component).get(name, Any)]  # type: ignore[misc]
    return TypeAdapter(hint, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))


def _has_range(hint: Any) -> bool:
    return get_origin(hint) in (Annotated, Literal) or any(map(_has_range, get_args(hint)))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value
