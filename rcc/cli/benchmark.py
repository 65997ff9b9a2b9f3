"""Compare methods, yours included, on labelled sets under one protocol."""

import argparse
import sys
from pathlib import Path

from rcc.cli import flags
from rcc.cli.output import print_json
from rcc.errors import InputError

_FOR_GRAPHS = ("edges", "time", "condition", "intervened", "timeout")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", default="pairs", help="pairs or graph (default: %(default)s)")
    parser.add_argument(
        "--method",
        nargs="+",
        action="extend",
        metavar="M",
        help="bundled, a model, a score such as reci, module:function or a file of scores; "
        "the others are compared with the first, and NAME=M renames one (default: bundled)",
    )
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        metavar="S",
        help="real, tuebingen, AN or another known set, or a path (default: all those at hand)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help="a folder for all tables, a picture and each pair's scores, with which a stopped run "
        "resumes; or one .md, .csv, .tex, .json or picture",
    )
    parser.add_argument(
        "--export",
        type=Path,
        metavar="FILE",
        help="only write the pairs as they are shown, for a program in another language to score",
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="turns pairs, or shuffles columns (default: 0)",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes (default: all cores, for slow methods)"
    )
    parser.add_argument(
        "--no-log", action="store_true", help="log nothing to the workspace's MLflow store"
    )
    flags.add_json(parser)
    graphs = parser.add_argument_group(
        "with --task graph",
        "A method is bundled, a graph model, pc, ges, boss, direct_lingam, pcmci or "
        "module:function. A set is danube, sachs, sachs-untreated, your own table, or a folder "
        "with one table and edges.csv. --out writes Markdown and JSON.",
    )
    add = graphs.add_argument
    add("--edges", metavar="EDGES.csv", help="the true edges of your table")
    add("--time", metavar="COLUMN", help="its rows are moments, ordered by this")
    add("--condition", metavar="COLUMN", help="its rows with one value come from one experiment")
    flags.add_intervened(graphs)
    add(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="stop a peer or a function after this long on one table (default: 600)",
    )
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.api import load
    from rcc.ops.workspace import root_if_any
    from rcc.training.benchmark.options import check_options
    from rcc.training.benchmark.protocol import BUNDLED, open_methods, open_sets, run_benchmark

    for_graphs = {name: getattr(options, name) for name in _FOR_GRAPHS}
    check_options(options.task, {"export": options.export, "jobs": options.jobs}, for_graphs)
    if options.task == "graph":
        _graphs(options)
        return
    if options.export:
        _export(options)
        return
    root = None if options.no_log else root_if_any()
    methods = open_methods(options.method or BUNDLED, lambda source: load(source, task="pairs"))
    sets = open_sets(options.set, options.seed, flags.read_options(options))
    results = run_benchmark(methods, sets, options.out, options.jobs)
    if options.json:
        print_json(results)
    else:
        print(results)
    if results.reused:
        print(f"Reused {results.reused:,} scores from {options.out}/progress.", file=sys.stderr)
    if root is not None:
        from rcc.data.collections.capture_store import is_capture
        from rcc.ops.runs import log_benchmark

        log_benchmark(root, results, options.seed, any(map(is_capture, options.set or ())))
        print("Logged to MLflow; `rcc-causal ui` shows it.", file=sys.stderr)


def _graphs(options: argparse.Namespace) -> None:
    from rcc.api import load
    from rcc.preparation.question import Question
    from rcc.training.benchmark.graph.methods import open_methods
    from rcc.training.benchmark.graph.protocol import run_benchmark
    from rcc.training.benchmark.graph.sets import open_sets

    targets = flags.intervened(options)
    told = Question(time=options.time, condition=options.condition, intervened=targets)
    methods = open_methods(options.method or "bundled", lambda source: load(source, task="graph"))
    sets = open_sets(options.set, options.edges, told, flags.read_options(options))
    results = run_benchmark(methods, sets, options.seed, options.timeout, options.out)
    if options.json:
        print_json(results)
    else:
        print(results)


def _export(options: argparse.Namespace) -> None:
    from rcc.support.files import check_writable
    from rcc.training.benchmark.protocol import open_sets
    from rcc.training.benchmark.sets import export_pairs

    if options.method or options.out:
        raise InputError("--export only writes the pairs. Leave out --method and --out.")
    check_writable(options.export)
    sets = open_sets(options.set, options.seed, flags.read_options(options))
    count = export_pairs(sets, options.export)
    if options.json:
        print_json({"path": str(options.export), "pairs": count})
    else:
        print(
            f"Wrote {count:,} pairs to {options.export}. Give back the columns pair_id and score."
        )
