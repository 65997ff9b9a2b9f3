"""A stored model answers as it did when it was saved, or refuses to load."""

import hashlib
import json
import sys

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import rcc
from rcc import catalog, extend
from rcc.models import store
from rcc.models.classifiers import base
from rcc.models.classifiers.trees import Trees
from rcc.models.features import arrow as lags
from rcc.models.features import hybrid as hybrid
from rcc.models.features.base import probe_pairs, probe_series, probe_triples
from rcc.models.graph import edges
from rcc.models.store import BUNDLED, restore
from rcc.support.files import hash_value, read_json
from tests.conftest import ROOT

SAMPLES = ROOT / "tests/formats"
HYBRIDS = {
    "format 1": SAMPLES / "model-1/hybrid",
    "format 2": SAMPLES / "model-2/hybrid",
    "bundled": BUNDLED / "hybrid",
}
each_hybrid = pytest.mark.parametrize("folder", HYBRIDS.values(), ids=list(HYBRIDS))


def scale(monkeypatch, owner, name, factor=1.01):
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: factor * original(*arguments))


def change_measures(monkeypatch, change):
    """Stand in for an edit of the compiled code, by changing what it has computed."""
    original = hybrid.describe_pair

    def edited(*arguments):
        original(*arguments)
        arguments[-2][:] = change(arguments[-2])

    monkeypatch.setattr(hybrid, "describe_pair", edited)


def swap_sections(monkeypatch):
    order = np.arange(len(hybrid.NAMES))
    first, second = (np.char.startswith(hybrid.NAMES, start) for start in ("values_", "ranks_"))
    order[first], order[second] = order[second], order[first]
    change_measures(monkeypatch, lambda measures: measures[:, order])
    return order


@each_hybrid
def test_swapped_values_are_refused_with_the_cause_and_the_cure(folder, monkeypatch):
    swap_sections(monkeypatch)
    told = r"other values for xy_values_.* more\. It was saved by rcc-causal 0\.\d\.0 .*train it"
    with pytest.raises(rcc.InputError, match=told):
        rcc.load(folder)


@each_hybrid
def test_sections_swapped_with_their_names_are_refused(folder, monkeypatch):
    monkeypatch.setattr(hybrid, "NAMES", [hybrid.NAMES[i] for i in swap_sections(monkeypatch)])
    with pytest.raises(rcc.InputError, match="moved or renamed the features xy_values_"):
        rcc.load(folder)


@each_hybrid
def test_a_changed_constant_of_a_featurizer_is_refused(folder, monkeypatch):
    shift = 0.001 * (np.array(hybrid.NAMES) == "ranks_additive_cost")
    change_measures(monkeypatch, lambda measures: measures + shift)
    with pytest.raises(rcc.InputError, match="other values for xy_ranks_"):
        rcc.load(folder)


@each_hybrid
def test_a_changed_classifier_is_refused(folder, monkeypatch):
    scale(monkeypatch, Trees, "total")
    with pytest.raises(rcc.InputError, match="other probabilities"):
        rcc.load(folder)


@pytest.mark.parametrize("folder", ["model-1/arrow", "model-2/arrow"])
def test_a_changed_calibration_is_refused(folder, monkeypatch):
    scale(monkeypatch, base, "_terms")
    with pytest.raises(rcc.InputError, match="other probabilities"):
        rcc.load(SAMPLES / folder)


@pytest.mark.parametrize("version", ["model-1", "model-2"])
def test_featurizers_of_tables_and_series_are_checked(version, monkeypatch):
    scale(monkeypatch, lags, "entropy")
    with pytest.raises(rcc.InputError, match="LagFeatures computes other values for odd_ar1_entr"):
        rcc.load(SAMPLES / version / "arrow")
    monkeypatch.setattr(edges, "_FEWEST_ROWS", 1000)
    with pytest.raises(rcc.InputError, match="EdgeFeatures"):
        rcc.load(SAMPLES / version / "graph")


def test_a_saved_featurizer_is_checked(tmp_path, monkeypatch):
    rcc.save(hybrid.HybridFeatures().fit([]), tmp_path)
    restore(tmp_path)
    swap_sections(monkeypatch)
    with pytest.raises(rcc.InputError, match="other values"):
        restore(tmp_path)


@each_hybrid
def test_features_that_round_the_other_way_are_accepted(folder, monkeypatch):
    rounded = hybrid.rounded
    monkeypatch.setattr(hybrid, "rounded", lambda features: rounded(features + 1e-4))
    assert rcc.load(folder).name == "hybrid"


