import shutil
import sys

import numpy as np
import pytest

import rcc
from rcc.errors import InputError
from rcc.models.features.hybrid import HybridFeatures
from rcc.ops.registry.gates import verify
from rcc.ops.registry.history import history, move_champion
from rcc.ops.registry.promotion import promote, rollback
from rcc.ops.registry.registration import Candidate, register
from rcc.ops.registry.versions import Registry
from rcc.ops.serving.service import Follower
from tests.files import write_pairs_file
from tests.workspace.conftest import free_port, wait_until
from tests.workspace.racer import check_races

RCC, HYBRID = 1, 2


@pytest.fixture
def registry(copy, monkeypatch):
    # Logging a model sets this for the whole process, so it has to be put back.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")
    return Registry.open(copy.root)


def add_version(registry, change=lambda model: None, entry_point="registry/model.py"):
    root = registry.tracker.root
    model = rcc.load(root / "models/hybrid")
    model.info_["name"] = "variant"
    change(model)
    rcc.save(model, root / "variant")
    return register(
        registry, Candidate(root / "variant", root / "results/hybrid", root / entry_point)
    )


def failed(decision):
    assert decision.outcome == "refused"
    return [gate.name for gate in decision.gates if not gate.passed]


def test_a_worse_challenger_is_refused_on_both_gate_sets(registry, copy, parabola):
    rng = np.random.default_rng(0)
    pairs = [(x, np.sin(2 * x) + 0.2 * e) for x, e in rng.standard_normal((60, 2, 300))]
    write_pairs_file(copy.root / "gate.csv", pairs, [1] * 60)
    copy.edit("registry/policy.yaml", "items: 300", "items: 1000")
    copy.edit("registry/policy.yaml", "own_pairs: null", "own_pairs: gate.csv")

    def turn_around(model):
        model.classifier_.heads_[2].leaves_ *= -1

    decision = promote(registry, int(add_version(registry, turn_around).version))
    assert failed(decision) == [
        "no worse than the champion",
        "no worse on your own pairs",
        "no simulated family much worse",
    ]
    assert registry.aliased("champion", "rcc").version == HYBRID


def test_a_corrupted_challenger_is_refused_even_by_force(registry, copy):
    arrays = registry.files(registry.resolve(f"models:/rcc/{RCC}")) / "artifacts/model/arrays.npz"
    assert copy.root in arrays.parents
    arrays.write_bytes(arrays.read_bytes()[:-1] + b"?")
    assert failed(promote(registry, RCC, force=True, reason="please")) == [
        "files match their checksums"
    ]
    assert "FAIL" in copy.run("rcc-causal", "verify", "--model", f"models:/rcc/{RCC}", code=1)


BIASED = """
class Faulty(type(served_model())):
    def predict(self, context, model_input: list[dict[str, list[float]]], params=None):
        answers = super().predict(context, model_input)
        return [answer | {"score": answer["score"] + 0.001} for answer in answers]
"""
LOST = """
class Faulty(type(served_model())):
    def load_context(self, context):
        self.model = context.artifacts["lost"]
"""


@pytest.mark.parametrize(
    ("code", "gate"),
    [(BIASED, "asymmetry under mirroring"), (LOST, "loads in a fresh process")],
    ids=["biased", "lost"],
)
def test_a_faulty_entry_point_is_refused(registry, copy, code, gate):
    copy.edit("registry/model.py", "set_model(served_model())", f"{code}\nset_model(Faulty())")
    assert failed(promote(registry, int(add_version(registry).version))) == [gate]


def test_a_dry_run_changes_nothing(registry):
    before = history(registry, "rcc")
    assert (
        promote(registry, int(add_version(registry).version), dry_run=True).outcome
        == "would promote"
    )
    assert (
        history(registry, "rcc") == before and registry.aliased("champion", "rcc").version == HYBRID
    )


