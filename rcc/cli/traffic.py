"""List a capture's pairs, retract labels, erase or expire pairs, or take a snapshot."""

import argparse
from itertools import islice
from pathlib import Path

from rcc.cli import flags
from rcc.cli.output import print_json, print_table, printable
from rcc.errors import InputError

_LISTED = ("id", "time", "model", "verdict", "relation", "author", "labelled", "contradicted")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions, parsers = parser.add_subparsers(metavar="ACTION", required=True), {}
    for action in (_list, _retract, _erase, _expire, _snapshot):
        name = action.__name__.strip("_")
        parsers[name] = actions.add_parser(
            name, help=action.__doc__, description=action.__doc__, allow_abbrev=False
        )
        parsers[name].add_argument("folder", type=Path, metavar="DIR", help="the capture")
        parsers[name].set_defaults(action=action)
    parsers["list"].add_argument(
        "--last", type=int, default=100, metavar="N", help="of the pairs (default: %(default)s)"
    )
    flags.add_json(parsers["list"])
    parsers["erase"].add_argument("--id", nargs="+", action="extend", required=True, help="as sent")
    whose = parsers["retract"].add_mutually_exclusive_group(required=True)
    whose.add_argument("--id", nargs="+", action="extend", help="as sent")
    whose.add_argument("--author", nargs="+", action="extend", metavar="NAME", help="all of theirs")
    parsers["expire"].add_argument("--days", type=float, required=True, help="the greatest age")
    parsers["snapshot"].add_argument(
        "--into", type=Path, default=Path("snapshots"), metavar="DIR", help="default: snapshots"
    )


def run(options: argparse.Namespace) -> None:
    options.folder = options.folder.expanduser()
    options.action(options)


def _list(options: argparse.Namespace) -> None:
    """Show the newest pairs, with their labels."""
    from rcc.data.collections.capture import contradicted, newest_first
    from rcc.data.sources import naming

    if options.last < 1:
        raise InputError(f"--last must be at least 1, not {options.last}.")
    with naming(options.folder):
        labelled = list(newest_first(options.folder, labelled=True))
        lines = [line for line, _ in islice(newest_first(options.folder), options.last)][::-1]
    disputed = {labelled[place][0]["number"] for place in contradicted(labelled)}
    lines = [line | {"contradicted": line["number"] in disputed} for line in lines]
    if options.json:
        print_json([{key: line[key] for key in _LISTED} for line in lines])
        return
    print_table(_LISTED, [[line[key] for key in _LISTED] for line in lines])
    print(f"\nLabelled in all: {len(labelled):,}. Contradicted by a copy: {len(disputed):,}.")


def _retract(options: argparse.Namespace) -> None:
    """Remove labels, and keep their pairs."""
    from rcc.data.collections.custody import retract

    count = retract(options.folder, options.id or options.author, "id" if options.id else "author")
    print(f"Labels retracted: {count:,}. Snapshots keep theirs.")


def _erase(options: argparse.Namespace) -> None:
    """Remove pairs with their ids and labels, and say how to remove the copies that are left."""
    from rcc.ops.erasure import erase_with_steps

    print(printable("\n".join(erase_with_steps(options.folder, options.id))))


def _expire(options: argparse.Namespace) -> None:
    """Erase the pairs that are older than so many days."""
    from rcc.data.collections.custody import expire

    print(f"Pairs erased: {expire(options.folder, options.days):,}. Snapshots keep theirs.")


def _snapshot(options: argparse.Namespace) -> None:
    """Freeze the labelled pairs, without their ids, and print the file for own.path."""
    from rcc.data.collections.custody import opened
    from rcc.data.collections.snapshots import take_snapshot

    print(take_snapshot(opened(options.folder), options.into))
