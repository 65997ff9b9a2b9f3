import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from mlflow import MlflowClient

import rcc
from tests.conftest import ROOT
from tests.files import write_pairs_file
from tests.workspace.conftest import ALWAYS, Workspace

LATE_IMPORT = """\
        from my_helper import TERMS

        powers = np.vander(cause, TERMS)"""


def runs_of(workspace):
    uri = f"sqlite:///{workspace.root / 'mlflow.db'}"
    client = MlflowClient(uri, uri)
    return client, client.search_runs([client.get_experiment_by_name("rcc").experiment_id])


def test_the_wheel_is_what_runs(trained, installed):
    assert trained.run("python", "-c", "import rcc; print(rcc.__file__)").startswith(
        str(installed[1])
    )


def test_a_second_repro_recomputes_nothing_and_adds_no_version(copy):
    versions = copy.json("models")
    assert copy.repro() == ALWAYS
    assert copy.json("models") == versions
    for stage in ALWAYS:
        code = f"import sys, rcc.entry; rcc.entry.run_stage({stage!r}); print(*sys.modules)"
        assert not {"numpy", "mlflow"} & set(copy.run("python", "-c", code).split())


def test_registering_again_notices_each_change_to_the_store(copy):
    def registered():
        return copy.run("python", "-m", "pipelines.register")

    before, (client, _) = registered(), runs_of(copy)
    challenger = client.get_model_version_by_alias("rcc", "challenger").version
    client.delete_registered_model_alias("rcc", "challenger")
    assert registered() == before
    assert client.get_model_version_by_alias("rcc", "challenger").version == challenger
    client.delete_model_version("rcc", 1)
    assert "rcc is models:/rcc/3" in registered()
    files = client.get_model_version_download_uri("rcc", 3).removeprefix("file://")
    Path(files, "MLmodel").unlink()
    assert "rcc is models:/rcc/4" in registered()


def test_every_run_records_its_origin_and_trials_are_nested(trained):
    client, runs = runs_of(trained)
    corpus = json.loads((trained.root / "data/corpus/manifest.json").read_text())
    commit = trained.run("git", "rev-parse", "HEAD").strip()
    by_name = {run.info.run_name: run for run in runs}
    for run in runs:
        assert run.info.status == "FINISHED"
        assert run.data.params["corpus_hash"] == corpus["corpus_hash"]
        assert run.info.run_name == "audit" or run.data.params["feature_seed"] == "0"
        assert run.data.tags["mlflow.source.git.commit"] == commit
        assert run.data.metrics
        assert client.list_artifacts(run.info.run_id, "plots")
    assert by_name["rcc trial 2"].data.tags["mlflow.parentRunId"] == by_name["tune rcc"].info.run_id
    assert by_name["rcc"].data.metrics["test.accuracy"] > 0.55


def test_each_audit_is_logged_once_and_its_settings_retrain_nothing(copy):
    copy.edit("params.yaml", "unlabelled: null # your own", "unlabelled: data/corpus/unseen #")
    assert copy.repro() == ALWAYS | {"audit"}
    copy.run("python", "-m", "pipelines.register")
    latest, first = (run.data for run in runs_of(copy)[1] if run.info.run_name == "audit")
    assert first.metrics["audit.duplicates.count"] == 0
    assert 0.5 < first.metrics["audit.direction.marginals.accuracy"] < 0.9
    assert "audit.distance.far_share" in latest.metrics.keys() - first.metrics.keys()


def test_a_study_of_the_theory_runs_only_if_listed(copy):
    bounds = {"rows": [10, 100, 400], "features": [3, 30, 300], "repeats": 40}
    copy.set(theory={"studies": ["bounds"], "bounds": bounds})
    assert copy.repro("theory") == {"fingerprint", "theory@bounds"}
    assert json.loads((copy.root / "results/theory/bounds.json").read_text())["holds"]
    (run,) = (run for run in runs_of(copy)[1] if run.info.run_name == "theory bounds")
    assert run.data.metrics["lemma_1.exponent"] == pytest.approx(-0.5, abs=0.1)


def test_a_version_has_a_signature_and_no_pickle(trained):
    files = [path for path in (trained.root / "registry/store").rglob("*") if path.is_file()]
    assert not [path for path in files if path.read_bytes()[:1] == b"\x80"]
    descriptions = [path.read_text() for path in files if path.name == "MLmodel"]
    assert descriptions and all("signature:" in text and '"x"' in text for text in descriptions)


