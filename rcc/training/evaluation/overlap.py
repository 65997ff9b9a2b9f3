"""Notices when a model is scored on pairs that it learned from."""

from typing import Any

import numpy as np

from rcc.data.fingerprints import recognised
from rcc.data.pairs import as_pairs
from rcc.support.arrays import Flags


def trained_on(model: Any, pairs: Any) -> Flags:
    """Say which pairs took part in a model's training or calibration.

    A pair is recognised with its columns swapped, in other units, and in another order of rows.

    Parameters
    ----------
    model : a fitted learner. Anything without fingerprints, such as a classic score, has seen none.
    pairs : `Pairs`, or a sequence of `(x, y)`, each of shape (rows,).

    Returns
    -------
    A boolean array of shape (pairs,).

    Examples
    --------
    >>> import rcc
    >>> trained_on(rcc.load("reci"), [([1, 2, 3], [1, 4, 9])]).tolist()
    [False]
    """
    pairs = as_pairs(pairs)
    flags = np.zeros(len(pairs), bool)
    # Those of the real corpus lie with the classifier, so that a simulated half is without them.
    for part in (model, getattr(model, "classifier_", None)):
        if (known := getattr(part, "fingerprints_", None)) is not None:
            flags |= recognised(known, pairs)
    return flags


def overlap_warning(name: str, flags: Flags) -> str:
    """Return a sentence on the flags of `trained_on`, or an empty text if none is set."""
    if not (count := int(np.count_nonzero(flags))):
        return ""
    return (
        f"{name} was trained on {count:,} of these {len(flags):,} pairs, "
        "so its score on them is not a test."
    )
