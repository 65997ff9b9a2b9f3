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
        "transduce": _transduction(params.transduce.unlabelled),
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


def _transduction(unlabelled: str | None) -> Any:
    if unlabelled is None:
        return None
    if not Path(unlabelled).exists():
        raise InputError(f"params.yaml: transduce.unlabelled: there is no {unlabelled}.")
    return [data_hash(Path(unlabelled)), code_hashes(["pipelines.transduce"])]


if __name__ == "__main__":
    run_stage(main)
