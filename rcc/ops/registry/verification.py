"""Checks that a version is what it was when registered, and says how to rebuild it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.entities.model_registry import ModelVersion

from rcc import catalog
from rcc.errors import InputError
from rcc.ops.registry.history import current_moves, history
from rcc.ops.registry.versions import Registry, uri_of
from rcc.support.estimators import is_estimator
from rcc.support.files import hash_file, hash_value, read_json

FILES_TAG = "files_sha256"
_SAME_ANSWERS = "answers as it did when registered"
# Another processor rounds differently, which can send a row down another branch of a few trees.
_LARGEST_DIFFERENCE = 0.01
# MLflow and Python add these to a logged model's folder when they load it.
_ADDED_LATER = {"__pycache__", "registered_model_meta"}


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool
    detail: str


def files_hash(folder: Path) -> str:
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return hash_value(
        {
            name.as_posix(): hash_file(folder / name)
            for name in names
            if not _ADDED_LATER & set(name.parts)
        }
    )


def check_files(registry: Registry, version: ModelVersion) -> Gate:
    name = "files match their checksums"
    try:
        found = files_hash(registry.files(version))
    except InputError as error:
        return Gate(name, False, str(error))
    if found == version.tags.get(FILES_TAG) or found in _hashes_on_record(registry, version):
        return Gate(name, True, "yes")
    if FILES_TAG not in version.tags:
        return Gate(name, False, f"it has no tag {FILES_TAG} to check them against")
    return Gate(name, False, "a file was changed, added or lost")


def _hashes_on_record(registry: Registry, version: ModelVersion) -> list[str | None]:
    """A champion stays usable when its tags are edited, since the history has its hash too."""
    moves = current_moves(history(registry, version.name))
    return [move.get(FILES_TAG) for move in moves if move["version"] == int(version.version)]


def verify(registry: Registry, version: ModelVersion) -> list[Gate]:
    checks = [check_files(registry, version)]
    try:
        model = registry.load(uri_of(version))
    except InputError as error:
        return [*checks, Gate(_SAME_ANSWERS, False, str(error))]
    drawn = [part for part in _parts(model.featurizer_) if hasattr(part, "frequencies_")]
    if drawn:
        checks.append(_check_frequencies(drawn, version.tags.get("feature_seed")))
    return [*checks, _check_answers(registry.files(version), model)]


def _check_frequencies(drawn: list[Any], seed: str | None) -> Gate:
    name = "frequencies follow from the seed"
    if silent := [type(part).__name__ for part in drawn if not hasattr(part, "draw")]:
        return Gate(name, False, f"cannot be checked: {silent[0]} has no draw method")
    detail = f"{sum(part.phases_.size for part in drawn)} features drawn again from seed {seed}"
    return Gate(name, all(_redraws(part, seed) for part in drawn), detail)


def _check_answers(folder: Path, model: Any) -> Gate:
    try:
        reference = read_json(folder / "artifacts" / "reference.json")
    except (OSError, ValueError):
        return Gate(_SAME_ANSWERS, False, "its reference answers cannot be read")
    task = catalog.task(model.task)
    scores = np.array(task.scores(task.answer(model, reference["inputs"])), dtype=float)
    error = float(np.abs(scores - reference["scores"]).max())
    detail = f"{len(scores)} reference inputs; the largest difference is {error:.2g}"
    return Gate(_SAME_ANSWERS, error <= _LARGEST_DIFFERENCE, detail)


def lineage(registry: Registry, version: ModelVersion) -> dict[str, Any]:
    """Return the commit, the parameters and the DVC hashes that rebuild a version."""
    run = registry.run_of(version)
    tags = run.data.tags if run else version.tags
    return {
        "run_id": version.run_id,
        "git_commit": tags.get("git_commit"),
        "git_dirty": tags.get("git_dirty") == "true",
        "corpus_hash": version.tags.get("corpus_hash"),
        "dvc_hashes": {
            key.removeprefix("dvc."): md5 for key, md5 in tags.items() if key.startswith("dvc.")
        },
        "files": f"{run.info.artifact_uri}/lineage" if run else None,
        "parameters": dict(sorted(run.data.params.items())) if run else {},
    }


def _redraws(featurizer: Any, seed: str | None) -> bool:
    stored = featurizer.frequencies_, featurizer.phases_
    same = all(
        np.allclose(a, b, rtol=1e-12, atol=0)
        for a, b in zip(stored, featurizer.draw(), strict=True)
    )
    return same and str(featurizer.random_state) == seed


def _parts(value: Any) -> Iterator[Any]:
    if is_estimator(value):
        yield value
        value = vars(value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)
