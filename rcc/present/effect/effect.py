"""The answer to "how much does the outcome change with the cause?"."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc.diagnostics import Diagnostic, warning_texts
from rcc.errors import InputError
from rcc.inference.effects.curve import Curve
from rcc.inference.effects.differences import Event
from rcc.inference.effects.instruments import FirstStage
from rcc.inference.effects.sensitivity import Sensitivity
from rcc.inference.effects.subgroups import Balance, Subgroup
from rcc.inference.effects.weighting import Overlap
from rcc.inference.effects.wording import figures
from rcc.support.text import aligned, for_html

if TYPE_CHECKING:
    from rcc.present.origin import Origin
    from rcc.support.page import Page

Interval = tuple[float, float]


@dataclass(frozen=True)
class Level:
    """The effect of one category, against the reference."""

    level: str
    effect: float
    interval: Interval
    raw: float
    rows: int
    standard_error: float
    range: Interval | None


@dataclass(frozen=True, repr=False)
class Effect:
    """How much `outcome` changes with `cause`, in their own units. The function `effect` gives it.

    Attributes
    ----------
    cause, outcome : str
        The two columns. A two-valued outcome counts as 0 and 1.
    effect : float or None
        The average change in the outcome for `per`. It is None for a cause of several categories,
        which has `levels`, and where there is no estimate, which has a `reason`.
    interval : tuple of float or None
        The 95% interval of `effect`.
    standard_error : float or None
        That of `effect`.
    estimand, method : str or None
        Whose effect it is, and how it was estimated.
    per : str
        The change in the cause: one more unit, or the higher of two values.
    levels : list
        For a cause of several categories, each `level` with its `effect` and `interval`.
    reference : str or None
        The category with which `levels` are compared.
    adjusted_for : list of str
        The columns that were held fixed.
    why_adjusted, not_adjusted : dict
        The reason for holding each column fixed, and for leaving each other one free.
    depends_on : list of str
        The columns of which the graph leaves open whether they should be held fixed.
    range : tuple of float or None
        The least and the greatest effect over the possible sets of `depends_on`. `interval` then
        spans them all.
    raw : float or None
        The same change with nothing held fixed.
    raw_interval : tuple of float or None
        The 95% interval of `raw`.
    curve : object or None
        For a numeric cause, the mean outcome at each of its values, with a band.
    sensitivity : object or None
        How strong a hidden cause would have to be to erase the effect.
    by : str or None
        The column whose values make the `subgroups`.
    subgroups : list
        Each `value` with its `effect`, `interval` and `rows`.
    subgroups_p_value : float or None
        That of a test that the subgroups' effects are equal.
    event_study : list
        For a difference in differences, the `effect` and `interval` at each step `since` adoption.
    pretrend_p_value : float or None
        That of a test that the effects before adoption are zero.
    first_stage, overlap, balance : object or None
        The strength of the instruments, how alike the levels' rows are, and an experiment's check.
    lag : int or None
        If the rows have a time, the delay in steps at which the effect was measured.
    caution : str or None
        Why the number may be no effect at all, if the data says so.
    reason : str or None
        Why there is no estimate.
    sentence : str
        The answer in words.
    notes, warnings : list of str
        The details in words, and reasons to doubt the answer.
    diagnostics : list of Diagnostic
        The warnings as records, with all else that was done to the table.
    rows : int
        The number of rows that were used.
    is_chance : bool
        Whether the outcome has two values, so that the effect is a change in a probability.

    Examples
    --------
    Age drives both columns, so the raw slope is far from the true effect of 2.

    >>> import numpy as np, rcc
    >>> age, chance, noise = np.random.default_rng(0).standard_normal((3, 1000))
    >>> dose = age + chance
    >>> table = {"age": age, "dose": dose, "relief": 2 * dose - 4 * age + noise}
    >>> found = rcc.effect(table, "dose", "relief", adjust=["age"])
    >>> round(found.raw), round(found.effect)
    (0, 2)
    """

    cause: str
    outcome: str
    per: str
    sentence: str
    effect: float | None = None
    interval: Interval | None = None
    adjusted_for: list[str] = field(default_factory=list)
    why_adjusted: dict[str, str] = field(default_factory=dict)
    not_adjusted: dict[str, str] = field(default_factory=dict)
    range: Interval | None = None
    depends_on: list[str] = field(default_factory=list)
    raw: float | None = None
    raw_interval: Interval | None = None
    reference: str | None = None
    levels: list[Level] = field(default_factory=list)
    lag: int | None = None
    sensitivity: Sensitivity | None = None
    caution: str | None = None
    reason: str | None = None
    notes: list[str] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    rows: int = 0
    curve: Curve | None = None
    standard_error: float | None = None
    estimand: str | None = None
    method: str | None = None
    by: str | None = None
    subgroups: list[Subgroup] = field(default_factory=list)
    subgroups_p_value: float | None = None
    event_study: list[Event] = field(default_factory=list)
    pretrend_p_value: float | None = None
    first_stage: FirstStage | None = None
    overlap: Overlap | None = None
    balance: Balance | None = None
    is_chance: bool = False

    @property
    def warnings(self) -> list[str]:
        return warning_texts(self.diagnostics)

    def to_dict(self) -> dict[str, Any]:
        """Return what `effect --json` prints."""
        found = asdict(self, dict_factory=_with_lists)
        found["diagnostics"] = [one.to_dict() for one in self.diagnostics]
        first = ("cause", "outcome", "effect", "interval", "per", "adjusted_for")
        return dict.fromkeys(first) | found | {"warnings": self.warnings}

    def plot(self, path: str | Path) -> None:
        """Draw the event study if there is one, and otherwise each estimate with its interval.

        Parameters
        ----------
        path : str or Path
            A name that ends in .png, .svg or .pdf.
        """
        # Imported late: the table and the JSON need no Matplotlib.
        from rcc.present.effect.picture import draw
        from rcc.support.drawing import save_picture

        if self.reason is not None:
            raise InputError(f"There is no estimate to draw. {self.reason}")
        save_picture(lambda: draw(self), Path(path))

    def to_html(self) -> str:
        """Return one page, which loads nothing and has no script."""
        return self._page().html()

    def _page(self, origin: "Origin | None" = None) -> "Page":
        from rcc.present.effect.page import effect_page

        return effect_page(self, self._table(), origin)

    @property
    def estimates(self) -> list[tuple[str, Any]]:
        """The effect or its levels, and then the subgroups, each with its name in a table."""
        found: list[tuple[str, Any]] = [(self.per, self)]
        if self.effect is None:
            found = [(f"{one.level} rather than {self.reference}", one) for one in self.levels]
        for one in self.subgroups:
            level = "" if one.level is None else f"{one.level}, "
            found.append((f"{level}where {self.by} is {one.value}", one))
        return found

    def _table(self) -> list[list[str]]:
        rows = [[f"change in {self.outcome} for", "estimate", "std. error", "95% interval"]]
        for name, one in self.estimates:
            if one.effect is None:
                rows.append([name, "none", "", ""])
                continue
            values = [one.effect, one.standard_error, *one.interval]
            effect, error, low, high = figures(values, one.standard_error / 5 or one.effect / 1e3)
            rows.append([name, effect, error, f"{low} to {high}"])
            if ends := getattr(one, "range", None):
                # The interval spans every reading, so it belongs beside their range.
                span = " to ".join(figures(ends, one.standard_error / 5 or one.effect / 1e3))
                rows.append(["  with unsettled columns too", span, "", rows[-1][3]])
                rows[-2][3] = ""
        return rows if self.estimates else []

    @property
    def _basis(self) -> list[str]:
        return [f"Estimand: {self.estimand}.", f"Method: {self.method}."] if self.method else []

    def __str__(self) -> str:
        table = [aligned(self._table()), *self._basis, ""] if self.method else []
        return "\n".join([*table, self.sentence, *(f"  {note}" for note in self.notes)])

    def __repr__(self) -> str:
        return "\n".join([str(self), *(f"  Warning: {text}" for text in self.warnings)])

    def _repr_html_(self) -> str:
        names = [self.cause, self.outcome, *self.adjusted_for, *self.not_adjusted]
        cells = (("</td><td>".join(for_html(cell, names) for cell in row)) for row in self._table())
        table = "".join(f"<tr><td>{row}</td></tr>" for row in cells)
        notes = [*self._basis, *self.notes, *(f"Warning: {text}" for text in self.warnings)]
        items = "".join(f"<li>{for_html(note, names)}</li>" for note in notes)
        return (
            f"<table>{table}</table><p><b>{for_html(self.sentence, names)}</b></p><ul>{items}</ul>"
        )


def _with_lists(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: list(value) if isinstance(value, tuple) else value for key, value in items}
