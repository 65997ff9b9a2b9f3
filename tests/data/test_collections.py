import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rcc.data import sources
from rcc.data.collections.public import BENCHMARKS, data_folder, find_benchmarks
from rcc.data.collections.reading import is_collection, read_labelled, read_pairs
from rcc.data.columns import Kind
from rcc.data.corpus import Corpus
from rcc.data.shards.pairs import write_shard
from rcc.data.shards.store import shard_name
from rcc.data.tables.table import read_table
from rcc.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")

ONE_FILE = "SampleID,A,B,Target\np1, 1 2 3, 4 5 6.5,1\np2,7 8,9 0,-1\n"
LONG = "pair_id,x,y,label\np1,1,4,1\np2,7,9,backward\np1,2,5,1\np2,8,0,\np1,3,6.5,1\n"
CHALEARN = {
    "CE_pairs.csv": "SampleID,A,B\np1,1 2 3,4 5 6.5\np2,7 8,9 0\n",
    "CE_publicinfo.csv": "SampleID,A type,B type\np2,Binary,Numerical\np1,Numerical,Categorical\n",
    "CE_target.csv": "SampleID,Target [1 for A->B; -1 otherwise],Details\np2,-1,3\np1,1,1\n",
}


@pytest.fixture
def write(tmp_path):
    def write(files):
        single = not isinstance(files, dict)
        for name, content in ({"data.csv": files} if single else files).items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data.csv" if single else tmp_path

    return write


def assert_the_two_pairs(corpus):
    assert_array_equal(corpus.pairs[0].values, [[1, 4], [2, 5], [3, 6.5]])
    assert_array_equal(corpus.pairs[1].values, [[7, 9], [8, 0]])
    assert corpus.labels.tolist() == ["forward", "backward"]


