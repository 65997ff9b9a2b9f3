import json
from dataclasses import replace

import numpy as np
import pytest

import rcc
from rcc.data.corpus import Corpus
from rcc.data.series import beside_reversal
from rcc.errors import InputError
from rcc.models.store import bundled, restore
from rcc.simulate.processes import IRREVERSIBLE, REVERSIBLE, surrogate
from rcc.simulate.series import SeriesSimulator
from rcc.training.tasks.arrow import ArrowTask
from tests.conftest import ROOT

TASK = ArrowTask()
SHORT = SeriesSimulator(rows={"fewest": 200, "typical": 300, "most": 400})


def test_chunks_do_not_change_a_corpus(tmp_path):
    def digests(numbers):
        return TASK.write_shard(TASK.sample(SHORT, numbers, 3, "train"), tmp_path / "shard")

    assert digests(range(8)) == digests(range(3)) + digests(range(3, 8))


def test_held_out_families_stay_out_of_training():
    train, calibration, unseen = (
        set(SHORT.sample(300, split=split).families) for split in ("train", "calibration", "unseen")
    )
    assert not unseen & (train | calibration)
    assert calibration - train == set(SHORT.calibration_families)
    assert train | calibration | unseen == {*IRREVERSIBLE, *REVERSIBLE}


@pytest.mark.parametrize("family", REVERSIBLE)
def test_a_reversible_process_rises_as_it_falls(family):
    rng = np.random.default_rng(0)
    steps = [np.diff(REVERSIBLE[family](rng, 2300)[300:]) for _ in range(30)]
    skews = [np.mean(np.tanh(step / step.std()) ** 3) for step in steps]
    assert np.median(np.abs(skews)) < 0.01


def test_a_surrogate_keeps_the_values_and_the_memory_but_not_the_arrow(decays):
    values = decays(4000)
    twin = surrogate(np.random.default_rng(0), values)
    assert sorted(twin) == sorted(values)
    assert np.corrcoef(twin[1:], twin[:-1])[0, 1] == pytest.approx(0.8, abs=0.05)
    assert (np.diff(values) > 0).mean() < 0.42 < 0.47 < (np.diff(twin) > 0).mean() < 0.53


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"families": {"linaer": 1}}, "no 'linaer'"),
        ({"families": {"linear": 0}}, "positive weight"),
        ({"families": {"egarch": 1}}, "held out"),
        ({"rows": {"fewest": 20, "most": 900}}, "between 50"),
    ],
)
def test_bad_settings_are_refused(settings, reason):
    with pytest.raises(InputError, match=reason):
        SeriesSimulator.parse(settings, "params.yaml")


def test_a_shard_reads_back_exactly(tmp_path, decays):
    corpus = Corpus.concatenate([SHORT.sample(5), Corpus.of([beside_reversal(decays())], [1])])
    TASK.write_shard(corpus, tmp_path / "part-000000.parquet")
    read = TASK.read(tmp_path)
    np.testing.assert_array_equal(read.pairs.values, corpus.pairs.values)
    assert (read.pairs.ids, list(read.labels)) == (corpus.pairs.ids, list(corpus.labels))


def test_the_first_format_still_opens():
    corpus = TASK.read(ROOT / "tests" / "formats" / "arrow-1")
    assert list(corpus.labels) == ["forward", "backward", "independent"]
    assert corpus.pairs[0][0].tolist() == [step % 7 for step in range(50)]


def test_a_shard_that_breaks_a_rule_names_the_series(tmp_path, decays):
    for values, rule in (([1.0] * 60, "constant"), ([1, np.nan] * 30, "finite"), ([1, 2], "50")):
        corpus = Corpus.of([beside_reversal(np.array(values, float), "odd")], [1])
        with pytest.raises(InputError, match=f"series odd breaks a rule: .*{rule}"):
            TASK.write_shard(corpus, tmp_path / "shard")
    with pytest.raises(InputError, match="label must be one of"):
        TASK.write_shard(replace(SHORT.sample(1), labels=np.array(["confounded"])), tmp_path / "s")


@pytest.mark.parametrize(
    ("learner", "settings"), [("arrow", {}), ("arrow_paper", {"n_features": 20})]
)
def test_a_trained_model_is_symmetric_and_survives_saving(learner, settings, tmp_path):
    model, corpus = rcc.make_learner(learner, n_estimators=20, **settings), SHORT.sample(80)
    featurizer = TASK.fit_featurizer(model.featurizer, corpus)
    model.fit_embedded(featurizer, TASK.embed(featurizer, corpus[:60]))
    model.calibrate_embedded(TASK.embed(featurizer, corpus[60:]))
    rcc.save(model, tmp_path)
    inputs = TASK.reference_inputs()
    scores = TASK.scores(TASK.answer(model, inputs))
    mirrored = TASK.scores(TASK.answer(restore(tmp_path), TASK.mirror(inputs)))
    assert any(scores)
    assert mirrored == [-score for score in scores]


def test_the_bundled_model_is_right_on_new_series_of_its_families():
    corpus = SeriesSimulator().sample(120, split="test")
    figures = json.loads(json.dumps(TASK.evaluate(bundled("arrow"), corpus), allow_nan=False))
    assert figures["accuracy"] == pytest.approx(TASK.hits(bundled("arrow"), corpus).mean)
    assert figures["accuracy_interval"][0] > 0.7


def test_a_bad_input_stops_no_other():
    bad = [None, {}, {"series": "1,2"}, {"series": [[1]]}, {"series": [10**400]}, {"series": []}]
    answers = TASK.answer(bundled("arrow"), [*bad, TASK.reference_inputs()[1] | {"id": "good"}])
    assert [answer["verdict"] for answer in answers] == ["invalid"] * len(bad) + ["forward"]
    assert answers[-1]["id"] == "good"
    json.dumps(answers, allow_nan=False)


def test_series_that_the_first_release_served_are_still_served(decays):
    whole = np.round(100 * decays(400)).astype(int)
    values = whole.astype(float).tolist()
    same = [whole.tolist(), whole, whole.astype(np.float32), [*values, None], [*values, np.nan]]
    inputs = [{"series": values}, *({"series": one, "id": 7} for one in same)]
    first, *others = TASK.answer(bundled("arrow"), inputs)
    assert first["verdict"] == "forward"
    assert [(one["id"], one["score"]) for one in others] == [("7", first["score"])] * len(same)


@pytest.mark.parametrize("value", [True, "1.5"])
def test_a_served_value_that_is_no_number_is_not_taken_for_one(decays, value):
    (answer,) = TASK.answer(bundled("arrow"), [{"series": [*decays(400).tolist(), value]}])
    assert answer["verdict"] == "invalid"
