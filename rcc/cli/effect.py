"""Estimate how much an outcome changes with a cause, with a 95% interval."""

import argparse

from rcc.cli import flags
from rcc.cli.output import print_json, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a table; - is standard input")
    parser.add_argument(
        "--columns", nargs=2, required=True, metavar=("A", "B"), help="the cause and the outcome"
    )
    flags.add_graph_model(parser)
    flags.add_json(parser)
    flags.add_design(parser, knowledge_file=True)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.api import effect
    from rcc.data.tables.table import read_table

    found = effect(
        read_table(options.path, flags.read_options(options)),
        *options.columns,
        model=options.model,
        **flags.told(options),
    )
    if options.json:
        print_json(found.to_dict())
    else:
        print(printable(str(found)))
