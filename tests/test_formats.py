"""What users stored with a release must open in every later one. Never regenerate these samples."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import rcc
from rcc import catalog
from rcc.data.collections.capture import read_traffic
from rcc.data.collections.snapshots import latest_snapshots, read_snapshot
from rcc.data.shards.embeddings import read_embedding
from rcc.data.shards.pairs import read_corpus
from rcc.models.overlap import trained_on
from rcc.ops.pipeline.params import check_learners, load_params
from rcc.ops.registry.history import history
from rcc.ops.registry.policy import read_limits
from rcc.ops.registry.versions import Registry
from rcc.support.files import read_json
from tests.released import unpack_workspace

SAMPLES = Path(__file__).parent / "formats"
SCORES = read_json(SAMPLES / "scores.json")


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(SAMPLES / "corpus-1")


def test_corpus(corpus):
    assert [pair.rows for pair in corpus.pairs] == [48, 72, 65, 54, 65]
    assert corpus.labels[:3].tolist() == ["backward", "confounded", "independent"]
    assert "categorical" in corpus.pairs[4].kinds


def test_noise_form_corpus():
    stored = catalog.task("noise_form").read(SAMPLES / "noise_form-1")
    assert stored.forms.tolist() == ["post_additive", "post_multiplicative"]
    assert list(stored.pairs.ids) == ["sum", "product"]
    x = np.arange(1.0, 31)
    np.testing.assert_array_equal(stored.pairs[0].values.T, [x, x + x % 3])
    np.testing.assert_array_equal(stored.pairs[1].values.T, [x, x * (x % 3)])


def test_lag_corpus():
    series, panel = catalog.task("lag").read(SAMPLES / "lag-1")
    assert (series.id, series.label, series.lag, series.family) == ("series", "forward", 2, "shift")
    assert (panel.id, panel.label, panel.lag) == ("panel", "independent", 0)
    rows = np.arange(40.0)
    np.testing.assert_array_equal([series.x, series.y], [rows**2 % 7, (rows - 2) ** 2 % 7])
    np.testing.assert_array_equal([series.time, series.group], [rows, 0 * rows])
    np.testing.assert_array_equal([panel.time, panel.group], [rows % 10, rows // 10])


def test_embedding(corpus):
    featurizer = rcc.load(SAMPLES / "model-1/rcc").featurizer_
    stored = read_embedding(SAMPLES / "embedding-1", 18)
    np.testing.assert_allclose(stored.forward, featurizer.transform(corpus.pairs), atol=1e-4)


@pytest.mark.parametrize("name", ["rcc", "hybrid"])
def test_model(corpus, name):
    scores = rcc.load(SAMPLES / "model-1" / name).causation_score(corpus.pairs)
    np.testing.assert_allclose(scores, SCORES[name], atol=1e-3)


def test_a_capture_that_a_released_server_wrote(tmp_path):
    """Its champion was version 1 of `workspace-2`, and its shadow version 2."""
    traffic = read_traffic(SAMPLES / "capture-served-1")
    answers, records = read_json(SAMPLES / "capture-served-1.json"), traffic.records
    assert traffic.pairs.ids == [answer["id"] for answer in answers]
    assert records.verdict.tolist() == [answer["verdict"] for answer in answers]
    assert records.score.tolist() == [answer["score"] for answer in answers]
    # The sixth label was corrected.
    assert records.relation.fillna("").tolist() == ["forward", "backward"] * 3 + ["", ""]
    assert (traffic.pairs[6].kinds[0], traffic.pairs[7].dropped_rows) == ("categorical", 1)
    models = unpack_workspace(tmp_path, "workspace-2") / "models"
    for learner, scores in (("rcc", records.score), ("hybrid", records.shadow_score)):
        found = rcc.load(models / learner).causation_score(traffic.pairs)
        np.testing.assert_allclose(found, scores, atol=1e-6)


def test_snapshots_and_the_private_record_of_a_model_that_learned_from_one(corpus):
    folder = SAMPLES / "private-1"
    stored = read_snapshot(folder / latest_snapshots(folder)["traffic"])
    assert sorted(stored.labels) == ["confounded", "forward"]
    model = rcc.load(folder / "model")
    assert trained_on(model, [*stored.pairs, corpus.pairs[0]]).tolist() == [True, True, False]


def test_settings(tmp_path):
    params = load_params(SAMPLES / "settings-1/params.yaml")
    check_learners(params)
    assert (params.learners, params.simulate.pairs.train) == (["rcc", "hybrid"], 12000)
    root = shutil.copytree(SAMPLES / "settings-1", tmp_path / "workspace")
    (root / "registry").mkdir()
    (root / "policy.yaml").rename(root / "registry/policy.yaml")
    limits = read_limits(root, "pairs")
    assert limits.max_drop == 0.04 and "max_drop" in limits.model_fields_set


def test_settings_of_the_second_format():
    params = load_params(SAMPLES / "settings-2/params.yaml")
    check_learners(params)
    assert (params.learners, params.simulate.pairs.train) == (["rcc", "hybrid"], 12000)


def test_registry(corpus, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    root = shutil.copytree(SAMPLES / "registry-1", tmp_path / "workspace")
    with closing(sqlite3.connect(root / "mlflow.db")) as database:
        database.executescript(gzip.decompress((root / "mlflow.sql.gz").read_bytes()).decode())
    registry = Registry.open(root)
    scores = registry.load("models:/rcc@champion").causation_score(corpus.pairs)
    np.testing.assert_allclose(scores, SCORES["rcc"], atol=1e-3)
    assert [move["reason"] for move in history(registry, "rcc")] == ["a sample"]
