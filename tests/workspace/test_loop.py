"""Follows the engineer's tutorial: serve, capture, label, retrain, promote, refuse and erase."""

import json
import re
import shutil
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from rcc.data.collections.capture import read_traffic
from rcc.ops.registry.versions import Registry
from rcc.support.settings import read_yaml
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


def traces_of(pairs):
    """Return a pattern for the pairs' ids, and for a value or two as they would be written."""
    found = []
    for pair in pairs:
        values = pair.values[5:7, 0]
        found += [pair.id.encode(), values[:1].tobytes(), values.astype(np.float32).tobytes()]
        found.append(repr(float(values[0]))[:14].encode())
    return re.compile(b"|".join(map(re.escape, found)))


def holding(traces, *places):
    found = []
    for path in (path for top in places for path in (top, *top.rglob("*")) if path.is_file()):
        parts = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                parts += [archive.read(name) for name in archive.namelist()]
        found += [path] * any(map(traces.search, parts))
    return found


def assert_rebuilt_in_a_clone(here, uri, folder):
    lineage = here.json("verify", "--model", uri)["lineage"]
    here.run("git", "clone", ".", folder)
    clone = Workspace(folder, here.environment)
    shutil.copy(Path(lineage["files"].removeprefix("file://"), "params.yaml"), folder)
    for name in lineage["snapshots"]:
        shutil.copy(here.root / "snapshots" / name, folder / "snapshots")
    assert {"harvest", "embed@hybrid", "train@hybrid"} <= clone.repro("train@hybrid")
    stages = read_yaml(folder / "dvc.lock")["stages"].values()
    hashes = {out["path"]: out["md5"] for stage in stages for out in stage.get("outs", [])}
    assert "models/hybrid" in lineage["dvc_hashes"]
    assert lineage["dvc_hashes"].items() <= hashes.items()


def test_true_labels_are_learned_false_ones_refused_and_users_data_kept(environment, tmp_path):
    cars = real_table("datasets", "cars")
    blocks = re.findall(r"```sh\n(.*?)```", PAGE, re.S)[1:]
    commands = iter([line for block in blocks for line in block.splitlines()])
    here = Workspace(tmp_path, environment)

    def step(code=0):
        return here.run("bash", "-c", f"{next(commands)} 2>&1", code=code)

    def day():
        model, _, counts = step().partition(" ")
        return model, json.loads(counts)

    step()
    here.root /= next(commands).split()[1]
    assert not re.search("warning|fail|error", step(), re.I)
    gates = step()
    assert "pass  accuracy on held-out real pairs" in gates
    for found, floor, rest in re.findall(r"(0\.\d+) on \d+ pairs \(floor ([\d.]+)\)(.*)", gates):
        assert (float(found) < float(floor)) == ("may be luck" in rest)

    with here.serving(*next(commands).split()) as client:
        address = str(client.base_url)
        script = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
        (here.root / "users.py").write_text(script.replace("http://127.0.0.1:5001", address))
        champion, before = day()
        assert before.get("forward", 0) < 10 and before["backward"] > 30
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
        assert int(right["challenger"]) > 100 and int(right["champion"]) < 10

        model, cultures = day()
        assert model == challenger and cultures["forward"] > 150
        step()
        refusal = step(code=1)
        assert "FAIL  no slice of your pairs much worse" in refusal
        assert int(re.search(r"(\d+) labels go against .* such as wednesday-", refusal)[1]) > 150
        # Its record is stored in MLflow, which is searched below.
        here.run("rcc-causal", "promote", "--force", "--reason", "a drill")
        here.run("rcc-causal", "rollback")
        sizes = {version["metrics"]["test.pairs"] for version in here.json("models")}
        assert len(sizes) == 1

        sent = {pair.id: pair for pair in read_traffic(here.root / "traffic").pairs}
        traces = traces_of(sent[f"{day}-107"] for day in ("monday", "tuesday", "wednesday"))
        here.run("dvc", "remote", "add", "--default", "team", tmp_path / "remote")
        here.run("dvc", "push")
        here.run("git", "add", "-A")
        here.run("git", "commit", "-m", "Learn from traffic")
        objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
        assert not traces.search(subprocess.check_output(objects, cwd=here.root))
        places = {path.parent.name for path in holding(traces, here.root, tmp_path / "remote")}
        assert places == {"traffic", "snapshots"}
        assert_rebuilt_in_a_clone(here, challenger, tmp_path / "clone")

        assert "retracted: 200." in step()
        steps = step()
    assert next(commands, None) is None
    assert re.findall(r"models:/rcc/(\d+)", steps) == ["3", "4", "5", "6"]
    for removal in re.findall("rm -f .*", steps):
        here.run("bash", "-c", removal)
    assert not holding(traces_of([sent["monday-107"]]), here.root)
    assert not list(here.root.glob("models/.rcc-private/*.npz"))

    registry = Registry.open(here.root)
    (run,) = registry.client.search_runs([registry.tracker.experiment_id()], "tags.kind = 'drift'")
    assert run.data.metrics["drift.drifted"] == 1
    assert registry.client.list_artifacts(run.info.run_id, "plots")[0].path == "plots/drift.png"
