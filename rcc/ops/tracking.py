"""Opens a workspace's MLflow store, and logs runs to it with their datasets and figures."""

import getpass
import json
import logging
import re
import shutil
import socket
import sqlite3
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param
from mlflow.exceptions import MlflowException
from mlflow.telemetry.client import _set_telemetry_client
from mlflow.utils.time import get_current_time_millis
from sqlalchemy.exc import SQLAlchemyError

from rcc import catalog
from rcc.errors import InputError
from rcc.ops.paths import DATABASE, MANIFEST, OWN, REAL, STORE
from rcc.ops.workspace import find_root, local_uri, sqlite_uri, tracking_uri
from rcc.support.files import hash_path, hash_value, read_json

Table = list[dict[str, Any]]

EXPERIMENT = "rcc"
# The tag that the UI shows as a description, in Markdown.
DESCRIPTION = "mlflow.note.content"
_ABOUT = (
    "Models that tell cause from effect. A run named after a learner is a trained model: tick two "
    "and press Compare. Metrics that start with `real.` come from held-out real pairs, and matter "
    "most. A `tune` run is a search, with its trials under it."
)
# The most that every one of MLflow's searches allows.
_PAGE_SIZE = 1000
# The columns of MLflow's tables that hold absolute paths.
_ARTIFACT_PATHS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}
# MLflow allows 36 characters.
_DIGEST_LENGTH = 16
# `{}` is the task's own metric. A comparison of runs plots the first, and its table shows seven, in
# the order of the alphabet: all those of real pairs.
_HEADLINE = (
    "real.accuracy",
    "real.accuracy_low",
    "real.accuracy_high",
    "real.claims_right",
    "real.claimed",
    "real.calibration_error",
    "real.gain",
    "tuebingen.accuracy",
    "test.{}",
    "test.{}_low",
    "test.{}_high",
    "test.bidirectional_auc",
    "test.calibration_error",
    "unseen.{}",
)


