"""A graph in words, for a terminal or a page."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rcc.inference.graph.structure import Edge, HiddenCause, Structure
from rcc.preparation.knowledge import edge_matrix
from rcc.present.origin import Origin, footer, warnings_section
from rcc.support.dags import reachable
from rcc.support.page import Bullets, Grid, Page, Picture, Section
from rcc.support.text import aligned, plain_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNS = {1: "+", -1: "−", 0: ""}
SIGN_MEANINGS = {1: "they rise together", -1: "one falls as the other rises"}
# An edge that fewer of the resamples give is drawn broken; then faint as well.
STABLE, SHAKY = 0.8, 0.5
_MARKS = {
    "→": "causes",
    "⇄": "both ways (→ / ←)",
    "—": "linked, direction unknown",
    "↔": "possibly confounded",
}
_BASES = {
    "knowledge": "what you told it",
    "experiment": "an intervention",
    "time": "the cause comes first",
    "collider": "the pattern of independences",
    "scatter": "the shape of the data alone",
}
_TASKS = {
    "causal": "causal: it has causes among the other columns, and no effects",
    "anticausal": "anticausal: it has effects among the other columns, and no causes",
    "mixed": "partly causal and partly anticausal: it has both causes and effects",
    "unrelated": "neither causal nor anticausal: it has no edges",
}


def is_inner(edge: Edge, cause: HiddenCause) -> bool:
    """Whether the hidden cause can stand for the link. It cannot for an arrow."""
    return not edge.oriented and edge.cause in cause.columns and edge.effect in cause.columns


def shown_edges(graph: Structure) -> list[Edge]:
    """Return the links that no hidden cause stands for."""
    return [e for e in graph.edges if not any(is_inner(e, cause) for cause in graph.hidden)]


def hidden_names(graph: Structure, more: int = 0) -> list[str]:
    """Name each hidden cause, and `more` of them, as no column is named."""
    taken, names, count = set(map(plain_text, graph.nodes)), [], len(graph.hidden) + more
    for number in range(1, count + 1):
        name = "hidden cause" if count == 1 else f"hidden cause {number}"
        while name in taken:
            name += "'"
        names.append(name)
    return names


def to_text(graph: Structure) -> str:
    parts = [[_heading(graph)], _table(shown_edges(graph)), _notes(graph)]
    return "\n\n".join("\n".join(map(plain_text, lines)) for lines in parts if lines)


def warning_lines(graph: Structure) -> list[str]:
    return [f"Warning: {plain_text(warning)}" for warning in graph.warnings]


def _heading(graph: Structure) -> str:
    heading = f"{_count(len(graph.nodes), 'column')}, {_count(len(graph.edges), 'edge')}"
    if unoriented := sum(not edge.oriented for edge in graph.edges):
        heading += f" ({unoriented} unoriented)"
    if graph.hidden:
        heading += f", {_count(len(graph.hidden), 'hidden cause')}"
    if graph.warnings:
        heading += f", {_count(len(graph.warnings), 'warning')}"
    return heading


def to_page(graph: Structure, draw: Callable[[], "Figure"], origin: Origin | None) -> Page:
    edges = shown_edges(graph)
    sections = [Section("Notes", [Bullets(_notes(graph))], wide=True)]
    if edges:
        header, *rows = _cells(edges)
        grid = Grid([header[0], *header[3:]], [[" ".join(row[:3]), *row[3:]] for row in rows])
        sections.append(Section("The edges", [grid, Bullets(_key(edges))], wide=True))
    lead = [Picture(draw, "The graph, whose edges are listed below", shrinks=True)]
    sections.append(warnings_section(graph.diagnostics))
    closing = footer(origin, graph.model)
    headline = f"What is linked to what: {_heading(graph)}"
    return Page("Causal graph", headline, lead, sections, closing, graph.nodes)


def _table(edges: Sequence[Edge]) -> list[str]:
    return [*aligned(_cells(edges)).split("\n"), "", *_key(edges)] if edges else []


def _pairs(edges: Sequence[Edge]) -> Iterable[list[Edge]]:
    pairs: dict[frozenset[str], list[Edge]] = {}
    for edge in edges:
        pairs.setdefault(frozenset((edge.cause, edge.effect)), []).append(edge)
    return pairs.values()


def _cells(edges: Sequence[Edge]) -> list[tuple[str, ...]]:
    header = ("edge", "", "", "rests on", "sign", "lag", "probability", "stability")
    columns = zip(header, *map(_row, _pairs(edges)), strict=True)
    return list(zip(*(cells for cells in columns if any(cells[1:])), strict=True))


def _mark(pair: Sequence[Edge]) -> str:
    if pair[0].oriented:
        return "→" if len(pair) == 1 else "⇄"
    return "↔" if pair[0].confounded else "—"


def _row(pair: Sequence[Edge]) -> list[str]:
    """Two opposite arrows share a row, and a cell holds both values where they differ."""
    cells = [
        (
            edge.basis or "",
            SIGNS[edge.sign],
            _cell(edge.lag, "d"),
            _cell(edge.probability, ".2f"),
            _cell(edge.stability, ".2f"),
        )
        for edge in pair
    ]
    merged = (
        both[0] if len(set(both)) == 1 else " / ".join(cell or "none" for cell in both)
        for both in zip(*cells, strict=True)
    )
    return [pair[0].cause, _mark(pair), pair[0].effect, *merged]


def _key(edges: Sequence[Edge]) -> list[str]:
    marks = set(map(_mark, _pairs(edges)))
    signs, bases = {edge.sign for edge in edges}, {edge.basis for edge in edges}
    lines = {
        "Key": [f"{mark} {words}" for mark, words in _MARKS.items() if mark in marks],
        "Sign": [f"{SIGNS[s]} {words}" for s, words in SIGN_MEANINGS.items() if s in signs],
        "Rests on": [f"{basis} ({words})" for basis, words in _BASES.items() if basis in bases],
    }
    return [f"{title}: {'; '.join(keys)}" for title, keys in lines.items() if keys]


def _loops(graph: Structure) -> Iterable[str]:
    """List the columns of each loop. Loops that share a column count as one."""
    arrows = [(edge.cause, edge.effect) for edge in graph.edges if edge.feedback]
    reach = reachable(edge_matrix(arrows, graph.nodes, "An edge"))
    loops = (row.nonzero()[0] for row in reach & reach.T if row.any())
    return dict.fromkeys(", ".join(graph.nodes[j] for j in loop) for loop in loops)


def _notes(graph: Structure) -> list[str]:
    notes = [f"A feedback loop joins: {columns}" for columns in _loops(graph)]
    for cause in graph.hidden:
        inner = sum(is_inner(edge, cause) for edge in graph.edges)
        links = f" (it stands for {_count(inner, 'link')} among them)" if inner else ""
        notes.append(f"One hidden cause lies behind: {', '.join(cause.columns)}{links}")
    joined = {name for edge in graph.edges for name in (edge.cause, edge.effect)}
    joined.update(name for cause in graph.hidden for name in cause.columns)
    if alone := [name for name in graph.nodes if name not in joined]:
        notes.append(f"No edges: {', '.join(alone)}")
    if graph.target is not None:
        notes += _role_sentences(graph.role(graph.target))
    return notes


def _role_sentences(role: dict[str, Any]) -> list[str]:
    name, task = role["name"], role["task"]
    linked = ", ".join(other for other in role["linked"] if other not in role["parallel"])
    if task == "undecided":
        sentences = [f"The data does not settle whether predicting {name} is causal or anticausal."]
    elif linked:
        sentences = [f"By the arrows alone, predicting {name} is {_TASKS[task]}."]
    else:
        sentences = [f"Predicting {name} is {_TASKS[task]}."]
    if linked:
        sentences.append(f"Linked to it, with no known direction: {linked}")
    if role["parallel"]:
        sentences.append(f"It shares a hidden cause with: {', '.join(role['parallel'])}")
    return sentences


def _cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
