"""How a column is laid along an axis."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import ceil, isclose
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.support.arrays import Flags, Floats
from rcc.support.text import for_drawing, plain_text, width_of

# These limits keep the names along an axis from overlapping.
_FEW_LEVELS = 12
_WRITTEN_TICKS = 3
# In letters: an axis, a category's name, and a number beside an axis.
LINE_WIDTH, _TICK_WIDTH, _NUMBER_WIDTH = 32, 18, 5
_MOST_TICK_LINES = 14
LINE_HEIGHT, _LETTER_WIDTH = 0.17, 0.085  # in inches


@dataclass(frozen=True)
class Scale:
    """`written` has each value's spelling, for categories, dates and others that are no number."""

    name: str
    kind: Kind
    written: Mapping[float, str] = field(default_factory=dict)
    width: int = LINE_WIDTH

    @classmethod
    def of(cls, column: Column, given: Any) -> Self:
        """`given` is the column as the user gave it."""
        present = np.flatnonzero(np.isfinite(column.values))
        cells, some = pd.Series(np.ravel(given)), present[:100]
        if column.kind == Kind.NUMERIC and all(map(_spells, cells.iloc[some], column.values[some])):
            return cls(column.name, column.kind)
        values, firsts = np.unique(column.values[present], return_index=True)
        spellings = (str(cell).removesuffix(" 00:00:00") for cell in cells.iloc[present[firsts]])
        return cls(column.name, column.kind, dict(zip(values.tolist(), spellings, strict=True)))

    @property
    def label(self) -> str:
        return for_drawing(self.name, self.width)

    def tick(self, value: float, width: int = _TICK_WIDTH) -> str:
        return for_drawing(self.written.get(value, f"{value:g}").strip(), width)

    def is_jittered(self, values: Floats) -> bool:
        return self.kind == Kind.CATEGORICAL or len(np.unique(values)) <= _FEW_LEVELS

    def spread_out(self, values: Floats, seed: int) -> Floats:
        """Jitter the few levels that would otherwise hide their rows."""
        if not self.is_jittered(values):
            return values
        reach = 0.3 * np.diff(np.unique(values)).min()
        return values + reach * np.random.default_rng(seed).uniform(-1, 1, len(values))

    def in_view(self, values: Floats) -> Flags:
        """Leave out the few values so far from the rest that they would flatten a plot."""
        ordered, tail = np.sort(values), 1 + len(values) // 100
        low, high = ordered[tail], ordered[-1 - tail]
        if self.is_jittered(values) or low == high:
            return np.ones(len(values), bool)
        return np.asarray((values >= low - (high - low)) & (values <= high + (high - low)))

    def mark(self, axis: Axis, values: Floats) -> None:
        """The upright axis is named above the plot, where a long name has room and lies level."""
        is_across = axis is axis.axes.xaxis
        if is_across:
            axis.set_label_text(self.label)
        else:
            name_upright(axis.axes, self.label)
        if not (ticks := self._ticks(values)):
            return
        level = self._level_names(ticks) if is_across else None
        names = level or [self.tick(value) for value in ticks]
        axis.set_ticks(ticks, names, rotation=90 if is_across and not level else 0)

    def room(self, values: Floats) -> float:
        """The inches of height that this column's name and its values' names may take."""
        ticks = self._ticks(values)
        names = [self.tick(value) for value in ticks]
        upright = (sum(map(lines_in, names)) - 5) * LINE_HEIGHT
        if level := self._level_names(ticks):
            across = (max(map(lines_in, level)) - 1) * LINE_HEIGHT
        else:
            across = max(map(width_of, names), default=0) * _LETTER_WIDTH
        return lines_in(self.label) * LINE_HEIGHT + max(upright, across)

    def indent(self, values: Floats) -> int:
        """The letters that its values' names take beside a plot, beyond those of a number."""
        widths = [width_of(self.tick(value)) for value in self._ticks(values)]
        return max([*widths, _NUMBER_WIDTH]) - _NUMBER_WIDTH

    def _ticks(self, values: Floats) -> list[float]:
        levels = np.unique(values)
        if self.kind == Kind.CATEGORICAL:
            lines = max(lines_in(self.tick(value)) for value in levels[:100].tolist())
            most = min(_FEW_LEVELS, max(_MOST_TICK_LINES // lines, 2))
            return list(levels[:: ceil(len(levels) / most)].tolist())
        if not self.written:
            return []
        aims = np.linspace(levels[0], levels[-1], 2 * _WRITTEN_TICKS + 1)[1::2]
        few = len(levels) <= 2 * _WRITTEN_TICKS
        return list((levels if few else np.unique(levels[np.searchsorted(levels, aims)])).tolist())

    def _level_names(self, ticks: list[float]) -> list[str] | None:
        """The names side by side, if that breaks no word."""
        width = self.width // max(len(ticks), 1)
        words = (word for value in ticks for word in self.tick(value).split())
        fits = all(width_of(word) <= width for word in words)
        return [self.tick(value, width) for value in ticks] if fits else None


Scales = tuple[Scale, Scale]


def fitted(scales: Scales, pair: Pair) -> Scales:
    """Wrap the names to the width that the upright column's categories leave."""
    x, y = (replace(scale, width=LINE_WIDTH - scales[1].indent(pair[1])) for scale in scales)
    return x, y


def name_upright(axes: Axes, label: str) -> None:
    axes.set_title(f"↑ {label}", loc="left", size=10)


def lines_in(text: str) -> int:
    return text.count("\n") + 1


def told_apart(scales: Scales) -> Scales:
    """Rename two columns whose names would read alike."""
    x, y = scales
    if plain_text(x.name).split() != plain_text(y.name).split():
        return scales
    return replace(x, name=f"x: {x.name}"), replace(y, name=f"y: {y.name}")


def _spells(cell: Any, value: float) -> bool:
    try:
        return isclose(float(str(cell).replace(",", ".")), value, rel_tol=1e-6)
    except ValueError:
        return False
