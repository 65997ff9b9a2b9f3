"""Logs the audit, registers each model, and makes each task's best on validation its challenger."""

from pathlib import Path
from statistics import fmean

from mlflow.entities.model_registry import ModelVersion

from rcc import catalog
from rcc.ops.paths import AUDIT, DATABASE, MODELS, PARAMS, POLICY, RESULTS
from rcc.ops.pipeline.params import Params
from rcc.ops.pipeline.receipts import Outcome, observe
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
    found, lines = [], []
    for task in params.tasks:
        versions = {
            name: register(registry, Candidate(MODELS / name, RESULTS / name, ENTRY_POINT, lineage))
            for name in params.learners_of(task)
        }
        best = versions[max(versions, key=_merit)]
        challenger = registry.aliased(CHALLENGER, best.name)
        if challenger is None or int(challenger.version) != int(best.version):
            registry.client.set_registered_model_alias(best.name, CHALLENGER, best.version)
        for name, version in versions.items():
            role = ", the challenger" if version is best else ""
            found.append(version)
            lines.append(f"{name} is models:/{version.name}/{version.version}{role}")
    return found, lines


def _merit(learner: str) -> float:
    """Simulated and real pairs count equally."""
    task, figures = (
        catalog.task(catalog.recipe(learner).task),
        read_json(RESULTS / learner / "metrics.json"),
    )
    return fmean(task.merit(figures[s]) for s in ("validation", "real_validation") if s in figures)
