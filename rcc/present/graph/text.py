"""A graph as text for a terminal."""

from collections.abc import Sequence
from typing import Any

from rcc.inference.graph.structure import Confounded, Edge, Structure
from rcc.support.text import aligned, plain_text

SIGNS = {1: "+", -1: "−", 0: ""}
SIGN_MEANINGS = {1: "they rise together", -1: "one falls as the other rises"}
# An edge that fewer of the resamples give is drawn broken; then faint as well.
STABLE, SHAKY = 0.8, 0.5
_MOST_CONFOUNDED = 3
_MARKS = {True: "→", False: "—"}
_MARK_MEANINGS = {True: "causes", False: "linked, direction unknown"}
_TASKS = {
    "causal": "causal: it has causes among the other columns, and no effects",
    "anticausal": "anticausal: it has effects among the other columns, and no causes",
    "mixed": "partly causal and partly anticausal: it has both causes and effects",
    "unrelated": "neither causal nor anticausal: it has no edges",
}


def likeliest_confounded(graph: Structure) -> tuple[list[Confounded], int]:
    """Return the few pairs to show, and a count of the rest. A hidden cause stands for its own."""
    blocks = [set(cause.columns) for cause in graph.hidden]
    pairs = [p for p in graph.confounded if not any({p.x, p.y} <= block for block in blocks)]
    pairs.sort(key=lambda pair: -pair.probability)
    return pairs[:_MOST_CONFOUNDED], len(pairs[_MOST_CONFOUNDED:])


def hidden_names(graph: Structure) -> list[str]:
    """Name each hidden cause, as no column is named."""
    taken, names = set(map(plain_text, graph.nodes)), []
    for number in range(1, len(graph.hidden) + 1):
        name = "hidden cause" if len(graph.hidden) == 1 else f"hidden cause {number}"
        while name in taken:
            name += "'"
        names.append(name)
    return names


def to_text(graph: Structure) -> str:
    parts = [[_heading(graph)], _table(graph.edges), _notes(graph)]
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


def _table(edges: Sequence[Edge]) -> list[str]:
    if not edges:
        return []
    columns = [
        ["edge", *(edge.cause for edge in edges)],
        ["", *(_MARKS[edge.oriented] for edge in edges)],
        ["", *(edge.effect for edge in edges)],
        ["sign", *(SIGNS[edge.sign] for edge in edges)],
        ["lag", *(_cell(edge.lag, "d") for edge in edges)],
        ["probability", *(_cell(edge.probability, ".2f") for edge in edges)],
        ["stability", *(_cell(edge.stability, ".2f") for edge in edges)],
    ]
    rows = zip(*(cells for cells in columns if any(cells[1:])), strict=True)
    return [*aligned(rows).split("\n"), "", _legend(edges)]


def _legend(edges: Sequence[Edge]) -> str:
    marks, signs = {edge.oriented for edge in edges}, {edge.sign for edge in edges}
    keys = [f"{_MARKS[mark]} {words}" for mark, words in _MARK_MEANINGS.items() if mark in marks]
    keys += [f"{SIGNS[sign]} {words}" for sign, words in SIGN_MEANINGS.items() if sign in signs]
    return f"Key: {'; '.join(keys)}"


def _notes(graph: Structure) -> list[str]:
    notes = [f"One hidden cause lies behind: {', '.join(cause.columns)}" for cause in graph.hidden]
    pairs, rest = likeliest_confounded(graph)
    notes += [f"Possibly confounded: {p.x} and {p.y} ({p.probability:.2f})" for p in pairs]
    if rest:
        notes.append(f"The JSON lists {_count(rest, 'more such pair')}.")
    joined = {name for edge in graph.edges for name in (edge.cause, edge.effect)}
    joined.update(name for cause in graph.hidden for name in cause.columns)
    if alone := [name for name in graph.nodes if name not in joined]:
        notes.append(f"No edges: {', '.join(alone)}")
    if graph.target is not None:
        notes += _role_sentences(graph.role(graph.target))
    return notes


def _role_sentences(role: dict[str, Any]) -> list[str]:
    name, task, linked = role["name"], role["task"], ", ".join(role["linked"])
    if task == "undecided":
        sentences = [f"The data does not settle whether predicting {name} is causal or anticausal."]
    elif linked:
        sentences = [f"By the arrows alone, predicting {name} is {_TASKS[task]}."]
    else:
        sentences = [f"Predicting {name} is {_TASKS[task]}."]
    if linked:
        sentences.append(f"Linked to it, as a cause or as an effect: {linked}")
    if role["parallel"]:
        sentences.append(f"It shares a hidden cause with: {', '.join(role['parallel'])}")
    return sentences


def _cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
