"""A store on each database, with small versions that are quick to promote."""

from copy import deepcopy
from itertools import count

import pytest
from mlflow.entities import ViewType

import rcc
from rcc.ops.registry import promotion
from rcc.ops.registry.gates import FILES_TAG, check_files, files_hash
from rcc.ops.registry.history import history
from rcc.ops.registry.versions import CHALLENGER, CHAMPION, SAVED_MODEL, Registry

_NAMES = (f"rcc-case{number}" for number in count())


class Shelf(Registry):
    """A registry whose task has a registered model of its own, so that tests can share a store."""

    def __init__(self, tracker, folders):
        super().__init__(tracker)
        self.name, self._folders = next(_NAMES), folders

    def name_of(self, task):
        return self.name

    def add(self, model):
        """Register one of the trained models as the challenger, and return its version."""
        if not self.registered_model(self.name):
            self.client.create_registered_model(self.name)
        folder = self._folders[model]
        tags = {FILES_TAG: files_hash(folder)}
        version = self.client.create_model_version(self.name, folder.as_uri(), tags=tags).version
        self.client.set_registered_model_alias(self.name, CHALLENGER, version)
        return int(version)

    def promote_new(self, *models):
        for model in models:
            self.add(model)
            assert promotion.promote(self).outcome == "promoted"

    def champion(self):
        version = self.aliased(CHAMPION, self.name)
        return int(version.version) if version else None

    def moves(self):
        return [(m["action"], m["previous"], m["version"]) for m in history(self, self.name)]

    def collect_garbage(self):
        """Remove this model's deleted experiments for good, as `mlflow gc` does."""
        mine = f"name LIKE '{self.name} %'"
        for found in self.client.search_experiments(ViewType.DELETED_ONLY, filter_string=mine):
            self.client._tracking_client.store._hard_delete_experiment(found.experiment_id)


@pytest.fixture(scope="session")
def model_folders(small_model, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("version") for _ in range(4)]
    for number, folder in enumerate(folders):
        model = deepcopy(small_model)
        model.info_ |= {"name": f"model {number}"}
        rcc.save(model, folder / SAVED_MODEL)
    return folders


@pytest.fixture(
    scope="session", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.system)]
)
def store(request, tmp_path_factory):
    """A workspace's folder, and its value of MLFLOW_TRACKING_URI."""
    uri = request.getfixturevalue("new_database")() if request.param == "postgresql" else ""
    # Each of these marks means something else in an address.
    return tmp_path_factory.mktemp("store") / "why? 100%25 #é" / "workspace", uri


@pytest.fixture
def registry(store, monkeypatch):
    root, uri = store
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    return Registry.open(root)


@pytest.fixture
def new_shelf(registry, model_folders, monkeypatch):
    """Only the first gate runs. The others take seconds, and have their tests in a workspace."""
    monkeypatch.setattr(
        promotion, "run_gates", lambda shelf, task, new, *_: [check_files(shelf, new)] * 2
    )
    monkeypatch.setattr(promotion, "compare_versions", lambda *_: ([], []))
    return lambda: Shelf(registry.tracker, model_folders)


@pytest.fixture
def shelf(new_shelf):
    return new_shelf()
