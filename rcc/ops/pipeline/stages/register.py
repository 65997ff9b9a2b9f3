"""Logs the audit, registers each model, and makes each task's best on validation its challenger."""

import os
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from mlflow.entities.model_registry import ModelVersion

from rcc import catalog
from rcc.data.collections.snapshots import SNAPSHOTS
from rcc.errors import InputError
from rcc.models.overlap import RECORDS, record_path, remember, save_record
from rcc.models.store import read_manifest, restore
from rcc.ops.paths import AUDIT, DATABASE, MANIFEST, MODELS, OWN, PARAMS, POLICY, RESULTS
from rcc.ops.pipeline.own import own_splits, private_pairs
from rcc.ops.pipeline.params import Params
from rcc.ops.pipeline.receipts import EXPERIMENT_NAME, Outcome, observe
from rcc.ops.pipeline.scaffold import editing
from rcc.ops.registry.descriptions import describe_versions
from rcc.ops.registry.registration import Candidate, register
from rcc.ops.registry.versions import CHALLENGER, Registry
from rcc.ops.runs import log_audit
from rcc.ops.workspace import local_uri
from rcc.support.files import read_json, write_bytes

ENTRY_POINT = Path("registry/model.py")
LINEAGE = (Path("dvc.yaml"), Path("dvc.lock"))
_PINNED = Path("build/lineage") / PARAMS


def run(params: Params) -> Outcome | None:
    registry = Registry.open()
    versions, lines = _register(params, registry)
    print(*lines, sep="\n")
    if registry.tracker.uri != local_uri(Path.cwd()):
        return None
    own = [folder / name for name in params.learners for folder in (MODELS, RESULTS)]
    stored = [registry.files(version) for version in versions]
    private = [MODELS / RECORDS, SNAPSHOTS]
    read = observe([*own, *stored, *private, AUDIT / "audit.json", POLICY], [f"{DATABASE}*"])
    # Someone may have changed the store before it was observed. If not, this writes nothing.
    return Outcome(read, lines=_register(params, registry)[1])


def _register(params: Params, registry: Registry) -> tuple[list[ModelVersion], list[str]]:
    """Return each learner's version, and a line about it."""
    if audit := read_json(AUDIT / "audit.json"):
        log_audit(registry.tracker, AUDIT, audit["corpus_hash"])
    lineage = (_pinned_params(), *(path for path in LINEAGE if path.exists()))
    for learner in params.learners:
        _keep_record(learner, registry.tracker.root)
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


def _pinned_params() -> Path:
    """Return the settings that rebuild today's models, however a capture grows."""
    if not (own := read_json(OWN / MANIFEST)):
        return PARAMS
    write_bytes(_PINNED, PARAMS.read_bytes())
    with editing(_PINNED) as values:
        values["own"]["path"] = [(SNAPSHOTS / name).as_posix() for name in own["snapshots"]]
    return _PINNED


def _keep_record(learner: str, root: Path) -> None:
    """A model that was pulled, or trained in an experiment, comes without its private record."""
    manifest = read_manifest(MODELS / learner)
    path = record_path(root / MODELS, manifest["checksum"])
    if "private_pairs_" in manifest["model"]["fitted"] and not path.exists():
        # Without the snapshots there is none, and what needs it says so.
        with suppress(InputError):
            pairs = private_pairs(learner, own_splits(manifest["task"]))
            remember(model := restore(MODELS / learner), pairs, afresh=True)
            save_record(model, path)


def _merit(learner: str) -> float:
    """Simulated and real pairs count equally."""
    task, figures = (
        catalog.task(catalog.recipe(learner).task),
        read_json(RESULTS / learner / "metrics.json"),
    )
    return fmean(task.merit(figures[s]) for s in ("validation", "real_validation") if s in figures)
