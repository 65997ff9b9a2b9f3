import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml

import rcc
from rcc.data.fingerprints import fingerprints, recognised
from rcc.data.pairs import Pair, Pairs
from rcc.data.real import BUNDLED_LABELS, harvest, read_labels
from rcc.data.shards.pairs import write_shard
from rcc.errors import InputError, InputWarning
from rcc.models.learner import simulated_half
from rcc.models.overlap import lacks_record, overlap_warning, trained_on
from rcc.training.own_data import train_on_own
from rcc.training.tasks.pairs.task import PairsTask
from tests.conftest import ROOT, real_table
from tests.files import write_pairs_file

FIRST_HALF = [True] * 30 + [False] * 30


def rounded(values):
    return np.array([float(f"{value:.5g}") for value in values])


DISGUISES = {
    "none": lambda x, y: (x, y),
    "swap": lambda x, y: (y, x),
    "units": lambda x, y: (1.8 * x + 32, y * 1e200),
    "sign": lambda x, y: (-x, y),
    "order": lambda x, y: (x[np.argsort(y)], np.sort(y)),
    "all, then rounded": lambda x, y: (rounded(y[::-1] / 2.54), rounded(-3.3 * x[::-1])),
}


@pytest.fixture(scope="module")
def whole(small_corpus):
    return small_corpus[:60]


@pytest.fixture(scope="module")
def folder(whole, tmp_path_factory):
    model = rcc.make_learner("reci").fit(whole.pairs[:30], whole.labels[:30])
    rcc.save(model, saved := tmp_path_factory.mktemp("half"))
    return saved


@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_half_that_a_model_trained_on_is_flagged(disguise, whole, folder):
    shown = [DISGUISES[disguise](*pair) for pair in whole.pairs]
    assert trained_on(rcc.load(folder), shown).tolist() == FIRST_HALF


@pytest.mark.parametrize("shape", ["noisy", "noiseless", "outlier", "experiment"])
def test_other_samples_of_one_distribution_are_not_flagged(shape):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 400, 100))
    x[:, 0] = 1e9 if shape == "outlier" else x[:, 0]
    x = np.tile([0.0, 1.0], (400, 50)) if shape == "experiment" else x
    pairs = Pairs(zip(x, x**3 + noise * (shape != "noiseless"), strict=True))
    assert recognised(fingerprints(pairs[:200]), pairs).tolist() == [True] * 200 + [False] * 200


def test_models_without_fingerprints_and_defective_pairs_raise_no_flag(whole, folder):
    for model in (rcc.load("reci"), rcc.load(ROOT / "tests/formats/model-1/hybrid"), len):
        assert trained_on(model, whole.pairs).tolist() == [False] * 60
    constant = replace(whole.pairs[0], values=0 * whole.pairs[0].values)
    assert not trained_on(rcc.load(folder), [constant, Pair.unreadable("1", "Damaged.")]).any()
    assert overlap_warning("mine", np.zeros(3, bool)) == ""


def test_calibrating_adds_pairs_and_fitting_again_forgets(whole, folder):
    model = rcc.load(folder).calibrate(whole.pairs[30:], whole.labels[30:])
    assert trained_on(model, whole.pairs).all()
    model.fit(whole.pairs[30:], whole.labels[30:])
    assert (~trained_on(model, whole.pairs)).tolist() == FIRST_HALF


def test_training_in_one_step_remembers_neither_test_nor_simulated_pairs(whole):
    model, outcome = train_on_own(whole, "reci", simulated=10, holdout=0.4, seed=0)
    kept = 60 - outcome["pairs"]["test"]
    assert trained_on(model, whole.pairs).sum() == len(model.fingerprints_) == kept < 60


def test_a_model_that_is_handed_on_recognises_no_private_pair(whole, folder, tmp_path):
    given = shutil.copytree(folder, tmp_path / "given")
    stored = (given / "manifest.json").read_text() + " ".join(np.load(given / "arrays.npz"))
    assert "fingerprints" not in stored and "sketches" not in stored
    with pytest.warns(InputWarning, match="learned from 30 private pairs"):
        assert not trained_on(rcc.load(given), whole.pairs).any()
    with pytest.raises(InputError, match="--reference"):
        rcc.drift(whole.pairs, model=given)
    write_shard(whole, path := tmp_path / "all.parquet")
    with pytest.warns(InputWarning, match="private pairs"):
        assert "may have been trained on" in str(rcc.drift(path, model=given, reference=path))
    records = shutil.copytree(folder.parent / ".rcc-private", tmp_path / ".rcc-private")
    assert all(path.stat().st_mode & 0o077 == 0 for path in records.glob("*.npz"))
    assert PairsTask().evaluate(rcc.load(given), whole)["trained_on_pairs"] == 30
    for path in records.glob("*.npz"):
        path.write_bytes(path.read_bytes()[:100])
    assert lacks_record(rcc.load(given))


def test_a_gate_set_may_share_no_pair_with_the_training(whole, folder, tmp_path):
    models = [rcc.load("reci"), rcc.load(folder)]
    path = write_pairs_file(tmp_path / "gate.csv", whole.pairs[30:], whole.labels[30:])
    assert len(PairsTask().read_gate_set(path, models)) == 30
    write_pairs_file(path, whole.pairs[29:], whole.labels[29:])
    with pytest.raises(InputError, match="only one of own_pairs"):
        PairsTask().read_gate_set(path, models)


def test_the_bundled_model_knows_its_real_pairs():
    """This also pins the arithmetic of fingerprints to that of stored models."""
    real_table("datasets", "cars")
    pairs = harvest(read_labels(BUNDLED_LABELS)[::400])[0].pairs
    assert trained_on(rcc.load(), pairs).all()
    assert not trained_on(simulated_half(rcc.load()), pairs).any()


def test_evaluate_flags_the_overlap(whole, folder, cli, tmp_path):
    path = write_pairs_file(tmp_path / "all.csv", whole.pairs, whole.labels)
    assert "trained on 30 of these 60 pairs" in cli("evaluate", path, "--model", folder)[1]
    assert (
        json.loads(cli("evaluate", path, "--model", folder, "--json")[1])["trained_on_pairs"] == 30
    )
    assert "trained on" not in cli("evaluate", path, "--model", "reci")[1]


def test_the_leaderboard_flags_the_overlap(folder, cli, tmp_path, monkeypatch):
    figures = {"accuracy": 0.9, "accuracy_interval": [0.8, 1]}
    sets = {"test": figures, "AN": figures | {"trained_on_pairs": 30}}
    (tmp_path / "results/reci").mkdir(parents=True)
    (tmp_path / "results/reci/metrics.json").write_text(json.dumps(sets))
    rcc.save(rcc.load(folder), tmp_path / "models/reci")
    settings = yaml.safe_load((ROOT / "params.yaml").read_text()) | {"learners": ["reci"]}
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(settings))
    monkeypatch.setattr("rcc.ops.workspace.find_root", lambda: tmp_path)
    monkeypatch.setattr("rcc.ops.pipeline.leaderboard._TIMED_PAIRS", 5)
    text = cli("leaderboard")[1]
    assert text.count("Warning") == 1 and "reci was trained on 30 of the pairs of AN" in text
    assert json.loads(cli("leaderboard", "--json")[1])[0]["sets"]["AN"]["trained_on_pairs"] == 30
