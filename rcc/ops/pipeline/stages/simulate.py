"""Draws the corpus of each task that has a learner, and counts the user's own pairs in."""

import hashlib
from contextlib import ExitStack
from pathlib import Path

from rcc import catalog
from rcc.data.shards.store import shard_name
from rcc.errors import InputError
from rcc.ops.paths import CORPORA, CORPUS_HASHES, MANIFEST, OWN, PARAMS, SIMULATOR_FIT
from rcc.ops.pipeline.params import Params
from rcc.support.files import (
    hash_path,
    hash_value,
    read_json,
    staged_folder,
    write_json,
    write_text,
)
from rcc.support.jobs import run_jobs
from rcc.support.settings import Settings

MANIFEST_VERSION = 1


def run(params: Params) -> None:
    with ExitStack() as stack:
        hashes = stack.enter_context(staged_folder(CORPUS_HASHES))
        staged = {root: stack.enter_context(staged_folder(root)).resolve() for root in CORPORA}
        for folder in staged.values():
            # DVC warns of an output that is empty.
            write_text(folder / "README", "`dvc repro` writes simulated corpora here.\n")
        for task in params.tasks:
            corpus = Path(catalog.task_entry(task).corpus)
            root = next(root for root in CORPORA if corpus.is_relative_to(root))
            folder = staged[root] / corpus.relative_to(root)
            _draw_corpus(params, task, folder)
            digest = hash_path(folder)
            # For unlisted learners too, so that listing one more does not rerun this stage.
            for learner, recipe in catalog.LEARNERS.items():
                if recipe.task == task:
                    write_text(hashes / learner, f"{corpus} {digest}\n")


def _draw_corpus(params: Params, name: str, folder: Path) -> None:
    task, sizes = catalog.task(name), params.task(name).items.model_dump()
    fit = read_json(SIMULATOR_FIT).get(name)
    own = read_json(OWN / MANIFEST) if name == catalog.DEFAULT_TASK else None
    counts = own["counts"] if own else {}
    simulator = task.simulator.model_validate(fit["simulator"]) if fit else params.simulator(name)
    for split in ("train", "validation", "calibration", "test"):
        if not sizes[split] + counts.get(split, 0):
            raise InputError(f"{PARAMS}: the {split} split of {name} is empty. Raise its size.")

    digest = hashlib.sha256()
    jobs = [
        (name, simulator, params.seed, split, range(size)[start : start + task.shard_size], folder)
        for split, size in sizes.items()
        for start in range(0, size, task.shard_size)
    ]
    for digests in run_jobs(draw_shard, jobs, "Simulating", params.scheduler):
        digest.update(digests)
    sizes_key, simulator_key = task.manifest_keys
    manifest = {
        "format_version": MANIFEST_VERSION,
        "corpus_hash": digest.hexdigest(),
        "seed": params.seed,
        sizes_key: sizes | {f"own_{split}": count for split, count in counts.items()},
        "transductive": fit is not None,
        simulator_key: simulator.model_dump(mode="json"),
    }
    if own:
        manifest |= {
            "corpus_hash": hash_value([digest.hexdigest(), own]),
            "simulated_hash": digest.hexdigest(),
            "snapshots": own["snapshots"],
        }
    write_json(folder / MANIFEST, manifest)


def draw_shard(
    name: str, simulator: Settings, seed: int, split: str, numbers: range, folder: Path
) -> bytes:
    task = catalog.task(name)
    path = folder / split / shard_name(numbers.start // task.shard_size)
    return bytes(task.write_shard(task.sample(simulator, numbers, seed, split), path))
