"""Brings a user's own pairs to the stages, straight from their snapshots.

No output of a stage holds their rows or features, since DVC copies and pushes every output.
"""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from rcc import catalog
from rcc.data.collections.capture import newest_first
from rcc.data.collections.capture_store import is_capture
from rcc.data.collections.snapshots import (
    SNAPSHOTS,
    is_snapshot,
    latest_snapshots,
    note_latest,
    pointer_of,
    read_snapshots,
    take_snapshot,
)
from rcc.data.corpus import Corpus, Embedded, split
from rcc.data.pairs import Pairs
from rcc.data.real import load_split
from rcc.data.shards.embeddings import read_embedding
from rcc.data.shards.pairs import read_corpus
from rcc.diagnostics import Code, collected, remark
from rcc.errors import InputError
from rcc.models.features.examples import embed
from rcc.ops.paths import MANIFEST, OWN, PARAMS, REAL
from rcc.ops.pipeline.receipts import EXPERIMENT_NAME
from rcc.ops.pipeline.scaffold import editing
from rcc.ops.workspace import original_of
from rcc.support.environment import own_environment
from rcc.support.files import read_json, write_text
from rcc.support.settings import read_yaml

# Those of a snapshot that DVC pushes. Any other, such as `cache: false`, keeps it at home.
_KEYS = {"path", "hash", "md5", "size"}


def snapshot_folder() -> Path:
    """An experiment's temporary copy has no untracked files, so it uses the original's."""
    return original_of(Path.cwd()) / SNAPSHOTS


def located(path: str) -> Path:
    given = Path(path).expanduser()
    return given if given.exists() else snapshot_folder().parent / given


def freeze(paths: list[str], push: bool) -> list[str]:
    """Take a snapshot of each collection, and return their names."""
    folder = snapshot_folder()
    latest, names = latest_snapshots(folder), []
    for path in paths:
        source = located(path)
        if len(paths) > 1 and _awaits_labels(source):
            remark(Code.NOTICE.of(detail=f"{path} has no label yet, so it is left out."))
            continue
        if source.exists():
            names.append(take_snapshot(source, folder).name)
        elif is_snapshot(source):
            # Its name is enough while no stage needs to run.
            names.append(source.name)
        elif path in latest:
            names.append(latest[path])
            detail = f"There is no {path} here, so its last snapshot stands in: {latest[path]}."
            remark(Code.NOTICE.of(detail=detail))
        else:
            raise InputError(f"{PARAMS}: own.path: there is no {path}.")
        if not is_snapshot(source):
            latest[path] = names[-1]
    if not os.environ.get(EXPERIMENT_NAME):
        if names:
            note_latest(folder, latest)
        for name in names * push:
            _let_push(folder / name)
        if not push:
            _hold_back(folder)
    return list(dict.fromkeys(names))


def _awaits_labels(source: Path) -> bool:
    return is_capture(source) and not next(newest_first(source, labelled=True), None)


def _is_pushed(pointer: Path) -> bool:
    return bool(read_yaml(pointer)["outs"][0].keys() <= _KEYS)


def _let_push(snapshot: Path) -> None:
    if not snapshot.exists() or _is_pushed(pointer := pointer_of(snapshot)):
        return
    mode, private = snapshot.stat().st_mode, pointer.read_text()
    with editing(pointer) as values:
        values["outs"][0] = {key: value for key, value in values["outs"][0].items() if key in _KEYS}
    command = [sys.executable, "-m", "dvc", "commit", "--force", "--quiet", str(pointer)]
    if subprocess.run(command, env=own_environment()).returncode:
        write_text(pointer, private)
        raise InputError(f"DVC could not cache {snapshot}. The lines above say why.")
    snapshot.chmod(mode)


def _hold_back(folder: Path) -> None:
    """Turning `own.push` off also covers the snapshots that it had let through."""
    for pointer in folder.glob("*.parquet.dvc"):
        if _is_pushed(pointer):
            with editing(pointer) as values:
                values["outs"][0]["push"] = False


def split_own(manifest: dict[str, Any]) -> dict[str, Corpus]:
    own = read_snapshots([snapshot_folder() / name for name in manifest["snapshots"]])
    own = replace(own, weights=own.weights * manifest["weight"])
    return split(own, manifest["shares"], manifest["seed"])


def own_splits(task: str) -> dict[str, Corpus]:
    """Return the parts that are not empty."""
    if task != catalog.DEFAULT_TASK or not (manifest := read_json(OWN / MANIFEST)):
        return {}
    # `ingest` has shown the remarks.
    with collected():
        return {name: part for name, part in split_own(manifest).items() if len(part)}


def embed_own(own: dict[str, Corpus], featurizer: Any, *splits: str) -> dict[str, Embedded]:
    return {name: embed(featurizer, own[name]) for name in splits if name in own}


def read_examples(
    folder: Path, width: int, own: dict[str, Embedded], task: str, limit: int | None = None
) -> Embedded:
    """Read a split's embedding, after the own pairs, so that a trial on a few sees those."""
    if folder.name not in own:
        return read_embedding(folder, width, limit, catalog.task(task).labels)
    simulated = [read_embedding(folder, width, limit)] if folder.is_dir() else []
    return Embedded.concatenate([own[folder.name], *simulated])[:limit]


def private_pairs(learner: str, own: dict[str, Corpus]) -> Pairs:
    """Return the user's pairs that shape a model: their own, and those of their own tables."""
    pairs = [pair for name, part in own.items() if name != "test" for pair in part.pairs]
    recipe, real = catalog.recipe(learner), REAL / "train"
    if recipe.task == catalog.DEFAULT_TASK and recipe.learns_real and real.is_dir():
        labelled = zip(read_corpus(real).pairs, load_split(real), strict=True)
        pairs += [pair for pair, label in labelled if not label.is_public]
    return Pairs(pairs)