class Tracker:
    def __init__(self, root: Path | None = None) -> None:
        # MLflow's only other switch is in the environment, which is the caller's.
        _set_telemetry_client(None)
        self.root = root or find_root()
        self.uri = tracking_uri(self.root)
        self.identity = hash_value([socket.gethostname(), str(self.root)])[:12]
        self._artifacts = self.root / STORE / "artifacts"
        self._is_local = self.uri == local_uri(self.root)
        if self._is_local:
            self._create_database()
            _check_database(self.root / DATABASE)
            with store_errors():
                self.client = MlflowClient(self.uri, self.uri)
            self._follow_move()
            return
        try:
            self.client = MlflowClient(self.uri, self.uri)
            self.client.get_experiment_by_name(EXPERIMENT)
        except (MlflowException, SQLAlchemyError) as error:
            # The error's own text may hold the address, and so a password.
            kind = getattr(error, "error_code", type(error).__name__)
            raise InputError(f"The store at MLFLOW_TRACKING_URI cannot be used ({kind}).") from None
        # MLflow reaches a server's artifacts only through its global address.
        mlflow.set_tracking_uri(self.uri)

    def lock(self, purpose: str) -> FileLock:
        (self.root / STORE).mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / STORE / f"{purpose}.lock")

    def experiment_id(self) -> str:
        with self.lock("creation"):
            if experiment := self.client.get_experiment_by_name(EXPERIMENT):
                if experiment.lifecycle_stage == "deleted":
                    # It keeps its name, so no new one can take its place.
                    self.client.restore_experiment(experiment.experiment_id)
                if DESCRIPTION not in experiment.tags:
                    self.client.set_experiment_tag(experiment.experiment_id, DESCRIPTION, _ABOUT)
                return str(experiment.experiment_id)
            # A server decides for itself where artifacts go.
            location = None if self.uri.startswith("http") else self._artifacts.as_uri()
            tags = {"mlflow.experimentKind": "custom_model_development", DESCRIPTION: _ABOUT}
            return self.client.create_experiment(EXPERIMENT, location, tags)

    @contextmanager
    def run(
        self, name: str, tags: Mapping[str, str], span: tuple[float, float] | None = None
    ) -> Iterator[str]:
        """Yield a new run's id, and close the run with the block's outcome.

        `span` is the start and end, in seconds since 1970, of work that was done earlier.
        """
        start, end = (round(1000 * time) for time in span) if span else (None, None)
        origin = {
            "mlflow.user": getpass.getuser(),
            "mlflow.source.name": "dvc repro",
            "workspace": self.identity,
            **git_tags(),
        }
        run = self.client.create_run(self.experiment_id(), start, origin | dict(tags), name)
        status = "FAILED"
        try:
            yield run.info.run_id
            status = "FINISHED"
        finally:
            self.client.set_terminated(run.info.run_id, status, end)

    def close_killed_runs(self, tag: str, value: str) -> None:
        """The caller holds the lock of this work, so no run of it here is alive."""
        query = f"tags.`{tag}` = '{value}' and attributes.status = 'RUNNING'"
        if not self._is_local:
            query += f" and tags.workspace = '{self.identity}'"
        for run in self.client.search_runs([self.experiment_id()], query):
            self.client.set_terminated(run.info.run_id, "KILLED")

    def close_killed_run(self, run_id: str) -> None:
        # The run may have been deleted, or lie in a colleague's own store.
        with suppress(MlflowException):
            if self.client.get_run(run_id).info.status == "RUNNING":
                self.client.set_terminated(run_id, "KILLED")

    def restore_run(self, run_id: str) -> None:
        """Bring a run back if it was deleted, since nothing can be logged to it until then."""
        self.experiment_id()
        if self.client.get_run(run_id).info.lifecycle_stage == "deleted":
            self.client.restore_run(run_id)

    def log(self, run_id: str, params: Mapping[str, Any], metrics: Mapping[str, Any]) -> None:
        """Log nested dictionaries under dotted names. Metrics that are no numbers are left out."""
        now = get_current_time_millis()
        self.client.log_batch(
            run_id,
            params=[Param(key, str(value)) for key, value in flatten(params).items()],
            metrics=[Metric(key, value, now, 0) for key, value in numbers(metrics).items()],
        )

    def log_tables(self, run_id: str, tables: Mapping[str, Table]) -> None:
        """Set a run's tables. MLflow's `log_table` would append to those of an earlier scoring."""
        paths = {f"tables/{name}.json": rows for name, rows in tables.items()}
        for path, rows in paths.items():
            columns = list(dict.fromkeys(key for row in rows for key in row))
            data = [[row.get(key) for key in columns] for row in rows]
            # The UI takes a dot for a path into the row, and leaves the column blank.
            names = [column.replace(".", "_") for column in columns]
            self.client.log_dict(run_id, {"columns": names, "data": data}, path)
        listed = [{"path": path, "type": "table"} for path in paths]
        self.client.set_tag(run_id, "mlflow.loggedArtifacts", json.dumps(listed))

    def _create_database(self) -> None:
        """Build it aside, since one cut off half way through its migrations can never be opened."""
        if (database := self.root / DATABASE).exists():
            return
        with self.lock("creation"):
            if not database.exists():
                partial = self.root / STORE / f"{uuid4().hex}.partial"
                uri = sqlite_uri(partial)
                store = MlflowClient(uri, uri)._tracking_client.store
                # Windows renames no open file, and MLflow has no public way to close a store.
                store.engine.dispose()
                partial.rename(database)

    def _follow_move(self) -> None:
        """MLflow stores absolute paths: point a moved or copied workspace at its own files."""
        new = self._artifacts.as_uri()
        with closing(sqlite3.connect(self.root / DATABASE, timeout=30)) as database, database:
            # The experiment may have been renamed, so it is known by where its files lie.
            moved = database.execute(
                "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location != ? "
                "AND artifact_location LIKE iif(name = ?, 'file:%', ?)",
                (new, EXPERIMENT, f"file:%/{STORE.as_posix()}/artifacts"),
            )
            for (old,) in moved.fetchall():
                for table, column in _ARTIFACT_PATHS.items():
                    database.execute(
                        f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new)
                    )


def _check_database(path: Path) -> None:
    """MLflow would retry a damaged file for minutes, and take an emptied one for a new store."""
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
            (page_size,) = database.execute("PRAGMA page_size").fetchone()
    except sqlite3.OperationalError as error:
        raise InputError(f"{path} cannot be opened: {error}.") from None
    except sqlite3.DatabaseError:
        pass
    else:
        size = path.stat().st_size
        if verdict == "ok" and size and not size % page_size:
            return
    raise InputError(
        f"{path} is damaged. Restore it from a backup. Or move it aside and run `dvc repro`, "
        "which registers the current models again, without the history of promotions."
    )


@contextmanager
def store_errors() -> Iterator[None]:
    """Turn a store's failure into one line."""
    # MLflow logs a database's error with its traceback, and then raises it too.
    logger, silence = logging.getLogger("mlflow.store.db.utils"), logging.Filter("nothing")
    logger.addFilter(silence)
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        first_line = str(error).partition("\n")[0]
        without_passwords = re.sub(r"://[^/@\s]*@", "://", first_line)
        raise InputError(f"The MLflow store failed: {without_passwords[:400]}") from error
    finally:
        logger.removeFilter(silence)


