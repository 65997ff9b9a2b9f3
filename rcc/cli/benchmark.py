"""Compare methods, yours included, on labelled sets under one protocol."""

import argparse
import sys
from pathlib import Path

from rcc.cli import flags
from rcc.cli.output import print_json
from rcc.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
        "--seed", type=int, default=0, metavar="N", help="decides how pairs are turned (default: 0)"
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes (default: all cores, for slow methods)"
    )
    parser.add_argument(
        "--no-log", action="store_true", help="log nothing to the workspace's MLflow store"
    )
    flags.add_json(parser)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.api import load
    from rcc.ops.workspace import root_if_any
    from rcc.training.benchmark.protocol import BUNDLED, open_methods, open_sets, run_benchmark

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
        from rcc.ops.runs import log_benchmark

        log_benchmark(root, results, options.seed)
        print("Logged to MLflow; `rcc-causal ui` shows it.", file=sys.stderr)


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