@pytest.mark.parametrize(
    "content",
    [
        ONE_FILE,
        gzip.compress(ONE_FILE.encode()),
        ONE_FILE.replace("\n", "\r\n").encode("utf-16"),
        ONE_FILE.encode("utf-8-sig"),
        ONE_FILE.replace(",", ";").replace(".", ","),
        "Report,,,\n\n" + ONE_FILE + ",,,\nTotal,,,0\n",
        'target,b,a,Sample ID\n1.0,"[4, 5, 6.5]",[1. 2. 3.],p1\n-1.0,"9 0","7 8",p2\n',
        LONG,
        gzip.compress(LONG.encode()),
        pd.read_csv(io.StringIO(LONG)).to_parquet(),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("piped", [False, True])
def test_one_file_forms(write, monkeypatch, content, piped):
    path = write(content)
    if piped:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
        path = "-"
    assert is_collection(path)
    assert read_pairs(path).ids == ["p1", "p2"]
    assert_the_two_pairs(read_labelled(path))


@pytest.mark.parametrize(
    "content", ["SampleID,A,B\ns1,1,2\ns2,3,4\n", "x;y\n1 234;5\n2 500;6\n", "pair_id,u,v\n1,2,3\n"]
)
def test_a_table_is_no_collection(write, content):
    assert not is_collection(write(content))
    assert read_table(write(content)).rows > 0
    with pytest.raises(InputError, match="no collection of pairs"):
        read_pairs(write(content))


@pytest.mark.parametrize("entry", ["", "CE_pairs.csv"])
def test_chalearn_files_are_joined_by_id(write, entry):
    corpus = read_labelled(write(CHALEARN) / entry)
    assert corpus.labels.tolist() == ["forward", "confounded"]
    assert corpus.pairs[0].kinds == (Kind.NUMERIC, Kind.CATEGORICAL)
    assert corpus.pairs[1].kinds == (Kind.CATEGORICAL, Kind.NUMERIC)
    assert_array_equal(corpus.pairs[1].values, [[0, 9], [1, 0]])


def test_chalearn_target_without_details(write):
    folder = write(CHALEARN | {"CE_target.csv": "SampleID,Target,Usage\np1,0,x\np2,-1,x\n"})
    assert read_labelled(folder).labels.tolist() == ["neither", "backward"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("bad,1 2 3,4 5,1", "differ in length"),
        ("bad,1 oops 3,4 5 6,1", "value 2: 'oops'"),
        ("bad,,4 5,1", "'A' has no values"),
        ("bad,[1 2 ... 9],[1 2 ... 9],1", "shortened"),
        ("bad,1,5 2,5,3 4,1", "has 6 cells"),
        ("bad,1 2", "has 2 cells"),
    ],
)
def test_one_bad_pair_spares_the_rest(write, line, reason):
    pairs = read_pairs(write(ONE_FILE.replace("p2", f"{line}\np2")))
    assert [(pair.id, pair.rows) for pair in pairs] == [("p1", 3), ("bad", 0), ("p2", 2)]
    assert reason in pairs[1].problem


def test_gaps_and_sentinels_in_a_pairs_file(write):
    (pair,) = read_pairs(write("A,B\n1 NaN 3 4 5,6 7 ? -200 9\n"), na=["-200"])
    assert (pair.id, pair.values.tolist(), pair.dropped_rows) == ("1", [[1, 6], [5, 9]], 3)


def test_cells_longer_than_the_head_that_is_sniffed(write):
    values = np.random.default_rng(0).normal(size=(2, 8000))
    cells = [" ".join(map(repr, row)) for row in values.tolist()]
    assert_array_equal(
        read_pairs(write(f"SampleID,A,B\np,{','.join(cells)}\n"))[0].values, values.T
    )


def test_each_pair_of_a_long_table_has_its_own_kinds(write):
    rows = "1,a,1\n1,b,2\n2,5,3\n2,6,4\n3,1,1\n3,oops,2\n3,2,3\n"
    words, numbers, bad = read_pairs(write("Pair ID,X,Y\n" + rows))
    assert (words.kinds[0], numbers.kinds[0]) == (Kind.CATEGORICAL, Kind.NUMERIC)
    assert_array_equal(numbers.values, [[5, 3], [6, 4]])
    assert "line 7: 'oops'" in bad.problem


@pytest.mark.parametrize(
    "content",
    [
        "SampleID,A,B,Target,weight,group\np1,1 2,3 4,1,0.5,g\np2,1 2,3 4,0,2,g\n",
        "pair_id,x,y,target,Weight,Group\np1,1,3,1,0.5,g\np2,1,3,0,2,g\n",
    ],
)
def test_weights_and_groups(write, content):
    corpus = read_labelled(write(content))
    assert (corpus.weights.tolist(), corpus.groups.tolist()) == ([0.5, 2], ["g", "g"])


def test_tuebingen_folder(write):
    files = {
        "pairmeta.txt": "0001 1 1 2 2 0.5\n0002 2 2 1 1 1\n0003 1 2 3 3 0.5\n0004 1 1 2 2 1\n",
        "pair0001.txt": "1 4 NaN\n2\t5 1\n3 6.5 NaN\n",
        "pair0002.txt": "7 9\n8 0\n",
    }
    corpus = read_labelled(write(files))
    assert corpus.pairs.ids == ["pair0001", "pair0002", "pair0004"]
    assert_the_two_pairs(corpus[:2])
    assert corpus.weights.tolist() == [0.5, 1, 1]
    assert "No such file" in corpus.pairs[2].problem


def test_numbered_folder_hides_its_headers(write):
    files = {
        "pairs_gt.txt": "1\n0\n",
        "pair_1.txt": '"","x_pa","x_child"\n"1",1,4\n"2",2,5\n"3",3,6.5\n',
        "pair_2.txt": '"","x_child","x_pa"\n"1",7,9\n"2",8,0\n',
    }
    folder = write(files)
    assert_the_two_pairs(read_labelled(folder))
    assert {pair.names for pair in read_pairs(folder)} == {("x", "y")}
    (folder / "pairs_gt.txt").unlink()
    assert_array_equal(read_pairs(folder)[1].values, [[7, 9], [8, 0]])


def test_indexed_folder_is_categorical(write):
    corpus = read_labelled(write({"index.csv": "id,source\np,s\n", "p.csv": "a,b\nu,7\nv,3\n"}))
    assert corpus.pairs[0].kinds == (Kind.CATEGORICAL,) * 2
    assert_array_equal(corpus.pairs[0].values, [[0, 1], [1, 0]])


@pytest.mark.parametrize("x", [np.arange(50) * 7, np.arange(50) % 5 / 4])
def test_measurements_in_an_indexed_folder_are_numbers(write, x):
    rows = "".join(f"{a},{n % 3}\n" for n, a in enumerate(x))
    (pair,) = read_pairs(write({"index.csv": "id\np\n", "p.csv": "a,b\n" + rows}))
    assert pair.kinds == (Kind.NUMERIC, Kind.CATEGORICAL)
    assert_array_equal(pair[0], x)


@pytest.mark.parametrize(
    "files",
    [
        CHALEARN | {"CE_target.csv": "SampleID,Target [1 for A->B; -1 otherwise]\np1,1\np2,-1\n"},
        "SampleID,A,B,Target (1 if A->B; -1 Otherwise)\np1,1 2,3 4,1\np2,5 6,7 8,-1\n",
    ],
)
def test_a_target_of_anything_but_forward_is_neither(write, files):
    with pytest.warns(InputWarning, match="labelled neither"):
        assert read_labelled(write(files)).labels.tolist() == ["forward", "neither"]


def test_own_corpus(tmp_path):
    corpus = Corpus.of([([1, 2, 3], [4, 5, 6.5]), ([7, 8], [9, 0])], [1, -1])
    write_shard(corpus, tmp_path / shard_name(0))
    assert is_collection(tmp_path / shard_name(0))
    assert_the_two_pairs(read_labelled(tmp_path))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no collection of pairs"),
        (CHALEARN["CE_pairs.csv"], "no labels"),
        (ONE_FILE.replace(",-1", ",2"), "Pair p2 has the target '2'"),
        ("A,B,Target,Weight\n1 2,3 4,1,-1\n", "weight '-1'"),
        (LONG + "p1,0,0,-1\n", "Pair p1 has both '1' and '-1'"),
        (ONE_FILE.replace("p1", '"p1') + "p3,1 2,3 4,1\n", "quotation mark"),
        (CHALEARN | {"CE_target.csv": "SampleID,Target\np1,1\n"}, "no row for 1 pairs, such as p2"),
        (CHALEARN | {"CE_publicinfo.csv": "id,A type,B type\np1,Odd,Binary\n"}, "type 'Odd'"),
        (CHALEARN | {"valid_pairs.csv": ONE_FILE}, "several pairs files"),
        ({"pairmeta.txt": "0001 1 1\n"}, "Line 1 of pairmeta.txt"),
        ({"pairmeta.txt": ""}, "no pairs"),
        ({"pairs_gt.txt": "1\n2\n"}, "Line 2 of pairs_gt.txt"),
    ],
)
def test_refusals(write, files, message):
    with pytest.raises(InputError, match=message):
        read_labelled(write(files))


