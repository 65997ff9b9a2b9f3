"""A column with what is needed to speak of it: its levels' names, its unit and a natural step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from rcc.data.columns import Column, Kind
from rcc.errors import InputError
from rcc.preparation.prepared import Prepared
from rcc.support.arrays import Floats

_DAY = 86_400
_LARGEST = 1e150
_MOST_NAMED = 100
_FEW_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Variable:
    """`spellings` has each value as the user wrote it, for a column of few. Dates count in days."""

    column: Column
    spellings: Mapping[float, str] = field(default_factory=dict)
    is_date: bool = False

    @classmethod
    def of(cls, prepared: Prepared, column: Column) -> "Variable":
        if column.name in prepared.merged:
            return cls(
                column, {float(j): name for j, name in enumerate(prepared.merged[column.name])}
            )
        levels, firsts = np.unique(column.values, return_index=True)
        levels, firsts = levels[np.isfinite(levels)], firsts[np.isfinite(levels)]
        if column.kind == Kind.NUMERIC and np.abs(levels).max(initial=0) > _LARGEST:
            raise InputError(
                f"{prepared.table.source}: {column.name!r} has values beyond {_LARGEST:g}, whose "
                "squares cannot be computed. Rescale it."
            )
        texts = prepared.table.texts(column.name)
        written = [text.strip() for text in texts.take(pa.array(firsts[:_MOST_NAMED])).to_pylist()]
        if column.kind == Kind.CATEGORICAL or len(levels) <= 2:
            names = (text.removesuffix(".0") for text in written)
            return cls(column, dict(zip(levels.tolist(), names, strict=False)))
        if column.is_date and np.abs(levels).max() > _DAY:
            return cls(replace(column, values=column.values / _DAY), is_date=True)
        return cls(column)

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def levels(self) -> Floats:
        return np.unique(self.column.values[np.isfinite(self.column.values)])

    @property
    def is_amount(self) -> bool:
        return self.column.kind == Kind.NUMERIC and len(self.levels) > 2

    def spelling(self, value: float) -> str:
        return self.spellings.get(value, f"{value:g}")

    def shown(self, value: float) -> str:
        if self.is_date:
            return str(np.datetime64(round(value), "D"))
        return (
            np.format_float_positional(value, 4, fractional=False, trim="-")
            if abs(value) < 1e4
            else f"{value:,.0f}"
        )

    @cached_property
    def step(self) -> float:
        """A round change, about the distance from a low value to a high one."""
        values = self.column.values[np.isfinite(self.column.values)]
        low, high = np.quantile(values, [0.25, 0.75])
        usual = max(high - low or values.std(), np.diff(self.levels).min())
        if len(self.levels) <= _FEW_LEVELS:
            usual = np.median(np.diff(self.levels))
        rounds = 10 ** np.floor(np.log10(usual)) * np.array([1, 2, 5, 10])
        return float(rounds[np.abs(np.log(rounds / usual)).argmin()])
