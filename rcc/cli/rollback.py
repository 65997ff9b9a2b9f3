"""Withdraw the champion, and restore the previous one."""

import argparse

from rcc.cli import flags
from rcc.cli.promote import announce


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reason", metavar="TEXT", help="why, for the record")
    flags.add_task(parser)
    flags.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from rcc.ops.registry.promotion import rollback
    from rcc.ops.registry.versions import Registry

    return announce(rollback(Registry.open(), options.reason, options.task), options.json)
