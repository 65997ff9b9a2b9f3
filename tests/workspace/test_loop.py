"""Follows the engineer's tutorial: serve, capture, label, retrain, compare and promote."""

import json
import re
import shlex
import threading
from contextlib import contextmanager

import httpx

from rcc.data.collections.capture import read_traffic
from rcc.ops.registry.versions import Registry
from tests.conftest import ROOT, real_table
from tests.workspace.conftest import Workspace, wait_until

PAGE = (ROOT / "docs/tutorial-engineer.md").read_text()


@contextmanager
def steady_client(address, pair):
    """Ask without a pause, and yield the status and model of each answer so far."""
    seen, stop = [], threading.Event()

    def ask():
        with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            while not stop.wait(0.1):
                try:
                    answer = client.post("/invocations", json={"inputs": [pair]})
                    seen.append((answer.status_code, answer.json()["predictions"][0]["model"]))
                except Exception as error:
                    seen.append((repr(error), None))

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield seen
    finally:
        stop.set()
        thread.join()


def test_a_challenger_learns_from_feedback_and_takes_over(environment, tmp_path):
    cars = real_table("datasets", "cars")
    blocks = re.findall(r"```sh\n(.*?)```", PAGE, re.S)[1:]
    commands = iter([shlex.split(line) for block in blocks for line in block.splitlines()])
    here = Workspace(tmp_path, environment)

    def step():
        return here.run(*next(commands))

    def day():
        model, _, counts = step().partition(" ")
        return model, json.loads(counts)

    step()
    here.root /= next(commands)[1]
    step()
    assert "pass  accuracy on held-out real pairs" in step()

    with here.serving(*next(commands)) as client:
        address = str(client.base_url)
        script = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
        (here.root / "users.py").write_text(script.replace("http://127.0.0.1:5001", address))
        champion, before = day()
        assert before.get("forward", 0) < 30 and before["backward"] > 100
        assert "rcc_drifted 1.0" in client.get("/metrics").text
        assert re.match("Drift: .*more wrong claims", step())

        step()
        challenger = re.search(r"(models:/rcc/\d+), the challenger", step())[1]
        wait_until(lambda: f'{{name="{challenger}"}}' in client.get("/metrics").text)
        assert day()[0] == champion
        wait_until(lambda: read_traffic(here.root / "traffic").records.shadow_model.count() == 200)

        pair = {"x": cars["speed"].tolist(), "y": cars["dist"].tolist()}
        with steady_client(address, pair) as seen:
            wait_until(lambda: seen)
            decision = step()
            wait_until(lambda: seen[-1][1] == challenger)
        assert set(seen) == {(200, champion), (200, challenger)}
        right = dict(re.findall(r"the (\w+) was right (\d+) and", decision))
        assert int(right["challenger"]) > 100 and int(right["champion"]) < 30

        model, after = day()
        assert model == challenger and after["forward"] > 100 and after.get("backward", 0) < 10
    assert next(commands, None) is None

    registry = Registry.open(here.root)
    (run,) = registry.client.search_runs([registry.tracker.experiment_id()], "tags.kind = 'drift'")
    assert run.data.metrics["drift.drifted"] == 1
    assert registry.client.list_artifacts(run.info.run_id, "plots")[0].path == "plots/drift.png"
