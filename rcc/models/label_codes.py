"""Finds the relations behind labels that scikit-learn has recoded as 0, 1, 2 and so on.

`cross_val_predict`, voting and stacking number the sorted labels before they call `fit`. So 0 may
be "backward", which sorts first both as a name and as -1, or a user's own "neither". Only the pairs
can tell: backward pairs are the mirror images of forward ones.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rcc.data.pairs import Pairs
from rcc.data.relations import LABELS, MIRRORED_COLUMNS, NEITHER, RELATIONS, Relation
from rcc.errors import InputError
from rcc.models.base import Model
from rcc.models.features.sketch import excerpt
from rcc.stats.intervals import sign_flip_p_value
from rcc.support.arrays import Floats, Ints

# The sorted labels, by how many there are and by the code of "forward".
_READINGS: dict[tuple[int, int], Sequence[str]] = {
    (2, 1): [Relation.BACKWARD, Relation.FORWARD],
    (3, 1): [Relation.BACKWARD, Relation.FORWARD, NEITHER],
    (3, 2): [Relation.BACKWARD, NEITHER, Relation.FORWARD],
    (4, 2): sorted(RELATIONS),
    (5, 2): sorted(LABELS),
}
# But for sampling error, `_mirror_ratios` gives 0 for a class's mirror image, and 1 for a class
# that mirroring leaves as it is. Between these two bounds the pairs do not settle the matter.
_MIRRORED, _UNRELATED = 0.5, 0.7
# Eight pairs that all lean one way reach it.
_LEVEL = 0.01
# A class's mean is then known to a fourteenth of its spread.
_PAIRS_A_CLASS = 200


def are_codes(y: Any) -> bool:
    if np.asarray(y).dtype.kind not in "iu":
        return False
    classes = np.unique(y)
    return len(classes) > 1 and np.array_equal(classes, np.arange(len(classes)))


def labels_behind(codes: Ints, pairs: Pairs, describer: Model) -> list[str] | None:
    """Return the label of each code, or None where 0 and 1 are "neither" and "forward".

    Classes are compared by the answers of `describer`, a trained model, and by its features. It
    need not be right about them: it only has to tell a pair from its mirror image.
    """
    count = int(codes.max()) + 1
    usable = np.array([pair.defect() is None for pair in pairs])
    members = [np.flatnonzero(usable & (codes == code))[:_PAIRS_A_CLASS] for code in range(count)]
    if not all(map(len, members)):
        _refuse_unless(count == 2, count)
        return None
    chosen = np.concatenate(members)
    codes, sample = codes[chosen], Pairs(excerpt(pair).pair for pair in pairs[chosen])
    features = np.stack(describer.featurizer_.transform_both(sample))
    answers = describer.answer_embedded(*features)
    # Each has shape (2 orientations, pairs, width).
    spaces = [
        np.stack([answers, answers[:, MIRRORED_COLUMNS]]),
        features / (features.std(axis=(0, 1)) + 1e-3),
    ]
    ratios = np.array([_mirror_ratios(points, codes) for points in spaces])
    # Pairs with no link have no direction, whatever the shapes of their columns.
    independent = answers[:, RELATIONS.index(Relation.INDEPENDENT)]
    unlinked = np.bincount(codes, independent) / np.bincount(codes) > 0.5
    ratios[:, unlinked | unlinked[0]] = 1
    for points, of_classes in zip(spaces, ratios, strict=True):
        forward = int(of_classes.argmin())
        mirrored = of_classes[forward] < _MIRRORED and (count, forward) in _READINGS
        # Two codes may also be a user's own labels, which chance alone must not overrule.
        if mirrored and (count > 2 or _direction_p_value(points, codes) < _LEVEL):
            return list(map(str, _READINGS[count, forward]))
    only_zero_is_linked = unlinked[1] and not unlinked[0]
    _refuse_unless(count == 2 and ratios.min() > _UNRELATED and not only_zero_is_linked, count)
    return None


def _mirror_ratios(points: Floats, codes: Ints) -> Floats:
    """Return class 0's distance from each class's mirror image, over that from the class itself."""
    means = np.stack([points[:, codes == code].mean(axis=1) for code in np.unique(codes)], axis=1)
    as_given, mirrored = np.linalg.norm(means - means[0, 0], axis=2)
    return np.asarray(np.divide(mirrored, as_given, out=np.ones(len(mirrored)), where=as_given > 0))


def _direction_p_value(points: Floats, codes: Ints) -> float:
    """Test whether class 0 leans along class 1's direction, or is as likely either way round."""
    asymmetry = points[0] - points[1]
    leans = asymmetry[codes == 0] @ asymmetry[codes == 1].mean(axis=0)
    return sign_flip_p_value(leans, np.ones(len(leans)), np.arange(len(leans)))


def _refuse_unless(zero_is_neither: bool, count: int) -> None:
    if not zero_is_neither:
        raise InputError(
            f"The labels are the numbers 0 to {count - 1}, and the pairs do not show which "
            "relation each stands for. Give names, such as 'forward' and 'neither'. If "
            "scikit-learn has numbered them, as cross_val_predict, voting and stacking do, "
            "include more pairs of both directions."
        )
