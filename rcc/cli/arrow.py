"""Say whether each series runs forward or backward in time."""

import argparse
from typing import TYPE_CHECKING, Any

from rcc.cli import flags
from rcc.cli.output import print_json, print_table, printable
from rcc.errors import InputError
from rcc.inference.claims import DEFAULT_THRESHOLD

if TYPE_CHECKING:
    from rcc.data.collections.series import SeriesReader
    from rcc.inference.arrow import Arrow


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="files or folders of them; - is standard input"
    )
    add_series_flags(parser)
    parser.add_argument(
        "--model", help="a model's folder or models:/rcc-arrow@champion (default: the bundled one)"
    )
    flags.add_threshold(parser, DEFAULT_THRESHOLD)
    flags.add_json(parser)
    flags.add_reading(parser)


def add_series_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("series in tables")
    group.add_argument("--column", metavar="NAME", help="the values, if there are several columns")
    spacing = group.add_mutually_exclusive_group()
    spacing.add_argument("--time", metavar="NAME", help="the times, which only serve to find gaps")
    spacing.add_argument(
        "--equal-steps", action="store_true", help="join rows across skipped times and blank lines"
    )


def run(options: argparse.Namespace) -> None:
    from rcc.api import load
    from rcc.inference.arrow import judge

    model: Any = load(options.model, task="arrow")
    found = series_reader(options).read_all(options.paths)
    arrows = [arrow for series in found for arrow in judge(model, [series], options.threshold)]
    if len(arrows) == 1 and arrows[0].verdict == "invalid":
        raise InputError(f"{arrows[0].id}: {arrows[0].reason}")
    if options.json:
        print_json([arrow.to_dict() for arrow in arrows])
    elif len(arrows) == 1:
        print(printable(str(arrows[0])))
    else:
        _print_overview(arrows)
    if all(arrow.verdict == "invalid" for arrow in arrows):
        raise InputError(f"None of the {len(arrows):,} series can be judged.")


def series_reader(options: argparse.Namespace) -> "SeriesReader":
    from rcc.data.collections.series import SeriesReader

    given = {k: v for k, v in vars(options).items() if k in ("column", "time", "equal_steps")}
    return SeriesReader(**given, options=flags.read_options(options))


def _print_overview(arrows: list["Arrow"]) -> None:
    rows = [[a.id, a.rows, a.score, a.verdict, a.note] for a in arrows]
    print_table(["series", "rows", "score", "verdict", "note"], rows)
    print("\nforward: the rows run forward in time. score: P(forward) - P(backward).")
