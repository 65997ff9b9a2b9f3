import json
import resource
import shutil
import subprocess
import time

import pytest

from tests.files import write_pairs_file
from tests.workspace.conftest import wait_until

STAGES = (
    "fingerprint",
    "transduce",
    "ingest",
    "harvest",
    "simulate",
    "audit",
    "embed",
    "tune",
    "train",
    "evaluate",
    "register",
)


def outcome(workspace):
    files = (
        "data/corpus/manifest.json",
        "results/audit/audit.json",
        "results/hybrid/tuned.json",
        "results/hybrid/metrics.json",
        "models/hybrid/manifest.json",
    )
    return [json.loads((workspace.root / name).read_text()) for name in files]


@pytest.fixture
def blank(copy):
    """The trained workspace, with nothing computed and no registry."""
    for name in ("build", "data", "models", "results", "registry/store", ".dvc/cache"):
        shutil.rmtree(copy.root / name)
    for name in ("dvc.lock", "mlflow.db"):
        (copy.root / name).unlink()
    copy.only_hybrid()
    return copy


def test_a_kill_in_every_stage_changes_nothing(blank, trained):
    def exists(pattern):
        return lambda: any(blank.root.glob(pattern))

    # Where a stage writes for long enough, the kill comes in the middle of that.
    under_way = {
        "simulate": exists("data/.corpus.*.partial/train/*"),
        "embed": exists("data/embeddings/.hybrid.*.partial/*/train/*"),
        "tune": exists("registry/store/artifacts/*/artifacts/plots/*"),
        "evaluate": exists("results/hybrid/.pictures.*.partial"),
        "register": exists("registry/store/artifacts/*/artifacts/lineage"),
    }
    for stage in STAGES:
        with blank.running(
            "python", "-u", "-m", "dvc", "repro", stdout=subprocess.PIPE, text=True
        ) as dvc:
            assert any(line.startswith(f"Running stage '{stage}") for line in dvc.stdout)
            time.sleep(0.1)
            wait_until(under_way.get(stage, lambda: True))
    blank.repro()
    assert outcome(blank) == outcome(trained)
    assert len(blank.json("models")) == 1
    assert not [*blank.root.glob("[dmr]*/**/.*.partial")]


def test_a_write_that_finds_no_room_leaves_nothing_half_done(blank, trained):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    with blank.running(
        "python", "-m", "dvc", "repro", preexec_fn=limit_files, stderr=subprocess.PIPE, text=True
    ) as dvc:
        errors = dvc.communicate()[1]
    assert dvc.returncode and "File too large" in errors and "Traceback" not in errors
    assert not [*blank.root.glob("data/*corpus*")]
    blank.repro()
    assert outcome(blank) == outcome(trained)


def test_a_deleted_store_is_filled_again_without_training(copy):
    before = [(v["learner"], v["metrics"]) for v in copy.json("models")]
    (copy.root / "mlflow.db").unlink()
    shutil.rmtree(copy.root / "registry/store")
    assert copy.repro() == {"fingerprint", "register"}
    assert [(v["learner"], v["metrics"]) for v in copy.json("models")] == before


def test_a_queued_experiment_uses_the_real_store_and_benchmarks(copy, small_corpus):
    del copy.environment["RCC_DATA_DIR"]
    (benchmark := copy.root / "data/public/dream4/D4S1.csv").parent.mkdir(parents=True)
    write_pairs_file(benchmark, small_corpus.pairs[:40], small_corpus.labels[:40])
    settings = ["learners=[hybrid]", "tune.trials=0", "train.hybrid.n_estimators=7"]
    copy.run(
        "python", "-m", "dvc", "exp", "run", "--queue", *(f"--set-param={s}" for s in settings)
    )
    copy.run("python", "-m", "dvc", "exp", "run", "--run-all")
    tried = copy.json("models")[-1]
    assert tried["version"] == 3 and "dream4-s1.accuracy" in tried["metrics"]
    assert tried["aliases"] == [] and copy.version("challenger")["version"] == 2
    assert (
        copy.json("verify", "--model", "models:/rcc/3")["lineage"]["parameters"]["n_estimators"]
        == "7"
    )
