"""The edges found for a table, and how far they are from known ones."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from rcc.diagnostics import Diagnostic, warning_texts
from rcc.preparation.knowledge import Knowledge, edge_matrix, position
from rcc.support.arrays import Flags, Floats
from rcc.support.dags import reachable


class Grounds(IntEnum):
    """What an arrow rests on."""

    KNOWLEDGE, EXPERIMENT, TIME, COLLIDER, SCATTER = range(1, 6)


@dataclass(frozen=True)
class Edge:
    """`stability` is the share of resampled tables that give the same edge, if any were drawn.

    Where the data cannot tell the direction, `oriented` is false and `cause` is only the likelier
    end. `sign` is 1 if the effect rises with the cause, -1 if it falls, and otherwise 0. `lag`
    counts the steps by which the cause comes first, if the rows were given a time.

    `basis` says what an arrow rests on: knowledge, experiment, time, collider or scatter. A link
    is `confounded` if a hidden cause may make it, and `feedback` if it lies on a loop of arrows.
    """

    cause: str
    effect: str
    probability: float
    stability: float | None = None
    oriented: bool = True
    sign: int = 0
    lag: int | None = None
    basis: str | None = None
    confounded: bool = False
    feedback: bool = False


@dataclass(frozen=True)
class HiddenCause:
    """Something unmeasured, of which the `columns` are parallel measures."""

    columns: tuple[str, ...]


@dataclass(frozen=True)
class Confounded:
    """Two columns whose link may come from a hidden cause."""

    x: str
    y: str
    probability: float


@dataclass(frozen=True, eq=False, repr=False)
class Structure:
    """What a search finds. `Graph` describes the fields, and adds the ways to show them."""

    nodes: list[str]
    edges: list[Edge]
    probabilities: Floats
    confounded: list[Confounded] = field(default_factory=list)
    rows: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    model: str = ""
    target: str | None = None
    hidden: list[HiddenCause] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return warning_texts(self.diagnostics)

    @property
    def adjacency(self) -> Flags:
        """A matrix of shape (nodes, nodes), with causes in rows. It marks each of `edges`."""
        return _matrix(self.edges, self.nodes)

    def role(self, target: str) -> dict[str, Any]:
        """Say whether predicting `target` from the rest is causal, anticausal, mixed or neither.

        Parameters
        ----------
        target : str
            One of `nodes`.

        Returns
        -------
        dict
            `task`, `causes`, `effects`, `ancestors` and `descendants` go by the arrows alone.
            `linked` holds the far ends of the target's unoriented edges; if it has only those,
            `task` is "undecided". `parallel` holds the other measures of its hidden cause.
        """
        j, arrows = position(target, self.nodes, "The target"), _matrix(self._arrows, self.nodes)
        name, reach, unoriented = self.nodes[j], reachable(arrows), self.adjacency & ~arrows
        parallel = {c for cause in self.hidden if name in cause.columns for c in cause.columns}
        groups = {
            "causes": arrows[:, j],
            "effects": arrows[j],
            "ancestors": reach[:, j],
            "descendants": reach[j],
            "linked": unoriented[j] | unoriented[:, j],
            "parallel": [node in parallel and node != name for node in self.nodes],
        }
        found = {
            group: [node for node, member in zip(self.nodes, members, strict=True) if member]
            for group, members in groups.items()
        }
        if found["causes"]:
            task = "mixed" if found["effects"] else "causal"
        elif found["effects"]:
            task = "anticausal"
        else:
            task = "undecided" if found["linked"] else "unrelated"
        return {"name": name, "task": task} | found

    def compare(self, truth: Iterable[Sequence[str]]) -> dict[str, Any]:
        """Score the graph against known edges.

        Parameters
        ----------
        truth : iterable of (str, str)
            The known edges, as (cause, effect). Those of skipped columns count as missed.

        Returns
        -------
        dict
            The structural Hamming distance `shd`, and precision, recall and F1. An unoriented
            edge on a known arrow adds 1 to `shd`, and is neither right nor reversed.
        """
        names = [*self.nodes, *self.skipped]
        known = edge_matrix(truth, names, "A known edge")
        return compare(_matrix(self.edges, names), known, _matrix(self._arrows, names))

    def breaking(self, knowledge: Knowledge) -> list[Edge]:
        """Return the oriented edges that lead to an earlier tier, or are forbidden.

        Parameters
        ----------
        knowledge : Knowledge
            What to check the graph against.
        """
        known = knowledge.constraints(self.nodes, self.skipped)
        barred, at = known.forbidden | known.earlier.T, self.nodes.index
        return [edge for edge in self._arrows if barred[at(edge.cause), at(edge.effect)]]

    def to_dict(self) -> dict[str, Any]:
        """Return what `graph --json` prints."""
        return {
            "nodes": list(self.nodes),
            "edges": [asdict(edge) for edge in self.edges],
            "confounded": [asdict(pair) for pair in self.confounded],
            "target": None if self.target is None else self.role(self.target),
            "rows": self.rows,
            "skipped": dict(self.skipped),
            "model": self.model,
            "hidden": [{"columns": list(cause.columns)} for cause in self.hidden],
            "warnings": self.warnings,
            "diagnostics": [one.to_dict() for one in self.diagnostics],
        }

    @property
    def _arrows(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.oriented]


def _matrix(edges: Iterable[Edge], names: Sequence[str]) -> Flags:
    return edge_matrix([(edge.cause, edge.effect) for edge in edges], names, "An edge")


def compare(found: Flags, truth: Flags, oriented: Flags | None = None) -> dict[str, Any]:
    """Compare two matrices of edges. SHD counts the pairs that differ, so a reversal counts once.

    An edge of `found` that is not `oriented` claims no direction: it is neither right nor
    reversed, and adds to the SHD unless `truth` too holds it in both directions.
    Precision with nothing found, or recall with nothing to find, is None.
    """
    arrows = found if oriented is None else found & oriented
    unoriented = (found & ~arrows) | (found & ~arrows).T
    differs = (arrows | unoriented) != truth
    joined, truly_joined = np.triu(found | found.T), np.triu(truth | truth.T)
    return {
        "shd": int(np.triu(differs | differs.T).sum()),
        "edges": int(found.sum()),
        "true_edges": int(truth.sum()),
        "reversed": int((arrows & ~truth & truth.T).sum()),
        "extra": int((joined & ~truly_joined).sum()),
        "missing": int((truly_joined & ~joined).sum()),
        "skeleton": _agreement(joined, truly_joined),
        "directed": _agreement(arrows, truth),
        "arrows": int(arrows.sum()),
        "unoriented": int(np.triu(unoriented).sum()),
    }


def _agreement(found: Flags, truth: Flags) -> dict[str, float | None]:
    right, claimed, real = int((found & truth).sum()), int(found.sum()), int(truth.sum())
    return {
        "right": right,
        "precision": right / claimed if claimed else None,
        "recall": right / real if real else None,
        "f1": 2 * right / (claimed + real) if claimed + real else 1.0,
    }