def test_a_forest_setting_does_not_embed_again_and_can_be_rolled_back(copy):
    copy.run("git", "add", ".")
    copy.run("git", "commit", "-m", "Train")
    champion = next(v["version"] for v in copy.json("models") if "champion" in v["aliases"])
    copy.edit("params.yaml", "n_estimators: [30, 50]", "n_estimators: 3")
    assert copy.repro() == ALWAYS | {"tune@rcc", "train@rcc", "evaluate@rcc"}
    assert "train.rcc.n_estimators" in copy.run("python", "-m", "dvc", "params", "diff")
    assert "test.accuracy" in copy.run("python", "-m", "dvc", "metrics", "diff")
    copy.run("python", "-m", "dvc", "plots", "diff")
    assert "decision_rate" in (copy.root / "dvc_plots/index.html").read_text()

    stump = copy.json("models")[-1]["version"]
    refusal = copy.run("rcc-causal", "promote", "--version", stump, code=1)
    assert "no worse than the champion" in refusal.splitlines()[-1]
    assert (
        copy.json("promote", "--version", stump, "--force", "--reason", "a drill")["outcome"]
        == "promoted"
    )
    assert copy.json("rollback")["version"] == champion
    moves = [
        (move["action"], move["version"], move["reason"])
        for move in copy.json("models", "--history")
    ]
    assert moves == [
        ("promote", champion, None),
        ("promote", stump, "a drill"),
        ("rollback", champion, None),
    ]


def test_changed_library_code_reruns_just_its_users(copy, installed):
    plots = installed[1] / "rcc/training/tasks/pairs/evaluation.py"
    original = plots.read_text()
    # The installer may have linked the file to its cache.
    plots.unlink()
    try:
        plots.write_text(original + "\nEDITED = True\n")
        assert {stage.partition("@")[0] for stage in copy.repro()} == ALWAYS | {"evaluate"}
    finally:
        plots.write_text(original)


def test_a_transductive_experiment_is_labelled_and_lands_in_the_real_store(copy):
    before = len(copy.json("models"))
    settings = [
        f"+transduce.unlabelled={copy.root}/data/corpus/test",
        "+transduce.trials=2",
        "+transduce.pairs=30",
    ]
    settings += ["tune.trials=0", "learners=[rcc]", "simulate.mother.simulator=paper"]
    copy.run("python", "-m", "dvc", "exp", "run", "--temp", *(f"--set-param={s}" for s in settings))
    assert [version["transductive"] for version in copy.json("models")] == [False] * before + [True]


def test_python_the_command_and_both_servers_give_one_score(
    trained, parabola, tmp_path, monkeypatch
):
    x, y = parabola
    np.savetxt(tmp_path / "pair.csv", np.column_stack([x, y]), delimiter=",", fmt="%.17g")
    champion = next(v for v in trained.json("models") if "champion" in v["aliases"])
    (score,) = rcc.load(trained.root / "models" / champion["learner"]).causation_score([(x, y)])
    monkeypatch.chdir(trained.root)
    assert rcc.infer(x, y, model="models:/rcc@champion").score == score != 0
    assert (
        trained.json("predict", tmp_path / "pair.csv", "--model", "models:/rcc@champion")[0][
            "score"
        ]
        == score
    )

    inputs = [{"x": list(x), "y": list(y)}, {"x": list(y), "y": list(x)}, {"x": [1, 2], "y": [1]}]
    stock = [
        "python",
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/rcc@champion",
        "--env-manager",
        "local",
    ]
    for command in (["rcc-causal", "serve"], stock):
        with trained.serving(*command) as client:
            answers = client.post("/invocations", json={"inputs": inputs}).json()["predictions"]
        assert [answer["score"] for answer in answers] == [score, -score, None]
        assert answers[2]["verdict"] == "invalid"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "."], "already has"),
        (["rollback"], "no champion before"),
        (["promote", "--force"], "needs a reason"),
    ],
)
def test_misuse_is_explained(trained, arguments, message):
    assert message in trained.run("rcc-causal", *arguments, code=2)


