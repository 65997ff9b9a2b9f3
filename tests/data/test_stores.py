from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from rcc.data.corpus import Corpus, Embedded
from rcc.data.pairs import Pair
from rcc.data.shards.embeddings import read_embedding, write_embedding
from rcc.data.shards.pairs import is_corpus, read_corpus, write_shard
from rcc.errors import InputError
from rcc.training.tasks.pairs.evaluation import check_predictions

SHARD = "part-000000.parquet"


@pytest.fixture
def corpus():
    pairs = [([0.1, 2, 3], [1e300, 5, 6]), (["a", "b"], [1, 0])]
    return Corpus.of(pairs, [1, 0], [0.5, 2], ["g", "g"], ["f", "h"])


def test_a_corpus_comes_back_whole(corpus, tmp_path):
    write_shard(corpus, tmp_path / SHARD)
    back = read_corpus(tmp_path)
    assert is_corpus(tmp_path)
    assert back.pairs.values.tolist() == corpus.pairs.values.tolist()
    assert [p.kinds for p in back.pairs] == [("numeric", "numeric"), ("categorical", "numeric")]
    for field in ("labels", "weights", "groups", "families"):
        assert getattr(back, field).tolist() == getattr(corpus, field).tolist()


@pytest.mark.parametrize(
    ("values", "id", "weight", "message"),
    [
        ([[1, np.nan], [2, 3]], "bad", 1, "pair bad breaks a rule: y must hold only finite"),
        ([[1, 2], [1, 3]], "bad", 1, "pair bad breaks a rule: x must not be constant"),
        ([[1, 2], [2, 3]], "bad", -1, "pair bad breaks a rule: weight must be finite and not neg"),
        ([[1, 2], [2, 3]], "1", 1, "pair 1 breaks a rule: id must be unique"),
    ],
)
def test_a_broken_rule_is_named_with_its_pair(corpus, tmp_path, values, id, weight, message):
    bad = Corpus.of([Pair(np.array(values, dtype=float), id)], [1], [weight])
    with pytest.raises(InputError, match=message):
        write_shard(Corpus.concatenate([corpus, bad]), tmp_path / SHARD)
    assert not (tmp_path / SHARD).exists()


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("label", ["forward", "sideways"], "pair 2 breaks a rule: label must be one of"),
        ("y", [[1.0, 2.0, 3.0], [1.0, 2.0, 3.0]], "pair 2 breaks a rule: x and y must be equally"),
    ],
)
def test_reading_validates_too(corpus, tmp_path, column, cells, message):
    write_shard(corpus, tmp_path / SHARD)
    table = pq.read_table(tmp_path / SHARD)
    pq.write_table(table.drop_columns(column).append_column(column, [cells]), tmp_path / SHARD)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path)


def test_a_newer_format_asks_for_an_upgrade(corpus, tmp_path):
    write_shard(corpus, tmp_path / SHARD)
    newer = pq.read_table(tmp_path / SHARD).replace_schema_metadata({"rcc.corpus": "99"})
    pq.write_table(newer, tmp_path / SHARD)
    with pytest.raises(InputError, match="Upgrade"):
        read_corpus(tmp_path)


def test_an_embedding_is_validated_both_ways(corpus, tmp_path):
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3)
    features = Embedded(matrix, -matrix, corpus.labels, corpus.weights)
    write_embedding(corpus.pairs.ids, features, 3, tmp_path / SHARD)
    assert read_embedding(tmp_path, 3).mirrored.tolist() == (-matrix).tolist()
    assert read_embedding(tmp_path, 3, limit=1).forward.tolist() == [[0, 1, 2]]
    with pytest.raises(InputError, match=r"pair 1 .* must hold 4 features"):
        read_embedding(tmp_path, 4)
    holed = replace(features, forward=np.where(matrix == 4, np.nan, matrix))
    with pytest.raises(InputError, match=r"pair 2 .* forward must hold only finite"):
        write_embedding(corpus.pairs.ids, holed, 3, tmp_path / SHARD)


def test_predictions_must_be_probabilities():
    with pytest.raises(InputError, match=r"pair b .* must sum to one"):
        check_predictions(
            np.array([[1.0, 0, 0, 0], [0.5, 0.2, 0, 0]]), ["a", "b"], Path("test").name
        )
