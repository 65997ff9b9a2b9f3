"""What every task in the catalog must do."""

import json

import numpy as np
import pytest

import rcc
from rcc import catalog
from rcc.data.shards.embeddings import read_embedding, write_embedding
from rcc.data.shards.store import shard_name

SHORT = {"rows": {"fewest": 150, "typical": 200, "most": 250}}
# Where a task is absent, the defaults of its simulator and of its first learner are used.
SIMULATORS = {"pairs": SHORT, "graph": SHORT | {"columns": (3, 5)}, "arrow": SHORT}
LEARNERS = {
    "pairs": {"n_features": 20, "n_estimators": 20},
    "graph": {"n_estimators": 20, "min_child_samples": 5},
    "arrow": {"n_estimators": 20, "min_child_samples": 5},
    "noise_form": {"rounds": 10},
    "lag": {"n_estimators": 20, "min_child_samples": 5},
}
# Each task stays on one worker, so that it is trained once.
TASKS = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in catalog.TASKS]


@pytest.fixture(scope="module", params=TASKS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def task(name):
    return catalog.task(name)


@pytest.fixture(scope="module")
def sample(name, task):
    simulator = task.simulator(**SIMULATORS.get(name, {}))
    return lambda numbers, split="train", seed=0: task.sample(simulator, numbers, seed, split)


@pytest.fixture(scope="module")
def model(name, task, sample):
    learner = next(key for key, recipe in catalog.LEARNERS.items() if recipe.task == name)
    model, corpus = rcc.make_learner(learner, **LEARNERS.get(name, {})), sample(range(30))
    featurizer = task.fit_featurizer(model.featurizer, corpus)
    model.fit_embedded(featurizer, task.embed(featurizer, corpus))
    return model.calibrate_embedded(task.embed(featurizer, sample(range(10), "calibration")))


@pytest.fixture(scope="module")
def shipped(name):
    return rcc.load(task=name)


@pytest.fixture
def digests(task, tmp_path):
    return lambda corpus: task.write_shard(corpus, tmp_path / "digested")


def test_a_seed_and_a_split_fix_a_corpus(sample, digests):
    assert len(sample(range(3, 7))) == 4
    first = digests(sample(range(3)))
    assert digests(sample(range(3))) == first
    assert len({first, digests(sample(range(3), seed=1)), digests(sample(range(3), "test"))}) == 3


def test_chunks_and_storage_change_nothing(task, sample, tmp_path, digests):
    folder = tmp_path / "train"
    parts = [
        task.write_shard(sample(numbers), folder / shard_name(number))
        for number, numbers in enumerate((range(2), range(2, 6)))
    ]
    assert digests(sample(range(6))) == b"".join(parts) == digests(task.read(folder))


def test_a_damaged_shard_is_named(task, tmp_path):
    (tmp_path / shard_name(0)).write_bytes(b"PAR1")
    with pytest.raises(rcc.InputError, match=shard_name(0)):
        task.read(tmp_path)


def test_examples_can_be_stored_and_score_a_trial(task, sample, model, tmp_path):
    examples = task.embed(model.featurizer_, sample(range(10), "validation"))
    width = len(model.featurizer_.get_feature_names_out())
    assert examples.forward.shape == examples.mirrored.shape == (len(examples.labels), width)
    ids = [str(number) for number in range(len(examples))]
    write_embedding(ids, examples, width, tmp_path / shard_name(0), task.labels)
    stored = read_embedding(tmp_path, width, labels=task.labels)
    np.testing.assert_array_equal(stored.forward, examples.forward)
    assert stored.labels.tolist() == examples.labels.tolist()
    assert 0 < task.validate(model.classifier_, stored).figures["log_loss"] < np.inf


def test_the_figures_are_json_and_agree_with_the_hits(task, sample, model):
    corpus = sample(range(10), "test")
    figures = json.loads(json.dumps(task.evaluate(model, corpus), allow_nan=False))
    low, high = figures[f"{task.metric}_interval"]
    assert 0 <= low <= figures[task.metric] <= high <= 1
    assert 0 <= figures["calibration_error"] <= 1
    assert 0 <= task.merit(figures) <= 1
    assert figures[task.metric] == pytest.approx(task.hits(model, corpus).mean)


def test_a_saved_model_answers_the_same(name, task, model, tmp_path):
    rcc.save(model, tmp_path)
    inputs = task.reference_inputs()
    assert inputs == json.loads(json.dumps(task.reference_inputs()))
    assert task.answer(rcc.load(tmp_path, task=name), inputs) == task.answer(model, inputs)


def test_a_bad_input_gets_a_reason_and_stops_no_other(task, shipped):
    good = task.reference_inputs()[0]
    bad = [{}, *(dict.fromkeys(good, value) for value in (None, "text", 1, [], [[1], {}]))]
    *refused, answer = json.loads(json.dumps(task.answer(shipped, [*bad, good]), allow_nan=False))
    assert len(refused) == len(bad) and all(one["reason"] for one in refused)
    assert task.scores([answer]) == task.scores(task.answer(shipped, [good]))


def test_mirroring_negates_the_scores_and_reordering_keeps_them(task, shipped):
    inputs = task.reference_inputs()
    scores = task.scores(task.answer(shipped, inputs))
    assert len(scores) == len(inputs) and any(scores)
    mirrored, reordered = task.mirror(inputs), task.reorder(inputs)
    assert mirrored or reordered
    if mirrored:
        assert task.scores(task.answer(shipped, mirrored)) == [-score for score in scores]
    if reordered:
        assert reordered != inputs
        assert task.scores(task.answer(shipped, reordered)) == pytest.approx(scores, abs=0.01)


@pytest.mark.parametrize("released", ["pairs", "graph", "arrow"])
def test_the_model_of_a_released_task_is_still_a_learner(released):
    assert isinstance(rcc.load(task=released), rcc.Learner)
