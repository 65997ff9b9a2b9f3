"""A corpus after featurizing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rcc.support.arrays import Floats, Matrix, Texts


@dataclass(frozen=True, eq=False)
class Embedded:
    """Labelled examples after featurizing, which a task's `embed` returns.

    Parameters
    ----------
    forward, mirrored : ndarray of shape (examples, features)
        The features of each example, and of its mirror image.
    labels : ndarray of shape (examples,)
        The name of each relation, as it holds for `forward`.
    weights : ndarray of shape (examples,)
        How much each example counts.
    names : tuple of str, optional
        The names of the features.
    ids : ndarray of shape (examples,), optional
        The names of the examples.

    Examples
    --------
    >>> import numpy as np
    >>> from rcc import extend
    >>> rises = np.float32([[2], [-1]])
    >>> data = extend.Embedded(rises, -rises, np.array(["forward", "backward"]), np.ones(2))
    >>> len(data), data[:1].mirrored.shape
    (2, (1, 1))
    """

    forward: Matrix
    mirrored: Matrix
    labels: Texts
    weights: Floats
    names: tuple[str, ...] = ()
    ids: Texts | None = None

    @classmethod
    def concatenate(cls, parts: Sequence["Embedded"]) -> "Embedded":
        forward, mirrored, labels, weights = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("forward", "mirrored", "labels", "weights")
        )
        return cls(forward, mirrored, labels, weights, parts[0].names)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, key: slice | np.ndarray) -> "Embedded":
        return Embedded(
            self.forward[key],
            self.mirrored[key],
            self.labels[key],
            self.weights[key],
            self.names,
            None if self.ids is None else self.ids[key],
        )
