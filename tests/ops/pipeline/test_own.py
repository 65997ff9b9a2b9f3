"""Own pairs reach the stages through snapshots."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from rcc.data.collections.capture import CaptureWriter
from rcc.data.collections.snapshots import read_snapshot
from rcc.data.shards.pairs import write_shard
from rcc.errors import InputError, InputWarning
from rcc.ops.pipeline.own import freeze, own_splits, private_pairs
from rcc.ops.pipeline.params import load_params
from rcc.ops.pipeline.stages import audit, harvest, ingest
from rcc.support.files import write_json
from tests.conftest import ROOT
from tests.data.test_capture import asked
from tests.files import write_pairs_file
from tests.ops.pipeline.test_fingerprint import edit, records


@pytest.fixture(autouse=True)
def writer(tmp_path, monkeypatch):
    shutil.copy(ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path / "no-benchmarks"))
    edit("params.yaml", "path: null", "path: traffic")
    writer = CaptureWriter("traffic")
    writer.add([asked(f"q{n}", n) for n in range(30)])
    writer.label({f"q{n}": "forward" for n in range(20)})
    return writer


def ingested():
    records()
    ingest.run(load_params())
    return own_splits("pairs")


def labels(splits):
    return sorted(label for part in splits.values() for label in part.labels)


def test_only_a_change_of_the_labelled_pairs_reruns_a_stage(writer):
    before = records()
    writer.add([asked("later", 50)])
    assert records() == before
    (snapshot,) = Path("snapshots").glob("*.parquet")
    edit("params.yaml", "path: traffic", f"path: [{snapshot}]")
    assert records() == before
    edit("params.yaml", f"[{snapshot}]", "traffic")
    writer.label({"later": "backward"})
    changed = {stage for stage, record in records().items() if record != before[stage]}
    assert changed == {"ingest", "tune-rcc", "tune-hybrid"}


def test_a_label_that_comes_during_a_run_waits_for_the_next(writer):
    records()
    writer.label({"q25": "backward"})
    ingest.run(load_params())
    assert labels(own_splits("pairs")) == ["forward"] * 20


def test_collections_are_joined_and_the_last_label_of_a_pair_counts(writer):
    (first,) = freeze(["traffic"], push=False)
    writer.label({"q0": "backward", "q25": "independent"})
    turned = [asked("", 1).pair.swapped(), asked("", 99).pair]
    write_pairs_file(Path("more.csv"), turned, [-1, -1])
    CaptureWriter("fresh")
    edit("params.yaml", "path: traffic", f"path: [snapshots/{first}, traffic, more.csv, fresh]")
    with pytest.warns(InputWarning) as said:
        found = labels(ingested())
    assert found == ["backward"] * 3 + ["forward"] * 18 + ["independent"]
    messages = " ".join(str(one.message) for one in said)
    assert "fresh has no label yet" in messages and "which counts: 1." in messages


def test_a_clone_without_the_capture_uses_its_last_snapshot_or_says_how_to_get_it():
    before = records()
    shutil.rmtree("traffic")
    next(Path("snapshots").glob("*.parquet")).unlink()
    with pytest.warns(InputWarning, match="its last snapshot stands in"):
        assert records() == before
    with pytest.raises(InputError, match=r"own\.push"):
        ingest.run(load_params())
    with pytest.raises(InputError, match="there is no trafic"):
        freeze(["trafic"], push=False)


def test_a_snapshot_that_was_changed_is_refused():
    path = Path("snapshots", *freeze(["traffic"], push=False))
    corpus = read_snapshot(path)
    path.unlink()
    write_shard(corpus[1:], path)
    with pytest.raises(InputError, match="no longer holds"):
        read_snapshot(path)


def test_private_pairs_are_all_but_the_test_and_those_of_the_users_tables():
    np.savetxt("table.csv", asked("", 77).pair.values, delimiter=",", header="a,b", comments="")
    Path("labels.csv").write_text("table,x,y,relation,fold\ntable.csv,a,b,forward,3\n")
    edit("params.yaml", "labels: [bundled]", "labels: labels.csv")
    own = ingested()
    harvest.run(load_params())
    assert len(own["test"]) == 3
    assert [len(private_pairs(learner, own)) for learner in ("rcc", "hybrid")] == [17, 18]


def test_neither_an_audit_nor_a_benchmark_stores_a_captured_id(writer, cli, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("RCC_WORKSPACE", str(Path.cwd()))
    writer.add([asked("customer-17", 70)])
    writer.label({"customer-17": "backward"})
    edit("params.yaml", "unlabelled: null", "unlabelled: traffic")
    ingested()
    write_json(Path("data/corpus/manifest.json"), {"corpus_hash": ""})
    write_json(Path("data/real/manifest.json"), None)
    audit.run(load_params())
    assert cli("benchmark", "--set", "traffic", "--method", "reci")[0] == 0
    stored = [path for top in ("results", "registry") for path in Path(top).rglob("*.*")]
    assert {"audit.json", "results.csv"} <= {path.name for path in stored}
    assert not [path for path in stored if b"customer-17" in path.read_bytes()]
