"""How a column is laid along an axis."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isclose
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from rcc.data.columns import Column, Kind
from rcc.support.arrays import Flags, Floats
from rcc.support.text import for_drawing, plain_text, width_of

# A column with no more values than this is jittered, and has each of its spellings on the axis.
_FEW_LEVELS = 12
_WRITTEN_TICKS = 3
# In letters: an axis, a category's name, and a number beside an axis.
_LINE_WIDTH, _TICK_WIDTH, _NUMBER_WIDTH = 32, 18, 5
LINE_HEIGHT, _LETTER_WIDTH = 0.17, 0.085  # in inches
# In inches. This width fits a screen of 360 pixels.
_PLOT_WIDTH, _PLOT_HEIGHT = 3.9, 2.5


@dataclass(frozen=True)
class Scale:
    """`written` has each value's spelling, for categories, dates and others that are no number."""

    name: str
    kind: Kind
    written: Mapping[float, str] = field(default_factory=dict)
    width: int = _LINE_WIDTH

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

    def is_named(self, values: Floats) -> bool:
        """Whether each value has a name: a category, ordered or not."""
        return self.kind == Kind.CATEGORICAL or (bool(self.written) and self.is_jittered(values))

    def is_jittered(self, values: Floats) -> bool:
        return self.kind == Kind.CATEGORICAL or len(np.unique(values)) <= _FEW_LEVELS

    def spread_out(self, values: Floats, seed: int) -> Floats:
        """Jitter the few levels that would otherwise hide their rows."""
        if not self.is_jittered(values):
            return values
        reach = 0.3 * min(np.diff(np.unique(values)), default=1)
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
            axis.axes.locator_params("x", nbins=self.width // _NUMBER_WIDTH)
        else:
            name_upright(axis.axes, self.label)
        if not (ticks := self._ticks(values)):
            return
        level = self._level_names(ticks) if is_across else None
        names = level or [self.tick(value) for value in ticks]
        axis.set_ticks(ticks, names, rotation=90 if is_across and not level else 0)

    def depth(self, values: Floats) -> float:
        """The inches that its values' names take below a plot."""
        ticks = self._ticks(values)
        if level := self._level_names(ticks):
            return max(map(lines_in, level)) * LINE_HEIGHT
        return max((width_of(self.tick(value)) for value in ticks), default=0) * _LETTER_WIDTH

    def length(self, values: Floats) -> float:
        """The inches of axis on which no two of its values' names overlap."""
        lines = [lines_in(self.tick(value)) for value in self._ticks(values)]
        return len(lines) * (max(lines, default=0) + 0.3) * LINE_HEIGHT

    def indent(self, values: Floats) -> int:
        """The letters that its values' names take beside a plot, beyond those of a number."""
        widths = [width_of(self.tick(value)) for value in self._ticks(values)]
        return max([*widths, _NUMBER_WIDTH]) - _NUMBER_WIDTH

    def _ticks(self, values: Floats) -> list[float]:
        levels = np.unique(values)
        if self.is_named(values):
            return list(levels.tolist())
        if not self.written:
            return []
        aims = np.linspace(levels[0], levels[-1], 2 * _WRITTEN_TICKS + 1)[1::2]
        return list(np.unique(levels[np.searchsorted(levels, aims)]).tolist())

    def _level_names(self, ticks: list[float]) -> list[str] | None:
        """The names side by side, if that breaks no word."""
        width = (self.width + 1) // max(len(ticks), 1) - 1
        words = (word for value in ticks for word in self.tick(value).split())
        fits = all(width_of(word) <= width for word in words)
        return [self.tick(value, width) for value in ticks] if fits and width > 0 else None


Scales = tuple[Scale, Scale]


def fitted(scales: Scales, upright: Floats) -> Scales:
    """Wrap the names to the width that the upright column's categories leave."""
    x, y = (replace(scale, width=_LINE_WIDTH - scales[1].indent(upright)) for scale in scales)
    return x, y


def size_of(scales: Scales, across: Floats, upright: Floats) -> tuple[float, float]:
    """The width and height, in inches, of a plot with room for every name."""
    x, y = scales
    margin = (y.indent(upright) + _NUMBER_WIDTH + 3) * _LETTER_WIDTH
    names = (lines_in(x.label) + lines_in(y.label) + 2) * LINE_HEIGHT + x.depth(across)
    return max(_PLOT_WIDTH, margin + x.length(across)), names + max(_PLOT_HEIGHT, y.length(upright))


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
