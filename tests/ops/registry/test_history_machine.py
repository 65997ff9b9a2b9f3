"""Promotions, rollbacks and edits with MLflow's own client, in any order, against plain lists."""

from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from mlflow.entities import ViewType

from rcc.errors import InputError
from rcc.ops.registry.promotion import notice_manual_move, promote, rollback

MODELS = st.integers(0, 3)
PICKS = st.integers(0, 9)
has_versions = precondition(lambda self: self.models)


class Team(RuleBasedStateMachine):
    def __init__(self, shelf, seen):
        super().__init__()
        self.shelf, self.client, self.name, self.seen = shelf, shelf.client, shelf.name, seen
        self.former, self.withdrawn = [], set()
        self.start_again()

    def start_again(self):
        self.models, self.moves, self.earlier = {}, [], []
        self.champion = self.recorded = None
        # Steps whose hidden copy `mlflow gc` took. Only their tags are left.
        self.collected = 0

    def pick(self, index):
        return sorted(self.models)[index % len(self.models)]

    def unnoticed(self):
        moved = self.champion != self.recorded
        return [("manual", self.recorded, self.champion)] if moved else []

    def notice(self):
        if self.unnoticed():
            self.move("manual", self.champion)

    def move(self, action, version):
        if action != "rollback":
            self.earlier.append(self.recorded)
        self.moves.append((action, self.recorded, version))
        self.champion = self.recorded = version
        self.seen[action] += 1

    @initialize()
    def two_champions(self):
        for model in (0, 1):
            self.train_and_promote(model)

    @rule(model=MODELS)
    def train_and_promote(self, model):
        number = self.shelf.add(model)
        self.models[number] = model
        self.promote(len(self.models) - 1, force=False)

    @has_versions
    @rule(index=PICKS, force=st.booleans())
    def promote(self, index, force):
        number = self.pick(index)
        outcome = promote(self.shelf, number, force=force, reason="я" * 900).outcome
        self.notice()
        if number == self.champion:
            assert outcome == "unchanged"
        elif self.models[number] in self.withdrawn and not force:
            assert outcome == "refused"
            self.seen["kept out"] += 1
        else:
            assert outcome == "promoted"
            self.withdrawn.discard(self.models[number])
            self.move("promote", number)
            assert f"promoted version {number}" in self.description(number)

    @rule(model=MODELS, force=st.booleans())
    def regret_a_promotion_and_try_again(self, model, force):
        self.train_and_promote(model)
        self.roll_back()
        self.promote(len(self.models) - 1, force)

    @rule()
    def roll_back(self):
        self.notice()
        allowed = {n for n, model in self.models.items() if model not in self.withdrawn}
        while self.earlier and allowed & set(self.earlier) - {self.champion}:
            if (number := self.earlier.pop()) in allowed - {self.champion}:
                assert rollback(self.shelf).version == number
                if self.champion:
                    self.withdrawn.add(self.models[self.champion])
                self.move("rollback", number)
                assert f"rolled back to version {number}" in self.description(number)
                return
        with pytest.raises(InputError, match=r"(?i)no champion"):
            rollback(self.shelf)

    def description(self, number):
        return self.client.get_model_version(self.name, number).description

    @rule()
    def list_the_history(self):
        notice_manual_move(self.shelf, self.name)
        self.notice()

    @has_versions
    @rule(index=PICKS)
    def move_the_alias(self, index):
        self.champion = self.pick(index)
        self.client.set_registered_model_alias(self.name, "champion", self.champion)

    @precondition(lambda self: self.champion)
    @rule()
    def delete_the_alias(self):
        self.client.delete_registered_model_alias(self.name, "champion")
        self.champion = None

    @has_versions
    @rule(index=PICKS)
    def delete_a_version(self, index):
        number = self.pick(index)
        self.client.delete_model_version(self.name, number)
        del self.models[number]
        if number == self.champion:
            self.champion = None

    @precondition(lambda self: len(self.moves) > self.collected)
    @rule(index=PICKS, text=st.sampled_from([None, "", "[]", '{"action": "promote"}', "oops"]))
    def spoil_a_tag(self, index, text):
        step = self.collected + index % (len(self.moves) - self.collected) + 1
        if text is None:
            self.client.delete_registered_model_tag(self.name, f"history.{step:06d}")
        else:
            self.client.set_registered_model_tag(self.name, f"history.{step:06d}", text)

    @rule(index=PICKS)
    def restore_a_hidden_experiment(self, index):
        mine = f"name LIKE '{self.name} %'"
        if hidden := self.client.search_experiments(ViewType.DELETED_ONLY, filter_string=mine):
            self.client.restore_experiment(hidden[index % len(hidden)].experiment_id)

    @precondition(lambda self: not self.former)
    @rule(model=MODELS)
    def promote_and_collect_garbage(self, model):
        """A move mends the tags, so that they alone hold the whole history."""
        number = self.shelf.add(model)
        self.models[number] = model
        self.promote(len(self.models) - 1, force=True)
        self.shelf.collect_garbage()
        self.collected = len(self.moves)

    @has_versions
    @rule()
    def rename_the_model_and_back(self):
        self.client.rename_registered_model(self.name, f"{self.name} aside")
        self.client.rename_registered_model(f"{self.name} aside", self.name)

    @precondition(lambda self: self.models and not self.collected)
    @rule()
    def delete_the_model(self):
        self.client.delete_registered_model(self.name)
        self.former += self.moves
        self.start_again()

    @invariant()
    def the_champion_and_the_history_are_right(self):
        assert self.shelf.champion() == self.champion
        assert self.shelf.moves() == self.former + self.moves + self.unnoticed()


def test_the_champion_and_the_history_stay_right(new_shelf):
    seen = Counter()
    run_state_machine_as_test(
        lambda: Team(new_shelf(), seen), settings=settings(max_examples=6, stateful_step_count=15)
    )
    assert seen.keys() >= {"promote", "rollback", "manual", "kept out"}, seen
