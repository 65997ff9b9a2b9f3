"""The graph found for a table."""

from pathlib import Path
from typing import TYPE_CHECKING

from rcc.inference.graph.structure import Structure
from rcc.present.graph import export, text

if TYPE_CHECKING:
    import networkx


class Graph(Structure):
    """An acyclic graph over a table's columns, from `discover`. Print it for a table of edges.

    Attributes
    ----------
    nodes : list of str
        The columns.
    edges : list
        Each has a `cause`, an `effect`, a `probability`, a `sign`, a `stability` and a `lag`. If
        it is not `oriented`, the data cannot tell its direction, and it is in the likelier one.
    probabilities : ndarray of shape (nodes, nodes)
        Entry [i, j] is the probability that `nodes[i]` causes `nodes[j]`, for every pair.
    confounded : list
        The pairs `x`, `y` with no edge that may share a hidden cause, with its `probability`.
    hidden : list
        Each has the `columns` that measure one hidden cause. Such causes are not among `nodes`.
    warnings : list of str
        Reasons to doubt the graph.
    diagnostics : list of Diagnostic
        The warnings as records, with all else that was done to the table.

    Examples
    --------
    >>> import numpy as np, rcc
    >>> sun, dice, noise = np.random.default_rng(0).uniform(-2, 2, (3, 500))
    >>> garden = {"sun": sun, "dice": dice, "growth": sun**2 + noise / 3}
    >>> graph = rcc.discover(garden, knowledge=rcc.Knowledge([["sun", "dice"], ["growth"]]))
    >>> graph.role("growth")["causes"]
    ['sun']
    >>> graph.compare([("sun", "growth")])["shd"]
    0
    """

    @classmethod
    def of(cls, found: Structure) -> "Graph":
        return cls(**vars(found))

    def to_networkx(self) -> "networkx.DiGraph":
        """Return the columns and `edges` as an acyclic graph.

        An edge carries `probability`, `oriented` and `sign`, and `stability` and `lag` where they
        were measured. A measure of a hidden cause carries its number, from 1, as `hidden_cause`.
        """
        return export.to_networkx(self)

    def to_dot(self) -> str:
        """Return Graphviz's text, in which an unoriented edge has `dir=none`."""
        return export.to_dot(self)

    def to_gml(self, *, hidden: bool = False) -> str:
        """Return what `to_networkx` holds, as the text that DoWhy's `CausalModel` takes.

        Parameters
        ----------
        hidden : bool, default=False
            Whether to add each hidden cause as an unobserved node.
        """
        return export.to_gml(self, hidden)

    def save(self, path: str | Path) -> None:
        """Write the graph in the form that the name's suffix asks for.

        Parameters
        ----------
        path : str or Path
            A name that ends in .dot, .gml, .csv (the adjacency), .json, .png, .svg or .pdf.
        """
        export.save(self, Path(path))

    def __str__(self) -> str:
        return text.to_text(self)

    def __repr__(self) -> str:
        return "\n".join([str(self), *text.warning_lines(self)])

    def _repr_svg_(self) -> str:
        return export.to_notebook_svg(self)
