from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rcc import discover
from rcc.errors import InputError, InputWarning
from rcc.preparation.knowledge import Knowledge
from rcc.simulate.draws import Rows
from rcc.simulate.graphs import Flaws, GraphSimulator

FLAWED = GraphSimulator(
    rows=Rows(fewest=150, typical=200, most=300), columns=(3, 7), flaws=Flaws(clean=0)
)


def links(graph):
    return {(edge.cause, edge.effect) for edge in graph.edges}


def test_it_finds_a_collider_and_a_chain(garden, garden_edges):
    graph = discover(garden)
    assert links(graph) == garden_edges
    assert all(0.5 < edge.probability <= 1 and edge.stability is None for edge in graph.edges)
    assert set(graph.to_networkx()) == set(garden)
    assert "No edges: lottery" in str(graph)


def test_it_copes_with_categories_and_missing_cells(garden, garden_edges):
    rng = np.random.default_rng(1)
    soil = rng.integers(3, size=len(garden))
    mixed = garden.assign(
        soil=np.array(["clay", "sand", "loam"])[soil],
        harvest=garden.harvest + np.array([0, 1, -0.6])[soil],
    )
    mixed = mixed.mask(rng.random(mixed.shape) < 0.08)
    assert links(discover(mixed)) == garden_edges | {("soil", "harvest")}


@settings(max_examples=10)
@given(st.integers(0, 10_000))
@pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")
def test_it_is_acyclic_whatever_the_column_order_and_units(seed):
    rng = np.random.default_rng(seed)
    (item,) = FLAWED.sample(1, seed)
    frame = pd.DataFrame({column.name: column.values for column in item.columns})
    categorical = [column.name for column in item.columns if column.kind == "categorical"]
    scales = rng.choice([-1, 1], frame.shape[1]) * 10 ** rng.uniform(-4, 4, frame.shape[1])
    changed = ((frame + 3) * scales)[rng.permutation(frame.columns)]
    first, second = (discover(f, categorical=categorical, threshold=0.05) for f in (frame, changed))
    assert nx.is_directed_acyclic_graph(first.to_networkx())
    turns = dict(zip(frame.columns, np.sign(scales), strict=True))
    assert [
        replace(
            edge,
            sign=edge.sign * turns[edge.cause] * turns[edge.effect],
            probability=pytest.approx(edge.probability, abs=1e-3),
        )
        for edge in first.edges
    ] == second.edges


def test_knowledge_overrules_the_data(garden):
    knowledge = Knowledge(
        tiers=[["harvest"], ["growth"]],
        forbidden=[("sun", "growth"), ("growth", "sun")],
        required=[("lottery", "sun")],
    )
    graph = discover(garden, knowledge=knowledge)
    # With its own link forbidden, the sun's dependence shows on the next column.
    assert links(graph) - {("sun", "harvest")} == {
        ("harvest", "growth"),
        ("water", "growth"),
        ("lottery", "sun"),
    }
    assert len(discover(garden).breaking(knowledge)) == 2


def test_a_skeleton_is_directed_and_kept_whole(garden, garden_edges):
    skeleton = nx.Graph([*garden_edges, ("lottery", "sun")])
    graph = discover(garden, skeleton=skeleton)
    assert garden_edges < links(graph)
    assert len(graph.edges) == 4
    assert discover(garden, skeleton=[]).edges == []


def test_plain_edges_are_stable(garden):
    assert all(0.75 <= edge.stability <= 1 for edge in discover(garden, bootstrap=4).edges)


def test_a_constant_column_is_left_out_with_a_warning(garden):
    with pytest.warns(InputWarning, match="'site' is left out: it is constant"):
        graph = discover(garden.assign(site=1))
    assert graph.skipped == {"site": "it is constant"}
    assert graph.compare([("site", "sun")])["missing"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "harvst"}, "Did you mean 'harvest'"),
        ({"columns": ["sun"]}, "two usable columns"),
        ({"exclude": ["growth"], "target": "growth"}, "cannot be excluded"),
        ({"threshold": 0}, "threshold"),
        ({"bootstrap": -1}, "bootstrap"),
        ({"skeleton": [("sun", "sun")]}, "to itself"),
        ({"skeleton": ["sun"]}, "two column names"),
        ({"knowledge": Knowledge(tiers=[["sun"], ["sun"]])}, "two tiers"),
        ({"knowledge": Knowledge(required=[("sun", "water"), ("water", "sun")])}, "cycle"),
        ({"knowledge": Knowledge([["sun"], ["water"]], required=[("water", "sun")])}, "tiers"),
        ({"model": object()}, "Give a model"),
    ],
)
def test_bad_options_name_their_cause(garden, options, message):
    with pytest.raises(InputError, match=message):
        discover(garden, **options)


@pytest.mark.parametrize(("shape", "message"), [((5, 3), "at least 20"), ((30, 201), "is 200")])
def test_the_limits_are_stated(shape, message):
    with pytest.raises(InputError, match=message):
        discover(np.zeros(shape))
