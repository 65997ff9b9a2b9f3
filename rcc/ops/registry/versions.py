"""Versions and aliases of the registered model."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from mlflow.artifacts import download_artifacts
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from rcc import catalog
from rcc.errors import InputError
from rcc.models.base import Model
from rcc.models.store import read_manifest, restore
from rcc.ops.paths import MODELS
from rcc.ops.tracking import Tracker, every_page, numbers
from rcc.ops.workspace import load_workspace_plugins
from rcc.support.files import hash_value, read_json

CHALLENGER, CHAMPION = "challenger", "champion"
SAVED_MODEL = Path("artifacts/model")
FIGURES = "metrics.json"
# Marks a run whose metrics are only the headline. Earlier runs have every figure as a metric.
FIGURES_TAG = "all_figures_in"
_URI = re.compile(r"models:/([^/@]+)(?:@([\w-]+)|/(\d+))")
# MLflow gives the second for an alias that is not set.
_MISSING = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")
_Entity = TypeVar("_Entity")


class Registry:
    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.client = tracker.client
        self._downloads = tempfile.TemporaryDirectory()
        self._fetched: dict[str, Path] = {}

    @classmethod
    def open(cls, root: Path | None = None) -> "Registry":
        return cls(Tracker(root))

    def aliased(self, alias: str, name: str) -> ModelVersion | None:
        return _unless_missing(self.client.get_model_version_by_alias, name, alias)

    def version(self, name: str, number: int | str) -> ModelVersion | None:
        # A larger number overflows the store's column.
        if int(number) >= 2**31:
            return None
        return _unless_missing(self.client.get_model_version, name, str(number))

    def registered_model(self, name: str) -> RegisteredModel | None:
        return _unless_missing(self.client.get_registered_model, name)

    def run_of(self, version: ModelVersion) -> Run | None:
        """Return a version's run. A deleted run is still there, until `mlflow gc` removes it."""
        return _unless_missing(self.client.get_run, version.run_id) if version.run_id else None

    def resolve(self, uri: str) -> ModelVersion:
        """Return the version that `models:/rcc@alias` or `models:/rcc/3` names."""
        if not (match := _URI.fullmatch(uri)):
            raise InputError(
                f"Write a registered model as models:/rcc@champion or models:/rcc/3, not {uri}."
            )
        name, alias, number = match.groups()
        version = self.aliased(alias, name) if alias else self.version(name, number)
        if version is None:
            raise InputError(
                f"The registry has no {uri}. `dvc repro` registers a challenger, "
                "`rcc-causal promote` makes it champion, and `rcc-causal models` lists both."
            )
        return version

    def versions(self, name: str | None = None, checksum: str | None = None) -> list[ModelVersion]:
        """Return the versions of one model, or of every task's, but none of other projects."""
        query = f"name = '{name}'" if name else "name LIKE 'rcc%'"
        if checksum:
            query += f" and tags.checksum = '{checksum}'"
        found = every_page(
            self.client.search_model_versions,
            filter_string=query,
            order_by=["name", "version_number"],
        )
        # A plugin's task is not known until it is loaded, but its versions bear our tags.
        known = {name, *map(self.name_of, catalog.TASKS)}
        ours = [
            version
            for version in found
            if version.name in known
            or (
                version.name.startswith("rcc-")
                and "learner" in version.tags
                and "checksum" in version.tags
            )
        ]
        return sorted(ours, key=lambda version: (version.name, int(version.version)))

    def checksum(self, version: ModelVersion) -> str | None:
        """Return what identifies a trained model, whichever version holds it."""
        try:
            return str(read_manifest(self.files(version) / SAVED_MODEL)["checksum"])
        except InputError:
            tag: str | None = version.tags.get("checksum")
            return tag

    def files(self, version: ModelVersion) -> Path:
        """Return the folder of a version's MLflow model."""
        return self.download(
            self.client.get_model_version_download_uri(version.name, version.version)
        )

    def download(self, location: str) -> Path:
        """Local files are used in place; remote ones are fetched once for this object."""
        target = (
            None
            if location.startswith("file:")
            else Path(self._downloads.name, hash_value(location))
        )
        if location not in self._fetched or target is None:
            try:
                self._fetched[location] = Path(
                    download_artifacts(
                        location,
                        dst_path=str(target) if target else None,
                        tracking_uri=self.tracker.uri,
                    )
                )
            except (MlflowException, OSError) as error:
                raise InputError(f"The files at {location} cannot be read: {error}") from None
        return self._fetched[location]

    def name_of(self, task: str) -> str:
        """Return the registered model of a task, which may be a plugin's."""
        if task not in catalog.TASKS:
            load_workspace_plugins(self.tracker.root)
        return catalog.task_entry(task).registered_as

    def load(self, uri: str) -> Model:
        version = self.resolve(uri)
        load_workspace_plugins(self.tracker.root)
        model: Model = restore(self.files(version) / SAVED_MODEL, self.tracker.root / MODELS)
        model.info_["name"] = uri_of(version)
        return model

    def describe(self) -> list[dict[str, Any]]:
        versions = self.versions()
        names = {version.name for version in versions}
        aliases = {name: self.client.get_registered_model(name).aliases for name in names}
        one_of_each_run = {version.run_id: version for version in versions}
        metrics = {run: self.metrics(version) for run, version in one_of_each_run.items()}
        return [
            {
                "name": version.name,
                "version": int(version.version),
                "aliases": sorted(
                    alias
                    for alias, number in aliases[version.name].items()
                    if str(number) == str(version.version)
                ),
                "learner": version.tags.get("learner"),
                "feature_seed": int(seed)
                if (seed := version.tags.get("feature_seed", "")).isdecimal()
                else None,
                "run_id": version.run_id,
                "metrics": metrics[version.run_id],
                "corpus_hash": version.tags.get("corpus_hash"),
                "snapshots": snapshots_of(version),
                "git_commit": version.tags.get("git_commit"),
                "transductive": version.tags.get("transductive") == "True",
            }
            for version in versions
        ]

    def metrics(self, version: ModelVersion) -> dict[str, float]:
        """Return every figure, or only the headline if the file of the rest is lost."""
        try:
            return self.figures(version)
        except InputError:
            run = self.run_of(version)
            return dict(run.data.metrics) if run else {}

    def figures(self, version: ModelVersion) -> dict[str, float]:
        """Return every figure of a version under its dotted name."""
        if not version.run_id:
            return {}
        if (run := self.run_of(version)) is None:
            raise InputError(f"Run {version.run_id} has been removed from the store.")
        stored = {}
        if FIGURES_TAG in run.data.tags:
            try:
                stored = read_json(self.download(f"{run.info.artifact_uri}/{FIGURES}"))
            except (InputError, ValueError):
                raise InputError(f"The {FIGURES} of run {version.run_id} cannot be read.") from None
        return numbers(stored) | dict(run.data.metrics)


def uri_of(version: ModelVersion) -> str:
    return f"models:/{version.name}/{version.version}"


def snapshots_of(version: ModelVersion) -> list[str]:
    """Return the names of the snapshots that hold the own pairs from which it learned."""
    return str(version.tags.get("snapshots", "")).split()


def _unless_missing(get: Callable[..., _Entity], *keys: str) -> _Entity | None:
    try:
        return get(*keys)
    except MlflowException as error:
        if error.error_code in _MISSING:
            return None
        raise
