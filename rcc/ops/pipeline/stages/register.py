"""Logs the audit, registers each model, and makes each task's best on validation its challenger."""

import os
from pathlib import Path
from statistics import fmean

from mlflow.entities.model_registry import ModelVersion

from rcc import catalog
from rcc.ops.paths import AUDIT, DATABASE, MODELS, PARAMS, POLICY, RESULTS
from rcc.ops.pipeline.params import Params
from rcc.ops.pipeline.receipts import EXPERIMENT_NAME, Outcome, observe
from rcc.ops.registry.descriptions import describe_versions
from rcc.ops.registry.registration import Candidate, register
from rcc.ops.registry.versions import CHALLENGER, Registry
from rcc.ops.runs import log_audit
from rcc.ops.workspace import local_uri
from rcc.support.files import read_json

ENTRY_POINT = Path("registry/model.py")
LINEAGE = (PARAMS, Path("dvc.yaml"), Path("dvc.lock"))


def run(params: Params) -> Outcome | None:
    registry = Registry.open()
    versions, lines = _register(params, registry)
    print(*lines, sep="\n")
    if registry.tracker.uri != local_uri(Path.cwd()):
        return None
    own = [folder / name for name in params.learners for folder in (MODELS, RESULTS)]
    stored = [registry.files(version) for version in versions]
    read = observe([*own, *stored, AUDIT / "audit.json", POLICY], [f"{DATABASE}*"])
    # Someone may have changed the store before it was observed. If not, this writes nothing.
    return Outcome(read, lines=_register(params, registry)[1])


def _register(params: Params, registry: Registry) -> tuple[list[ModelVersion], list[str]]:
    """Return each learner's version, and a line about it."""
    if audit := read_json(AUDIT / "audit.json"):
        log_audit(registry.tracker, AUDIT, audit["corpus_hash"])
    lineage = tuple(path for path in LINEAGE if path.exists())
    found, lines, is_experiment = [], [], bool(os.environ.get(EXPERIMENT_NAME))
    for task in params.tasks:
        versions = {
            name: register(registry, Candidate(MODELS / name, RESULTS / name, ENTRY_POINT, lineage))
            for name in params.learners_of(task)
        }
        best = versions[max(versions, key=_merit)]
        challenger = registry.aliased(CHALLENGER, best.name)
        previous = int(challenger.version) if challenger else None
        if not is_experiment and previous != int(best.version):
            registry.client.set_registered_model_alias(best.name, CHALLENGER, best.version)
        numbers = (int(version.version) for version in versions.values())
        describe_versions(registry, best.name, previous, *numbers)
        for name, version in versions.items():
            role = ", the challenger" if version is best and not is_experiment else ""
            found.append(version)
            lines.append(f"{name} is models:/{version.name}/{version.version}{role}")
    if is_experiment:
        lines.append("An experiment moves no alias. `rcc-causal promote --version N` takes one up.")
    return found, lines


def _merit(learner: str) -> float:
    """Simulated and real pairs count equally."""
    task, figures = (
        catalog.task(catalog.recipe(learner).task),
        read_json(RESULTS / learner / "metrics.json"),
    )
    return fmean(task.merit(figures[s]) for s in ("validation", "real_validation") if s in figures)
