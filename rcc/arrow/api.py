"""The function behind `rcc.arrow_of_time`."""

from functools import cache
from typing import Any

from rcc.arrow.judge import judge
from rcc.arrow.model import ArrowModel
from rcc.arrow.series import Series
from rcc.arrow.verdict import Arrow
from rcc.errors import InputError
from rcc.model.store import BUNDLED, restore
from rcc.tasks.verdict import DEFAULT_THRESHOLD


def arrow_of_time(
    series: Any, *, model: ArrowModel | None = None, threshold: float = DEFAULT_THRESHOLD
) -> Arrow:
    """Judge whether equally spaced values, in the order given, run forward in time.

    Mark each gap with NaN. A series on which nothing can be said is an `InputError`.
    """
    (arrow,) = judge(bundled() if model is None else model, [Series.of(series)], threshold)
    if arrow.verdict == "invalid":
        raise InputError(arrow.reason)
    return arrow


@cache
def bundled() -> ArrowModel:
    model: ArrowModel = restore(BUNDLED / "arrow")
    return model
