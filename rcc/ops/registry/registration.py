"""Records a trained model as a run and a version, once, packed so that stock MLflow loads it."""

import json
import shutil
import tempfile
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities import Metric
from mlflow.entities.model_registry import ModelVersion
from mlflow.models import Model as MlflowModel
from mlflow.models.model import ModelInfo
from mlflow.types.schema import AnyType, ColSpec, Schema
from mlflow.utils.time import get_current_time_millis
from wheel.wheelfile import WheelFile

from rcc import catalog
from rcc.models.base import Model
from rcc.models.store import BUNDLED, read_manifest, restore
from rcc.ops.paths import training_time
from rcc.ops.registry.descriptions import describe_use
from rcc.ops.registry.gates import FILES_TAG, check_files, files_hash
from rcc.ops.registry.versions import FIGURES, FIGURES_TAG, Registry, uri_of
from rcc.ops.tracking import (
    DESCRIPTION,
    git_tags,
    headline,
    scored_sets,
    split_sizes,
    tables,
    training_sets,
    used_for,
)
from rcc.plugins import named_plugins, plugin_parts
from rcc.support.files import hash_value, read_json, write_json
from rcc.support.settings import read_yaml

# Shown on a version's own page, beside its task's metric.
_TAGGED = (
    "real.claims_right",
    "real.claimed",
    "real.accuracy",
    "test.bidirectional_auc",
    "test.calibration_error",
)
_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
_PACKAGE = Path(__file__).parents[2]
_LEFT_OUT = {"_workspace", "bundled", "__pycache__"}
_PURE_PYTHON = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_NEEDED_TO_PREDICT = (
    "lazy-loader",
    "charset-normalizer",
    "mlflow",
    "networkx",
    "pyarrow",
    "numba",
    "numpy",
    "orjson",
    "pandas",
    "pydantic",
    "scikit-learn",
    "scipy",
    "tqdm",
)


@dataclass(frozen=True)
class Candidate:
    """`results` holds `metrics.json` and pictures; `lineage` is the files that rebuild it."""

    model: Path
    results: Path
    entry_point: Path
    lineage: tuple[Path, ...] = ()


def register(registry: Registry, candidate: Candidate) -> ModelVersion:
    """Return the version that holds this very model, adding one only if there is none."""
    manifest = read_manifest(candidate.model)
    checksum, name = manifest["checksum"], catalog.task_entry(manifest["task"]).registered_as
    figures = read_json(candidate.results / "metrics.json")
    with registry.tracker.lock("registration"):
        known = (v for v in registry.versions(name, checksum) if registry.run_of(v))
        intact = (v for v in known if check_files(registry, v).passed)
        version = next(intact, None) or _add_version(registry, name, candidate, checksum)
        if version.tags.get("metrics_hash") != hash_value(figures):
            _log_results(registry, version, restore(candidate.model), candidate.results, figures)
    return version


def _add_version(
    registry: Registry, name: str, candidate: Candidate, checksum: str
) -> ModelVersion:
    model: Model = restore(candidate.model)
    facts = {key: model.info_[key] for key in ("feature_seed", "corpus_hash", "transductive")}
    tags = {key: str(value) for key, value in facts.items()}
    tags |= {"learner": model.name, "checksum": checksum}
    if snapshots := model.info_.get("snapshots"):
        tags["snapshots"] = " ".join(snapshots)
    registry.tracker.close_killed_runs("checksum", checksum)
    title = model.name + " (transductive)" * model.info_["transductive"]
    about, span = describe_model(model), training_time(checksum)
    timed = "training" if span else "registering, since the model was trained elsewhere"
    note = {DESCRIPTION: f"{about}\n\nThe run's duration is that of {timed}."}
    with registry.tracker.run(title, tags | _dvc_hashes(candidate) | note, span) as run:
        registry.client.log_inputs(
            run, used_for("training", *training_sets(model.task, model.info_))
        )
        settings = {key: value for key, value in model.info_.items() if key != "name"}
        # The simulator's many settings would bury the learner's. `lineage` has them in full.
        simulator = catalog.task(model.task).manifest_keys[1]
        settings[simulator] = {
            key: hash_value(value)[:8] if isinstance(value, dict) else value
            for key, value in settings[simulator].items()
        }
        registry.tracker.log(run, {"learner": model.name, **settings}, {})
        curves = _learning_curves(model)
        for loss, curve in curves.items():
            points = [
                Metric(f"training.{loss}", value, 0, epoch) for epoch, value in enumerate(curve, 1)
            ]
            registry.client.log_batch(run, points)
        for path in candidate.lineage:
            registry.client.log_artifact(run, str(path), "lineage")
        logged = log_model(
            registry, run, model, candidate.model, candidate.entry_point, neural=bool(curves)
        )
    if not registry.registered_model(name):
        registry.client.create_registered_model(
            name, description=catalog.task_entry(model.task).description
        )
    version = registry.client.create_model_version(
        name,
        logged.model_uri,
        run,
        tags
        | {
            "git_commit": git_tags()["git_commit"],
            FILES_TAG: files_hash(registry.download(logged.artifact_path)),
        },
        description=about,
        model_id=logged.model_id,
    )
    about += f"\n\n{describe_use(uri_of(version))}"
    # Only MLflow's fluent `register_model` writes the link that the logged model's page reads.
    link = json.dumps([{"name": name, "version": int(version.version)}])
    registry.client.set_logged_model_tags(
        logged.model_id, {"mlflow.modelVersions": link, DESCRIPTION: about}
    )
    return registry.client.update_model_version(name, version.version, about)


