"""The contrast that an explanation takes apart, with the words and colours of its two sides."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rcc.data.relations import RELATIONS, Relation
from rcc.inference.pairs.verdict import Verdict
from rcc.support.arrays import Floats
from rcc.support.drawing import COLOURS

# Keeps the log-odds finite.
_SMALLEST = 1e-12
_COLOUR_NAMES = {
    "forward": "blue",
    "backward": "orange",
    "confounded": "green",
    "independent": "grey",
    "neither": "pink",
}


@dataclass(frozen=True)
class Question:
    """Forward against backward; or, for the other two relations, that one against the rest."""

    relation: Relation

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        leaning = verdict.leaning or Relation.FORWARD
        return cls(Relation.FORWARD if leaning == Relation.BACKWARD else leaning)

    @property
    def is_direction(self) -> bool:
        return self.relation == Relation.FORWARD

    def log_odds(self, probabilities: Floats) -> Floats:
        yes = probabilities[:, RELATIONS.index(self.relation)]
        no = probabilities[:, 1] if self.is_direction else 1 - yes
        return np.log(np.maximum(yes, _SMALLEST) / np.maximum(no, _SMALLEST))


class Sides(NamedTuple):
    relation: Relation
    favoured: str
    is_calibrated: bool

    @classmethod
    def of(cls, relation: Relation, x: str, y: str, is_calibrated: bool) -> Self:
        return cls(relation, statements(x, y)[relation], is_calibrated)

    @property
    def is_direction(self) -> bool:
        return self.relation != self.relation.mirror

    @property
    def sign(self) -> int:
        """Turns the log-odds of the explained question into those for this relation."""
        return -1 if self.relation == Relation.BACKWARD else 1

    @property
    def for_colour(self) -> str:
        return COLOURS[self.relation]

    @property
    def against_colour(self) -> str:
        return COLOURS[self._opposite]

    @property
    def legend(self) -> str:
        ours, theirs = _COLOUR_NAMES[self.relation], _COLOUR_NAMES[self._opposite]
        other = "against it, for the reverse" if self.is_direction else "against it"
        return f"{ours.capitalize()} speaks for “{self.favoured}”, and {theirs} {other}."

    @property
    def faintest(self) -> float:
        """The least range of a colour scale, which the noise in a map of nothing must not fill."""
        return 0.25 if self.is_calibrated else 1e-9

    @property
    def _opposite(self) -> str:
        return self.relation.mirror if self.is_direction else "neither"


def statements(x: str, y: str) -> dict[Relation, str]:
    return {
        Relation.FORWARD: f"{x} causes {y}",
        Relation.BACKWARD: f"{y} causes {x}",
        Relation.CONFOUNDED: "something else drives both",
        Relation.INDEPENDENT: "there is no link",
    }
