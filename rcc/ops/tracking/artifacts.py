"""What a model's run shows in MLflow: its datasets, headline metrics and tables of figures."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag

from rcc import catalog
from rcc.ops.paths import MANIFEST, REAL
from rcc.ops.tracking.store import Table, numbers
from rcc.support.files import hash_path, read_json

# MLflow allows 36 characters.
_DIGEST_LENGTH = 16
# `{}` is the task's own metric. The UI compares runs by whichever is logged first.
_HEADLINE = (
    "real.accuracy",
    "real.accuracy_low",
    "real.accuracy_high",
    "real.gain",
    "real.claims_right",
    "real.confounding_auc",
    "tuebingen.accuracy",
    "test.{}",
    "test.{}_low",
    "test.{}_high",
    "test.bidirectional_auc",
    "test.calibration_error",
    "unseen.{}",
)


def simulated(task: str, split: str, corpus_hash: str, items: int | None = None) -> Dataset:
    folder = Path(catalog.task_entry(task).corpus, split)
    return _dataset(f"{task} corpus, {split}", corpus_hash, folder, items)


def training_sets(task: str, info: Mapping[str, Any]) -> list[Dataset]:
    """`info` is a trained model's `info_`."""
    sizes = split_sizes(task, info)
    found = [simulated(task, s, info["corpus_hash"], sizes[s]) for s in ("train", "calibration")]
    if "real_hash" in info:
        found.append(_real("train", info["real_hash"], info["real_pairs"]))
    return found


def scored_sets(task: str, info: Mapping[str, Any]) -> dict[str, Dataset]:
    """Return the sets that have headline metrics, by the names that those start with."""
    found = {}
    real = read_json(REAL / MANIFEST) if (REAL / "test").is_dir() else None
    if real and real["task"] == task:
        found["real"] = _real("test", real["hash"], real["counts"]["test"])
    if path := catalog.task(task).benchmarks().get("tuebingen"):
        found["tuebingen"] = _dataset("tuebingen", hash_path(path), path)
    sizes = split_sizes(task, info)
    return found | {
        s: simulated(task, s, info["corpus_hash"], sizes[s]) for s in ("test", "unseen")
    }


def split_sizes(task: str, info: Mapping[str, Any]) -> dict[str, int]:
    """Count the simulated items and the user's own together."""
    sizes = info[catalog.task(task).manifest_keys[0]]
    return {split: count + sizes.get(f"own_{split}", 0) for split, count in sizes.items()}


def used_for(context: str, *datasets: Dataset) -> list[DatasetInput]:
    return [DatasetInput(one, [InputTag("mlflow.data.context", context)]) for one in datasets]


def _real(split: str, digest: str, items: int) -> Dataset:
    return _dataset(f"real pairs, {split}", digest, REAL / split, items)


def _dataset(name: str, digest: str, folder: Path, items: int | None = None) -> Dataset:
    source = json.dumps({"uri": folder.as_posix()})
    profile = None if items is None else json.dumps({"num_rows": items})
    return Dataset(name, digest[:_DIGEST_LENGTH], "local", source, profile=profile)


def headline(figures: Mapping[str, Any], metric: str) -> dict[str, float]:
    found = numbers(figures)
    return {name: found[name] for form in _HEADLINE if (name := form.format(metric)) in found}


def tables(figures: Mapping[str, Any]) -> dict[str, Table]:
    """`sets` has a row for each set that was scored, and `figures` one for each number."""
    sets = {name: numbers(found) for name, found in figures.items() if isinstance(found, Mapping)}
    return {
        "sets": [
            {"set": name, **{key: value for key, value in found.items() if "." not in key}}
            for name, found in sets.items()
        ],
        "figures": [
            {"set": name, "figure": key, "value": value}
            for name, found in sets.items()
            for key, value in found.items()
        ],
    }
