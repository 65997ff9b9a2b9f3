"""Test whether captured traffic is still like the pairs that the model was trained on."""

import argparse
import sys
from pathlib import Path

from rcc.cli import flags
from rcc.cli.output import print_json, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="DIR", help="the folder of `serve --capture`, or any collection of pairs"
    )
    flags.add_model(parser, default="the one that gave the last answer")
    parser.add_argument(
        "--reference", metavar="PATH", help="compare with this collection, not the training corpus"
    )
    parser.add_argument(
        "--last", type=int, default=1000, metavar="N", help="of the pairs (default: %(default)s)"
    )
    parser.add_argument(
        "--alpha",
        type=float,
        default=0.01,
        metavar="SHARE",
        help="of false alarms that you accept (default: %(default)s)",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw it to a PNG, SVG or PDF")
    parser.add_argument("--exit-code", action="store_true", help="exit with 1 if it has drifted")
    parser.add_argument("--no-log", action="store_true", help="keep it out of MLflow")
    flags.add_json(parser)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> int:
    from rcc.api import drift
    from rcc.ops.drift import model_that_answered, read_asked
    from rcc.ops.workspace import root_if_any
    from rcc.support.files import PICTURES, check_writable

    if options.plot:
        check_writable(options.plot, PICTURES)
    reading = flags.read_options(options)
    asked = read_asked(options.path, options.last, reading)
    found = drift(
        asked,
        model=options.model or model_that_answered(asked.answered_by),
        reference=options.reference and read_asked(options.reference, options=reading),
        last=options.last,
        alpha=options.alpha,
    )
    if options.plot:
        found.save(options.plot)
    if options.json:
        print_json(found.to_dict())
    else:
        print(printable(str(found)))
    if not options.no_log and (root := root_if_any()):
        from rcc.ops.runs import log_drift

        log_drift(root, found, options.path)
        print("Logged to MLflow with its picture; `rcc-causal ui` shows it.", file=sys.stderr)
    return int(options.exit_code and found.drifted)
