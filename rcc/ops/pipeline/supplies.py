"""Stores labelled items that are not simulated, in splits that can be added to a corpus."""

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rcc import catalog
from rcc.ops.paths import MANIFEST
from rcc.support.files import read_json, staged_folder, write_json


class Supply(NamedTuple):
    folder: Path
    hash: str
    counts: dict[str, int]

    def copy_to(self, corpus: Path) -> None:
        shutil.copytree(self.folder, corpus, dirs_exist_ok=True)


def write_supply(folder: Path, task_name: str, splits: Mapping[str, Any]) -> None:
    with staged_folder(folder) as staging:
        if not splits:
            write_json(staging / MANIFEST, None)
            return
        task, digest = catalog.task(task_name), hashlib.sha256()
        for split, items in splits.items():
            for number, start in enumerate(range(0, len(items), task.shard_size)):
                # These sort before the simulated shards, so that trials on a few items see them.
                shard = staging / split / f"part-0-{folder.name}-{number:06d}.parquet"
                digest.update(task.write_shard(items[start : start + task.shard_size], shard))
        counts = {split: len(items) for split, items in splits.items()}
        manifest = {"task": task_name, "hash": digest.hexdigest(), "counts": counts}
        write_json(staging / MANIFEST, manifest)


def find_supplies(folders: list[Path], task: str) -> list[Supply]:
    manifests = {folder: read_json(folder / MANIFEST) for folder in folders}
    return [
        Supply(folder, manifest["hash"], manifest["counts"])
        for folder, manifest in manifests.items()
        if manifest and manifest["task"] == task
    ]
