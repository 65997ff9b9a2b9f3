"""Checks `params.yaml`, and hashes each stage's code, so that a change reruns just its users."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pipelines.stage import FINGERPRINTS, run_stage
from rcc import catalog
from rcc.data.public import data_folder, find_benchmarks
from rcc.errors import InputError
from rcc.files import staged_folder, write_json
from rcc.mlops.fingerprint import code_hashes, data_hash
from rcc.mlops.params import Params, check_learners


def main(params: Params) -> None:
    check_learners(params)
    benchmarks = {name: data_hash(path) for name, path in find_benchmarks(data_folder())[0].items()}
    prints: dict[str, Any] = {
        "transduce": _optional("transduce", "transduce.unlabelled", params.transduce.unlabelled),
        "ingest": _optional("ingest", "own.path", params.own.path),
        "simulate": code_hashes(["pipelines.simulate"]),
    }
    for learner in params.learners:
        recipe = catalog.recipe(learner)
        both = [recipe.featurizer, recipe.classifier]
        prints |= {
            f"embed-{learner}": [asdict(recipe), code_hashes(["pipelines.embed"], both[:1])],
            f"tune-{learner}": code_hashes(["pipelines.tune"], both[1:]),
            f"train-{learner}": code_hashes(["pipelines.train"], both),
            f"evaluate-{learner}": [benchmarks, code_hashes(["pipelines.evaluate"], both)],
        }
    with staged_folder(FINGERPRINTS) as folder:
        for stage, content in prints.items():
            write_json(folder / f"{stage}.json", content)


def _optional(stage: str, key: str, path: str | None) -> Any:
    if path is None:
        return None
    if not Path(path).exists():
        raise InputError(f"params.yaml: {key}: there is no {path}.")
    # A ChaLearn pairs file takes its labels and types from files beside it.
    beside = [
        file
        for kind in ("target", "publicinfo")
        for file in sorted(
            Path(path).parent.glob(
                f"*{kind}*.csv*",
            )
        )
    ]
    return [
        [data_hash(file) for file in (Path(path), *beside)],
        code_hashes([f"pipelines.{stage}"]),
    ]


if __name__ == "__main__":
    run_stage(main)
