"""Estimate how much an outcome changes with a cause, with a 95% interval."""

import argparse
from pathlib import Path

from rcc.cli import flags
from rcc.cli.output import print_json, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a table; - is standard input")
    parser.add_argument(
        "--columns", nargs=2, required=True, metavar=("A", "B"), help="the cause and the outcome"
    )
    add = parser.add_argument
    add("--by", metavar="COLUMN", help="also give the effect in each subgroup")
    add("--on-treated", action="store_true", help="average over the treated rows")
    add("--reference", metavar="LEVEL", help="the level of the cause to compare the others with")
    add(
        "--instrument",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="these move the cause, and the outcome only through it",
    )
    add(
        "--plot",
        type=Path,
        metavar="FILE",
        help="draw the event study or the estimates: .png, .svg or .pdf",
    )
    flags.add_page(parser)
    flags.add_weights(parser)
    flags.add_graph_model(parser)
    flags.add_json(parser)
    flags.add_design(parser, knowledge_file=True)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.api import effect
    from rcc.data.tables.table import read_table
    from rcc.present.origin import check_page
    from rcc.support.files import write_text

    if options.out:
        check_page(options.out)
    found = effect(
        read_table(options.path, flags.read_options(options)),
        *options.columns,
        model=options.model,
        on_treated=options.on_treated,
        reference=options.reference,
        **flags.told(options),
    )
    if options.plot and found.reason is None:
        found.plot(options.plot)
    if options.out:
        write_text(options.out, found._page(flags.origin(options)).html())
    if options.json:
        print_json(found.to_dict())
    else:
        print(printable(str(found)))
