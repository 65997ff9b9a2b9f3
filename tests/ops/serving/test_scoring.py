import asyncio
import json
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import create_model

import rcc
from rcc import catalog
from rcc.data.collections.capture import CaptureWriter, read_traffic
from rcc.data.pairs import Pair, Pairs
from rcc.ops.serving.capture import Capture
from rcc.ops.serving.limits import Limits, RefusalError, parse_inputs
from rcc.ops.serving.pool import Answered, Pool
from rcc.ops.serving.scoring import Scorer
from rcc.training.tasks.pairs.task import PairsTask

TASKS = ["pairs", "graph", "arrow", "lag", "noise_form"]
KEYS = ["x", "y", "time", "group", "adjust", "series", "columns", "categorical", "tiers", "id"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=8,
)


def scorer(task):
    scorer = Scorer(Limits(), 0.7)
    scorer.load(pickle.dumps(rcc.load(task=task)), [], sys.path)
    return scorer


def body(*inputs):
    return json.dumps({"inputs": inputs}).encode()


def table(rows, width):
    return {"columns": {f"c{n}": [0.5] * rows for n in range(width)}}


@pytest.mark.parametrize("name", TASKS)
def test_joined_requests_keep_their_own_answers_and_ids(name):
    task = catalog.task(name)
    first, second = task.reference_inputs()[:2]
    requests = {1: [first, {"id": "bad"}], 2: [second | {"id": "mine"}, first]}
    replies = scorer(name).take({n: body(*inputs) for n, inputs in requests.items()}).replies
    answers = {n: json.loads(reply)["predictions"] for n, reply in replies.items()}
    assert [answer["id"] for n in (1, 2) for answer in answers[n]] == ["1", "bad", "mine", "2"]
    alone = task.answer(rcc.load(task=name), requests[2])
    assert task.scores(answers[2]) == pytest.approx(task.scores(alone), abs=1e-9)


@pytest.mark.parametrize("name", TASKS)
def test_an_unknown_key_is_refused_by_name_and_a_long_id_is_never_replaced(name):
    good = catalog.task(name).reference_inputs()[0]
    changes = [{"ajust": [1]}, {"adjusted_for": None}, {"id": "q" * 1001}, {"id": ["q"]}]
    inputs = [good | change for change in [*changes, {"id": "q" * 1000}]]
    worker = scorer(name)
    results = [result for item in inputs for result in worker.take({1: body(item)}).results]
    *refused, answered = (answer for answer, _ in results)
    assert [one["reason"].split(":")[0] for one in refused] == ["ajust", "adjusted_for", "id", "id"]
    assert (refused[2]["id"], answered["id"]) == ("q" * 1001, "q" * 1000)
    assert not (answered["reason"] or "").startswith("id")
    assert not any(pair for _, pair in results[:4])


def test_an_unknown_key_is_refused_beside_a_design_and_through_mlflows_input_type():
    task = PairsTask()
    item = task.reference_inputs()[0] | {"time": list(range(200)), "ajust": []}
    (answer,) = task.answer(rcc.load(), [dict(task.input_type(**item))])
    assert answer["verdict"] == "invalid" and answer["reason"].startswith("ajust: unknown key")


def test_a_task_that_only_declares_a_typed_input_has_unknown_keys_refused(monkeypatch):
    worker = scorer("pairs")
    monkeypatch.setattr(PairsTask, "input_type", create_model("Typed", readings=(list, ...)))
    monkeypatch.setattr(PairsTask, "answer_with_pairs", lambda *_: [({"rises": 1}, None)] * 2)
    reply = worker.take({1: body({"readings": [], "id": 7}, {"readings": [], "lag": 1})}).replies[1]
    answered, refused = json.loads(reply)["predictions"]
    assert answered == {"rises": 1}
    assert refused == {"id": "2", "reason": "lag: unknown key. The keys are readings, id."}


def test_one_requests_failure_is_no_others(monkeypatch):
    worker, answer = scorer("pairs"), PairsTask.answer_with_pairs

    def fragile(self, model, inputs):
        assert not any("poison" in item for item in inputs)
        return answer(self, model, inputs)

    monkeypatch.setattr(PairsTask, "answer_with_pairs", fragile)
    step = worker.take({1: body({}), 2: body({"poison": 1}), 3: body({})})
    assert step.replies[2].status == 500 and len(step.results) == 2
    assert step.replies[1] == step.replies[3] and b"invalid" in step.replies[1]


