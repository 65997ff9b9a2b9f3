"""The answer for one pair."""

from dataclasses import dataclass, replace
from typing import Any

from rcc.data.relations import RELATIONS, Relation
from rcc.diagnostics import Code, Diagnostic, once, warning_texts
from rcc.inference.claims import percent
from rcc.support.text import for_html

# After any other reason, the probabilities mean little.
_LEANING = (Code.WEAK_EVIDENCE, Code.NO_PROMISE, Code.UNFAMILIAR)
_LINKED = (*_LEANING, Code.LINEAR_GAUSSIAN)
_FIRST_KEYS = ["id", "x", "y", "rows", "dropped_rows", "score"]
_FIRST_KEYS += [*(f"p_{relation}" for relation in RELATIONS), "verdict", "reason", "model"]
_SURE_LINK = 0.9
_SETTLE_ORDER = (
    "If you know which comes first, say so with --tier, and if the rows are moments, name their "
    "--time. If not, only an experiment can settle it."
)
_SETTLE_THIRD = "If another column could drive both, hold it fixed with --adjust."
_MORE_ROWS = "More rows would help."
_ADVICE: dict[Code | None, str] = {
    Code.LINEAR_GAUSSIAN: _SETTLE_ORDER,
    Code.NO_CLEAR_DEPENDENCE: "If there is a weak link, more rows may show it.",
    Code.FAINT_LINK: _MORE_ROWS,
    Code.TOO_LITTLE_DATA: _MORE_ROWS,
}


