"""Logs an audit, a benchmark or a test of drift as an MLflow run."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rcc.catalog import DEFAULT_TASK
from rcc.ops.drift import Drift
from rcc.ops.tracking import DESCRIPTION, Tracker, numbers, simulated, used_for
from rcc.support.files import hash_value, read_json
from rcc.training.benchmark.result import Benchmark
from rcc.training.benchmark.tables import by_set, for_markdown

_AUDIT_FIGURES = ("accuracy", "accuracy_interval", "count", "far_share", "told_apart")
_AUDIT_METRICS = ("accuracy", "count", "far_share")
_ABOUT_AUDIT = (
    "An audit of the corpus: does anything but cause and effect give the labels away, and do the "
    "splits share pairs? Leaks found: {}{}. The table `checks` has each figure with its interval."
)
_BENCHMARK_FIGURES = (
    "accuracy",
    "accuracy_interval",
    "difference",
    "p_value",
    "milliseconds_a_pair",
)
_EACH_PAIR = ", with each pair's scores"
_DRIFT_FIGURES = ("accuracy", "calibration_error", "claims_right", "claims_confidence")


def log_audit(tracker: Tracker, folder: Path, corpus_hash: str) -> None:
    audit = read_json(folder / "audit.json")
    identity = hash_value([corpus_hash, audit])
    finished = f"tags.audit_hash = '{identity}' and attributes.status = 'FINISHED'"
    with tracker.lock("registration"):
        if tracker.client.search_runs([tracker.experiment_id()], finished):
            return
        tracker.close_killed_runs("audit_hash", identity)
        tags = {"audit_hash": identity, "corpus_hash": corpus_hash}
        real = audit.get("real", {"leaks": [], "checks": []})
        leaks = len(audit["leaks"]) + len(real["leaks"])
        of_real = f", {len(real['leaks'])} of them on real pairs" if real["leaks"] else ""
        with tracker.run("audit", tags | {DESCRIPTION: _ABOUT_AUDIT.format(leaks, of_real)}) as run:
            rows = []
            figures: dict[str, Any] = {"leaks": leaks}
            for check in [*audit["checks"], *(one | {"set": "real"} for one in real["checks"])]:
                name = ".".join(check[key] for key in ("set", "question", "check") if key in check)
                found = {key: check[key] for key in _AUDIT_FIGURES if key in check}
                rows.append({"check": name, **numbers(found)})
                if "set" not in check and check.get("question", "direction") == "direction":
                    figures[name] = {key: found[key] for key in _AUDIT_METRICS if key in found}
            tracker.log_tables(run, {"checks": rows})
            tracker.client.log_inputs(
                run, used_for("audit", simulated(DEFAULT_TASK, "train", corpus_hash))
            )
            tracker.log(run, {"corpus_hash": corpus_hash}, {"audit": figures})
            tracker.client.log_artifact(run, str(folder / "audit.json"))
            for picture in folder.rglob("*.png"):
                tracker.client.log_artifact(run, str(picture), "plots")


def log_benchmark(root: Path, results: Benchmark, seed: int, is_private: bool) -> None:
    """The scores of private pairs stay out of the store, from which no id can be erased."""
    tracker, sets = Tracker(root), by_set(results)
    params = {"seed": seed, "sets": ", ".join(sets)[:500]}
    tags = {"mlflow.source.name": "rcc-causal benchmark", "kind": "benchmark"}
    about = (
        f"A benchmark on {for_markdown(', '.join(sets))}. Each child run is one method, and the "
        f"artifacts hold the tables and the picture{_EACH_PAIR * (not is_private)}."
    )
    with tracker.run("benchmark", tags | {DESCRIPTION: about}) as parent:
        tracker.log(parent, params, {})
        with TemporaryDirectory() as folder:
            results.save(folder)
            if is_private:
                Path(folder, "scores.csv").unlink()
            tracker.client.log_artifacts(parent, folder)
        for same in zip(*sets.values(), strict=True):
            method = same[0]["method"][:200]
            about = f"The scores of {for_markdown(method)}. Differences are from the first method."
            own = {"mlflow.parentRunId": parent, DESCRIPTION: about}
            with tracker.run(method, tags | own) as run:
                figures = {
                    _metric_name(r["set"]): {key: r[key] for key in _BENCHMARK_FIGURES}
                    for r in same
                }
                tracker.log(run, params | {"method": method}, {"benchmark": figures})


def _metric_name(text: str) -> str:
    """MLflow takes a metric's name for a path, and refuses most marks in it."""
    return re.sub(r"[^\w-]+", "_", text).strip("_")[-150:]


def log_drift(root: Path, drift: Drift, source: str) -> None:
    tracker, found = Tracker(root), drift.to_dict()
    about = f"{drift.headline} The table `traits` sets the traffic beside the {drift.reference}."
    tags = {"mlflow.source.name": "rcc-causal drift", "kind": "drift", DESCRIPTION: about}
    with tracker.run("drift", tags) as run, TemporaryDirectory() as folder:
        figures = {
            "drift": {key: found[key] for key in ("drifted", "p_value", "distance", "pairs")},
            "labelled": {key: (found["labelled"] or {}).get(key) for key in _DRIFT_FIGURES},
        }
        tracker.log(run, {"model": drift.model, "traffic": source[-500:]}, figures)
        tracker.log_tables(run, {"traits": found["traits"]})
        tracker.client.log_dict(run, found, "drift.json")
        drift.save(picture := Path(folder, "drift.png"))
        tracker.client.log_artifact(run, str(picture), "plots")
