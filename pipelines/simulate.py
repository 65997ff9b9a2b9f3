"""Draws the corpus. The splits are separate draws, so no pair meets its mirror image in another."""

import hashlib
from pathlib import Path

from joblib import Parallel, delayed

from pipelines.stage import CORPUS, CORPUS_MANIFEST, SIMULATOR_FIT, run_stage
from rcc.data.corpus_store import FORMAT_VERSION, shard_name, write_shard
from rcc.files import read_json, staged_folder, write_json
from rcc.mlops.params import Params
from rcc.progress import progress
from rcc.simulate.mother import Mother

SHARD_PAIRS = 500


def main(params: Params) -> None:
    mother, sizes = params.simulate.mother, params.simulate.pairs.model_dump()
    if fit := read_json(SIMULATOR_FIT):
        mother = mother.with_paper(fit["parameters"])
    shards = [
        (split, range(start, min(start + SHARD_PAIRS, size)))
        for split, size in sizes.items()
        for start in range(0, size, SHARD_PAIRS)
    ]
    digest = hashlib.sha256()
    with staged_folder(CORPUS) as folder:
        jobs = (delayed(draw_shard)(mother, params.seed, *shard, folder) for shard in shards)
        parallel = Parallel(-1 if len(shards) > 8 else 1, return_as="generator")
        for digests in progress(parallel(jobs), "Simulating", len(shards)):
            digest.update(digests)
        manifest = {
            "format_version": FORMAT_VERSION,
            "corpus_hash": digest.hexdigest(),
            "seed": params.seed,
            "pairs": sizes,
            "transductive": fit is not None,
            "mother": mother.model_dump(),
        }
        write_json(folder / CORPUS_MANIFEST.name, manifest)


def draw_shard(mother: Mother, seed: int, split: str, numbers: range, folder: Path) -> bytes:
    path = folder / split / shard_name(numbers.start // SHARD_PAIRS)
    return write_shard(mother.sample(numbers, seed, split), path)


if __name__ == "__main__":
    run_stage(main)
