"""Make the challenger the champion, if it passes the gates in registry/policy.yaml."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rcc.cli import flags
from rcc.cli.output import print_json, print_table

if TYPE_CHECKING:
    from rcc.ops.registry.promotion import Decision


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", type=int, metavar="N", help="in place of the challenger")
    parser.add_argument("--dry-run", action="store_true", help="run the gates, and change nothing")
    parser.add_argument(
        "--force", action="store_true", help="overrule failed gates or a rollback; needs --reason"
    )
    parser.add_argument("--reason", metavar="TEXT", help="why, for the record")
    parser.add_argument(
        "--traffic",
        type=Path,
        metavar="DIR",
        help="a capture with the challenger as its shadow (default: that of `serve --shadow` here)",
    )
    flags.add_task(parser)
    flags.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from rcc.ops.registry.promotion import promote
    from rcc.ops.registry.versions import Registry

    decision = promote(
        Registry.open(),
        options.version,
        task=options.task,
        dry_run=options.dry_run,
        force=options.force,
        reason=options.reason,
        traffic=options.traffic,
    )
    return announce(decision, options.json)


def announce(decision: "Decision", as_json: bool) -> int:
    if as_json:
        print_json(asdict(decision))
    else:
        if decision.gates:
            rows = [
                ["pass" if gate.passed else "FAIL", gate.name, gate.detail]
                for gate in decision.gates
            ]
            print_table(["", "gate", "found"], rows)
        if decision.shadow:
            print(f"\n{decision.shadow}\n")
        print(decision.message)
    return int(decision.outcome == "refused")