def test_a_change_to_a_part_that_the_model_lacks_is_accepted(monkeypatch):
    swap_sections(monkeypatch)
    assert rcc.load(SAMPLES / "model-1/rcc").name == "rcc"


def test_a_network_loads_without_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert rcc.load(SAMPLES / "model-1/ncc").name == "ncc"


def test_each_released_featurizer_and_classifier_has_a_record():
    recipes = map(catalog.recipe, read_json(SAMPLES / "interface-1.json")["learners"])
    used = {name for recipe in recipes for name in (recipe.featurizer, recipe.classifier)}
    # Two learners have since moved on to a subclass of their featurizer.
    for name in used - {"precision_free", "searched_edges"} | {"hybrid", "edges"}:
        recorded = store.read_record(name)[1]
        assert recorded["featurizers"] or recorded["answer"]


def test_the_probes_inputs_never_change():
    inputs = probe_pairs(), probe_triples(), probe_series()
    digest = hashlib.sha256(b"".join(pairs.values.astype("<f8").tobytes() for pairs in inputs))
    assert digest.hexdigest()[:16] == "a1236f1844538f7a"


class Spreads(extend.PerPairFeaturizer):
    """A plugin's featurizer."""

    names, power = ("spread", "middle"), 1

    def measure_names(self):
        return self.names

    def describe(self, pair):
        return np.array([[np.ptp(column) ** self.power, np.median(column)] for column in pair])


class Fussy(Spreads):
    def describe(self, pair):
        if pair.rows < 150:
            raise rcc.InputError("Too few rows.")
        return super().describe(pair)


class Unsteady(Spreads):
    calls = 0

    def describe(self, pair):
        Unsteady.calls += 1
        return super().describe(pair) + Unsteady.calls


class OfAnotherTask(BaseEstimator):
    """It has no probe."""

    names = ("a", "b", "c", "d", "e", "f")

    def get_feature_names_out(self):
        return np.array(self.names)


@pytest.fixture
def save_plugin(small_corpus, tmp_path, monkeypatch):
    for part in (Spreads, Fussy, Unsteady, OfAnotherTask):
        monkeypatch.setitem(catalog.COMPONENTS, part.__name__, f"{__name__}:{part.__name__}")

    def save(featurizer, version=2):
        model = rcc.Learner(Spreads(), catalog.make_classifier("rcc", n_estimators=3))
        model.fit(small_corpus.pairs[:40], small_corpus.labels[:40])
        model.featurizer_ = featurizer
        rcc.save(model, tmp_path)
        if version == 1:
            manifest = read_json(tmp_path / "manifest.json") | {"format_version": 1}
            del manifest["self_check"], manifest["checksum"]
            manifest["checksum"] = hash_value(manifest)
            (tmp_path / "manifest.json").write_text(json.dumps(manifest))
        rcc.load(tmp_path)
        return tmp_path

    return save


def test_a_plugins_values_are_checked(save_plugin, monkeypatch):
    folder = save_plugin(Spreads().fit([]))
    monkeypatch.setattr(Spreads, "power", 2)
    with pytest.raises(rcc.InputError, match="for xy_spread, yx_spread, difference_spread"):
        rcc.load(folder)


@pytest.mark.parametrize("version", [1, 2])
def test_a_plugins_names_are_checked(save_plugin, version, monkeypatch):
    folder = save_plugin(Spreads().fit([]), version)
    monkeypatch.setattr(Spreads, "names", ("middle", "spread"))
    with pytest.raises(rcc.InputError, match="moved or renamed"):
        rcc.load(folder)


@pytest.mark.parametrize("version", [1, 2])
def test_a_plugins_width_is_checked(save_plugin, version, monkeypatch):
    folder = save_plugin(OfAnotherTask(), version)
    monkeypatch.setattr(OfAnotherTask, "names", tuple("abcdefg"))
    with pytest.raises(rcc.InputError, match="7 features where it had 6"):
        rcc.load(folder)


@pytest.mark.parametrize("featurizer", [Fussy(), Unsteady(), OfAnotherTask()], ids=repr)
def test_without_a_usable_probe_the_classifier_is_still_checked(
    save_plugin, featurizer, monkeypatch
):
    folder = save_plugin(featurizer)
    total = Trees.total
    monkeypatch.setattr(Trees, "total", lambda trees, features: total(trees, features) + 0.1)
    with pytest.raises(rcc.InputError, match="other probabilities"):
        rcc.load(folder)
