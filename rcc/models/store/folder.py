"""A saved model: a folder with `manifest.json` and `arrays.npz`."""

import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from rcc.errors import InputError
from rcc.models.store import format_1, self_check
from rcc.models.store.state import decode, encode
from rcc.support.files import hash_file, hash_value, read_json, staged_folder, write_json

# Format 2 added the self-check. Both formats are read.
FORMAT_VERSION = 2
MANIFEST, ARRAYS = "manifest.json", "arrays.npz"
BUNDLED = Path(__file__).parents[1] / "bundled"
_LIBRARIES = ("rcc-causal", "numpy", "numba", "scipy", "scikit-learn")


def save(model: Any, folder: str | Path) -> None:
    """Store a fitted model in a folder, as JSON and arrays with no pickle. `load` reads it back.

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
    state = encode(model, arrays, "")
    recorded = encode(self_check.record(model), arrays, "self_check.")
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


def restore(folder: Path) -> Any:
    """Load a model or featurizer, unless the installed code would compute something else."""
    manifest = read_manifest(folder)
    try:
        with np.load(folder / ARRAYS, allow_pickle=False) as arrays:
            model = decode(manifest["model"], arrays)
            if manifest["format_version"] == 1:
                found = format_1.differences(model)
            else:
                found = self_check.differences(model, decode(manifest["self_check"], arrays))
        difference = next(found, None)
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