def test_own_pairs_train_alone_and_are_pushed_only_when_asked(copy, small_corpus, tmp_path):
    write_pairs_file(copy.root / "mine.csv", small_corpus.pairs, small_corpus.labels)
    copy.edit("params.yaml", "path: null", "path: mine.csv")
    copy.edit("params.yaml", "learners: [rcc, hybrid]", "learners: [hybrid]")
    copy.edit("params.yaml", "trials: 2", "trials: 0")
    for split in ("train: 1000", "validation: 200", "calibration: 300", "test: 400", "unseen: 100"):
        copy.edit("params.yaml", split, split.split()[0] + " 0")
    assert "ingest" in copy.repro()
    figures = copy.json("models")[-1]["metrics"]
    assert figures["test.pairs"] == 60 and figures["test.accuracy"] > 0.8
    assert "data/own" in (copy.root / "dvc.lock").read_text()
    assert copy.json("evaluate", "mine.csv", "--model", "models/hybrid")["trained_on_pairs"] == 340

    dvc, (snapshot,) = ("python", "-m", "dvc"), copy.root.glob("snapshots/*.parquet")
    copy.run(*dvc, "remote", "add", "--default", "team", tmp_path / "remote")
    (copy.root / ".git/info/exclude").write_text("mine.csv")
    for is_pushed in (False, True):
        copy.edit("params.yaml", "push: false", f"push: {str(is_pushed).lower()}")
        assert copy.repro() == ALWAYS
        copy.run(*dvc, "push")
        copy.run("git", "add", "-A")
        copy.run("git", "commit", "-m", "Train")
        copy.run("git", "clone", ".", tmp_path / f"clone-{is_pushed}")
        clone = Workspace(tmp_path / f"clone-{is_pushed}", copy.environment)
        clone.run(*dvc, "pull")
        assert clone.repro() == ALWAYS
        assert (clone.root / "snapshots" / snapshot.name).exists() == is_pushed
        found = clone.json("evaluate", copy.root / "mine.csv", "--model", "models:/rcc@challenger")
        assert found["trained_on_pairs"] == 340 * is_pushed

    copy.edit("params.yaml", "push: true", "push: false")
    copy.repro()
    copy.run(*dvc, "remote", "add", "other", tmp_path / "other")
    copy.run(*dvc, "push", "--remote", "other")
    for remote, is_there in (("remote", True), ("other", False)):
        pushed = [path.read_bytes() for path in (tmp_path / remote).rglob("*") if path.is_file()]
        assert pushed and (snapshot.read_bytes() in pushed) == is_there


def test_a_plugin_is_simulated_trained_registered_and_served(copy, parabola, tmp_path):
    shutil.copy(ROOT / "examples/my_plugin.py", copy.root)
    copy.edit("params.yaml", "plugins: []", "plugins: [my_plugin]")
    copy.edit("params.yaml", "learners: [rcc, hybrid]", "learners: [my_learner]")
    copy.edit(
        "params.yaml", "  mother:\n", "  mother:\n    wide: {added_families: {friction: 50}}\n"
    )
    copy.edit("my_plugin.py", "        powers = np.vander(cause, 4)", LATE_IMPORT)
    (copy.root / "my_helper.py").write_text("TERMS = 4\n")
    copy.repro()
    version = copy.json("models")[-1]
    assert version["metrics"]["test.accuracy_by_family.friction"] > 0.8
    # The version answers with its own copies of the plugin and of the helper.
    (copy.root / "my_helper.py").rename(tmp_path / "my_helper.py")
    (stored,) = copy.root.glob("registry/store/**/code/my_helper.py")
    copy.run("python", "-P", "-m", "rcc.ops.registry.probe", stored.parents[1])
    (tmp_path / "my_helper.py").rename(copy.root / "my_helper.py")
    decision = copy.json("promote", "--force", "--reason", "a trial")
    assert all(gate["passed"] for gate in decision["gates"][:4])
    np.savetxt(tmp_path / "pair.csv", np.column_stack(parabola), delimiter=",")
    (record,) = copy.json("predict", tmp_path / "pair.csv", "--model", "models:/rcc@champion")
    assert record["model"] == f"models:/rcc/{version['version']}" and record["score"] > 0


def test_the_leaderboard_ranks_and_draws(trained, tmp_path):
    entries = trained.json("leaderboard", "--plot", tmp_path / "board.png")
    assert [entry["learner"] for entry in entries] == ["hybrid", "rcc"]
    assert (tmp_path / "board.png").read_bytes().startswith(b"\x89PNG")