def _dvc_hashes(candidate: Candidate) -> dict[str, str]:
    """Return the hashes of the model, and of the corpora and embeddings behind it."""
    locks = [read_yaml(path) for path in candidate.lineage if path.name == "dvc.lock"]
    outputs = [
        out for lock in locks for stage in lock["stages"].values() for out in stage.get("outs", [])
    ]
    names = ("corpus", "tasks", "own", "real", candidate.model.name)
    return {f"dvc.{out['path']}": out["md5"] for out in outputs if Path(out["path"]).name in names}


def _learning_curves(model: Model) -> dict[str, list[float]]:
    """Return the loss by epoch of each neural network in the model."""
    parts = getattr(model.classifier_, "members_", [model.classifier_])
    return {
        f"{catalog.component_name(part)}.{name}": curve
        for part in parts
        for name, curve in getattr(part, "curves_", {}).items()
    }


def _log_results(
    registry: Registry, version: ModelVersion, model: Model, results: Path, figures: dict[str, Any]
) -> None:
    client, run, metric = registry.client, str(version.run_id), catalog.task(model.task).metric
    registry.tracker.restore_run(run)
    client.log_artifact(run, str(results / FIGURES))
    client.set_tag(run, FIGURES_TAG, FIGURES)
    for picture in sorted(results.rglob("*.png")):
        client.log_artifact(run, str(picture), "plots")
    registry.tracker.log_tables(run, tables(figures))

    sets = {
        name: one for name, one in scored_sets(model.task, model.info_).items() if name in figures
    }
    client.log_inputs(run, used_for("eval", *sets.values()))
    # The store does not give a version's `model_id` back, but its source names the logged model.
    model_id, now, metrics = (
        str(version.source).removeprefix("models:/"),
        get_current_time_millis(),
        [],
    )
    for name, value in headline(figures, metric).items():
        dataset = sets.get(name.partition(".")[0])
        scored_on = (dataset.name, dataset.digest) if dataset else (None, None)
        metrics.append(Metric(name, value, now, 0, model_id, *scored_on))
        if name in (f"test.{metric}", *_TAGGED):
            client.set_model_version_tag(version.name, version.version, name, f"{value:.4f}")
    client.log_batch(run, metrics)
    client.set_model_version_tag(version.name, version.version, "metrics_hash", hash_value(figures))


def log_model(
    registry: Registry, run: str, model: Model, folder: Path, entry_point: Path, *, neural: bool
) -> ModelInfo:
    """Log the model that is saved in `folder`. A `neural` one needs PyTorch to load."""
    mlflow.set_tracking_uri(registry.tracker.uri)
    mlflow.set_registry_uri(registry.tracker.uri)
    with tempfile.TemporaryDirectory() as scratch, mlflow.start_run(run), warnings.catch_warnings():
        # MLflow warns, past any filter, that it cannot check values which the library checks.
        warnings.showwarning = lambda *_, **__: None
        saved = shutil.copytree(folder, Path(scratch, "model"))
        reference = Path(scratch, "reference.json")
        task = catalog.task(model.task)
        inputs = task.reference_inputs()
        answers = task.answer(model, inputs)
        write_json(
            reference, {"task": model.task, "inputs": inputs, "scores": task.scores(answers)}
        )
        plugin_code = {part for name in named_plugins() for part in plugin_parts(name)}
        wheel = _pack_library(Path(scratch))
        logged = mlflow.pyfunc.log_model(
            name=model.name,
            python_model=str(entry_point),
            artifacts={"model": str(saved), "reference": str(reference)},
            code_paths=[str(wheel), *sorted(map(str, plugin_code))],
            model_config={"plugins": named_plugins(), "task": model.task},
            input_example=inputs[:1],
            pip_requirements=[
                *_pinned_requirements(neural),
                # pip reads a wheel's path from the current folder, but this from the file's own.
                "--find-links code",
                f"rcc-causal=={_release()}",
            ],
        )
    _complete_signature(registry.client, logged, task.input_type, answers)
    return logged


