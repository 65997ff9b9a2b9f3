"""Check a labelled collection for shortcuts and copies that give its labels away."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from rcc.cli import flags
from rcc.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from rcc.training.audit.audit import Audit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a labelled collection, or one for each split"
    )
    parser.add_argument(
        "--unlabelled", metavar="PATH", help="your own pairs or table: how far do they lie from it?"
    )
    parser.add_argument(
        "--margin",
        type=float,
        default=0.1,
        metavar="SHARE",
        help="how far above chance a shortcut becomes a leak (default: %(default)s)",
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the scores and the map to a PNG, SVG or PDF"
    )
    flags.add_json(parser)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.data.collections.reading import read_unlabelled
    from rcc.support.files import PICTURES, check_writable
    from rcc.training.audit.audit import read_splits, run_audit
    from rcc.training.audit.settings import AuditSettings

    if options.plot:
        check_writable(options.plot, PICTURES)
    reading = flags.read_options(options)
    audit = run_audit(
        read_splits(options.paths, reading),
        read_unlabelled(options.unlabelled, reading) if options.unlabelled else None,
        AuditSettings.parse({"margin": options.margin}, "audit"),
        seed=0,
    )
    if options.plot:
        audit.save(options.plot)
    if options.json:
        print_json(audit.to_dict())
    else:
        _print(audit)


def _print(audit: "Audit") -> None:
    scored = [check for check in audit.checks if "accuracy" in check]
    rows = [
        [
            check["question"],
            check["check"].replace("_", " "),
            check["accuracy"],
            "{:.3f} to {:.3f}".format(*check["accuracy_interval"]),
            check["chance"],
            "LEAK" if check["leak"] else "ok",
        ]
        for check in sorted(scored, key=lambda check: check["question"])
    ]
    if rows:
        print_table(["predicting", "from", "accuracy", "95% interval", "chance", "result"], rows)
        print()
    for check in audit.checks:
        if check not in scored and not check["leak"]:
            print(printable(check["message"]))
    print(printable(f"\n{audit}"))
