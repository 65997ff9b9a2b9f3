import csv
import json
from dataclasses import replace
from itertools import combinations, pairwise
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Ellipse, Polygon

from rcc.diagnostics import Code
from rcc.errors import InputError
from rcc.inference.graph.edge_files import read_edges
from rcc.inference.graph.structure import Confounded, Edge, HiddenCause
from rcc.preparation.knowledge import Knowledge
from rcc.present.graph.graph import Graph
from rcc.present.graph.picture import draw

NAMES = ['say "hi"\\', "=1+1", "<b>$x_$</b>", "größe & mehr"]


@pytest.fixture
def graph():
    edges = [Edge(NAMES[0], NAMES[1], 0.9), Edge(NAMES[1], NAMES[2], 0.6)]
    return Graph(NAMES, edges, np.zeros((4, 4)))


@pytest.fixture
def rich():
    """a → b — c → d, and a hidden cause of p, q and r."""
    edges = [
        Edge("a", "b", 0.9, 1.0, sign=-1, lag=2, basis="time"),
        Edge("b", "c", 0.7, 0.6, oriented=False, sign=1),
        Edge("c", "d", 0.6, 0.2, basis="scatter"),
    ]
    return Graph(
        list("abcdpqrz"),
        edges,
        np.zeros((8, 8)),
        hidden=[HiddenCause(("p", "q", "r"))],
        diagnostics=[Code.NOTICE.of(detail=f"Trouble $<{n}>$.") for n in range(5)],
    )


@pytest.fixture
def looped():
    """a ⇄ b, a ring of c, d and e, b → c, a ↔ p, and a hidden cause of p, q and r."""
    loop = {"basis": "time", "feedback": True, "lag": 1}
    edges = [Edge("a", "b", 0.9, sign=1, **loop), Edge("b", "a", 0.8, **loop)]
    edges += [Edge(x, y, p, **loop) for x, y, p in zip("cde", "dec", (0.9, 0.8, 0.7), strict=True)]
    edges.append(Edge("b", "c", 0.6, basis="scatter"))
    pairs = [("a", "p"), *combinations("pqr", 2)]
    edges += [Edge(x, y, 0.95, oriented=False, confounded=True) for x, y in pairs]
    marks = [Confounded(x, y, 0.7) for x, y in pairs]
    return Graph(list("abcdepqr"), edges, np.zeros((8, 8)), marks, hidden=[HiddenCause((*"pqr",))])


