"""The graph found for a table, and its export. In each format, a column's name is only text."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc.data.writing import as_csv
from rcc.inference.graph.structure import Edge, Structure
from rcc.present.graph import text
from rcc.present.graph.text import STABLE, hidden_names, is_inner
from rcc.support.files import PICTURES, check_writable, write_bytes, write_json, write_text
from rcc.support.text import plain_text

if TYPE_CHECKING:
    import networkx

    from rcc.present.origin import Origin

SUFFIXES = (".dot", ".gv", ".gml", ".csv", ".json", ".html", *PICTURES)
_MOST_WARNINGS_IN_A_FILE = 3


class Graph(Structure):
    """A graph over a table's columns, from `discover`. Print it for a table of edges.

    Attributes
    ----------
    nodes : list of str
        The columns.
    edges : list
        Each has a `cause`, an `effect`, a `probability`, a `sign`, a `stability` and a `lag`. If
        it is not `oriented`, the data cannot tell its direction, and it is in the likelier one.
        It is then `confounded` if a hidden cause may make it. An arrow has the `basis` on which it
        rests, and is `feedback` if it lies on a loop, which only a graph of series can have.
    probabilities : ndarray of shape (nodes, nodes)
        Entry [i, j] is the probability that `nodes[i]` causes `nodes[j]`, for every pair.
    confounded : list
        The ends `x`, `y` of each confounded edge, with the `probability` of the hidden cause.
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
        """Return the columns and `edges` as a directed graph, with an unoriented edge one way.

        An edge carries `probability`, `oriented`, `sign`, `confounded` and `feedback`, and `basis`,
        `stability` and `lag` where it has them. A measure of a hidden cause carries its number,
        from 1, as `hidden_cause`.
        """
        import networkx

        network = networkx.DiGraph()
        network.add_nodes_from(self.nodes)
        for number, cause in enumerate(self.hidden, 1):
            network.add_nodes_from(cause.columns, hidden_cause=number)
        for edge in self.edges:
            known = {key: value for key, value in asdict(edge).items() if value is not None}
            network.add_edge(known.pop("cause"), known.pop("effect"), **known)
        return network

    def to_dot(self) -> str:
        """Return Graphviz's text, with `dir=none` on unoriented edges, or `both` if confounded."""
        lines = [f"{_quoted(name)};" for name in self.nodes]
        for edge in self.edges:
            attributes = ", ".join(
                f'{key}="{value}"' for key, value in _dot_attributes(edge).items()
            )
            lines.append(f"{_quoted(edge.cause)} -> {_quoted(edge.effect)} [{attributes}];")
        for name, cause in zip(map(_quoted, hidden_names(self)), self.hidden, strict=True):
            lines.append(f'{name} [observed="no", style="dashed"];')
            lines += [f'{name} -> {_quoted(column)} [color="gray50"];' for column in cause.columns]
        return "".join(["digraph {\n", *(f"  {line}\n" for line in lines), "}\n"])

    def to_gml(self, *, hidden: bool = False) -> str:
        """Return what `to_networkx` holds, as the text that DoWhy's `CausalModel` takes.

        Parameters
        ----------
        hidden : bool, default=False
            Whether to put an unobserved node in place of each confounded edge, and of the
            unoriented edges among each hidden cause's measures.
        """
        import networkx

        network = self.to_networkx()
        if hidden:
            inner = [e for e in self.edges if any(is_inner(e, cause) for cause in self.hidden)]
            pairs = [(e.cause, e.effect) for e in text.shown_edges(self) if e.confounded]
            network.remove_edges_from([*pairs, *((e.cause, e.effect) for e in inner)])
            groups = [*(cause.columns for cause in self.hidden), *pairs]
            for name, columns in zip(hidden_names(self, len(pairs)), groups, strict=True):
                network.add_node(name, observed="no")
                network.add_edges_from((name, column) for column in columns)
        return "\n".join(networkx.generate_gml(network)) + "\n"

    def save(self, path: str | Path) -> None:
        """Write the graph in the form that the name's suffix asks for.

        Parameters
        ----------
        path : str or Path
            A name that ends in .dot, .gml, .csv (the adjacency), .json, .html, .png, .svg or .pdf.
        """
        self._save(Path(path), None)

    def _save(self, path: Path, origin: "Origin | None") -> None:
        check_writable(path, SUFFIXES)
        form = path.suffix.lower()
        if form in PICTURES:
            write_bytes(path, _picture(self, form[1:]))
        elif form == ".html":
            from rcc.present.graph.picture import draw

            write_text(path, text.to_page(self, lambda: draw(self, 0), origin).html())
        elif form == ".json":
            write_json(path, self.to_dict())
        elif form == ".csv":
            write_text(path, to_adjacency_csv(self))
        else:
            write_text(path, self.to_gml() if form == ".gml" else self.to_dot())

    def __str__(self) -> str:
        return text.to_text(self)

    def __repr__(self) -> str:
        return "\n".join([str(self), *text.warning_lines(self)])

    def _repr_svg_(self) -> str:
        """A notebook shows only the picture, so this one holds every warning."""
        return _picture(self, "svg", len(self.warnings)).decode()


def _quoted(name: str) -> str:
    return '"' + plain_text(name).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _dot_attributes(edge: Edge) -> dict[str, Any]:
    """Graphviz draws the labels, and passes the edge's other fields on to programs."""
    attributes: dict[str, Any] = {"label": f"{edge.probability:.2f}"}
    if not edge.oriented:
        attributes["dir"] = "none"
    if edge.sign:
        attributes |= {"sign": edge.sign, "headlabel": "+" if edge.sign > 0 else "-"}
    if edge.lag is not None:
        attributes |= {"lag": edge.lag, "taillabel": f"lag {edge.lag}"}
    if edge.stability is not None:
        attributes["stability"] = f"{edge.stability:.2f}"
        attributes["style"] = "solid" if edge.stability >= STABLE else "dashed"
    if edge.basis:
        attributes["basis"] = edge.basis
    if edge.feedback:
        attributes["feedback"] = "true"
    if edge.confounded:
        attributes |= {"confounded": "true", "dir": "both", "style": "dashed"}
    return attributes


def to_adjacency_csv(graph: Structure) -> str:
    """A row is a cause, with 1 under each effect. Unoriented or confounded edges go both ways."""
    # No column's name is empty, so the corner cell cannot clash with one.
    rows: dict[str, dict[str, Any]] = {
        name: {"": name} | dict.fromkeys(graph.nodes, 0) for name in graph.nodes
    }
    for edge in graph.edges:
        rows[edge.cause][edge.effect] = 1
        if not edge.oriented:
            rows[edge.effect][edge.cause] = 1
    return as_csv(rows.values())


def _picture(graph: Structure, form: str, most_warnings: int = _MOST_WARNINGS_IN_A_FILE) -> bytes:
    # Imported late: the text formats need no Matplotlib.
    from rcc.present.graph.picture import draw
    from rcc.support.drawing import render

    return render(lambda: draw(graph, most_warnings), form)
