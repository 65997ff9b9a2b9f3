import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcc
from rcc.data.corpus import Corpus, split
from tests.files import write_pairs_file


@pytest.fixture
def all_forward(small_corpus, tmp_path):
    pairs = [
        p if label == "forward" else p.swapped()
        for p, label in zip(small_corpus.pairs[:200], small_corpus.labels, strict=False)
    ]
    return write_pairs_file(tmp_path / "pairs.csv", [*pairs, ([1, 1, 1], [1, 2, 3])], [1] * 201)


def test_labels_that_are_all_forward_train_both_directions(
    cli, all_forward, small_corpus, tmp_path
):
    code, output, errors = cli("train", all_forward, "--out", tmp_path / "model", "--json")
    assert code == 0 and "1 of 201 pairs are left out" in errors
    assert json.loads(output)["pairs"] == {
        "train": 140,
        "calibration": 30,
        "test": 30,
        "simulated": 0,
    }
    held_out = small_corpus[300:]
    assert rcc.load(tmp_path / "model").score(held_out.pairs, held_out.labels) > 0.8


def test_simulated_pairs_add_the_other_relations(cli, all_forward, tmp_path):
    flags = ["--simulated", 100, "--weight", 3, "--holdout", 0, "--learner", "marginals"]
    assert "too sure" in cli("train", all_forward, "--out", tmp_path / "model", *flags)[1]
    assert len(rcc.load(tmp_path / "model").classes_) == 4


def test_a_folder_with_other_files_is_refused_before_training(cli, all_forward, tmp_path):
    notes = tmp_path / "in use" / "notes.txt"
    notes.parent.mkdir()
    notes.touch()
    code, _, errors = cli("train", all_forward, "--out", notes.parent)
    assert code == 2 and "other than a model" in errors and notes.exists()


def test_the_folder_of_the_input_is_refused(cli, all_forward, tmp_path):
    code, _, errors = cli("train", all_forward, "--out", tmp_path)
    assert code == 2 and "overwrite the input" in errors and all_forward.exists()


@pytest.mark.parametrize("learner", ["graph_paper", "noise_form"])
def test_a_learner_that_needs_a_workspace_says_where_to_list_it(cli, all_forward, learner):
    out = all_forward.parent / "model"
    code, _, errors = cli("train", all_forward, "--learner", learner, "--out", out)
    assert code == 2 and f"list {learner} under learners" in errors and not out.exists()


@given(st.integers(0, 10**6))
def test_splits_keep_groups_copies_and_mirror_images_together(seed):
    rng = np.random.default_rng(seed)
    originals = list(rng.random((20, 2, 15)))
    mirrors = [(3 * y[::-1], x[::-1] + 1) for x, y in originals]
    groups = [*(f"study {i // 2}" for i in range(20)), *(f"mirror {i}" for i in range(20))]
    corpus = Corpus.of(originals + mirrors, [1] * 20 + [-1] * 20, groups=groups)
    parts = split(corpus, {"train": 0.7, "test": 0.3}, seed)
    train, test = ({(int(id) - 1) % 20 // 2 for id in part.pairs.ids} for part in parts.values())
    assert (len(parts["train"]), len(parts["test"]), train & test) == (28, 12, set())
