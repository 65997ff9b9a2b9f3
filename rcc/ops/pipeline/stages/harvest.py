"""Builds the corpus of real pairs from label files, and splits it by family."""

import hashlib
import zlib
from itertools import compress
from pathlib import Path

import numpy as np

from rcc import catalog
from rcc.data.corpus import Corpus
from rcc.data.real import (
    COLLECTIONS,
    Label,
    at_hand,
    bundled_labels,
    harvest,
    read_labels,
    save_splits,
)
from rcc.data.shards.store import shard_name
from rcc.errors import InputError
from rcc.ops.paths import MANIFEST, PARAMS, REAL
from rcc.ops.pipeline.params import Params, Real
from rcc.support.files import staged_folder, write_json

_BUNDLED = "bundled"


def run(params: Params) -> None:
    real, parts = params.real, {}
    for name, need in COLLECTIONS.items():
        if _BUNDLED in real.labels and name not in at_hand():
            print(f"The bundled real pairs of `{name}` are left out, because they need {need}")
    if labels := chosen_labels(real):
        corpus, folds = harvest(labels)
        held_out = {"validation": real.validation_folds, "test": real.test_folds}
        members = {"train": ~np.isin(folds, real.validation_folds + real.test_folds)}
        members |= {split: np.isin(folds, chosen) for split, chosen in held_out.items()}
        parts = {split: corpus[kept] for split, kept in members.items()}
        if not len(parts["train"]):
            raise InputError(f"{PARAMS}: real: no pair lies in a fold that is left for training.")
        counts = ", ".join(f"{len(part):,} in {split}" for split, part in parts.items())
        print(f"Real pairs from {len(set(corpus.groups)):,} families: {counts}.")
    else:
        print("There are no real pairs, so models learn from simulated ones alone.")
    _write({split: part for split, part in parts.items() if len(part)})
    if labels:
        save_splits(REAL, {split: list(compress(labels, kept)) for split, kept in members.items()})


def _write(splits: dict[str, Corpus]) -> None:
    task, digest = catalog.task(catalog.DEFAULT_TASK), hashlib.sha256()
    with staged_folder(REAL) as staging:
        for split, pairs in splits.items():
            for number, start in enumerate(range(0, len(pairs), task.shard_size)):
                shard = staging / split / shard_name(number)
                digest.update(task.write_shard(pairs[start : start + task.shard_size], shard))
        counts = {split: len(pairs) for split, pairs in splits.items()}
        manifest = {"task": catalog.DEFAULT_TASK, "hash": digest.hexdigest(), "counts": counts}
        write_json(staging / MANIFEST, manifest if splits else None)


def label_files(real: Real) -> list[Path]:
    files = [Path(name) for name in real.labels if name != _BUNDLED]
    if absent := [path for path in files if not path.is_file()]:
        raise InputError(f"{PARAMS}: real.labels: there is no {absent[0]}.")
    return files


def all_labels(real: Real) -> list[Label]:
    """A table that the user has labelled too keeps only those labels."""
    own = [label for path in label_files(real) for label in read_labels(path)]
    taken = {one.table.resolve() for one in own if isinstance(one.table, Path)}
    bundled = bundled_labels(*at_hand()) if _BUNDLED in real.labels else []
    return [
        *(b for b in bundled if not (isinstance(b.table, Path) and b.table.resolve() in taken)),
        *own,
    ]


def chosen_labels(real: Real) -> list[Label]:
    labels = all_labels(real)
    families = sorted({one.family for one in labels}, key=lambda f: (zlib.crc32(f.encode()), f))
    kept = set(families[: real.families])
    return [label for label in labels if label.family in kept]
