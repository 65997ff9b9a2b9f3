"""What a model computes on fixed inputs: recorded when it is saved, compared when it is loaded."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from rcc.errors import InputError
from rcc.models.features.probe_inputs import uniform
from rcc.models.store.state import components
from rcc.support.arrays import Floats, Matrix

# Features are rounded to four decimals, and another CPU may round a few of them the other way.
_FEATURE_TOLERANCE: dict[str, Any] = {"atol": 3e-4, "rtol": 1e-4, "equal_nan": True}
# A network's log-odds are rounded to five.
_ANSWER_TOLERANCE: dict[str, Any] = {"atol": 5e-5, "rtol": 0, "equal_nan": True}
# Rows of features that stand in where a featurizer has no probe.
_MADE_UP_ROWS = 8
# Features that an error lists, so that it stays a sentence.
_MOST_NAMED = 5


def record(model: Any) -> dict[str, Any]:
    """Return each featurizer's names and features of its probe, and the model's answer to those."""
    featurizers: dict[str, dict[str, Any]] = {
        path: {"names": _feature_names(part), "features": _repeatable(_probe, part)}
        for path, part in components(model)
        if hasattr(part, "get_feature_names_out")
    }
    answer = None
    if hasattr(model, "answer_embedded") and (own := featurizers.get("featurizer")):
        features = own["features"]
        if features is None or not features.size:
            features = _made_up_features(model, len(own["names"]))
        if (probabilities := _repeatable(_answer, model, features)) is not None:
            answer = {"features": features, "probabilities": probabilities}
    return {"featurizers": featurizers, "answer": answer}


def differences(model: Any, recorded: dict[str, Any]) -> Iterator[str]:
    """Say in what the installed code departs from a `record`."""
    parts = dict(components(model))
    for path, stored in recorded["featurizers"].items():
        yield from _feature_differences(parts[path], stored["names"], stored["features"])
    # Recomputed features could differ in a last digit, and so take another branch of a tree.
    answer = recorded["answer"]
    if answer and not _answers_alike(model, answer["features"], answer["probabilities"]):
        yield "its classifier or calibration gives other probabilities for the same features"


def name_differences(featurizer: Any, stored: list[str], found: list[str]) -> Iterator[str]:
    owner = type(featurizer).__name__
    if len(found) != len(stored):
        changed = _listed(sorted(set(found) ^ set(stored)))
        yield f"{owner} has {len(found):,} features where it had {len(stored):,} ({changed})"
    elif moved := [old for old, new in zip(stored, found, strict=True) if old != new]:
        yield f"{owner} has moved or renamed the features {_listed(moved)}"


def _feature_names(featurizer: Any) -> list[str]:
    try:
        return list(map(str, np.asarray(featurizer.get_feature_names_out()).tolist()))
    except NotImplementedError:
        return []


def _feature_differences(
    featurizer: Any, names: list[str], expected: Matrix | None
) -> Iterator[str]:
    if (found_names := _feature_names(featurizer)) != names:
        yield from name_differences(featurizer, names, found_names)
    elif expected is not None:
        owner, found = type(featurizer).__name__, _probe(featurizer)
        if found.shape != expected.shape:
            yield f"{owner} no longer describes the test input as it did"
        elif not (same := np.isclose(found, expected, **_FEATURE_TOLERANCE).all((0, 1))).all():
            changed = [names[i] if i < len(names) else f"column {i}" for i in np.flatnonzero(~same)]
            yield f"{owner} computes other values for {_listed(changed)}"


def _probe(featurizer: Any) -> Matrix:
    """Return shape (2 orientations, examples, features)."""
    return np.array(featurizer.probe())


def _repeatable(compute: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray | None:
    """Return a result that a later load can be held to, or None."""
    try:
        first, second = compute(*arguments), compute(*arguments)
        return first if np.allclose(first, second, atol=1e-6, equal_nan=True) else None
    except Exception:
        # A plugin may have no probe, or refuse its inputs. That must not cost a trained model.
        return None


def _made_up_features(model: Any, width: int) -> Matrix:
    # Outside the training range all rows would end in the same few leaves.
    familiarity = getattr(model, "familiarity_", None)
    low, high = (-2, 2) if familiarity is None else familiarity.range_
    shares = uniform(2 * _MADE_UP_ROWS * width, stream=2).reshape(2, _MADE_UP_ROWS, width)
    return np.asarray(low + shares * (high - low), np.float32)


def _answer(model: Any, features: Matrix) -> Floats:
    return np.asarray(model.answer_embedded(*features.copy()))


def _answers_alike(model: Any, features: Matrix, expected: Floats) -> bool:
    try:
        found = _answer(model, features)
    except InputError as error:
        # Without its optional library a model gives no answer at all, and may still be looked at.
        if isinstance(error.__context__, ImportError):
            return True
        raise
    return found.shape == expected.shape and np.allclose(found, expected, **_ANSWER_TOLERANCE)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
