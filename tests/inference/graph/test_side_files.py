import warnings

import numpy as np
import pandas as pd
import pytest

from rcc.errors import InputError, InputWarning
from rcc.inference.graph.edge_files import read_edges
from rcc.inference.graph.structure import Edge
from rcc.preparation.knowledge import Knowledge
from rcc.present.graph.graph import Graph

NAMES = ["a", "b", "total", "sun hours", "target"]
EDGES = [("a", "b"), ("b", "total")]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file").write_text(text, encoding="utf-8")
        return tmp_path / "file"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "effect,cause\nb,a\ntotal,b\n",
        "To Node;From Node\n\nB;A\n;\ntotal;b\n",
        "target,source\nb,a\ntarget,source\ntotal,b\n",
        "# child parent\nb a\ntotal b\n",
        ",effect,cause\n0,b,a\n1,total,b\n",
        '"to" "from"\n"1" "b" "a"\n"2" "total" "b"\n',
        "a -> b\ntotal <- b\n",
        ",a,b,total\na,0,1,0\nb,0,0,1\ntotal,0,0,0\n",
        "total b a\na 0 1 0\nb 1 0 0\ntotal 0 0 0\n",
    ],
)
def test_each_form_gives_the_same_edges_without_a_remark(saved, text):
    with warnings.catch_warnings(action="error"):
        assert read_edges(saved(text), NAMES) == EDGES


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("Known edges\n\neffect,cause\nb,a\ntotal,b\n", "title.*line 1"),
        ("a,b\nb,total\n\nFrom the survey\n", "note.*line 4"),
        ("x,y\na,b\nb,total\n", "causes on the left"),
        ("effect,driver\nb,a\ntotal,b\n", "causes on the right"),
        ("effect,cause,weight\nb,a,1\ntotal,b,2\n", "not the rest"),
    ],
)
def test_what_is_skipped_or_assumed_is_said(saved, text, remark):
    with pytest.warns(InputWarning, match=remark):
        assert read_edges(saved(text), NAMES) == EDGES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "empty"),
        ("a,totl\na,b\n", "Line 1 names 'totl'.*'total'"),
        ("a,b\nb,\na,total\n", "Line 2 is incomplete"),
        ("a --- b\n", "'---' between"),
        ("a,a\n", "itself"),
        ("p,q\nr,s\n", "No row names a column"),
        ("a,b\n0,0\n1,0\n", "start of its row"),
        (",a,b\na,0,-1\nb,1,0\n", "Line 2 holds '-1'"),
        (",a,b\na,0,1\nb,0,0\nc,1,0\n", "Line 4 names 'c'"),
    ],
)
def test_a_doubtful_edge_file_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_edges(saved(text), NAMES)


@pytest.mark.parametrize("names", [["1", "2", "3"], ["0", "1"], ["=x", "a, b", "cause", "effect"]])
@pytest.mark.parametrize("seed", range(4))
def test_a_saved_adjacency_matrix_reads_back(tmp_path, names, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(names).tolist()
    edges = {(a, b) for n, a in enumerate(order) for b in order[n + 1 :] if rng.random() < 0.7}
    edges.add((order[0], order[1]))
    Graph(names, [Edge(*edge, 1) for edge in edges], np.eye(len(names))).save(tmp_path / "g.csv")
    assert set(read_edges(tmp_path / "g.csv", names)) == edges


def test_edges_among_numbered_columns_are_no_matrix(saved):
    expected = [("1", "2"), ("2", "1"), ("3", "1")]
    assert read_edges(saved("1,2\n2,1\n3,1\n"), ["1", "2", "3"]) == expected


def test_edges_are_read_from_a_workbook(tmp_path):
    pd.DataFrame(EDGES, columns=["cause", "effect"]).iloc[:, ::-1].to_excel(tmp_path / "e.xlsx")
    assert read_edges(tmp_path / "e.xlsx", NAMES) == EDGES


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ('forbiddirect\n"sun hours" a // known', {("sun hours", "a")}),
        ("forbiddirect\na sun.hours", {("a", "sun hours")}),
        ("forbiddirect\nt* total", {("target", "total")}),
        ("addtemporal\n1- a\n2 b\n3 total\n4 target", {("a", "total"), ("a", "target")}),
        ("addtemporal\n1- a\n3 b", {("a", "b")}),
        (
            "addtemporal\n1*- a, b\n2 target\n3 total",
            {("a", "b"), ("b", "a"), ("a", "total"), ("b", "total")},
        ),
        ("forbiddengroup\na b\n\nb total", {("a", "b"), ("a", "total"), ("b", "total")}),
    ],
)
def test_tetrads_syntax_forbids_the_right_edges(saved, text, forbidden):
    known = Knowledge.read(saved(text)).constraints(NAMES)
    assert {(NAMES[i], NAMES[j]) for i, j in np.argwhere(known.forbidden) if i != j} == forbidden


@pytest.mark.parametrize(
    ("text", "ruled_out"),
    [
        ("/knowledge comma\naddtemporal\n1 sun hours, a\n2 b", {("b", "a"), ("b", "sun hours")}),
        ("/knowledge comma\nforbiddirect\nsun hours , a // why", {("sun hours", "a")}),
        ('/knowledge comma\nforbiddengroup\na,"sun hours"\nb', {("a", "b"), ("sun hours", "b")}),
        ("tierstructure\n1 a\n2 b", {("b", "a")}),
        (
            "addtemporal\n1 a\n2 b\ntierstructure In the lab\n1* total target\n2 a",
            {("b", "a"), ("a", "total"), ("a", "target"), ("total", "target"), ("target", "total")},
        ),
    ],
)
def test_tetrads_commas_and_further_tiers(saved, text, ruled_out):
    known = Knowledge.read(saved(text)).constraints(NAMES)
    edges = np.argwhere(known.forbidden | known.earlier.T)
    assert {(NAMES[i], NAMES[j]) for i, j in edges if i != j} == ruled_out


def test_a_file_may_name_what_the_table_lacks_but_python_may_not(saved):
    with pytest.warns(InputWarning, match="'totl' .did you mean 'total'"):
        known = Knowledge.read(saved("requiredgroup\na totl\nb target")).constraints(NAMES)
    assert np.argwhere(known.required).tolist() == [[0, 1], [0, 4]]
    with pytest.raises(InputError, match="no column"):
        Knowledge(required=[("totl", "b")]).constraints(NAMES)


@pytest.mark.parametrize("text", ["addtemporal\n1 sun hours\n2 a", "forbiddirect\nsun hours a"])
def test_a_name_split_at_its_space_is_refused(saved, text):
    with pytest.raises(InputError, match="in quotes"):
        Knowledge.read(saved(text)).constraints(NAMES)


def test_a_file_that_says_nothing_is_remarked(saved):
    with pytest.warns(InputWarning, match="empty"):
        Knowledge.read(saved(""))
    with pytest.warns(InputWarning, match="no edges"):
        assert read_edges(saved("cause,effect\n"), NAMES) == []
