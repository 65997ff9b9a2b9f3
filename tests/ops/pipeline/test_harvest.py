import shutil
from pathlib import Path

import pytest

from rcc.data.shards.pairs import read_corpus
from rcc.errors import InputError
from rcc.ops.pipeline.params import load_params
from rcc.ops.pipeline.scaffold import editing
from rcc.ops.pipeline.stages import harvest
from rcc.support.files import read_json
from tests.conftest import ROOT
from tests.files import write_labelled_tables


@pytest.fixture(autouse=True)
def without_the_extra(tmp_path, monkeypatch):
    shutil.copy(ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rcc.data.real.is_installed", lambda: False)
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path))


def run(**real):
    with editing(Path("params.yaml")) as params:
        params["real"].update(real)
    harvest.run(load_params())


def test_without_the_extra_it_says_that_only_simulated_pairs_train(capsys):
    run()
    said = capsys.readouterr().out
    assert "extra `real`" in said and "simulated ones alone" in said
    assert read_json(Path("data/real/manifest.json")) is None


def test_own_tables_are_split_by_family(tmp_path):
    write_labelled_tables(tmp_path, 20)
    run(labels=["bundled", "labels.csv"])
    parts = [set(read_corpus(f"data/real/{s}").groups) for s in ("train", "validation", "test")]
    assert all(parts) and sum(map(len, parts)) == len(set.union(*parts)) == 20


@pytest.mark.parametrize(
    ("real", "message"),
    [({"labels": "absent.csv"}, "no absent.csv"), ({"test_folds": [1]}, "cannot be in both")],
)
def test_a_mistake_is_named(real, message):
    with pytest.raises(InputError, match=message):
        run(**real)