def test_a_pairs_file_is_limited_after_gunzip(write, monkeypatch):
    monkeypatch.setattr(sources, "MAX_STREAMED_BYTES", 500)
    with pytest.raises(InputError, match="limit"):
        read_pairs(write(gzip.compress((ONE_FILE + "p,1 2,3 4,1\n" * 100).encode())))


FLOATS = st.floats(allow_nan=False, allow_infinity=False)


@given(st.lists(st.lists(st.tuples(FLOATS, FLOATS), min_size=2), min_size=1, max_size=4))
def test_floats_survive_a_pairs_file(write, pairs):
    lines = [",".join(" ".join(map(repr, v)) for v in zip(*rows, strict=True)) for rows in pairs]
    for pair, rows in zip(read_pairs(write("\n".join(["A,B", *lines]))), pairs, strict=True):
        assert_array_equal(pair.values, rows)


def test_finding_benchmarks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RCC_DATA_DIR", raising=False)
    assert data_folder() == tmp_path / "data" / "public"
    monkeypatch.setenv("RCC_DATA_DIR", str(tmp_path))
    (tmp_path / "AN").mkdir()
    (tmp_path / "SIM").mkdir()
    (tmp_path / "SIM" / "pairmeta.txt").touch()
    assert find_benchmarks() == {"SIM": tmp_path / "SIM"}


@pytest.mark.parametrize(
    ("name", "pairs", "forward", "weight"),
    [
        ("tuebingen", 102, 75, 38.5),
        ("AN", 100, 55, 100),
        ("chalearn-sup3", 162, 42, 162),
        ("categorical", 33, 33, 33),
        ("dream4-s1", 36, 12, 36),
    ],
)
def test_public_benchmarks(public_data, name, pairs, forward, weight):
    corpus = read_labelled(public_data / BENCHMARKS[name])
    assert (len(corpus), (corpus.labels == "forward").sum()) == (pairs, forward)
    assert corpus.weights.sum() == pytest.approx(weight, abs=0.01)
    assert not any(pair.defect() for pair in corpus.pairs)
