"""Find the causal graph of a table."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc.cli import flags
from rcc.cli.output import print_json, print_table

if TYPE_CHECKING:
    from rcc.data.tables.table import Table
    from rcc.present.graph.graph import Graph

_SEARCH_OPTIONS = ("columns", "condition", "target", "threshold", "bootstrap", "random_state")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="a table; - is standard input")
    add("--names", nargs="+", metavar="NAME", help="name every column, for a file with no header")
    add("--columns", nargs="+", metavar="COLUMN", help="use only these")
    add("--condition", metavar="COLUMN", help="rows with one value come from one experiment")
    flags.add_intervened(parser)
    add("--skeleton", metavar="EDGES.csv", help="only direct these edges")
    add("--target", metavar="COLUMN", help="say whether predicting it is causal or anticausal")
    add(
        "--threshold",
        type=float,
        metavar="P",
        help="the probability that an edge needs (default: a link is likelier than none)",
    )
    add("--bootstrap", type=int, default=0, metavar="N", help="measure stability on N resamples")
    add("--seed", type=int, default=0, dest="random_state", metavar="N", help="of the resamples")
    add("--truth", metavar="EDGES.csv", help="score the graph against known edges")
    add(
        "--out",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="write .html, .png, .svg, .pdf, .dot, .gml, .json or an adjacency .csv; repeatable",
    )
    flags.add_graph_model(parser)
    flags.add_json(parser)
    flags.add_design(parser, knowledge_file=True)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.present.graph.graph import SUFFIXES
    from rcc.support.files import check_writable

    for path in options.out:
        check_writable(path, SUFFIXES)
    graph, score = _find(options, options.truth)
    for path in options.out:
        graph._save(path, flags.origin(options) if path.suffix.lower() == ".html" else None)
    if options.json:
        print_json(graph.to_dict() | ({"evaluation": score} if score else {}))
        return
    print(graph)
    if score:
        print()
        _print_score(score)


def print_evaluation(options: argparse.Namespace) -> None:
    """Score the graph of `options.path` against `options.edges`, for the command `evaluate`."""
    graph, score = _find(options, options.edges)
    if options.json:
        print_json(score | {"model": graph.model})
    else:
        _print_score(score)


def _find(options: argparse.Namespace, truth_path: str | None) -> tuple["Graph", dict[str, Any]]:
    from rcc.data.tables.table import read_named

    table = read_named(options.path, flags.read_options(options), getattr(options, "names", None))
    truth = _edges(truth_path, table, options.encoding)
    skeleton = _edges(getattr(options, "skeleton", None), table, options.encoding)

    from rcc.api import discover

    given = {name: value for name, value in vars(options).items() if name in _SEARCH_OPTIONS}
    given |= flags.told(options) | {"intervened": flags.intervened(options)}
    graph = discover(table, model=options.model, skeleton=skeleton, **given)
    return graph, {} if truth is None else graph.compare(truth)


def _edges(path: str | None, table: "Table", encoding: str | None) -> list[tuple[str, str]] | None:
    from rcc.inference.graph.edge_files import read_edges

    return None if path is None else read_edges(path, table.names, encoding)


def _print_score(score: dict[str, Any]) -> None:
    print(
        f"SHD {score['shd']}: {score['missing']} missing, {score['extra']} extra, "
        f"{score['reversed']} reversed.\n"
        f"Edges: {score['edges']} found ({score['unoriented']} unoriented), "
        f"{score['true_edges']} known.\n"
    )
    rows = [[part, *score[part].values()] for part in ("skeleton", "directed")]
    print_table(["edges", "right", "precision", "recall", "F1"], rows)
