import json
import re
import time
from unittest.mock import Mock

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import rcc
from rcc.data.collections.capture import CaptureWriter, read_traffic
from rcc.data.collections.reading import read_labelled
from rcc.ops.serving.contract import describe
from tests.conftest import ROOT
from tests.ops.serving.test_process import wait_for

pytestmark = pytest.mark.xdist_group("served")


def sent(seed, rows=200, **more):
    x, noise = np.random.default_rng(seed).uniform(-1, 1, (2, rows)).round(4)
    return {"x": x.tolist(), "y": (x**2 + noise / 10).tolist(), **more}


def ask(served, *inputs):
    response = served.client.post("/invocations", content=json.dumps({"inputs": inputs}))
    assert response.status_code == 200, response.text
    return response.json()["predictions"]


def label(served, **relations):
    labels = [{"id": id, "relation": relation} for id, relation in relations.items()]
    return served.client.post("/feedback", json={"labels": labels}).json()


def metrics(served):
    families = text_string_to_metric_families(served.client.get("/metrics").text)
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in families
        for sample in family.samples
    }


BAD_BODIES = [
    (b"", 400),
    (b'{"inputs": [{"x": [SECRET', 400),
    (b'{"SECRET": []}', 400),
    (b'{"inputs": ["SECRET"]}', 400),
    (b"[" * 5000, 400),
    (b'{"inputs": [' + b"1," * 700_000 + b"1]}", 400),
    (b'{"inputs": [' + b"{}," * 200 + b"{}]}", 413),
    (b'{"inputs": [{"x": [' + b"[]," * 300_000 + b"1]}]}", 413),
    (json.dumps({"inputs": [{"x": ["SECRET" * 10**4] + ["a"] * 10**4, "y": []}]}), 413),
    (json.dumps({"inputs": [{"x": ["SECRET"], "y": ["a"]}] * 200}), 413),
    (b"SECRET" * 300_000, 413),
    (iter([b"SECRET" * 150_000] * 2), 413),
]


@pytest.mark.parametrize(("body", "status"), BAD_BODIES, ids=range(len(BAD_BODIES)))
def test_a_bad_body_gets_a_short_refusal_that_does_not_echo_it(served, body, status):
    response = served.client.post("/invocations", content=body)
    assert response.status_code == status
    assert len(response.text) < 200 and "SECRET" not in response.text


@pytest.mark.parametrize(
    ("route", "content", "named"),
    [
        ("/invocations", {"inputs": [], "params": {"threshold": 0.9}}, "params: unknown key"),
        ("/feedback", {"labels": [], "lables": []}, "lables: unknown key"),
        ("/feedback", {"labels": [{"id": 1, "relation": 1, "wieght": 2}]}, "labels.0.wieght: "),
        ("/feedback", {"labels": [{"id": "q" * 1001, "relation": 1}]}, "labels.0.id: "),
    ],
)
def test_a_refusal_names_the_faulty_key(served, route, content, named):
    response = served.client.post(route, json=content)
    assert response.status_code == 400 and response.json()["message"].startswith(named)


def test_a_server_with_workers_is_ready_and_names_its_versions(served):
    assert served.client.get("/ready", headers={"Authorization": ""}).status_code == 200
    assert served.client.get("/version").json() == {
        "version": rcc.__version__,
        "task": "pairs",
        "model": ask(served, {})[0]["model"],
    }


def test_every_metric_that_an_alert_reads_is_served_and_every_failure_has_an_alert(served):
    label(served)
    ask(served)
    rules = (ROOT / "deploy/alerts.yaml").read_text()
    assert set(re.findall(r"rcc_\w+", rules)) <= {name.split()[0] for name in metrics(served)}
    for name, *outcome in map(str.split, metrics(served)):
        if re.search("(failures|failures_total|restarts)$", name):
            assert name in rules
        # The shadow drops pairs by design, to spare the workers.
        if outcome in (["failed"], ["full"]) and name.endswith("_total"):
            assert re.search(rf"{name}{{outcome=[^}}]*{outcome[0]}", rules)
    watched = "|".join(re.findall(r'rcc_requests_total{status=~?"(.*?)"', rules))
    statuses = describe("pairs")["paths"]["/invocations"]["post"]["responses"]
    assert [status for status in statuses if not re.fullmatch(watched, status)] == ["200"]


def test_each_pair_has_its_own_status_and_the_metrics_count_them(served, parabola):
    good = {"x": parabola[0].tolist(), "y": [None, float("nan"), *parabola[1][2:]]}
    strange = {"x": [0] * 598 + [1, 2], "y": [1] + [0] * 598 + [3]}
    bad = [{"x": [1]}, {"x": [[1], {}], "y": [1, 2]}, {"x": "ab", "y": 5}]
    bad.append({"x": [], "y": [], "time": []})
    before = metrics(served)
    answers = ask(served, good, strange, *bad, {"x": [10**400, 1], "y": [1, 1]})
    assert [a["verdict"] for a in answers] == ["forward", "undecided", *["invalid"] * 5]
    assert answers[0]["dropped_rows"] == 2
    grown = {name: value - before.get(name, 0) for name, value in metrics(served).items()}
    assert (grown["rcc_unfamiliar_answers_total"], grown["rcc_answers_total invalid"]) == (1, 5)
    assert ask(served) == []