def legend_of(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def svg_texts(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


def test_json_has_orientation_sign_lag_hidden_causes_and_warnings(rich):
    answer = rich.to_dict()
    assert json.loads(json.dumps(answer)) == answer
    marks = [(edge["oriented"], edge["sign"], edge["lag"]) for edge in answer["edges"]]
    assert marks == [(True, -1, 2), (False, 1, None), (True, 0, None)]
    assert answer["hidden"] == [{"columns": ["p", "q", "r"]}]
    assert answer["warnings"] == rich.warnings


def test_the_text_shows_each_part_once(rich):
    assert str(rich).splitlines() == [
        "8 columns, 3 edges (1 unoriented), 1 hidden cause, 5 warnings",
        "",
        "edge        rests on  sign  lag  probability  stability",
        "a     →  b  time      −     2    0.90         1.00",
        "b     —  c            +          0.70         0.60",
        "c     →  d  scatter              0.60         0.20",
        "",
        "Key: → causes; — linked, direction unknown",
        "Sign: + they rise together; − one falls as the other rises",
        "Rests on: time (the cause comes first); scatter (the shape of the data alone)",
        "",
        "One hidden cause lies behind: p, q, r",
        "No edges: z",
    ]


def test_a_notebook_shows_every_warning_and_a_file_counts_the_rest(rich, tmp_path):
    warnings = [f"Warning: {warning}" for warning in rich.warnings]
    assert repr(rich).splitlines()[-5:] == warnings
    assert set(warnings) <= svg_texts(rich._repr_svg_())
    rich.save(tmp_path / "g.svg")
    saved = svg_texts((tmp_path / "g.svg").read_bytes())
    assert {*warnings[:3], "The JSON lists all 5 warnings."} <= saved


def test_an_unoriented_edge_makes_no_cause_or_effect(rich):
    assert rich.role("b") == {
        "name": "b",
        "task": "causal",
        "causes": ["a"],
        "effects": [],
        "ancestors": ["a"],
        "descendants": [],
        "linked": ["c"],
        "parallel": [],
    }
    assert rich.role("d")["ancestors"] == ["c"]
    assert "By the arrows alone, predicting c is anticausal" in str(replace(rich, target="c"))
    only_linked = replace(rich, edges=rich.edges[1:2], target="c")
    assert only_linked.role("c")["task"] == "undecided"
    assert str(only_linked).endswith("with no known direction: b")
    assert str(replace(rich, target="q")).endswith("shares a hidden cause with: p, r")


def test_only_an_arrow_can_break_knowledge(rich):
    assert rich.breaking(Knowledge(tiers=[["c"], ["b"], ["a"]])) == rich.edges[:1]


@pytest.mark.parametrize("link", [("b", "c"), ("c", "b")])
def test_an_unoriented_edge_scores_the_same_whichever_way_it_leans(rich, link):
    score = rich.compare([("a", "b"), link, ("c", "d")])
    counts = [score[key] for key in ("shd", "edges", "arrows", "unoriented", "reversed")]
    assert counts == [1, 3, 2, 1, 0]
    assert score["directed"] == {"right": 2, "precision": 1, "recall": 2 / 3, "f1": 0.8}
    assert score["skeleton"]["f1"] == 1


def test_networkx_and_gml_keep_the_columns_and_the_edges_fields(rich):
    network = rich.to_networkx()
    assert list(network) == rich.nodes
    assert (nx.to_numpy_array(network) == rich.adjacency).all()
    assert network["b"] == {
        "c": {"probability": 0.7, "stability": 0.6, "oriented": False, "sign": 1}
        | {"confounded": False, "feedback": False}
    }
    assert network["a"]["b"]["lag"] == 2
    assert nx.get_node_attributes(network, "hidden_cause") == dict.fromkeys("pqr", 1)
    assert nx.utils.graphs_equal(nx.parse_gml(rich.to_gml()), network)


def test_a_hidden_cause_in_gml_is_unobserved_and_takes_no_columns_name(rich):
    named = replace(rich, nodes=[*rich.nodes, "hidden cause"])
    read = nx.parse_gml(named.to_gml(hidden=True))
    (cause,) = set(read) - set(named.nodes)
    assert (read.nodes[cause], set(read[cause])) == ({"observed": "no"}, set("pqr"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pydot")
def test_dot_reads_back_with_orientation_sign_and_the_hidden_cause(rich):
    read = nx.nx_pydot.from_pydot(
        pytest.importorskip("pydot").graph_from_dot_data(rich.to_dot())[0]
    )
    edges = {(a, b): {k: v.strip('"') for k, v in d.items()} for a, b, d in read.edges(data=True)}
    assert [link for link, edge in edges.items() if edge.get("dir") == "none"] == [("b", "c")]
    assert {"sign": "-1", "lag": "2", "style": "solid"}.items() <= edges["a", "b"].items()
    assert edges["c", "d"]["style"] == "dashed"
    assert set(read["hidden cause"]) == set("pqr")


@pytest.mark.parametrize("seed", range(8))
def test_the_adjacency_matrix_keeps_signs_and_orientation_and_reads_back(tmp_path, seed):
    rng, names = np.random.default_rng(seed), ["1", "2", "3", "x"]
    edges = [
        Edge(a, b, 1, oriented=bool(rng.integers(2)), sign=int(rng.integers(-1, 2)))
        for a, b in list(combinations(rng.permutation(names).tolist(), 2))[:4]
    ]
    graph = Graph(names, edges, np.zeros((4, 4)))
    graph.save(tmp_path / "g.csv")
    matrix = pd.read_csv(tmp_path / "g.csv", index_col=0)
    for edge in edges:
        entry = matrix.loc[edge.cause, edge.effect]
        assert entry == 1
        assert matrix.loc[edge.effect, edge.cause] == (0 if edge.oriented else entry)
    assert graph.compare(read_edges(tmp_path / "g.csv", names))["shd"] == 0


def test_the_picture_has_a_mark_for_each_part(rich):
    (axes,) = draw(rich, 0).axes
    shapes = [type(patch) for patch in axes.patches]
    # Two oriented edges, and three arrows from the hidden cause.
    assert (shapes.count(Polygon), shapes.count(Ellipse)) == (5, 1)
    assert sorted(line.get_marker() for line in axes.lines if line.get_marker() in "+_") == [
        "+",
        "_",
    ]
    looks = [(line.is_dashed(), line.get_alpha()) for line in axes.lines[:3]]
    assert looks == [(False, None), (True, None), (True, 0.5)]
    assert "0.90\nlag 2" in [text.get_text() for text in axes.texts]
    assert "linked, direction unknown" in legend_of(axes)


def test_the_legend_has_only_what_appears(graph):
    assert legend_of(draw(graph, 0).axes[0]) == ["causes", "number and thickness: probability"]
    assert draw(replace(graph, edges=[]), 0).axes[0].get_legend() is None


def test_the_text_lists_a_pair_once_and_names_loops_and_blocks(looped):
    assert str(looped).splitlines()[2:] == [
        "edge        rests on  sign      lag  probability",
        "a     ⇄  b  time      + / none  1    0.90 / 0.80",
        "c     →  d  time                1    0.90",
        "d     →  e  time                1    0.80",
        "e     →  c  time                1    0.70",
        "b     →  c  scatter                  0.60",
        "a     ↔  p                           0.95",
        "",
        "Key: → causes; ⇄ both ways (→ / ←); ↔ possibly confounded",
        "Sign: + they rise together",
        "Rests on: time (the cause comes first); scatter (the shape of the data alone)",
        "",
        "A feedback loop joins: a, b",
        "A feedback loop joins: c, d, e",
        "One hidden cause lies behind: p, q, r (it stands for 3 links among them)",
    ]
    assert str(replace(looped, target="p")).splitlines()[-2:] == [
        "Linked to it, with no known direction: a",
        "It shares a hidden cause with: q, r",
    ]


def test_a_hidden_cause_does_not_stand_for_an_arrow(looped):
    told = replace(looped, edges=[Edge("p", "q", 1, basis="knowledge")], confounded=[])
    assert "p     →  q  knowledge  1.00" in str(told)
    assert nx.parse_gml(told.to_gml(hidden=True)).has_edge("p", "q")


def test_the_picture_shows_feedback_confounding_and_the_basis(looped):
    (axes,) = draw(looped, 0).axes
    heads = [patch for patch in axes.patches if isinstance(patch, Polygon)]
    # Six arrows, of which the weakest of each loop points up, and three from the hidden cause.
    assert [n for n, head in enumerate(heads) if head.xy[0, 1] > head.xy[1, 1]] == [1, 4]
    hollow = [head.get_facecolor() == (1, 1, 1, 1) for head in heads]
    assert hollow == [False] * 5 + [True] + [False] * 3
    there, back, *ring = [line.get_xdata() for line in axes.lines if line.get_linewidth() == 8]
    assert len(ring) == 3
    assert np.abs(there - back[::-1]).min() > 0.25
    assert sum(line.is_dashed() for line in axes.lines) == 1
    assert legend_of(axes)[1:4] == [
        "causes, by the shape of the data alone",
        "part of a feedback loop",
        "possibly confounded",
    ]


def test_exports_carry_every_link_with_its_marks(looped, tmp_path):
    marks = {(e.cause, e.effect): (e.basis, e.confounded, e.feedback) for e in looped.edges}
    listed = [(e["cause"], e["effect"], e) for e in looped.to_dict()["edges"]]
    networks = looped.to_networkx(), nx.parse_gml(looped.to_gml())
    for edges in (listed, *(network.edges(data=True) for network in networks)):
        assert {
            (a, b): (e.get("basis"), e["confounded"], e["feedback"]) for a, b, e in edges
        } == marks
    dot = looped.to_dot()
    assert (
        '"b" -> "a" [label="0.80", lag="1", taillabel="lag 1", basis="time", feedback="true"]'
        in dot
    )
    assert dot.count('dir="both", confounded="true", style="dashed"') == 4
    looped.save(tmp_path / "g.csv")
    matrix = pd.read_csv(tmp_path / "g.csv", index_col=0)
    assert (matrix.loc["a", "p"], matrix.loc["p", "a"], matrix.to_numpy().sum()) == (1, 1, 14)


def test_gml_for_dowhy_has_unobserved_nodes_in_place_of_confounded_links(looped):
    read = nx.parse_gml(looped.to_gml(hidden=True))
    unobserved = {name: set(read[name]) for name in nx.get_node_attributes(read, "observed")}
    assert unobserved == {"hidden cause 1": set("pqr"), "hidden cause 2": set("ap")}
    assert set(map("".join, read.subgraph(looped.nodes).edges)) == {
        "ab",
        "ba",
        "cd",
        "de",
        "ec",
        "bc",
    }


def test_gml_reads_back_as_dowhy_reads_it(graph):
    read = nx.DiGraph(nx.parse_gml(graph.to_gml()))
    assert nx.utils.graphs_equal(read, graph.to_networkx())


def test_dot_escapes_quotes_and_backslashes(graph):
    assert r'"say \"hi\"\\" -> "=1+1" [label="0.90"];' in graph.to_dot()


def test_the_adjacency_matrix_has_causes_in_rows_and_no_formula(graph, tmp_path):
    graph.save(tmp_path / "graph.csv")
    rows = list(csv.reader((tmp_path / "graph.csv").read_text("utf-8").splitlines()))
    assert rows[0][2] == "'=1+1"
    assert rows[2] == ["'=1+1", "0", "0", "1", "0"]


def test_pictures_keep_names_as_text(graph, tmp_path):
    assert set(NAMES) <= set(ElementTree.fromstring(graph._repr_svg_()).itertext())
    graph.save(tmp_path / "graph.png")
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")


def test_printing_drops_control_codes():
    assert "\x1b" not in str(Graph(["\x1b[2J", "b"], [], np.zeros((2, 2))))


def test_an_unknown_suffix_is_refused(graph, tmp_path):
    with pytest.raises(InputError, match=r"\.gml"):
        graph.save(tmp_path / "graph.docx")


def test_the_command_finds_scores_and_writes(cli, garden, garden_edges, tmp_path):
    table, truth, out = (tmp_path / name for name in ("garden.csv", "edges.csv", "out.gml"))
    garden.to_csv(table, index=False)
    truth.write_text("\n".join(map(",".join, garden_edges)))
    code, text, _ = cli("graph", table, "--truth", truth, "--out", out, "--json")
    answer = json.loads(text)
    assert (code, answer["nodes"], answer["evaluation"]["shd"]) == (0, list(garden), 0)
    assert list(answer["edges"][0])[:4] == ["cause", "effect", "probability", "stability"]
    assert set(nx.read_gml(out).edges) == garden_edges
    assert "SHD 0" in cli("graph", table, "--skeleton", truth, "--truth", truth)[1]
    truth.write_text("sun,grwth")
    code, _, error = cli("graph", table, "--truth", truth)
    assert code == 2
    assert "Did you mean 'growth'" in error


def test_a_headerless_file_takes_names(cli, garden, garden_edges, tmp_path):
    table = tmp_path / "garden.data"
    garden.to_csv(table, index=False, header=False)
    edges = json.loads(cli("graph", table, "--names", *garden, "--json")[1])["edges"]
    assert {(edge["cause"], edge["effect"]) for edge in edges} == garden_edges
    assert "It has 5 columns" in cli("graph", table, "--names", "sun")[2]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_in_a_picture_are_whole_wrapped_and_isolated():
    degrees = [f"Highest university degree of the head of the household ({d})" for d in "BM"]
    names = (*degrees, "一日あたりの平均運動時間と歩行距離", "الدخل (دينار)")
    edges = tuple(Edge(a, b, 0.9) for a, b in pairwise(names))
    axes = draw(Graph(names, edges, np.zeros((4, 4))), 0).axes[0]
    labels = [text.get_text() for text in axes.texts[:4]]
    assert [label.replace("\n", " ") for label in labels[:2]] == degrees
    assert labels[2:] == ["一日あたりの平均運動\n時間と歩行距離", f"\u2068{names[3]}\u2069"]
    boxes = [patch.get_bbox() for patch in axes.patches[:4]]
    assert all(upper.y0 - lower.y1 > 0.5 for upper, lower in pairwise(boxes))
