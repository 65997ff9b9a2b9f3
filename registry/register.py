"""Registers each learner's model, and makes the best on the validation split the challenger."""

from pathlib import Path

from pipelines.stage import MODELS, RESULTS, run_stage
from rcc.files import read_json
from rcc.mlops.params import Params
from rcc.mlops.registration import Candidate, register
from rcc.mlops.registry import CHALLENGER, NAME, Registry

ENTRY_POINT = Path("registry/model.py")
LINEAGE = (Path("params.yaml"), Path("dvc.yaml"), Path("dvc.lock"))


def main(params: Params) -> None:
    registry = Registry.open()
    lineage = tuple(path for path in LINEAGE if path.exists())
    versions = {
        learner: register(
            registry, Candidate(MODELS / learner, RESULTS / learner, ENTRY_POINT, lineage)
        ).version
        for learner in params.learners
    }
    best = max(params.learners, key=validation_score)
    registry.client.set_registered_model_alias(NAME, CHALLENGER, versions[best])
    for learner, version in versions.items():
        print(f"{learner} is models:/{NAME}/{version}" + ", the challenger" * (learner == best))


def validation_score(learner: str) -> float:
    figures = read_json(RESULTS / learner / "metrics.json")["validation"]
    return float(figures.get("bidirectional_auc", figures["accuracy"]))


if __name__ == "__main__":
    run_stage(main)
