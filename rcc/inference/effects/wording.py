"""Says an estimate in the columns' own names and units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rcc.inference.effects.curve import Curve
from rcc.inference.effects.sample import Change
from rcc.inference.effects.variables import Variable

EPOCH = np.datetime64("1970-01-01")


def figures(values: Sequence[float], precision: float) -> list[str]:
    """Write numbers to one precision. One that would round to nothing keeps a digit of its own."""
    texts = [figure(value, precision) for value in values]
    return [
        t if t.strip("0.−") or abs(v) < precision / 1e4 else figure(v, 4 * v)
        for t, v in zip(texts, values, strict=True)
    ]


def figure(value: float, precision: float | None = None) -> str:
    """Write a number with about two digits of its `precision`, or else three of its own."""
    precision = abs(precision or value / 10)
    if not precision:
        return "0"
    decimals = -math.floor(math.log10(max(precision, abs(value) * 1e-5) / 4))
    if not -12 < decimals < 9:
        return f"{value:.3g}".replace("-", "−")
    return f"{round(value, decimals) + 0:,.{max(decimals, 0)}f}".replace("-", "−")


def listed(names: Sequence[str], last: str = "and", most: int = 8) -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else "".join(names)


@dataclass(frozen=True)
class Wording:
    """A slope is spoken of for the cause's natural step, and a chance in percentage points."""

    cause: Variable
    outcome: Variable
    levels: Sequence[float] = ()

    @property
    def per(self) -> str:
        if self.cause.is_amount:
            return f"one more {'day' if self.cause.is_date else 'unit'} of {self.cause.name}"
        if len(self.cause.levels) == 2:
            low, high = map(self.cause.spelling, self.levels or self.cause.levels.tolist())
            return f"{self.cause.name} at {high} rather than {low}"
        reference = self.cause.spelling(self.levels[0]) if self.levels else "its commonest"
        return f"each level of {self.cause.name} rather than {reference}"

    @property
    def subject(self) -> str:
        """What changes: the outcome, or the chance of its higher value."""
        if self.outcome.is_amount:
            return self.outcome.name
        higher = self.outcome.spelling(self.outcome.levels[-1])
        return f"the chance that {self.outcome.name} is {higher}"

    @property
    def overall(self) -> str:
        """The outcome's usual level, against which a change can be judged."""
        values = self.outcome.column.values[np.isfinite(self.outcome.column.values)]
        if not self.outcome.is_amount:
            return f"Overall, {self.subject} is {figure(100 * (values == values.max()).mean())}%."
        mean = float(values.mean())
        usual = str(EPOCH + round(mean)) if self.outcome.is_date else figure(mean, values.std())
        return f"The average of {self.subject} is {usual}."

    @property
    def unit(self) -> str:
        if not self.outcome.is_amount:
            return " percentage points"
        return " days" if self.outcome.is_date else ""

    def step(self, position: int = 0) -> str:
        """The change of the cause, such as "higher by 100" or "at yes rather than no"."""
        if self.cause.is_amount:
            step = self.cause.step
            size = f"{step:,.0f}" if 1 <= step < 1e12 else f"{step:g}"
            return f"later by {size} days" if self.cause.is_date else f"higher by {size}"
        reference, level = (self.cause.spelling(self.levels[j]) for j in (0, position + 1))
        return f"at {level} rather than {reference}"

    def across(self, curve: Curve) -> str:
        """The change of the cause over a curve's jump, or between its lowest and highest points."""
        assert curve.contrast is not None
        precision = (curve.cause[-1] - curve.cause[0]) / 5
        is_whole = bool((self.cause.levels % 1 == 0).all())
        start, stop = (
            str(EPOCH + round(v)) if self.cause.is_date else figure(v, max(precision, 4 * is_whole))
            for v in curve.contrast[:2]
        )
        if curve.shape == "jumps":
            return f"at {stop} or {'later' if self.cause.is_date else 'more'} (a jump)"
        return f"at {stop} rather than {start} (a curve)"

    def in_points(self, change: Change) -> Change:
        return Change(*(value * (1 if self.outcome.is_amount else 100) for value in change))

    def spoken(self, change: Change) -> Change:
        step = self.cause.step if self.cause.is_amount else 1
        return self.in_points(Change(*(value * step for value in change)))

    def amount(self, change: Change) -> str:
        """Such as "350 lower"."""
        effect, low, high = self.spoken(change)
        return f"{figures([abs(effect)], (high - low) / 2)[0]}{self.unit} {_way(effect)}"

    def interval(self, change: Change, unit: str = "") -> str:
        """Such as "140 to 560 lower", or "30 lower to 70 higher"."""
        _, low, high = self.spoken(change)
        first, second = figures([abs(low), abs(high)], (high - low) / 2)
        if not change.is_clear:
            return f"{first}{unit} lower to {second} higher"
        return f"{first} to {second} higher" if low > 0 else f"{second} to {first} lower"

    def result(self, change: Change) -> str:
        return f"about {self.amount(change)} (95% interval: {self.interval(change)})"

    @staticmethod
    def written(spoken: Change) -> tuple[str, str]:
        """An effect and its interval with their signs, as precise as the interval allows."""
        texts = figures(spoken, (spoken.high - spoken.low) / 2)
        effect, low, high = (t if t[0] == "−" or not t.strip("0.") else f"+{t}" for t in texts)
        return effect, f"{low} to {high}"


def _way(effect: float) -> str:
    return "lower" if effect < 0 else "higher"
