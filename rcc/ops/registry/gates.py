"""The checks of a version: that it is as it was registered, and within `registry/policy.yaml`."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from scipy.special import betainc
from scipy.stats import binom

from rcc import catalog
from rcc.errors import InputError
from rcc.models.store import components
from rcc.ops.registry.history import current_moves, history
from rcc.ops.registry.policy import Gate, Limits, read_limits
from rcc.ops.registry.versions import Registry, snapshots_of, uri_of
from rcc.support.environment import own_environment
from rcc.support.files import hash_file, hash_value, read_json

FILES_TAG = "files_sha256"
_SAME_ANSWERS = "answers as it did when registered"
# Another processor rounds differently, which can send a row down another branch of a few trees.
_LARGEST_DIFFERENCE = 0.01
# MLflow and Python add these to a logged model's folder when they load it.
_ADDED_LATER = {"__pycache__", "registered_model_meta"}
# It ends a probe that hangs, and leaves one time to compile every kernel.
_PROBE_SECONDS = 600
_BY_LUCK = "; on so few, the shortfall may be luck"
_PROBED = {
    "reference_error": "error on its reference inputs",
    "swap_error": "asymmetry under mirroring",
    "row_order_error": "change when rows are reordered",
    "milliseconds": "milliseconds an answer",
}


def files_hash(folder: Path) -> str:
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return hash_value(
        {
            name.as_posix(): hash_file(folder / name)
            for name in names
            if not _ADDED_LATER & set(name.parts)
        }
    )


def check_files(registry: Registry, version: ModelVersion) -> Gate:
    name = "files match their checksums"
    try:
        found = files_hash(registry.files(version))
    except InputError as error:
        return Gate(name, False, str(error))
    if found == version.tags.get(FILES_TAG) or found in _hashes_on_record(registry, version):
        return Gate(name, True, "yes")
    if FILES_TAG not in version.tags:
        return Gate(name, False, f"it has no tag {FILES_TAG} to check them against")
    return Gate(name, False, "a file was changed, added or lost")


def _hashes_on_record(registry: Registry, version: ModelVersion) -> list[str | None]:
    """A champion stays usable when its tags are edited, since the history has its hash too."""
    moves = current_moves(history(registry, version.name))
    return [move.get(FILES_TAG) for move in moves if move["version"] == int(version.version)]


def verify(registry: Registry, version: ModelVersion) -> list[Gate]:
    checks = [check_files(registry, version)]
    try:
        model = registry.load(uri_of(version))
    except InputError as error:
        return [*checks, Gate(_SAME_ANSWERS, False, str(error))]
    drawn = [part for _, part in components(model.featurizer_) if hasattr(part, "frequencies_")]
    if drawn:
        checks.append(_check_frequencies(drawn, version.tags.get("feature_seed")))
    return [*checks, _check_answers(registry.files(version), model)]


def _check_frequencies(drawn: list[Any], seed: str | None) -> Gate:
    name = "frequencies follow from the seed"
    if silent := [type(part).__name__ for part in drawn if not hasattr(part, "draw")]:
        return Gate(name, False, f"cannot be checked: {silent[0]} has no draw method")
    detail = f"{sum(part.phases_.size for part in drawn)} features drawn again from seed {seed}"
    return Gate(name, all(_redraws(part, seed) for part in drawn), detail)


def _check_answers(folder: Path, model: Any) -> Gate:
    try:
        reference = read_json(folder / "artifacts" / "reference.json")
    except (OSError, ValueError):
        return Gate(_SAME_ANSWERS, False, "its reference answers cannot be read")
    task = catalog.task(model.task)
    scores = np.array(task.scores(task.answer(model, reference["inputs"])), dtype=float)
    error = float(np.abs(scores - reference["scores"]).max())
    detail = f"{len(scores)} reference inputs; the largest difference is {error:.2g}"
    return Gate(_SAME_ANSWERS, error <= _LARGEST_DIFFERENCE, detail)


def lineage(registry: Registry, version: ModelVersion) -> dict[str, Any]:
    """Return the commit, the parameters and the DVC hashes that rebuild a version."""
    run = registry.run_of(version)
    tags = run.data.tags if run else version.tags
    return {
        "run_id": version.run_id,
        "git_commit": tags.get("git_commit"),
        "git_dirty": tags.get("git_dirty") == "true",
        "corpus_hash": version.tags.get("corpus_hash"),
        "snapshots": snapshots_of(version),
        "dvc_hashes": {
            key.removeprefix("dvc."): md5 for key, md5 in tags.items() if key.startswith("dvc.")
        },
        "files": f"{run.info.artifact_uri}/lineage" if run else None,
        "parameters": dict(sorted(run.data.params.items())) if run else {},
    }


def _redraws(featurizer: Any, seed: str | None) -> bool:
    stored = featurizer.frequencies_, featurizer.phases_
    same = all(
        np.allclose(a, b, rtol=1e-12, atol=0)
        for a, b in zip(stored, featurizer.draw(), strict=True)
    )
    return same and str(featurizer.random_state) == seed


def run_gates(registry: Registry, task_name: str, challenger: ModelVersion) -> list[Gate]:
    """Stop at a failure of the first two gates, which say whether the challenger can be used."""
    task, limits = catalog.task(task_name), read_limits(registry.tracker.root, task_name)
    gates = [check_files(registry, challenger)]
    if gates[0].passed:
        gates += _probe(registry, challenger, limits)
    if not is_usable(gates):
        return gates
    try:
        figures = registry.figures(challenger)
    except InputError as lost:
        gates.append(Gate("its scores can be read", False, str(lost)))
        figures = registry.metrics(challenger)
    gates.append(
        _at_least(f"test {task.metric}", figures.get(f"test.{task.metric}"), limits.min_score)
    )
    error = figures.get("test.calibration_error")
    gates.append(_at_most("test calibration error", error, limits.max_calibration_error))
    gates += _family_floor(figures, limits.min_family_accuracy)
    gates += _real_floor(figures, limits.min_real_accuracy)
    gates += promise_gate(figures, limits.min_claims_right)
    return gates


def is_usable(gates: list[Gate]) -> bool:
    return all(gate.passed for gate in gates[:2])


def _probe(registry: Registry, version: ModelVersion, limits: Limits) -> list[Gate]:
    name = "loads in a fresh process"
    try:
        command = [sys.executable, "-m", "rcc.ops.registry.probe", str(registry.files(version))]
        probe = subprocess.run(
            command, capture_output=True, text=True, timeout=_PROBE_SECONDS, env=own_environment()
        )
    except (InputError, subprocess.TimeoutExpired) as error:
        return [Gate(name, False, str(error))]
    if probe.returncode:
        return [Gate(name, False, probe.stderr.strip().rpartition("\n")[2])]
    found = json.loads(probe.stdout.splitlines()[-1])
    measured = [
        _at_most(title, found[key], getattr(limits, f"max_{key}"))
        for key, title in _PROBED.items()
        if key in found
    ]
    return [Gate(name, True, "yes"), *measured]


def _family_floor(figures: dict[str, float], floor: float) -> list[Gate]:
    """A family fails only if it is below the floor by a binomial test, at 5% over them all."""
    prefix = "test.pairs_by_family."
    sizes = {key.removeprefix(prefix): n for key, n in figures.items() if key.startswith(prefix)}
    if not sizes:
        return []
    families = {family: figures[f"test.accuracy_by_family.{family}"] for family in sizes}
    p_values = {
        family: binom.cdf(families[family] * size + 0.5, size, floor)
        for family, size in sizes.items()
    }
    worst = min(p_values, key=p_values.__getitem__)
    passed = bool(p_values[worst] > 0.05 / len(p_values))
    detail = (
        f"weakest is {worst}: {families[worst]:.2f} on {sizes[worst]:.0f} pairs (floor {floor:g})"
    )
    detail += _BY_LUCK * (passed and families[worst] < floor)
    return [Gate("each family's accuracy", passed, detail)]


def _real_floor(figures: dict[str, float], floor: float) -> list[Gate]:
    if "real.accuracy" not in figures:
        return []
    found, low, high = (figures[f"real.accuracy{end}"] for end in ("", "_low", "_high"))
    detail = f"{found:.3f}, from {low:.3f} to {high:.3f} (floor {floor:g})"
    detail += _BY_LUCK * (found < floor <= high)
    return [Gate("accuracy on held-out real pairs", high >= floor, detail)]


def promise_gate(figures: dict[str, float], promise: float) -> list[Gate]:
    """A source fails only if it is below the promise by a binomial test, at 5% over them all."""
    prefix, suffix = "real.sources.", ".claims_right"
    shares = {
        key.removesuffix(suffix): share
        for key, share in figures.items()
        if key.startswith(prefix) and key.endswith(suffix)
    }
    if not shares:
        return []
    counts = {source: figures[f"{source}.effective_claims"] for source in shares}
    # The binomial distribution function, for counts that need not be whole.
    p_values = {
        source: betainc(
            count * (1 - shares[source]) + 1e-9, count * shares[source] + 1, 1 - promise
        )
        for source, count in counts.items()
    }
    worst = min(p_values, key=p_values.__getitem__)
    detail = (
        f"weakest is {worst.removeprefix(prefix)}: {shares[worst]:.0%} right, of claims worth "
        f"{counts[worst]:.0f} independent ones (promised: {promise:.0%})"
    )
    passed = bool(p_values[worst] > 0.05 / len(shares))
    detail += _BY_LUCK * (passed and shares[worst] < promise)
    return [Gate("claims on each held-out source", passed, detail)]


def _at_most(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value <= limit, f"{value:.3g} (at most {limit:g})")


def _at_least(name: str, value: float | None, limit: float) -> Gate:
    if value is None:
        return Gate(name, False, "was not measured")
    return Gate(name, value >= limit, f"{value:.3g} (at least {limit:g})")
