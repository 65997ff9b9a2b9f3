"""A saved model: a folder with `manifest.json` and `arrays.npz`. Nothing is ever unpickled.

What a model computes on fixed inputs is recorded when it is saved, and compared when it is loaded.
Format 1 has no such record. Its release wrote `format_1_records` instead: a tiny fitted copy of
each built-in component, with its `record`. They are never made again. If the installed code still
gives a tiny one's results, it is taken to give the stored model's too.
"""

import gzip
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from rcc import catalog
from rcc.errors import InputError
from rcc.models.features.base import uniform
from rcc.models.overlap import recall, record_path, save_record, without_record
from rcc.support.arrays import Floats, Matrix
from rcc.support.estimators import Estimator, is_estimator
from rcc.support.files import hash_file, hash_value, read_json, staged_folder, write_json

# Format 2 added the self-check. Both formats are read.
FORMAT_VERSION = 2
MANIFEST, ARRAYS = "manifest.json", "arrays.npz"
BUNDLED = Path(__file__).parent / "bundled"
_LIBRARIES = ("rcc-causal", "numpy", "numba", "scipy", "scikit-learn")
# Features are rounded to four decimals, and another CPU may round a few of them the other way.
_FEATURE_TOLERANCE: dict[str, Any] = {"atol": 3e-4, "rtol": 1e-4, "equal_nan": True}
# A network's log-odds are rounded to five.
_ANSWER_TOLERANCE: dict[str, Any] = {"atol": 5e-5, "rtol": 0, "equal_nan": True}
# Rows of features that stand in where a featurizer has no probe.
_MADE_UP_ROWS = 8
# Features that an error lists, so that it stays a sentence.
_MOST_NAMED = 5
FORMAT_1_RECORDS = Path(__file__).parent / "format_1_records"