def test_a_worker_holds_one_long_request_and_answers_short_ones_between_its_steps():
    worker, long = scorer("pairs"), body(*[{}] * 200)
    step = worker.take({1: long, 2: long, 3: body({})})
    assert (step.begun, list(step.replies)) == (1, [3])
    assert not worker.advance().replies
    assert list(worker.take({4: body({})}).replies) == [4]
    assert len(json.loads(worker.advance().replies[1])["predictions"]) == 200


class LocalWorker:
    is_alive = True

    def __init__(self):
        self.scorer, self.calls = scorer("pairs"), []

    async def use(self, model):
        self.model = model

    async def call(self, method, *arguments, is_wanted=None):
        self.calls.append(method)
        await asyncio.sleep(0)
        return getattr(self.scorer, method)(*arguments)


def test_a_worker_for_short_requests_hands_long_ones_over():
    short, full, model = LocalWorker(), LocalWorker(), rcc.load()
    pool = Pool([short, full], lambda: model, Limits(), lambda _: None, short_only=[short])
    bodies = [body(*[{}] * 200), body({}), body({"padding": "x" * 2**20}), body(*[{}] * 201)]

    async def answer_all():
        replies = asyncio.gather(*map(pool.submit, bodies))
        running = asyncio.create_task(pool.run())
        try:
            return await asyncio.wait_for(replies, 60)
        finally:
            running.cancel()

    counts = [len(json.loads(reply)["predictions"]) for reply in asyncio.run(answer_all())]
    assert counts == [200, 1, 1, 201]
    assert short.calls == ["take"] and "advance" in full.calls


@pytest.mark.parametrize(
    ("name", "item", "count", "fits"),
    [
        ("pairs", {"x": [0.5] * 1000, "y": [0.5] * 1000}, 1000, True),
        ("pairs", {"x": ["a"] * 300, "y": ["b"] * 300}, 1000, True),
        ("pairs", {"x": [0.5] * 10**6, "y": [0.5] * 10**6}, 1, True),
        ("pairs", {"x": [1] * 3 * 10**6, "y": [1] * 3 * 10**6}, 1, False),
        (
            "pairs",
            {"x": [1] * 9000, "y": [], "adjust": [list(map(str, range(9000)))] * 20},
            1,
            False,
        ),
        ("pairs", {"x": [1], "y": [1], "adjust": [["a"] * 10**5]}, 1, False),
        ("graph", table(10_000, 50), 1, True),
        ("graph", table(500, 10), 100, True),
        ("graph", table(50, 51), 1000, True),
        ("graph", table(50, 50), 1000, False),
        ("graph", table(50, 5) | {"tiers": [1] * 10**6}, 1, False),
        ("arrow", {"series": [0.5] * 10**6}, 1, True),
        ("arrow", {"series": ([0.5] * 50 + [None]) * 20_000}, 1, False),
        ("lag", dict.fromkeys(["x", "y", "time"], [1] * 2 * 10**6), 1, False),
        ("noise_form", dict.fromkeys("xy", [1] * 3 * 10**6), 1, False),
    ],
    ids=lambda value: "" if isinstance(value, dict) else None,
)
def test_the_default_limits_admit_ordinary_requests_and_refuse_dear_ones(name, item, count, fits):
    costs = [catalog.task(name).cost(item)] * count
    if fits:
        Limits().check(costs)
    else:
        with pytest.raises(RefusalError, match="--max-"):
            Limits().check(costs)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(KEYS), JSON, max_size=4))
def test_any_object_has_a_cost(item):
    for name in TASKS:
        cost = catalog.task(name).cost(item)
        assert 0 < cost.seconds < 1 and 0 <= cost.bytes < 1e8


def test_brackets_in_texts_are_not_counted_as_lists():
    cells = ['[0, 10) \\ "{'] * 140_000
    assert parse_inputs(body({"x": cells}), Limits()) == [{"x": cells}]


def test_a_share_of_ids_is_captured_and_always_the_same(tmp_path):
    capture = Capture(CaptureWriter(tmp_path), rate=0.25)
    pairs = Pairs(Pair(np.eye(2), str(n % 400)) for n in range(800))
    answer = {"model": "m", "verdict": "undecided", "score": 0, "unfamiliar": False}
    answers = [answer | {"id": pair.id} for pair in pairs]
    capture.watch(Answered(None, answers, pairs, answers))
    capture.label({}).result()
    capture.close()
    counts = read_traffic(tmp_path).records.id.value_counts()
    assert 75 < len(counts) < 125 and set(counts) == {2}
