"""A setting in `params.yaml` is a value, a list of choices, or a range to search."""

import itertools
import math
from typing import Any, Self

from pydantic import model_validator

from rcc.support.settings import Settings

Value = bool | int | float | str | None


class Range(Settings):
    """Whole numbers if both ends are whole."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("low must not exceed high, and must be positive with log")
        return self

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @property
    def middle(self) -> float:
        middle = math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
        return round(middle) if self.whole else middle


Grid = dict[str, Value | list[Value]]
Space = dict[str, Value | list[Value] | Range]


def candidates(setting: Value | list[Value] | Range) -> list[Any]:
    """Return values that span a setting, beginning with the one to try first."""
    if isinstance(setting, Range):
        return [setting.middle, setting.low, setting.high]
    return setting if isinstance(setting, list) else [setting]


def combinations(grid: Grid) -> list[dict[str, Any]]:
    values = itertools.product(*map(candidates, grid.values()))
    return [dict(zip(grid, combination, strict=True)) for combination in values]


def starting_point(space: Space) -> dict[str, Any]:
    return {name: candidates(setting)[0] for name, setting in space.items()}


def suggest(trial: Any, space: Space) -> dict[str, Any]:
    """Ask an Optuna trial for a value of each setting."""
    chosen = starting_point(space)
    for name, setting in space.items():
        if isinstance(setting, Range):
            ask = trial.suggest_int if setting.whole else trial.suggest_float
            chosen[name] = ask(name, setting.low, setting.high, log=setting.log)
        elif isinstance(setting, list):
            chosen[name] = trial.suggest_categorical(name, setting)
    return chosen