def every_page(search: Callable[..., Any], **query: Any) -> Iterator[Any]:
    """Yield all that one of the client's searches finds."""
    page = search(**query, max_results=_PAGE_SIZE)
    yield from page
    while page.token:
        page = search(**query, max_results=_PAGE_SIZE, page_token=page.token)
        yield from page


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        is_section = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{key}.") if is_section else {prefix + key: value}
    return flat


def numbers(nested: Mapping[str, Any]) -> dict[str, float]:
    found = {}
    for key, value in flatten(nested).items():
        if key.endswith("_interval") and value:
            found[key.replace("_interval", "_low")], found[key.replace("_interval", "_high")] = (
                value
            )
        elif isinstance(value, int | float):
            found[key] = float(value)
    return found


def git_tags() -> dict[str, str]:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()

    commit = git("rev-parse", "--verify", "--quiet", "HEAD") if shutil.which("git") else ""
    if not commit:
        return {"git_commit": "none"}
    changed = git("diff", "--name-only", "HEAD", "--", "*.py", "params.yaml", "dvc.yaml")
    return {
        "mlflow.source.git.commit": commit,
        "git_commit": commit,
        "git_dirty": str(bool(changed)).lower(),
    }


def simulated(task: str, split: str, corpus_hash: str, items: int | None = None) -> Dataset:
    folder = Path(catalog.task_entry(task).corpus, split)
    return _dataset(f"{task} corpus, {split}", corpus_hash, folder, items)


def training_sets(task: str, info: Mapping[str, Any]) -> list[Dataset]:
    """`info` is a trained model's `info_`."""
    sizes = split_sizes(task, info)
    found = [simulated(task, s, info["corpus_hash"], sizes[s]) for s in ("train", "calibration")]
    if "real_hash" in info:
        found.append(_real("train", info["real_hash"], info["real_pairs"]))
    return found


def scored_sets(task: str, info: Mapping[str, Any]) -> dict[str, Dataset]:
    """Return the sets that have headline metrics, by the names that those start with."""
    found = {}
    real = read_json(REAL / MANIFEST) if (REAL / "test").is_dir() else None
    if real and real["task"] == task:
        found["real"] = _real("test", real["hash"], real["counts"]["test"])
    if path := catalog.task(task).benchmarks().get("tuebingen"):
        found["tuebingen"] = _dataset("tuebingen", hash_path(path), path)
    sizes = info[catalog.task(task).manifest_keys[0]]
    digest = info.get("simulated_hash", info["corpus_hash"])
    found |= {s: simulated(task, s, digest, sizes[s]) for s in ("test", "unseen") if sizes[s]}
    if not sizes["test"]:
        found["test"] = _dataset("own pairs, test", info["corpus_hash"], OWN, sizes["own_test"])
    return found


def split_sizes(task: str, info: Mapping[str, Any]) -> dict[str, int]:
    """Count the simulated items and the user's own together."""
    sizes = info[catalog.task(task).manifest_keys[0]]
    return {split: count + sizes.get(f"own_{split}", 0) for split, count in sizes.items()}


def used_for(context: str, *datasets: Dataset) -> list[DatasetInput]:
    return [DatasetInput(one, [InputTag("mlflow.data.context", context)]) for one in datasets]


def _real(split: str, digest: str, items: int) -> Dataset:
    return _dataset(f"real pairs, {split}", digest, REAL / split, items)


def _dataset(name: str, digest: str, folder: Path, items: int | None = None) -> Dataset:
    source = json.dumps({"uri": folder.as_posix()})
    profile = None if items is None else json.dumps({"num_rows": items})
    return Dataset(name, digest[:_DIGEST_LENGTH], "local", source, profile=profile)


def headline(figures: Mapping[str, Any], metric: str) -> dict[str, float]:
    found = numbers(figures)
    return {name: found[name] for form in _HEADLINE if (name := form.format(metric)) in found}


def tables(figures: Mapping[str, Any]) -> dict[str, Table]:
    """`sets` has a row for each set that was scored, and `figures` one for each number."""
    sets = {name: numbers(found) for name, found in figures.items() if isinstance(found, Mapping)}
    return {
        "sets": [
            {"set": name, **{key: value for key, value in found.items() if "." not in key}}
            for name, found in sets.items()
        ],
        "figures": [
            {"set": name, "figure": key, "value": value}
            for name, found in sets.items()
            for key, value in found.items()
        ],
    }
