"""Checks your own labelled pairs, and records which snapshots hold them and how they are split."""

from rcc.ops.paths import FINGERPRINTS, MANIFEST, OWN, PARAMS
from rcc.ops.pipeline.params import Params
from rcc.support.files import read_json, staged_folder, write_json


def run(params: Params) -> None:
    manifest = None
    # The capture may have grown since `fingerprint` took its snapshot.
    if record := read_json(FINGERPRINTS / "ingest.json")["inputs"][1]:
        from rcc.data.collections.reading import check_directions
        from rcc.data.corpus import Corpus
        from rcc.ops.pipeline.own import split_own

        manifest = record[0] | {"seed": params.seed}
        parts = split_own(manifest)
        check_directions(Corpus.concatenate(list(parts.values())), f"{PARAMS}: own.path")
        manifest["counts"] = {name: len(part) for name, part in parts.items()}
        counts = ", ".join(f"{count:,} in {name}" for name, count in manifest["counts"].items())
        print(f"Your own pairs, from {', '.join(manifest['snapshots'])}: {counts}.")
    with staged_folder(OWN) as staging:
        write_json(staging / MANIFEST, manifest)
