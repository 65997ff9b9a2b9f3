"""The champion and its history, under all that MLflow's own client can do to them."""

import json
import sys

import pytest
from mlflow.entities import ViewType

from rcc.errors import InputError
from rcc.ops.registry.gates import FILES_TAG, check_files
from rcc.ops.registry.history import history, move_champion
from rcc.ops.registry.promotion import promote, rollback
from tests.conftest import ROOT

FIRST_TWO = [("promote", None, 1), ("promote", 1, 2)]


def description(shelf, number):
    return shelf.version(shelf.name, number).description


def test_a_rolled_back_version_stays_out_until_it_is_forced(shelf):
    shelf.promote_new(0, 1)
    rollback(shelf, "it was slow")
    for refusal in (promote(shelf), promote(shelf, 2, reason="x"), promote(shelf, dry_run=True)):
        assert refusal.outcome == "refused" and "it was slow" in refusal.gates[-1].detail
    assert shelf.champion() == 1
    assert promote(shelf, force=True, reason="it was the network").outcome == "promoted"
    assert history(shelf, shelf.name)[-1]["forced"] and shelf.champion() == 2


@pytest.mark.parametrize("deleted", ["version", "model"])
def test_a_rolled_back_model_stays_out_under_a_new_number(shelf, deleted):
    shelf.promote_new(0, 1)
    rollback(shelf)
    if deleted == "version":
        shelf.client.delete_model_version(shelf.name, "2")
    else:
        shelf.client.delete_registered_model(shelf.name)
    shelf.add(1)
    assert promote(shelf).outcome == "refused"
    shelf.promote_new(2)
    assert shelf.moves()[:3] == [*FIRST_TWO, ("rollback", 2, 1)]


def test_a_move_by_hand_is_recorded_and_respected(shelf):
    shelf.promote_new(0, 1)
    shelf.client.set_registered_model_alias(shelf.name, "champion", "1")
    assert shelf.moves() == [*FIRST_TWO, ("manual", 2, 1)]
    shelf.promote_new(2)
    assert shelf.moves() == [*FIRST_TWO, ("manual", 2, 1), ("promote", 1, 3)]
    assert "by hand from version 2 to version 1" in description(shelf, 2)
    assert rollback(shelf).version == 1


def test_listing_the_history_keeps_a_move_by_hand_that_is_then_undone(shelf, cli, monkeypatch):
    shelf.promote_new(0, 1)
    monkeypatch.setattr("rcc.ops.registry.versions.Registry.open", lambda: shelf)
    for number in "12":
        shelf.client.set_registered_model_alias(shelf.name, "champion", number)
        code, table, _ = cli("models", "--history")
    assert code == 0 and table.count("manual") == 2


def test_a_rollback_passes_over_a_deleted_version_and_says_so(shelf):
    shelf.promote_new(0, 1, 2)
    shelf.client.delete_model_version(shelf.name, "2")
    decision = rollback(shelf)
    assert decision.version == 1 and "Version 2 has been deleted" in decision.message
    shelf.client.delete_model_version(shelf.name, "1")
    with pytest.raises(InputError, match="has no champion, and no earlier one"):
        rollback(shelf)
    shelf.promote_new(3)
    assert shelf.moves()[-2:] == [("manual", 1, None), ("promote", None, 4)]


@pytest.mark.parametrize(
    "reason", ["я" * 850, "<😀>" * 6000, "a\0b\udcff"], ids=["cyrillic", "long", "not text"]
)
def test_any_reason_is_kept_whole_in_both_copies(shelf, reason):
    shelf.promote_new(0)
    shelf.add(1)
    assert promote(shelf, reason=reason).outcome == "promoted"
    assert rollback(shelf, reason).outcome == "rolled back"
    assert "rolled back to version 1" in description(shelf, 1)
    before = history(shelf, shelf.name)
    shelf.collect_garbage()
    assert history(shelf, shelf.name) == before
    assert [move["reason"] for move in before] == [None, reason, reason]


def test_a_reason_past_the_limit_changes_nothing(shelf):
    shelf.promote_new(0, 1)
    with pytest.raises(InputError, match="at most 20,000 characters"):
        rollback(shelf, "x" * 20_001)
    assert shelf.moves() == FIRST_TWO


def test_a_full_description_is_left_as_it_is(shelf):
    shelf.client.update_model_version(shelf.name, shelf.add(0), "x" * 5000)
    assert promote(shelf).outcome == "promoted" and description(shelf, 1) == "x" * 5000


def test_a_champion_survives_its_tags_but_not_a_change_to_its_files(shelf, monkeypatch):
    shelf.promote_new(0)
    shelf.add(1)
    for number in "12":
        shelf.client.delete_model_version_tag(shelf.name, number, FILES_TAG)
    assert check_files(shelf, shelf.version(shelf.name, 1)).passed
    assert "no tag files_sha256" in promote(shelf).gates[0].detail
    other = shelf.files(shelf.version(shelf.name, 2))
    monkeypatch.setattr(shelf, "files", lambda version: other)
    assert not check_files(shelf, shelf.version(shelf.name, 1)).passed


