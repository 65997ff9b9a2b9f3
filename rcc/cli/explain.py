"""Show why a pair gets its verdict, as one web page or picture."""

import argparse
import sys
from pathlib import Path
from typing import Any

from rcc.cli import flags
from rcc.cli.output import print_json, printable
from rcc.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a table or a collection; - is standard input")
    choice = parser.add_mutually_exclusive_group()
    flags.add_columns(choice)
    choice.add_argument("--pair", metavar="ID", help="one pair of a collection")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="an .html page, or a .png, .svg or .pdf"
    )
    parser.add_argument(
        "--corpus",
        metavar="PATH",
        help="labelled pairs in which --json finds the nearest (default: the training pairs)",
    )
    flags.add_model(parser)
    flags.add_threshold(parser)
    flags.add_json(parser)
    flags.add_design(parser)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    if not (options.out or options.json):
        raise InputError("Say where the explanation goes, such as --out why.html, or use --json.")
    from rcc.api import load
    from rcc.data.collections.reading import read_labelled
    from rcc.present.explanation.evidence import gather
    from rcc.present.explanation.explanation import SUFFIXES, Explanation
    from rcc.support.files import check_writable

    if options.out:
        check_writable(options.out, SUFFIXES)
    judged, scales = _judge(load(options.model, task="pairs"), options)
    corpus = read_labelled(options.corpus) if options.corpus else None
    explanation = Explanation(gather(judged, corpus), scales)
    if options.out:
        explanation.save(options.out)
        print(f"Wrote {options.out}", file=sys.stderr)
    if options.corpus and not options.json:
        print("Add --json to see the nearest pairs of the corpus.", file=sys.stderr)
    if options.json:
        print_json(explanation.to_dict())
    else:
        print(printable(str(explanation)))


def _judge(model: Any, options: argparse.Namespace) -> tuple[Any, Any]:
    from rcc.data.collections.reading import is_collection
    from rcc.data.tables.table import read_table
    from rcc.diagnostics import collected
    from rcc.preparation.question import Question
    from rcc.present.explanation.explanation import from_collection, from_table

    path, reading = options.path, flags.read_options(options)
    if not (options.columns or flags.told(options)) and is_collection(path, reading):
        return from_collection(model, path, reading, options.pair, options.threshold)
    # The explanation holds the warnings itself.
    with collected():
        table = read_table(path, reading)
    if options.pair is not None:
        raise InputError(f"{table.source} is a table, not a collection. Choose with --columns A B.")
    question = Question(options.columns or (), columns=(), **flags.told(options))
    return from_table(model, table, question, options.threshold)
