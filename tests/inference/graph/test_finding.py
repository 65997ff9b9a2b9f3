"""What the graph finds in tables whose flaws once misled it."""

import numpy as np
import pytest

from rcc import discover
from rcc.data import real
from rcc.data.columns import Column
from rcc.inference.graph.edges import find_edges
from rcc.models.store import bundled
from rcc.preparation.knowledge import Knowledge


def find(table, knowledge=None, categorical=()):
    columns = [
        Column.of(n, np.array(v, float), categorical=n in categorical) for n, v in table.items()
    ]
    return find_edges(bundled("graph"), columns, knowledge and knowledge.constraints(list(table)))


def named(table, matrix):
    names = list(table)
    return {(names[i], names[j]) for i, j in np.argwhere(matrix)}


def joined(table, found):
    return {"".join(sorted(pair)) for pair in named(table, found.edges)}


def gaussian_chain(seed, rows=1000, slope=1.3):
    a, b, c = np.random.default_rng(seed).standard_normal((3, rows))
    b += slope * a
    return {"a": a, "b": b, "c": c + 0.8 * b}


@pytest.mark.parametrize("seed", range(5))
def test_a_gaussian_chain_is_unoriented(seed):
    table = gaussian_chain(seed)
    found = find(table)
    assert joined(table, found) == {"ab", "bc"}
    assert not found.oriented.any()


@pytest.mark.parametrize("seed", range(5))
def test_knowledge_keeps_a_chain_whole_and_orients_what_it_settles(seed):
    table = gaussian_chain(seed)
    found = find(table, Knowledge(tiers=[["a"], ["c"]]))
    assert joined(table, found) == {"ab", "bc"}
    # Both a → b → c and a ← b → c fit.
    assert named(table, found.oriented) == {("b", "c")}
    found = find(table, Knowledge(tiers=[["c"], ["b"], ["a"]]))
    assert named(table, found.oriented) == {("c", "b"), ("b", "a")}


@pytest.mark.parametrize("seed", [0, 2])
def test_a_gaussian_collider_orients_its_edges_and_what_follows(seed):
    a, b, c, d = np.random.default_rng(seed).standard_normal((4, 1000))
    table = {"a": a, "b": b, "c": a + b + c, "d": a + b + c + d}
    assert named(table, find(table).oriented) == {("a", "c"), ("b", "c"), ("c", "d")}


def test_curves_are_oriented(garden, garden_edges):
    table = dict(garden)
    assert named(table, find(table).oriented) == garden_edges


@pytest.mark.parametrize("seed", range(3))
def test_an_outcome_does_not_explain_away_its_possible_cause(seed):
    rng = np.random.default_rng(seed)
    lunch, other, *noise = rng.standard_normal((5, 400))
    ability = -lunch + 0.6 * noise[0]
    read = ability + 0.05 * noise[1]
    table = {"lunch": lunch, "other": other, "read": read, "math": read + 0.4 * noise[2]}
    # A path through a column in no tier must not bring the outcome back.
    table["untiered"] = rng.standard_normal(400)
    assert "lunchmath" not in joined(table, find(table))
    for known in (
        Knowledge([["lunch", "other"], ["read", "math"]], unlinked_tiers=[1]),
        Knowledge([["lunch", "other"], ["math"], ["read"]]),
    ):
        assert {("lunch", "math"), ("lunch", "read")} <= named(table, find(table, known).oriented)


def test_a_sign_holds_the_other_causes_fixed_and_follows_the_units():
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.uniform(-2, 2, (4, 800))
    b = a + b / 2
    group = rng.integers(3, size=800)
    y = 3 * a - 1.5 * b + c**2 + group + noise / 3
    table = {"a": a, "b": b, "c": c, "group": group, "y": y}
    known = Knowledge(required=[(name, "y") for name in list(table)[:4]])
    assert np.corrcoef(b, y)[0, 1] > 0
    assert find(table, known, ["group"]).signs[:4, 4].tolist() == [1, -1, 0, 0]
    assert find(table | {"b": -b}, known, ["group"]).signs[:4, 4].tolist() == [1, 1, 0, 0]
    assert find(table | {"y": -y}, known, ["group"]).signs[:4, 4].tolist() == [-1, 1, 0, 0]


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_missing_cells_create_no_edge(share):
    for seed in range(4):
        rng = np.random.default_rng([seed, 1])
        whole = gaussian_chain(seed, slope=3) | {"d": rng.standard_normal(1000)}
        table = {n: np.where(rng.random(1000) < share, np.nan, v) for n, v in whole.items()}
        assert joined(table, find(table)) == {"ab", "bc"}


@pytest.mark.parametrize("kind", ["category", "flag"])
def test_one_odd_value_creates_no_edge(kind):
    for seed in range(4):
        site = np.random.default_rng(seed).integers(3 if kind == "category" else 2, size=120)
        site[0] = 9
        table = {"date": np.arange(120), "site": site}
        assert not find(table, categorical=["site"] * (kind == "category")).edges.any()


def pooled(seed, sizes=(300, 150, 400, 250, 200, 300)):
    """a → b, and two unrelated columns, all shifted by each experiment."""
    rng = np.random.default_rng(seed)
    shifts = np.repeat(rng.normal(0, 1.5, (4, len(sizes))), sizes, axis=1)
    a, b, c, d = rng.uniform(-2, 2, shifts.shape) + shifts
    experiment = np.repeat(range(len(sizes)), sizes)
    return {"a": a, "b": a + b / 2, "c": c, "d": d, "experiment": experiment}


@pytest.mark.parametrize("seed", range(3))
def test_pooled_experiments_create_no_edge_once_they_are_named(seed):
    graph = discover(pooled(seed), group="experiment")
    assert [{edge.cause, edge.effect} for edge in graph.edges] == [{"a", "b"}]
    assert not graph.confounded


@pytest.mark.parametrize("measures", [4, 9])
@pytest.mark.parametrize("decimals", [0, 6])
def test_parallel_measures_are_one_block_with_no_arrow_inside(measures, decimals):
    rng = np.random.default_rng(measures)
    ability, other = rng.standard_normal((2, 600))
    scores = {
        f"m{j}": np.round(10 * (-1) ** j * ability + rng.normal(0, 5 + j / 2, 600), decimals)
        for j in range(measures)
    }
    found = find(scores | {"other": other})
    assert found.blocks == [list(range(measures))]
    assert not found.oriented.any() and found.confounded[found.edges].all()
    assert not (found.edges | found.edges.T)[measures].any()


def test_a_rounded_chain_and_the_effects_of_a_measured_cause_are_no_block():
    table = {name: np.round(10 * values + 50) for name, values in gaussian_chain(0).items()}
    found = find(table)
    assert (joined(table, found), found.blocks) == ({"ab", "bc"}, [])
    hub, *noise = np.random.default_rng(0).uniform(-1, 1, (5, 600))
    table = {"a": hub} | {name: hub + own for name, own in zip("bcde", noise, strict=True)}
    found = find(table)
    assert (joined(table, found), found.blocks) == ({"ab", "ac", "ad", "ae"}, [])


@pytest.mark.skipif(not real.is_installed(), reason="needs the extra `real`")
def test_real_schools_and_houses():
    names = ["income", "english", "lunch", "expenditure", "read", "math"]
    table = dict(real.read_frame("AER", "CASchools")[names])
    found = find(table, Knowledge([names[:3], names[3:4], names[4:]], unlinked_tiers=[2]))
    assert ("lunch", "math") in named(table, found.oriented)
    assert found.signs[2, 5] == -1