def components(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every fitted component within `value`, with a path such as `classifier.heads.0`."""
    if is_estimator(value):
        yield path.removesuffix("."), value
        value = _fitted(value)
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from components(item, f"{path}{str(key).rstrip('_')}.")


def _fitted(component: Estimator) -> dict[str, Any]:
    attributes = sorted(vars(component).items())
    return {k: v for k, v in attributes if k.endswith("_") and not k.startswith("_")}


def encode(value: Any, arrays: dict[str, np.ndarray], path: str) -> Any:
    """Return the JSON form of `value`, adding its arrays to `arrays` under names from `path`."""
    if is_estimator(value):
        return {
            "$component": catalog.component_name(value),
            "parameters": encode(value.get_params(deep=False), arrays, f"{path}parameters."),
            "fitted": encode(_fitted(value), arrays, path),
        }
    if isinstance(value, np.ndarray):
        name = path.removesuffix(".")
        arrays[name] = value
        return {"$array": name}
    if isinstance(value, dict):
        return {
            key: encode(item, arrays, f"{path}{key.rstrip('_')}.") for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [encode(item, arrays, f"{path}{number}.") for number, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def decode(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$component" in value:
        component = catalog.component(value["$component"])(**decode(value["parameters"], arrays))
        vars(component).update(decode(value["fitted"], arrays))
        if hasattr(component, "check_restored"):
            component.check_restored()
        return component
    return {key: decode(item, arrays) for key, item in value.items()}


def save(model: Any, folder: str | Path) -> None:
    """Store a fitted model in a folder, as JSON and arrays with no pickle. `load` reads it back.

    The fingerprints of your training pairs go beside the folder, into `.rcc-private`, so that
    whoever gets the model cannot look a pair up in it.

    Parameters
    ----------
    model : Model or Featurizer
        It must be fitted.
    folder : str or Path
        A new folder, an empty one, or one with an earlier model, which is then replaced. Any
        other is an `InputError`.

    Examples
    --------
    >>> import rcc
    >>> rcc.save(rcc.load("reci"), "my-model")
    >>> rcc.load("my-model").name
    'reci'
    """
    from sklearn.utils.validation import check_is_fitted

    # A task's model need not have a `fit` of its own, which scikit-learn's check asks for.
    if not hasattr(model, "classifier_"):
        check_is_fitted(model)
    folder = Path(folder).resolve()
    check_replaceable(folder)
    arrays: dict[str, np.ndarray] = {}
    public = without_record(model)
    state = encode(public, arrays, "")
    recorded = encode(record(model), arrays, "self_check.")
    with staged_folder(folder) as staging:
        np.savez_compressed(staging / ARRAYS, allow_pickle=False, **arrays)
        manifest = {
            "format_version": FORMAT_VERSION,
            "task": getattr(model, "task", None),
            "classes": np.asarray(getattr(model, "classes_", [])).tolist(),
            "libraries": {library: version(library) for library in _LIBRARIES},
            "arrays_sha256": hash_file(staging / ARRAYS),
            "model": state,
            "self_check": recorded,
        }
        write_json(staging / MANIFEST, manifest | {"checksum": hash_value(manifest)})
        if public is not model:
            save_record(model, record_path(folder.parent, hash_value(manifest)))


def check_replaceable(folder: Path) -> None:
    if folder.exists() and (
        not folder.is_dir()
        or {path.name for path in folder.iterdir()} not in (set(), {MANIFEST, ARRAYS})
    ):
        raise InputError(f"{folder} holds something other than a model. Choose a new folder.")


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return the manifest, once it and the arrays have passed their checksums."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a saved model: it has no {MANIFEST}.")
    try:
        manifest: dict[str, Any] = read_json(folder / MANIFEST)
        format_version = int(manifest["format_version"])
        content = {key: value for key, value in manifest.items() if key != "checksum"}
        intact = format_version > FORMAT_VERSION or (
            manifest["checksum"] == hash_value(content)
            and manifest["arrays_sha256"] == hash_file(folder / ARRAYS)
        )
    except (ValueError, KeyError, TypeError, FileNotFoundError):
        intact = False
    if not intact:
        raise InputError(f"The model in {folder} is damaged: it fails its checksum. Copy it again.")
    if format_version > FORMAT_VERSION:
        raise InputError(f"{folder} has format version {format_version}. Upgrade rcc-causal.")
    return manifest


def restore(folder: Path, saved_in: Path | None = None) -> Any:
    """Load a model or featurizer, unless the installed code would compute something else.

    Its private record is sought beside it, or in the folder `saved_in` if it was copied from there.
    """
    manifest = read_manifest(folder)
    try:
        with np.load(folder / ARRAYS, allow_pickle=False) as arrays:
            model = decode(manifest["model"], arrays)
            if manifest["format_version"] == 1:
                found = format_1_differences(model)
            else:
                found = differences(model, decode(manifest["self_check"], arrays))
        difference = next(found, None)
        recall(model, record_path(saved_in or folder.resolve().parent, manifest["checksum"]))
    except (ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"The model in {folder} cannot be loaded: {error}") from None
    if difference:
        raise InputError(
            f"The model in {folder} would not answer as it did when it was saved: {difference}. "
            f"{_advice(manifest['libraries'])}"
        )
    return model


def _advice(saved_with: dict[str, str]) -> str:
    others = [
        f"{library} {saved_with[library]} (now {version(library)})"
        for library in _LIBRARIES[1:]
        if saved_with.get(library, version(library)) != version(library)
    ]
    return (
        f"It was saved by rcc-causal {saved_with['rcc-causal']} (now {version('rcc-causal')})"
        f"{''.join(f', {other}' for other in others)}. "
        "Install the code and plugins that saved it, or train it again with these."
    )


@cache
def bundled(name: str) -> Any:
    """Return a shipped model. All callers share it, so none may change it."""
    return restore(BUNDLED / name)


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


def format_1_differences(model: Any) -> Iterator[str]:
    """Say in what the installed code departs from the release, for the parts that `model` has."""
    parts = [part for _, part in components(model)]
    # A plugin's class also runs the code of the built-in ones that it extends.
    classes = {f"{c.__module__}:{c.__qualname__}" for part in parts for c in type(part).__mro__}
    for name, path in catalog.COMPONENTS.items():
        if path in classes and (FORMAT_1_RECORDS / f"{name}.json.gz").is_file():
            yield from differences(*read_record(name))
    for part in parts:
        if hasattr(part, "measures_") and hasattr(part, "measure_names"):
            yield from name_differences(part, part.measures_, list(part.measure_names()))
    yield from _width_differences(model)


def read_record(name: str) -> tuple[Any, dict[str, Any]]:
    """Return the tiny component, and what it computed."""
    stored = json.loads(gzip.decompress((FORMAT_1_RECORDS / f"{name}.json.gz").read_bytes()))
    arrays = {
        key: np.array(array["values"], array["dtype"]).reshape(array["shape"])
        for key, array in stored["arrays"].items()
    }
    return decode(stored["model"], arrays), decode(stored["self_check"], arrays)


def _width_differences(model: Any) -> Iterator[str]:
    if getattr(model, "familiarity_", None) is not None:
        stored = model.familiarity_.range_.shape[1]
        if (found := len(model.featurizer_.get_feature_names_out())) != stored:
            owner = type(model.featurizer_).__name__
            yield f"{owner} has {found:,} features where it had {stored:,}"