def test_verify_redraws_the_frequencies_and_leads_to_the_commit(registry, copy):
    found = copy.json("verify")
    assert [check["passed"] for check in found["checks"]] == [True, True, True]
    assert found["lineage"]["git_commit"] == copy.run("git", "rev-parse", "HEAD").strip()
    assert found["lineage"]["dvc_hashes"]["data/corpus"] in (copy.root / "dvc.lock").read_text()
    assert all(check.passed for check in verify(registry, registry.resolve(f"models:/rcc/{RCC}")))

    def nudge(model):
        model.featurizer_.fit([]).phases_ *= -1

    nudged = add_version(registry, nudge)
    assert [check.passed for check in verify(registry, nudged)] == [True, False, True]


def test_serve_rollback_and_verify_refuse_a_model_that_fails_its_self_check(
    registry, copy, cli, monkeypatch
):
    move_champion(registry, "rcc", HYBRID, RCC, {"action": "promote"})
    probe = HybridFeatures.probe
    monkeypatch.setattr(HybridFeatures, "probe", lambda self: np.array(probe(self))[..., ::-1])
    monkeypatch.setattr("uvicorn.Server.serve", lambda *_: pytest.fail("It serves."))
    monkeypatch.chdir(copy.root)
    why = "would not answer as it did when it was saved"

    decision = rollback(registry)
    assert decision.outcome == "refused" and why in decision.message
    assert registry.aliased("champion", "rcc").version == RCC
    code, _, errors = cli("serve", "--model", f"models:/rcc/{HYBRID}", "--port", free_port())
    assert code == 2 and why in errors
    files, answers = verify(registry, registry.resolve(f"models:/rcc/{HYBRID}"))
    assert files.passed and not answers.passed and why in answers.detail


def test_racing_promotions_leave_one_winner_each_and_a_true_history(registry, tmp_path):
    add_version(registry)
    winners = check_races(registry.tracker.uri, [tmp_path / "one", tmp_path / "two"])
    moves = history(registry, "rcc")
    assert [move["version"] for move in moves] == [HYBRID, *winners]
    assert [move["previous"] for move in moves] == [None, HYBRID, *winners[:-1]]
    assert registry.aliased("champion", "rcc").version == winners[-1]


def test_the_server_follows_the_alias(registry, copy):
    def serving(client):
        return client.post("/invocations", json={"inputs": [{}]}).json()["predictions"][0]["model"]

    with copy.serving("rcc-causal", "serve") as client:
        assert serving(client) == f"models:/rcc/{HYBRID}"
        move_champion(registry, "rcc", HYBRID, RCC, {"action": "promote"})
        wait_until(lambda: serving(client) == f"models:/rcc/{RCC}")


def test_the_old_model_stays_if_the_new_one_is_lost_or_the_store_is_down(registry, copy):
    follower = Follower(registry, "models:/rcc@champion", lambda model: None)
    shutil.rmtree(registry.files(registry.resolve(f"models:/rcc/{RCC}")))
    move_champion(registry, "rcc", HYBRID, RCC, {"action": "promote"})
    follower.refresh()
    (copy.root / "mlflow.db").write_bytes(b"no database" * 100)
    follower.refresh()
    assert (follower.model.info_["name"], follower.failures) == (f"models:/rcc/{HYBRID}", 2)


def test_a_missing_version_is_explained(registry):
    with pytest.raises(InputError, match="has no models:/rcc/9"):
        registry.load("models:/rcc/9")


def test_stock_mlflow_serves_a_version_from_its_own_requirements(
    registry, copy, parabola, tmp_path
):
    files = registry.files(registry.resolve("models:/rcc@champion"))
    clean, uv = tmp_path / "clean", [sys.executable, "-m", "uv", "--quiet"]
    copy.run(*uv, "venv", "--python", sys.executable, clean)
    copy.run(
        *uv, "--directory", files, "pip", "install", "--python", clean, "-r", "requirements.txt"
    )
    copy.environment |= {"PATH": f"{clean}/bin:/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE": ""}
    inputs = [{"x": list(parabola[0]), "y": list(parabola[1])}]
    with copy.serving("mlflow", "models", "serve", "-m", files, "--env-manager", "local") as client:
        (answer,) = client.post("/invocations", json={"inputs": inputs}).json()["predictions"]
    assert answer["score"] == registry.load("models:/rcc@champion").causation_score([parabola])[0]
