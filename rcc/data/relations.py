"""The four relations that a pair can have, and the labels that name them."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from rcc.errors import InputError
from rcc.support.arrays import Flags, Texts


class Relation(StrEnum):
    """The four ways in which x and y can be related. Each equals its name in lower case.

    Attributes
    ----------
    FORWARD : Relation
        x causes y.
    BACKWARD : Relation
        y causes x.
    CONFOUNDED : Relation
        They vary together because of something else.
    INDEPENDENT : Relation
        They have no link.

    Examples
    --------
    >>> import rcc
    >>> rcc.Relation.FORWARD.mirror == "backward"
    True
    """

    FORWARD = "forward"
    BACKWARD = "backward"
    CONFOUNDED = "confounded"
    INDEPENDENT = "independent"

    @property
    def mirror(self) -> "Relation":
        """The relation of the same pair with its columns swapped."""
        return Relation(_MIRRORS.get(self, self))


# ChaLearn's target 0: not causal, with no word on whether confounded or independent.
NEITHER = "neither"
_MIRRORS = {"forward": "backward", "backward": "forward"}
_BY_SIGN = {1: "forward", -1: "backward", 0: NEITHER}

# Probabilities travel in this column order inside the library.
RELATIONS = tuple(Relation)
MIRRORED_COLUMNS = [RELATIONS.index(relation.mirror) for relation in RELATIONS]
LABELS = (*(relation.value for relation in RELATIONS), NEITHER)


def as_labels(targets: Any) -> Texts:
    """Return label names for relations, their names, or the targets 1, -1 and 0."""
    names = []
    for target in np.ravel(np.asarray(targets)).tolist():
        name = target.strip().lower() if isinstance(target, str) else _BY_SIGN.get(target)
        if name not in LABELS:
            raise InputError(
                f"{target!r} is no label. Use 1 (x causes y), -1 (y causes x), 0 (neither), "
                f"or one of {', '.join(RELATIONS)}."
            )
        names.append(name)
    return np.array(names, dtype="U11")


def mirror_labels(labels: Texts) -> Texts:
    return np.array([_MIRRORS.get(label, label) for label in labels.tolist()], dtype="U11")


def label_signs(labels: Texts) -> np.ndarray:
    """Return 1 for forward, -1 for backward and 0 for the rest."""
    return (labels == Relation.FORWARD).astype(int) - (labels == Relation.BACKWARD)


def is_right(verdicts: Sequence[str] | Texts, labels: Texts) -> Flags:
    """The label `neither` is met by either of its two relations."""
    verdicts = np.asarray(verdicts, dtype=str)
    undirected = np.isin(verdicts, [Relation.CONFOUNDED, Relation.INDEPENDENT])
    return np.asarray((verdicts == labels) | (undirected & (labels == NEITHER)))
