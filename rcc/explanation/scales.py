"""How a column is laid along an axis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from matplotlib.axis import Axis

from rcc.arrays import Floats
from rcc.columns import Column, Kind
from rcc.text import shortened

_MOST_NAMED_CATEGORIES = 12
_WRITTEN_TICKS = 3
_NAME_WIDTH = 22


@dataclass(frozen=True)
class Scale:
    """`written` has each value's spelling, for categories, dates and others that are no number."""

    name: str
    kind: Kind
    written: Mapping[float, str] = field(default_factory=dict)

    @classmethod
    def of(cls, column: Column, cells: Any) -> Self:
        """`cells` is the column as the user gave it."""
        present = np.flatnonzero(np.isfinite(column.values))
        cells = np.asarray(cells, dtype=object).ravel()
        if column.kind == Kind.NUMERIC and all(map(_is_number, cells[present[:100]])):
            return cls(column.name, column.kind)
        values, firsts = np.unique(column.values[present], return_index=True)
        spellings = (str(cell).removesuffix(" 00:00:00") for cell in cells[present[firsts]])
        return cls(column.name, column.kind, dict(zip(values.tolist(), spellings, strict=True)))

    @property
    def label(self) -> str:
        return shortened(self.name, _NAME_WIDTH)

    def tick(self, value: float) -> str:
        return shortened(self.written.get(value, f"{value:g}").strip(), _NAME_WIDTH - 2)

    def is_jittered(self, values: Floats) -> bool:
        return self.kind == Kind.CATEGORICAL or len(np.unique(values)) <= _MOST_NAMED_CATEGORIES

    def spread_out(self, values: Floats, seed: int) -> Floats:
        """Jitter the few levels that would otherwise hide their rows."""
        if not self.is_jittered(values):
            return values
        reach = 0.3 * np.diff(np.unique(values)).min()
        return values + reach * np.random.default_rng(seed).uniform(-1, 1, len(values))

    def mark(self, axis: Axis, values: Floats) -> None:
        axis.set_label_text(self.label)
        levels, sizes = np.unique(values, return_counts=True)
        if self.kind == Kind.CATEGORICAL:
            ticks = np.sort(levels[np.argsort(-sizes, kind="stable")[:_MOST_NAMED_CATEGORIES]])
        elif self.written:
            aims = np.linspace(levels[0], levels[-1], 2 * _WRITTEN_TICKS + 1)[1::2]
            few = len(levels) <= 2 * _WRITTEN_TICKS
            ticks = levels if few else np.unique(levels[np.searchsorted(levels, aims)])
        else:
            return
        names = [self.tick(value) for value in ticks.tolist()]
        is_tight = axis.axis_name == "x" and len(names) * max(map(len, names)) > 32  # type: ignore[attr-defined]
        slant: dict[str, Any] = (
            {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if is_tight else {}
        )
        axis.set_ticks(ticks, names, **slant)


def _is_number(cell: Any) -> bool:
    try:
        float(str(cell).replace(",", "."))
    except ValueError:
        return False
    return True
