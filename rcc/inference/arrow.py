"""Turns a model's probabilities for series into verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rcc.data.relations import Relation
from rcc.data.series import SHORTEST, Series
from rcc.diagnostics import Code, Diagnostic, warning_texts
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD, percent
from rcc.models.arrow import ArrowModel
from rcc.support.arrays import Floats

_FEW_VALUES = 200
# Below this share of the range, a second difference is rounding error.
_STRAIGHT = 1e-9


@dataclass(frozen=True)
class Arrow:
    """The answer for one series, from `arrow_of_time`. Print it for sentences.

    What the model or the series cannot give is None.

    Attributes
    ----------
    verdict : str
        One of `forward`, `backward`, `undecided` and `invalid`.
    reason : str or None
        Why the series is undecided or invalid.
    p_forward, p_backward, p_reversible : float or None
        They sum to 1. A reversible process looks the same both ways.
    score : float or None
        `p_forward - p_backward`. Reversing the series negates it.
    warnings : tuple of str
        Reasons to doubt the answer.
    diagnostics : tuple of Diagnostic
        The same as records.
    id : str
        The series' file, or its position from 1.
    rows, unused_rows : int
        The values present, and those of them in runs too short or too flat to judge.
    model : str or None
        The name of the model that answered.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> rain = np.random.default_rng(0).exponential(size=1000)
    >>> river = np.convolve(rain, 0.8 ** np.arange(30), "valid")
    >>> arrow = rcc.arrow_of_time(river[::-1])
    >>> arrow.verdict, arrow.rows
    ('backward', 971)
    """

    id: str
    rows: int
    unused_rows: int = 0
    score: float | None = None
    p_forward: float | None = None
    p_backward: float | None = None
    p_reversible: float | None = None
    verdict: str = "invalid"
    reason: str | None = None
    model: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(warning_texts(self.diagnostics))

    @property
    def sentence(self) -> str:
        """The verdict in words."""
        if self.verdict == "invalid":
            return f"No answer. {self.reason}"
        if self.verdict == "undecided":
            return f"The direction of time is undecided. {self.reason}"
        chance = percent(getattr(self, f"p_{self.verdict}"))
        return f"The series probably runs {self.verdict} in time (probability {chance})."

    @property
    def note(self) -> str:
        """The reason, and the warnings in a few words, for a table."""
        texts = [self.reason, *(f"{one.label}." for one in self.diagnostics)]
        return " ".join(filter(None, texts))

    def to_dict(self) -> dict[str, Any]:
        """Return the record that `arrow --json` prints."""
        own = {key: value for key, value in vars(self).items() if key != "diagnostics"}
        found = {"warnings": list(self.warnings), "sentence": self.sentence}
        return own | found | {"diagnostics": [one.to_dict() for one in self.diagnostics]}

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *(f"  Warning: {text}" for text in self.warnings)])


def judge(
    model: ArrowModel, series: Sequence[Series], threshold: float = DEFAULT_THRESHOLD
) -> list[Arrow]:
    """Judge each series. A bad one gets the verdict `invalid`, and the rest are answered."""
    if not isinstance(model, ArrowModel):
        raise InputError("This model does not judge series. Train one with --learner arrow.")
    if not (isinstance(threshold, Real) and 0.5 <= threshold <= 1):
        raise InputError(f"The threshold is a probability from 0.5 to 1, not {threshold!r}.")
    defects = [one.defect() for one in series]
    usable = [one for one, defect in zip(series, defects, strict=True) if defect is None]
    answers = zip(*model.assess(usable), strict=True)
    return [
        Arrow(one.id, one.rows, reason=defect, model=model.info_["name"])
        if defect
        else _verdict(model, one, *next(answers), threshold=threshold)
        for one, defect in zip(series, defects, strict=True)
    ]


def _verdict(
    model: ArrowModel, series: Series, probabilities: Floats, unfamiliar: bool, *, threshold: float
) -> Arrow:
    forward, backward, _, reversible = map(float, probabilities)
    likelier, chance = ("forward", forward) if forward > backward else ("backward", backward)
    stretches = series.stretches()
    if all(map(_is_straight, stretches)):
        reason = "A straight line says nothing: things fall as well as rise."
    elif forward != backward and chance >= threshold:
        reason = None
    elif reversible >= 0.5:
        reason = f"The series looks the same both ways (probability {percent(reversible)})."
    else:
        reason = f"Neither direction reaches {threshold:.0%}: the likelier has {percent(chance)}."
    unused = series.rows - sum(map(len, stretches))
    return Arrow(
        id=series.id,
        rows=series.rows,
        unused_rows=unused,
        score=forward - backward,
        p_forward=forward,
        p_backward=backward,
        p_reversible=reversible if Relation.INDEPENDENT in model.relations_ else None,
        verdict="undecided" if reason else likelier,
        reason=reason,
        model=model.info_["name"],
        diagnostics=_diagnostics(stretches, unused, unfamiliar),
    )


def _is_straight(values: Floats) -> bool:
    shrunk = values / np.abs(values).max()
    return bool(np.abs(np.diff(shrunk, 2)).max() <= _STRAIGHT * np.ptp(shrunk))


def _diagnostics(stretches: list[Floats], unused: int, unfamiliar: bool) -> tuple[Diagnostic, ...]:
    found = []
    if len(stretches) > 1:
        found.append(
            Code.BROKEN_SERIES.of(
                detail=f"the answer is the average over {len(stretches):,} unbroken runs."
            )
        )
    if unused:
        found.append(
            Code.UNUSED_VALUES.of(
                detail=f"{unused:,} lie in runs constant or under {SHORTEST} long."
            )
        )
    if max(map(len, stretches)) < _FEW_VALUES:
        found.append(
            Code.FEW_ROWS.of(
                detail=f"under {_FEW_VALUES} values in a row show only a strong arrow."
            )
        )
    if unfamiliar:
        found.append(
            Code.UNFAMILIAR.of(detail="the series is unlike those that the model was trained on.")
        )
    return tuple(found)
