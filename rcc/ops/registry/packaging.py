"""Packs a model as stock MLflow loads it, with the library, its plugins and reference answers."""

import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mlflow
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.models import Model as MlflowModel
from mlflow.models.model import ModelInfo
from mlflow.types.schema import AnyType, ColSpec, Schema
from wheel.wheelfile import WheelFile

from rcc import catalog
from rcc.models.base import Model
from rcc.models.store.folder import BUNDLED
from rcc.ops.registry.versions import Registry
from rcc.plugins import named_plugins
from rcc.support.files import write_json
from rcc.support.plugin_code import plugin_parts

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
                f"code/{wheel.name}",
            ],
        )
    _name_outputs(registry.client, logged, answers)
    return logged


def _name_outputs(client: MlflowClient, logged: ModelInfo, answers: list[dict[str, Any]]) -> None:
    """`log_model` takes the signature from type hints alone, and these say only `dict`."""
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
        described.save(path)
        client.log_model_artifact(logged.model_id, path)


def _pinned_requirements(neural: bool) -> list[str]:
    names = (*_NEEDED_TO_PREDICT, *["torch"] * neural)
    # A local suffix such as +cpu names a build that only some indexes have.
    return [f"{name}=={version(name).partition('+')[0]}" for name in names]


def _pack_library(folder: Path) -> Path:
    """An installed package has no build files, so its sources are packed as they stand."""
    release = version("rcc-causal")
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
