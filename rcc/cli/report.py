"""Say what drives an outcome: a ranked table, and a web page to send on."""

import argparse
import sys

from rcc.cli import flags
from rcc.cli.output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="a table; - is standard input")
    add("--target", required=True, metavar="COLUMN", help="the outcome: a number, or two values")
    add("--columns", nargs="+", metavar="COLUMN", help="study only these")
    flags.add_page(parser)
    flags.add_weights(parser)
    flags.add_graph_model(parser)
    flags.add_json(parser)
    flags.add_design(parser, knowledge_file=True)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.api import load
    from rcc.data.tables.table import read_table
    from rcc.diagnostics import announce
    from rcc.preparation.question import Question
    from rcc.present.origin import check_page
    from rcc.present.report.report import build_report

    if options.out:
        check_page(options.out)
    table = read_table(options.path, flags.read_options(options))
    question = Question(
        outcome=options.target, columns=options.columns, is_joint=True, **flags.told(options)
    )
    found = build_report(load(options.model, task="graph"), table, question, flags.origin(options))
    announce((one for one in found.diagnostics if not one.leaves_out), table.source)
    if options.out:
        found.save(options.out)
        print(f"Wrote {options.out}", file=sys.stderr)
    if options.json:
        print_json(found.to_dict())
    else:
        print(found)