@dataclass(frozen=True)
class Verdict:
    """The answer for one pair, from `infer` or `infer_all`. Print it for sentences.

    What the model or the pair cannot give is None.

    Attributes
    ----------
    verdict : str
        One of `forward` (x causes y), `backward`, `confounded`, `independent`, `undecided` and
        `invalid`.
    reason : str or None
        Why the pair is undecided or invalid.
    p_forward, p_backward, p_confounded, p_independent : float or None
        The probability of each relation. They sum to 1.
    score : float or None
        `p_forward - p_backward`, for ranking.
    warnings : tuple of str
        Reasons to doubt the answer.
    diagnostics : tuple of Diagnostic
        The warnings as records, with all else that was done to the data.
    doubt : Diagnostic or None
        The reason for "undecided" as a record.
    id, x, y : str
        The names of the pair and of its columns.
    rows, dropped_rows : int
        The complete rows, and those dropped for a missing or infinite value.
    effective_rows : int or None
        How many independent rows the data is worth.
    unfamiliar : bool or None
        Whether the pair is unlike the training corpus.
    adjusted_for : tuple of str
        The columns that were held fixed.
    lag : int or None
        The steps by which the cause leads, if the rows have a time.
    model : str or None
        The name of the model that answered.

    Examples
    --------
    >>> import rcc
    >>> verdict = rcc.infer([1, 2, 3, 4, 5, None], [2, 1, 5, 9, 7, 8])
    >>> verdict.verdict, verdict.rows, verdict.dropped_rows
    ('undecided', 5, 1)
    >>> verdict.to_dict()["reason_code"]
    'too_little_data'
    """

    id: str
    x: str
    y: str
    rows: int
    dropped_rows: int
    score: float | None = None
    p_forward: float | None = None
    p_backward: float | None = None
    p_confounded: float | None = None
    p_independent: float | None = None
    verdict: str = "invalid"
    reason: str | None = None
    model: str | None = None
    unfamiliar: bool | None = None
    effective_rows: int | None = None
    adjusted_for: tuple[str, ...] = ()
    lag: int | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    doubt: Diagnostic | None = None

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(warning_texts(one for one in self.diagnostics if not one.leaves_out))

    def undecided(self, doubt: Diagnostic) -> "Verdict":
        return replace(self, verdict="undecided", reason=doubt.message, doubt=doubt)

    def adding(self, *found: Diagnostic) -> "Verdict":
        return (
            replace(self, diagnostics=tuple(once([*self.diagnostics, *found]))) if found else self
        )

    @property
    def strengths(self) -> tuple[float, float] | None:
        """The strengths of x→y and of y→x (Kalainathan et al., section 4.5.2).

        Both are low for independent columns, and both near a half for confounded ones.
        """
        if self.p_forward is None or self.p_backward is None:
            return None
        shared = (self.p_confounded or 0) / 2
        return self.p_forward + shared, self.p_backward + shared

    @property
    def dependence(self) -> float | None:
        """The probability that the columns are dependent (Lopez-Paz et al., section 5.3)."""
        return None if self.p_independent is None else 1 - self.p_independent

    @property
    def confounding(self) -> float | None:
        """The probability of a hidden common cause, given that the columns are dependent."""
        if self.p_confounded is None or self.p_forward is None or self.p_backward is None:
            return None
        dependent = self.p_forward + self.p_backward + self.p_confounded
        return self.p_confounded / dependent if dependent else None

    @property
    def chances(self) -> dict[Relation, float]:
        """The probabilities that the model gives."""
        return {r: p for r in RELATIONS if (p := getattr(self, f"p_{r}")) is not None}

    @property
    def leaning(self) -> Relation | None:
        """The relation that is claimed, or else the likeliest, if the probabilities say so."""
        if self.verdict in RELATIONS:
            return Relation(self.verdict)
        chances = self.chances
        if self._doubt_kind not in _LEANING or not chances:
            return None
        second, best = sorted(chances, key=chances.__getitem__)[-2:]
        return best if chances[best] > chances[second] else None

    @property
    def is_linked(self) -> bool:
        """Whether it is safe to say that the columns go together."""
        if self.verdict != "undecided":
            return self.verdict not in ("independent", "invalid")
        is_sure = self.dependence is None or self.dependence >= _SURE_LINK
        return self._doubt_kind == Code.FAINT_LINK or (self._doubt_kind in _LINKED and is_sure)

    def in_words(self, relation: Relation) -> str:
        return {
            Relation.FORWARD: f"{self.x} causing {self.y}",
            Relation.BACKWARD: f"{self.y} causing {self.x}",
            Relation.CONFOUNDED: "a hidden cause of both",
            Relation.INDEPENDENT: "no link",
        }[relation]

    @property
    def sentence(self) -> str:
        """The verdict in words, with its probability and what it means."""
        return " ".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        """The finding; then, if nothing is claimed, the reason and what to do next."""
        both = f"{self.x} and {self.y}"
        if self.verdict == "invalid":
            return [f"No answer for {both}.", str(self.reason)]
        if self.verdict != "undecided":
            return [self._claim()]
        finding, reason, leaning = f"Undecided between {both}.", str(self.reason), self.leaning
        if self.is_linked:
            finding = f"{both} are linked, but what causes what is undecided."
        elif leaning:
            finding = f"{both} may be linked, but that is undecided."
        if leaning and self._doubt_kind in (Code.UNFAMILIAR, Code.NO_PROMISE):
            reason += f" It leans towards {self.in_words(leaning)}, which may mean little."
        return [finding, reason, *filter(None, [self._advice()])]

    @property
    def _doubt_kind(self) -> Code | None:
        return self.doubt.kind if self.doubt else None

    def _advice(self) -> str | None:
        if self._doubt_kind not in _LEANING:
            advice = _ADVICE.get(self._doubt_kind)
        elif not self.is_linked:
            advice = _MORE_ROWS
        else:
            advice = _SETTLE_THIRD if self.leaning == Relation.CONFOUNDED else _SETTLE_ORDER
        # Tiers have settled the order already if they ruled a direction out.
        if advice == _SETTLE_ORDER and 0 in (self.p_forward, self.p_backward):
            return _SETTLE_THIRD
        return advice

    def _claim(self) -> str:
        probability = getattr(self, f"p_{self.verdict}")
        if probability is None:
            order = (self.x, self.y) if self.verdict == "forward" else (self.y, self.x)
            return f"The score ({self.score:+.3g}) points from {order[0]} to {order[1]}."
        chance = f"(probability {percent(probability)})"
        if self.verdict == "independent":
            return (
                f"{self.x} and {self.y} look independent {chance}: "
                f"these {self.rows:,} rows show no link, though a weak one could be missed."
            )
        if self.verdict == "confounded":
            return (
                f"{self.x} and {self.y} probably share a hidden cause {chance}: "
                "they vary together, but changing one should not change the other."
            )
        cause, effect = (self.x, self.y) if self.verdict == "forward" else (self.y, self.x)
        later = f", {self.lag} step{'s' if self.lag > 1 else ''} later" if self.lag else ""
        return (
            f"{cause} probably causes {effect}{later} {chance}: "
            f"changing {cause} should change {effect}, and not the reverse."
        )

    @property
    def note(self) -> str:
        """The reason and the warnings in a few words, for a table."""
        if self.verdict == "invalid":
            return self.reason or ""
        warned = [one for one in self.diagnostics if one.is_warning and not one.leaves_out]
        return "; ".join(dict.fromkeys(one.label for one in (self.doubt, *warned) if one))

    @property
    def footnotes(self) -> list[str]:
        """The rows and the model, then each warning."""
        dropped = f" ({self.dropped_rows:,} incomplete rows dropped)" if self.dropped_rows else ""
        basis = f"{self.rows:,} rows{dropped}"
        if self.effective_rows not in (None, self.rows):
            basis += f", worth about {self.effective_rows:,} independent ones"
        if self.adjusted_for:
            basis += f"; holding {', '.join(self.adjusted_for)} fixed"
        basis += f"; model {self.model}"
        return [basis, *(f"Warning: {text}" for text in self.warnings)]

    def to_dict(self) -> dict[str, Any]:
        """Return the record that `predict --json` prints."""
        forward, backward = self.strengths or (None, None)
        # New keys come last, so that the columns of a CSV keep their places.
        return {key: getattr(self, key) for key in _FIRST_KEYS} | {
            "warnings": list(self.warnings),
            "unfamiliar": self.unfamiliar,
            "strength_forward": forward,
            "strength_backward": backward,
            "dependence": self.dependence,
            "confounding": self.confounding,
            "sentence": self.sentence,
            "effective_rows": self.effective_rows,
            "adjusted_for": list(self.adjusted_for),
            "lag": self.lag,
            "reason_code": self.doubt and self.doubt.code,
            "diagnostics": [one.to_dict() for one in self.diagnostics],
        }

    def __repr__(self) -> str:
        lines = [self.sentence]
        lines += [f"  {percent(p):>5}  {name}" for name, p in self._probabilities()]
        lines += [f"  {text}" for text in self.footnotes]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        def text(words: str) -> str:
            return for_html(words, (self.x, self.y, *self.adjusted_for))

        rows = "".join(
            f"<tr><td>{text(name)}</td><td><meter value='{p:.3f}'></meter></td>"
            f"<td>{text(percent(p))}</td></tr>"
            for name, p in self._probabilities()
        )
        notes = "<br>".join(map(text, self.footnotes))
        return f"<p><b>{text(self.sentence)}</b></p><table>{rows}</table><small>{notes}</small>"

    def _probabilities(self) -> list[tuple[str, float]]:
        named = [
            (f"{self.x} → {self.y}", self.p_forward),
            (f"{self.y} → {self.x}", self.p_backward),
            ("a hidden common cause", self.p_confounded),
            ("independent", self.p_independent),
        ]
        return [(name, p) for name, p in named if p is not None]