def test_a_long_request_is_answered_as_the_library_does_with_ids_or_positions(served):
    inputs = [sent(seed, 60) for seed in range(150)]
    inputs[1]["id"], inputs[140]["id"] = "größe", 7
    answers = ask(served, *inputs)
    assert [answers[n]["id"] for n in (0, 1, 140, 149)] == ["1", "größe", "7", "150"]
    verdicts = rcc.infer_all([(item["x"], item["y"]) for item in inputs])
    assert [answer["score"] for answer in answers] == [verdict.score for verdict in verdicts]


def test_random_walks_move_the_gauges(served):
    walks = np.random.default_rng(0).normal(size=(200, 2, 100)).cumsum(axis=2).round(2)
    ask(served, *({"x": x, "y": y} for x, y in walks.tolist()))
    gauges = metrics(served)
    assert gauges["rcc_unfamiliar_share"] >= gauges["rcc_dependent_rows_share"] > 0.4


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic open sesame"])
def test_the_token_guards_all_but_the_probes(served, header):
    client, headers = served.client, {"Authorization": header}
    assert client.post("/invocations", json={"inputs": []}, headers=headers).status_code == 401
    assert client.post("/feedback", json={"labels": []}, headers=headers).status_code == 401
    assert client.get("/metrics", headers=headers).status_code == 401
    assert client.get("/version", headers=headers).status_code == 401
    assert client.get("/ping", headers=headers).status_code == 200


def test_labels_reach_the_pairs_just_answered(served):
    timed = sent(3, id="timed", time=list(range(200)))
    answers = ask(served, sent(1, id="a"), sent(2, id="b"), timed, {"id": "bad"}, sent(4))
    assert label(served, a="forward", b=-1, timed=1, bad=1, **{"5": 1}) == {
        "added": 2,
        "corrected": 0,
        "unchanged": 0,
        "unknown": ["timed", "bad", "5"],
    }
    again = label(served, a="Forward", b="confounded")
    assert (again["unchanged"], again["corrected"]) == (1, 1)
    corpus = read_labelled(served.folder)
    assert (corpus.pairs.ids, corpus.labels.tolist()) == (["a", "b"], ["forward", "confounded"])
    assert corpus.pairs[1][1].tolist() == sent(2)["y"]
    scores = read_traffic(served.folder, last=3).records.score
    assert scores.tolist() == [answers[n]["score"] for n in (0, 1, 4)]


@pytest.mark.parametrize(
    "faulty", [1, {}, {"id": "c"}, {"id": "c", "relation": "SECRET"}, {"id": [], "relation": 1}]
)
def test_one_faulty_label_refuses_them_all(served, faulty):
    ask(served, sent(5, id="c"))
    response = served.client.post(
        "/feedback", json={"labels": [{"id": "c", "relation": 1}, faulty]}
    )
    assert response.status_code == 400 and "SECRET" not in response.text
    assert read_traffic(served.folder, last=1).records.relation.isna().all()


def test_contradictory_labels_are_refused(served):
    ask(served, sent(5, id="both"))
    labels = [{"id": "both", "relation": relation} for relation in (1, "forward", -1)]
    response = served.client.post("/feedback", json={"labels": labels})
    assert response.status_code == 409 and response.json()["message"].startswith("labels.2: ")
    assert read_traffic(served.folder, last=1).records.relation.isna().all()


def test_a_label_does_not_reach_the_first_question_after_a_second_that_is_not_kept(served):
    first = sent(8, id="twice")
    ask(served, first)
    ask(served, first | {"x": first["y"], "y": first["x"], "time": list(range(200))})
    assert label(served, twice=1)["unknown"] == ["twice"]


def test_the_shadow_answers_unseen(served):
    item = sent(6, id="shadowed")
    (answer,) = ask(served, item)
    for _ in range(1200):
        record = read_traffic(served.folder, last=1).records.iloc[0]
        if record.id == "shadowed" and isinstance(record.shadow_model, str):
            break
        time.sleep(0.1)
    own = rcc.infer(item["x"], item["y"], model=rcc.load("reci"))
    assert (record.shadow_model, record.shadow_score) == (own.model, own.score)
    assert record.model == answer["model"] != own.model


def test_shadow_answers_that_cannot_be_stored_count_as_failed(served, monkeypatch):
    monkeypatch.setattr(CaptureWriter, "add_shadow", Mock(side_effect=OSError))
    ask(served, sent(9))
    wait_for(lambda: metrics(served)["rcc_shadowed_total failed"])


def test_a_broken_folder_fails_labels_but_no_request(served):
    before = metrics(served)
    assert before["rcc_captured_total failed"] == before["rcc_labels_total failed"] == 0
    served.folder.rename(served.folder.with_name("moved away"))
    served.folder.touch()
    assert ask(served, sent(7, id="lost"))[0]["id"] == "lost"
    assert "could not be stored" in label(served, lost=1)["message"]
    after = metrics(served)
    assert after["rcc_captured_total failed"] >= 1
    assert after["rcc_labels_total failed"] == after["rcc_feedback_requests_total 503"] == 1
    served.folder.unlink()
    ask(served, sent(7, id="found"))
    assert label(served, found=1)["added"] == 1


@pytest.mark.parametrize(
    "flags",
    ["--workers 0", "--shadow", "--capture-rate 0.5", "--capture-rate 2 --capture traffic"],
)
def test_senseless_flags_are_refused(cli, flags):
    code, _, errors = cli("serve", "--model", "reci", *flags.split())
    assert code == 2 and flags.split()[0] in errors
