import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.data.columns import Column
from rcc.errors import InputError
from rcc.inference.graph.edge_files import read_edges
from rcc.inference.graph.structure import compare
from rcc.models.graph.basis import Basis, Variables
from rcc.models.graph.independence import dependence
from rcc.models.graph.search import choose_edges, edge_probabilities
from rcc.preparation.knowledge import Knowledge
from rcc.present.graph.layout import lay_out
from rcc.support.dags import Constraints

seeds = st.integers(0, 10_000)


def information(columns, given):
    table = Variables.of([Column(str(j), values) for j, values in enumerate(columns)], 20_000)
    at = np.argsort(table.order)
    return dependence(Basis(table), at[None, :2], at[None, given]).information[0]


def test_information_is_that_of_a_gaussian_chain():
    x, first, second = np.random.default_rng(0).standard_normal((3, 20_000))
    columns = [x, x + first + second, x + first]
    assert information(columns, [])[1:] == pytest.approx(-np.log(1 - 1 / 3) / 2, abs=0.015)
    assert information(columns, [2]) == pytest.approx(0, abs=0.003)


def test_padding_a_set_changes_nothing(garden):
    basis = Basis(Variables.of([Column(name, garden[name].to_numpy()) for name in garden], 600))
    plain, padded = (
        dependence(basis, np.array([[0, 1]]), np.array([given])) for given in ([2], [-1, 2, -1])
    )
    np.testing.assert_allclose(plain, padded, atol=1e-9)


@given(seeds, st.booleans())
def test_any_probabilities_give_an_acyclic_graph_within_the_tiers(seed, with_skeleton):
    rng = np.random.default_rng(seed)
    relations = rng.uniform(0, 0.5, (7, 7, 4)) * (1 - np.eye(7))[:, :, None]
    tier = rng.choice([0, 1, 2, np.nan], 7)
    skeleton = np.triu(rng.random((7, 7)) < 0.6, 1)
    known = Constraints.none(7)._replace(
        earlier=tier[:, None] < tier, skeleton=skeleton | skeleton.T if with_skeleton else None
    )
    links = skeleton | skeleton.T
    edges = choose_edges(edge_probabilities(relations, known), links, known, np.arange(7))
    graph = nx.DiGraph(edges)
    assert nx.is_directed_acyclic_graph(graph)
    assert not any(nx.has_path(graph, late, early) for early, late in np.argwhere(known.earlier))
    assert np.array_equal(edges | edges.T, links)


def test_a_cycles_least_confident_edge_is_turned():
    probabilities = np.array([[0, 0.9, 0], [0, 0, 0.7], [0.8, 0, 0]])
    edges = choose_edges(probabilities, ~np.eye(3, dtype=bool), Constraints.none(3), np.arange(3))
    assert np.argwhere(edges).tolist() == [[0, 1], [2, 0], [2, 1]]


def test_scores_match_a_count_by_hand():
    truth, found = np.zeros((2, 4, 4), bool)
    truth[[0, 1, 2], [1, 2, 3]] = True
    found[[0, 2, 0, 0], [1, 1, 2, 3]] = True
    score = compare(found, truth)
    assert [score[key] for key in ("shd", "reversed", "extra", "missing")] == [4, 1, 2, 1]
    assert score["skeleton"] == {"right": 2, "precision": 1 / 2, "recall": 2 / 3, "f1": 4 / 7}
    assert score["directed"] == {"right": 1, "precision": 1 / 4, "recall": 1 / 3, "f1": 2 / 7}


@given(seeds)
def test_a_layout_has_causes_above_effects_and_no_overlap(seed):
    rng = np.random.default_rng(seed)
    edges, widths = np.triu(rng.random((9, 9)) < rng.random(), 1), rng.uniform(0.5, 2, 9)
    x, layer = lay_out(edges, widths).nodes.T
    assert (layer[:, None] < layer)[edges].all()
    beside = (layer[:, None] == layer) & ~np.eye(9, dtype=bool)
    assert (np.abs(x[:, None] - x) > (widths[:, None] + widths) / 2)[beside].all()


def test_tetrad_files_are_read(tmp_path):
    path = tmp_path / "knowledge.txt"
    path.write_text(
        "/knowledge\naddtemporal\n\n2 y\n1* x*\n\nforbiddirect\ny z\n\nrequiredirect\nx1 Z"
    )
    known = Knowledge.read(path).constraints(["x1", "x2", "y", "z"])
    assert np.argwhere(known.earlier).tolist() == [[0, 2], [1, 2]]
    assert known.forbidden[[0, 1, 2], [1, 0, 3]].all()
    assert np.argwhere(known.required).tolist() == [[0, 3]]
    path.write_text("forbiddirect\na b c")
    with pytest.raises(InputError, match="Line 2"):
        Knowledge.read(path)


@pytest.mark.parametrize("text", ['"Cause","Effect"\n"a","b c"\n', "a;b c", "from\tto\na\tb c\n"])
def test_edge_lists_are_read_with_or_without_a_header(tmp_path, text):
    (tmp_path / "edges").write_text(text)
    assert read_edges(tmp_path / "edges", ["a", "b c"]) == [("a", "b c")]


def test_the_public_files_are_read(public_data):
    tables = public_data / "tables"
    names = (tables / "sachs.csv").read_text().splitlines()[0].split(",")
    assert len(read_edges(tables / "sachs-edges.csv", names)) == 18
    knowledge = Knowledge.read(tables / "abalone.knowledge.txt")
    assert (len(knowledge.tiers), len(knowledge.forbidden)) == (3, 6)
