"""List a capture's pairs, retract labels, erase or expire pairs, or take a snapshot."""

import argparse
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from rcc.cli import flags
from rcc.cli.output import print_json, print_table, printable
from rcc.errors import InputError

if TYPE_CHECKING:
    from rcc.data.pairs import Pairs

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
    for name in ("retract", "erase"):
        parsers[name].add_argument(
            "--id", nargs="+", action="extend", required=True, help="as sent"
        )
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

    print(f"Labels retracted: {retract(options.folder, options.id):,}. Snapshots keep theirs.")


def _erase(options: argparse.Namespace) -> None:
    """Remove pairs with their ids and labels, and say where copies are left."""
    from rcc.data.collections.custody import erase

    erased = erase(options.folder, options.id)
    lines = [f"Pairs erased: {len(erased.pairs):,}."]
    if erased.copies:
        lines.append(f"The same values were also sent as: {', '.join(erased.copies)}.")
    lines += [f"Still in the snapshot {path}. Delete that folder." for path in erased.snapshots]
    print(printable("\n".join(lines)), flush=True)
    if versions := _versions_that_saw(erased.pairs):
        print(
            f"Trained on: {', '.join(versions)}. Train again with `dvc repro`, promote, and delete "
            "those versions. `dvc gc --workspace` then clears the cache, and with --cloud the "
            "remote."
        )


def _versions_that_saw(pairs: "Pairs") -> list[str]:
    from rcc.ops.workspace import root_if_any

    if not (root := root_if_any()):
        return []
    from rcc.catalog import DEFAULT_TASK
    from rcc.models.learner import Learner, trained_on
    from rcc.ops.registry.versions import Registry, uri_of

    registry = Registry.open(root)
    addresses = map(uri_of, registry.versions(registry.name_of(DEFAULT_TASK)))
    models = ((uri, registry.load(uri)) for uri in addresses)
    return [uri for uri, m in models if isinstance(m, Learner) and trained_on(m, pairs).any()]


def _expire(options: argparse.Namespace) -> None:
    """Erase the pairs that are older than so many days."""
    from rcc.data.collections.custody import expire

    print(f"Pairs erased: {expire(options.folder, options.days):,}. Snapshots keep theirs.")


def _snapshot(options: argparse.Namespace) -> None:
    """Freeze the labelled pairs, without their ids, and print the folder for own.path."""
    from rcc.data.collections.custody import snapshot

    print(snapshot(options.folder, options.into))