def _complete_signature(
    client: MlflowClient, logged: ModelInfo, input_type: Any, answers: list[dict[str, Any]]
) -> None:
    """`log_model` reads only type hints, which name no output and show no default."""
    columns = []
    for field in dict.fromkeys(field for answer in answers for field in answer):
        kinds = {_TYPES.get(type(one[field])) for one in answers if one.get(field) is not None}
        kind: Any = kinds.pop() if len(kinds) == 1 else None
        # An invalid input is answered too, with most fields null.
        columns.append(ColSpec(kind or AnyType(), field, required=False))
    # MLflow's `set_signature` reads the file in place, which fails under a path with ? or %.
    with tempfile.TemporaryDirectory() as scratch:
        path = download_artifacts(f"{logged.artifact_path}/MLmodel", dst_path=scratch)
        described = MlflowModel.load(path)
        described.signature.outputs = Schema(list(columns))
        fields = getattr(input_type, "model_fields", {})
        # An entry point of the user's own may declare another input.
        for one in getattr(described.signature.inputs.inputs[0].type, "properties", ()):
            if one.name in fields:
                one.required = fields[one.name].is_required()
        described.save(path)
        client.log_model_artifact(logged.model_id, path)


def _pinned_requirements(neural: bool) -> list[str]:
    names = (*_NEEDED_TO_PREDICT, *["torch"] * neural)
    # A local suffix such as +cpu names a build that only some indexes have.
    return [f"{name}=={version(name).partition('+')[0]}" for name in names]


def _release() -> str:
    return version("rcc-causal").partition("+")[0]


def _pack_library(folder: Path) -> Path:
    """An installed package has no build files, so its sources are packed as they stand."""
    # A local version outranks an index's copy of the release, and PyPI accepts none.
    release = f"{_release()}+packed"
    wheel = folder / f"rcc_causal-{release}-py3-none-any.whl"
    with WheelFile(wheel, "w") as archive:
        for path in sorted(_PACKAGE.rglob("*")):
            inside = path.relative_to(_PACKAGE.parent)
            # A version has its own model, but answers a question with times by the bundled one.
            needed = path.parent == BUNDLED / "lag" or not _LEFT_OUT & set(inside.parts)
            if path.is_file() and needed:
                archive.write(path, inside.as_posix())
        about = f"Metadata-Version: 2.1\nName: rcc-causal\nVersion: {release}\n"
        archive.writestr(f"{archive.dist_info_path}/METADATA", about)
        archive.writestr(f"{archive.dist_info_path}/WHEEL", _PURE_PYTHON)
    return wheel


def describe_model(model: Model) -> str:
    info, recipe = model.info_, catalog.recipe(model.name)
    sizes_key = catalog.task(model.task).manifest_keys[0]
    sizes = info[sizes_key]
    counts = {
        f"simulated {sizes_key}": sizes["train"],
        f"{sizes_key} of your own": sizes.get("own_train"),
        "real pairs": info.get("real_pairs"),
    }
    trained_on = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    held_out = split_sizes(model.task, info)["calibration"]
    fitted = " It is transductive: its simulator was fitted to unlabelled pairs."
    return (
        f"{catalog.task_entry(model.task).description} This is the `{model.name}` learner: "
        f"`{recipe.featurizer}` features with feature seed {info['feature_seed']}, "
        f"and the classifier `{recipe.classifier}`.\n\n"
        f"It was trained on {trained_on}, and calibrated on {held_out:,} other {sizes_key} "
        f"(corpus {info['corpus_hash'][:8]}).{fitted * info['transductive']}"
    )
