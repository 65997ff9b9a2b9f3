import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from rcc.ops.pipeline.tuning import Search
from rcc.ops.registry.descriptions import promotion_sentence
from rcc.ops.runs import log_audit
from rcc.ops.tracking import DESCRIPTION, Tracker, headline
from rcc.training.evaluation import Outcomes, Report
from rcc.training.plots import draw

MOVE = {"who": "ci", "when": "2026-01-02T03:04:05+00:00", "version": 3, "previous": 2}


def test_real_pairs_lead_the_headline():
    scores = {"accuracy": 0.8, "accuracy_interval": [0.7, 0.9], "pairs": 9, "gain": None}
    deciding = ("calibration_error", "claimed", "claims_right", "gain")
    real = scores | dict.fromkeys((*deciding, "confounding_auc"), 0.1)
    found = headline({"test": scores, "SIM": scores, "own": scores, "real": real}, "accuracy")
    # The UI plots the first, and sorts the table.
    shown = ("accuracy", "accuracy_high", "accuracy_low", *deciding)
    assert next(iter(found)) == "real.accuracy"
    assert sorted(found)[:7] == [f"real.{name}" for name in shown]


@pytest.mark.parametrize("hit", [0, 1])
def test_an_accuracy_of_none_or_all_has_an_interval_with_a_width(hit):
    said = np.tile([hit, 1 - hit, 0, 0], (20, 1)).astype(float)
    outcomes = Outcomes(said, np.full(20, "forward"), np.ones(20), np.arange(20).astype(str))
    expected = binomtest(20 * hit, 20).proportion_ci(method="wilson")
    assert outcomes.summary()["accuracy_interval"] == pytest.approx(list(expected))


@pytest.mark.parametrize(
    ("passed", "reason", "ending"),
    [
        (True, None, ", as it passed all 2 gates."),
        (False, "a\ndrill", "that it failed (speed). The reason given was “a drill”."),
        (True, "я" * 6000, "я…”."),
    ],
    ids=["plain", "forced", "long"],
)
def test_a_promotion_is_a_sentence(passed, reason, ending):
    gates = [{"name": "files", "passed": True}, {"name": "speed", "passed": passed}]
    sentence = promotion_sentence(MOVE | {"action": "promote", "reason": reason, "gates": gates})
    assert sentence.startswith("ci promoted version 3 in place of version 2 on 2026-01-02 at 03:04")
    assert sentence.endswith(ending) and len(sentence) < 500


def test_a_picture_states_accuracy_auc_and_the_pairs_in_each_bin():
    forward = np.array([0.95, 0.95, 0.05, 0.65, 0.35])
    labels = np.array(["forward", "forward", "backward", "backward", "forward"])
    probabilities = np.column_stack([forward, 1 - forward, 0 * forward, 0 * forward])
    outcomes = Outcomes(probabilities, labels, np.ones(5), np.arange(5).astype(str))
    decisions, roc, reliability = draw("title", {"mine": outcomes}).axes
    assert decisions.get_legend().texts[0].get_text() == "mine: accuracy 0.600"
    assert roc.get_legend().texts[0].get_text() == "mine: bidirectional AUC 0.833"
    assert [text.get_text() for text in reliability.texts] == ["2", "3"]


@dataclass(frozen=True)
class ScriptedSearch(Search):
    """`read` holds the losses to give: each trial's tryout, then its full one unless pruned."""

    def _attempt(self, settings, share):
        return Report({"accuracy": 0.7, "log_loss": self.read.pop(0)}), int(400 * share)


def test_a_search_names_its_winner_and_sets_pruned_trials_apart(tmp_path):
    tracker, losses = Tracker(tmp_path), [1.0, 0.9, 0.8, 0.6, 2.0]
    space = {"n_estimators": list(range(1, 50))}
    ScriptedSearch("rcc", {}, space, losses, 0, "abc").run(tracker, 3, None)
    runs = {r.info.run_name: r for r in tracker.client.search_runs([tracker.experiment_id()])}
    pruned, winner, search = runs["rcc trial 3 (pruned)"], runs["rcc trial 2"], runs["tune rcc"]
    assert (pruned.info.status, pruned.data.metrics) == ("KILLED", {"tryout.log_loss": 2})
    assert next(iter(winner.data.metrics.items())) == ("validation.log_loss", 0.6)
    assert winner.data.metrics["tryout.log_loss"] == 0.8
    assert search.data.params["winner"] == "rcc trial 2"
    assert search.data.metrics["validation.gain_over_defaults"] == pytest.approx(0.3)
    assert "**rcc trial 2**" in search.data.tags[DESCRIPTION]
    files = Path(tracker.client.download_artifacts(search.info.run_id, ""))
    assert {path.stem for path in files.glob("plots/*.png")} == {"history", "importance"}
    table = json.loads((files / "tables/trials.json").read_text())
    assert table["columns"][2:4] == ["validation_log_loss", "tryout_log_loss"]
    assert [row[:3] for row in table["data"]] == [
        [1, "complete", 0.9],
        [2, "winner", 0.6],
        [3, "pruned", None],
    ]


def test_the_audit_counts_the_leaks_on_real_pairs_too(registry, tmp_path):
    check = {"question": "direction", "check": "rows", "accuracy": 0.9}
    real = {"leaks": [check] * 5, "checks": [check]}
    audit = {"leaks": [check], "checks": [check], "real": real}
    (tmp_path / "audit.json").write_text(json.dumps(audit))
    log_audit(registry.tracker, tmp_path, "abc")
    (run,) = registry.client.search_runs([registry.tracker.experiment_id()], "run_name = 'audit'")
    assert "Leaks found: 6, 5 of them on real pairs." in run.data.tags[DESCRIPTION]
    assert run.data.metrics["audit.leaks"] == 6
    table = json.loads(registry.download(f"{run.info.artifact_uri}/tables/checks.json").read_text())
    assert [row[0] for row in table["data"]] == ["direction.rows", "real.direction.rows"]
