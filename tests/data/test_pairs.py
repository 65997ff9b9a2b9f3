import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

import rcc
from rcc.data.relations import Relation, as_labels


def test_a_ragged_collection_is_values_plus_offsets():
    pairs = rcc.Pairs([([1, 2], [3, 4]), ([5, 6, 7], [8, 9, 10])])
    assert pairs.offsets.tolist() == [0, 2, 5]
    assert pairs.values[2:5, 1].tolist() == [8, 9, 10]


def test_incomplete_rows_are_dropped_and_counted():
    (pair,) = rcc.Pairs([([1, np.nan, 3, 4], [1, 2, np.inf, 5])])
    assert (pair.values.tolist(), pair.dropped_rows) == ([[1, 1], [4, 5]], 2)


def test_pairs_neither_share_nor_expose_writable_memory():
    x = np.arange(4.0)
    (pair,) = rcc.Pairs([(x, x)])
    x[0] = 9
    assert pair[0][0] == 0
    with pytest.raises(ValueError, match="read-only"):
        pair.values[0, 0] = 1


def test_a_frame_gives_its_names():
    (pair,) = rcc.Pairs([pd.DataFrame({"rain": [1, 2], "mud": [3, 5]})]).swapped()
    assert (pair.names, pair[0].tolist()) == (("mud", "rain"), [3, 5])


def test_scikit_learn_can_split_pairs(small_corpus):
    train, test = train_test_split(small_corpus.pairs, test_size=0.25, random_state=0)
    assert (len(train), len(test)) == (300, 100)
    assert sorted(train.ids + test.ids) == sorted(small_corpus.pairs.ids)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([([1, 2, 3], [1, 2])], "differ in length"),
        (([1, 2, 3, 4], [1, 2, 3, 4]), r"One pair is written \[\(x, y\)\]"),
        (5, "sequence of pairs"),
    ],
)
def test_malformed_pairs_are_refused(items, message):
    with pytest.raises(rcc.InputError, match=message):
        rcc.Pairs(items)


def test_labels_come_as_signs_names_or_relations():
    assert as_labels([1, -1, 0]).tolist() == ["forward", "backward", "neither"]
    assert as_labels(["Forward", Relation.BACKWARD.mirror]).tolist() == ["forward"] * 2
    with pytest.raises(rcc.InputError, match="2 is no label"):
        as_labels([2])


def test_using_a_model_loads_no_training_stack():
    script = (
        "import rcc, sys; rcc.infer(range(50), [i % 7 for i in range(50)]);"
        "print(*{'mlflow', 'dvc', 'optuna', 'torch', 'lightgbm', 'pandera'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_every_public_name_resolves():
    assert [getattr(rcc, name).__name__ for name in rcc.__all__] == rcc.__all__