def test_a_move_with_no_copy_left_is_called_lost(shelf):
    shelf.promote_new(0, 1, 2)
    shelf.collect_garbage()
    shelf.client.set_registered_model_tag(shelf.name, "history.000002", "edited")
    assert shelf.moves() == [("promote", None, 1), ("lost", 1, 2), ("promote", 2, 3)]
    assert [rollback(shelf).version for _ in range(2)] == [2, 1]


def test_a_renamed_model_takes_its_history_along(shelf):
    shelf.promote_new(0, 1)
    shelf.client.rename_registered_model(shelf.name, f"old {shelf.name}")
    assert [move["version"] for move in history(shelf, f"old {shelf.name}")] == [1, 2]
    shelf.promote_new(2)
    marks = [move.get("former_model", False) for move in history(shelf, shelf.name)]
    assert marks == [True, True, False]
    with pytest.raises(InputError, match="no champion before version 1"):
        rollback(shelf)


@pytest.mark.parametrize(
    ("write", "moved"),
    [
        ("set_registered_model_alias", False),
        ("set_registered_model_tag", True),
        ("delete_experiment", True),
    ],
)
def test_a_move_that_dies_at_any_write_is_finished_by_the_next(shelf, monkeypatch, write, moved):
    shelf.promote_new(0)
    shelf.add(1)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(shelf.client, write, lambda *_: sys.exit())
        promote(shelf)
    assert shelf.moves() == FIRST_TWO[: 1 + moved] and shelf.champion() == 1 + moved
    assert not move_champion(shelf, shelf.name, 1, shelf.add(2), {"action": "promote"})
    assert shelf.moves() == FIRST_TWO and shelf.champion() == 2
    mine = f"name LIKE '{shelf.name} %'"
    assert not shelf.client.search_experiments(ViewType.ACTIVE_ONLY, filter_string=mine)


def test_a_move_that_the_last_release_left_half_done_is_finished(shelf):
    """On PostgreSQL it could claim a step, and then never write so long a tag."""
    shelf.promote_new(0)
    created = shelf.registered_model(shelf.name).creation_timestamp
    move = {"action": "promote", "reason": "я" * 850, "version": shelf.add(1), "previous": 1}
    record = json.dumps(move | {"who": "ci", "when": "2026-01-02T03:04:05+00:00"})
    shelf.client.create_experiment(
        f"{shelf.name} ({created}) champion move 2", tags={"record": record}
    )
    shelf.add(2)
    assert promote(shelf).outcome == "refused"
    assert promote(shelf).outcome == "promoted"
    assert shelf.moves() == [*FIRST_TWO, ("promote", 2, 3)]


@pytest.mark.parametrize("copy", ["claims", "tags"])
def test_the_stored_sample_of_format_2_is_read_from_either_copy(shelf, copy):
    sample = json.loads((ROOT / "tests/formats/history-2.json").read_text())
    for model in range(3):
        shelf.add(model)
    shelf.client.set_registered_model_alias(shelf.name, "champion", "3")
    created = shelf.registered_model(shelf.name).creation_timestamp
    for key, value in sample[copy].items():
        if copy == "tags":
            shelf.client.set_registered_model_tag(shelf.name, key, value)
        else:
            name = f"{shelf.name} ({created}) champion move {key}"
            shelf.client.delete_experiment(shelf.client.create_experiment(name, tags=value))
    assert shelf.moves() == [*FIRST_TWO, ("rollback", 2, 1), ("manual", 1, 3)]
    assert history(shelf, shelf.name)[2]["reason"] == "я" * 850
    assert promote(shelf, 2).outcome == "refused"


def test_a_later_format_is_refused(shelf):
    shelf.promote_new(0)
    created = shelf.registered_model(shelf.name).creation_timestamp
    claim = f"{shelf.name} ({created}) champion move 2"
    shelf.client.create_experiment(claim, tags={"record": '{"format": 3}'})
    with pytest.raises(InputError, match="newer rcc-causal"):
        rollback(shelf)


def test_a_description_opens_with_the_status_and_calls_the_champion_by_its_alias(shelf):
    def statuses():
        for number in (1, 2):
            by_alias = f'"models:/{shelf.name}@champion"' in description(shelf, number)
            assert by_alias == (number == shelf.champion())
            assert description(shelf, number).count("Call it with") == 1
        return [description(shelf, number).splitlines()[0].strip("*") for number in (1, 2)]

    shelf.promote_new(0, 1)
    assert statuses() == ["This is a former champion.", "This is the champion."]
    rollback(shelf)
    assert statuses() == ["This is the champion.", "This version was rolled back."]
    promote(shelf, force=True, reason="a drill")
    assert statuses() == [
        "This is a former champion.",
        "This is the champion, by a forced promotion.",
    ]


@pytest.mark.parametrize("after", ["champion.**", "**Promotion.**", "gates.", "import mlflow"])
def test_a_note_outlasts_every_move_wherever_it_was_typed(shelf, after):
    shelf.promote_new(0)
    noted = description(shelf, 1).replace(after, f"{after} Ask Ann first.", 1)
    shelf.client.update_model_version(shelf.name, "1", noted)
    shelf.promote_new(1)
    rollback(shelf)
    text = description(shelf, 1)
    assert text.count("Ask Ann first.") == text.count("**Promotion.**") == 1
    assert text.startswith("**This is the champion.**\n") and "former" not in text
