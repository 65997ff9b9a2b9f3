import numpy as np
import pandas as pd
import pytest

from rcc.data import real as rdatasets
from rcc.data.real import BUNDLED_LABELS, check_folds, harvest, read_labels
from rcc.errors import InputError
from tests.conftest import real_table
from tests.files import write_labelled_tables


def test_the_bundled_labels_keep_each_family_in_one_fold():
    labels = read_labels(BUNDLED_LABELS)
    check_folds(labels)
    assert (len(labels), len({label.family for label in labels})) == (2303, 541)


def test_the_messy_labels_keep_each_source_in_one_fold_and_name_their_originals():
    labels = read_labels(rdatasets.MESSY_LABELS)
    check_folds(labels)
    assert (len(labels), len({(label.source, label.fold) for label in labels})) == (820, 14)
    sources = pd.read_csv(rdatasets.MESSY_SOURCES)
    listed = set(zip(sources.table.str.removeprefix("tables/"), sources.repository, strict=True))
    assert {(label.table_name, label.source) for label in labels} == listed


def test_harvested_labels_find_public_tables_on_another_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path / "here"))
    (tmp_path / "here").mkdir()
    rdatasets.save_splits(
        tmp_path, {"train": read_labels(write_labelled_tables(tmp_path / "here", 1))}
    )
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path / "there"))
    label = rdatasets.load_split(tmp_path / "train")[0]
    assert (label.table, label.source) == (tmp_path / "there/t0.csv", "labels")


def test_a_bundled_pair_is_its_tables_columns():
    label = next(one for one in read_labels(BUNDLED_LABELS) if one.stratum == "mechanism")
    frame = real_table(*label.table)[list(label.columns)].dropna()
    corpus, _ = harvest([label])
    pair = corpus.pairs[0] if corpus.labels[0] == "forward" else corpus.pairs[0].swapped()
    assert pair.names == label.columns and pair.rows == min(len(frame), 5000)
    assert set(map(tuple, pair.values)) <= set(map(tuple, frame.to_numpy(float)))


def test_other_pickles_are_never_opened(monkeypatch):
    real_table("datasets", "cars")
    monkeypatch.setattr(rdatasets, "_digest", lambda tables: "another")
    with pytest.raises(InputError, match="not the tables of rdatasets"):
        rdatasets._checked_tables.__wrapped__()


def test_own_labels_give_pairs_in_both_orientations_with_families(tmp_path):
    corpus, folds = harvest(read_labels(write_labelled_tables(tmp_path, 12)))
    assert set(corpus.labels) == {"forward", "backward", "confounded"}
    assert set(corpus.families) == {"mechanism", "confounded"}
    for pair, label in zip(corpus.pairs, corpus.labels, strict=True):
        assert label == "confounded" or (pair.names[0] == "dose") == (label == "forward")
    assert all(len(set(folds[corpus.groups == family])) == 1 for family in corpus.groups)
    assert len(np.unique(folds)) > 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("table,x,y\nt0.csv,dose,response", "needs the columns"),
        ("table,x,y,relation\nt0.csv,dose,response,causes", "line 2: 'causes' is no label"),
        ("table,x,y,relation\nt0.csv,dose,effect,forward", "effect"),
        ("table,x,y,relation,fold\nt0.csv,dose,response,forward,7", "from 0 to 4"),
        ("table,x,y,relation,fold\nt0.csv,dose,response,1,1\nt0.csv,dose,first,1,2", "two folds"),
    ],
)
def test_a_faulty_label_file_is_refused(tmp_path, text, message):
    write_labelled_tables(tmp_path, 1).write_text(text)
    with pytest.raises(InputError, match=message):
        harvest(read_labels(tmp_path / "labels.csv"))
