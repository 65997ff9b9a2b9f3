"""Flags that several commands share."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc.catalog import DEFAULT_TASK, TASKS
from rcc.errors import InputError

if TYPE_CHECKING:
    from rcc.data.options import ReadOptions
    from rcc.preparation.knowledge import Knowledge
    from rcc.present.origin import Origin


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON")


def add_model(parser: argparse.ArgumentParser, default: str = "the bundled model") -> None:
    parser.add_argument(
        "--model",
        help=f"a folder, models:/rcc@champion, or a score such as reci (default: {default})",
    )


def add_graph_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", help="a model's folder or models:/rcc-graph@champion (default: the bundled one)"
    )


def add_columns(group: "argparse._ActionsContainer") -> None:
    group.add_argument(
        "--columns", nargs=2, metavar=("A", "B"), help="two names; 1, 2, … if there is no header"
    )


def add_design(parser: argparse.ArgumentParser, knowledge_file: bool = False) -> None:
    group = parser.add_argument_group("what you know of the table")
    group.add_argument(
        "--adjust",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="hold these fixed",
    )
    group.add_argument(
        "--group", metavar="COLUMN", help="rows with one value are one subject or site"
    )
    group.add_argument("--time", metavar="COLUMN", help="rows are moments, ordered by this")
    group.add_argument(
        "--tier",
        nargs="+",
        action="append",
        default=[],
        metavar="COLUMN",
        help="repeat it, earliest first: nothing causes an earlier tier; '*' is all the rest",
    )
    group.add_argument("--counts", metavar="COLUMN", help="each row stands for this many cases")
    for flag, meaning in (
        ("--exclude", "do without these"),
        ("--numeric", "these are amounts as they stand: no identifiers, counts or codes"),
    ):
        group.add_argument(
            flag, nargs="+", action="extend", default=[], metavar="COLUMN", help=meaning
        )
    if knowledge_file:
        group.add_argument(
            "--randomised",
            nargs="+",
            action="extend",
            default=[],
            metavar="COLUMN",
            help="these were assigned at random",
        )
        group.add_argument(
            "--knowledge",
            metavar="FILE",
            help="tiers, forbidden and required edges; Tetrad's format",
        )


def knowledge(options: argparse.Namespace) -> "Knowledge | None":
    """Join the file of `--knowledge` and the tiers of `--tier`."""
    from rcc.preparation.knowledge import Knowledge

    path, tiers = getattr(options, "knowledge", None), getattr(options, "tier", None)
    known = None if path is None else Knowledge.read(path, options.encoding)
    if not tiers:
        return known
    if known is not None and known.tiers:
        raise InputError("The knowledge file has tiers too. Give them in one place only.")
    return replace(known or Knowledge(), tiers=tiers)


def told(options: argparse.Namespace) -> dict[str, Any]:
    """Return what `add_design`'s flags say, under the names of the functions' keywords."""
    names = ["adjust", "group", "time", "counts", "exclude", "numeric"]
    names += ["randomised", "weights", "instrument", "by"]
    found = {name: getattr(options, name, None) for name in names} | {
        "knowledge": knowledge(options)
    }
    return {name: value for name, value in found.items() if value}


def origin(options: argparse.Namespace) -> "Origin":
    """Return the command as a page shows it."""
    from rcc.present.origin import of_command

    paths = [getattr(options, name, None) for name in ("model", "plot", "skeleton", "truth")]
    paths += options.out if isinstance(options.out, list) else [options.out]
    known = options.knowledge and knowledge(argparse.Namespace(**vars(options) | {"tier": []}))
    texts = {options.knowledge: known.as_text()} if known else {}
    return of_command(options.arguments, options.path, paths, texts)


def add_page(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="FILE.html", help="write one self-contained page"
    )


def add_intervened(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--intervened",
        nargs="+",
        action="extend",
        metavar="VALUE=COLUMN",
        help="what a condition acted on; repeat a value for more columns",
    )


def intervened(options: argparse.Namespace) -> dict[str, list[str]]:
    targets: dict[str, list[str]] = {}
    for text in getattr(options, "intervened", None) or []:
        value, sign, column = text.rpartition("=")
        if not sign:
            raise InputError(
                f"--intervened takes VALUE=COLUMN, such as treated=dose, not {text!r}."
            )
        targets.setdefault(value, []).extend([column] * bool(column))
    return targets


def add_weights(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--weights", metavar="COLUMN", help="sampling weights")


def add_task(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        default=DEFAULT_TASK,
        help=f"{', '.join(TASKS)} or a plugin's (default: %(default)s)",
    )


def add_threshold(parser: argparse.ArgumentParser, default: float | None = None) -> None:
    parser.add_argument(
        "--threshold",
        type=float,
        default=default,
        metavar="P",
        help="the probability that a relation needs to be claimed "
        f"(default: {default or 'what keeps the promise of the model'})",
    )


def add_address(parser: argparse.ArgumentParser, port: int) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument(
        "--port", type=_port, default=port, metavar="N", help="default: %(default)s"
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file")
    group.add_argument(
        "--na",
        nargs="+",
        action="extend",
        default=[],
        metavar="VALUE",
        help="values that mean missing, such as -200, or age=0 for one column",
    )
    group.add_argument(
        "--categorical",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="columns whose values are only names",
    )
    group.add_argument("--separator", metavar="CHARACTER", help="one character, tab or space")
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--thousands", metavar="MARK", help="the thousands mark: , . ' or space")
    group.add_argument(
        "--date-format",
        action="append",
        default=[],
        metavar="FORMAT",
        help="how dates are written, such as %%y-%%m-%%d; may be repeated",
    )
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="the first row holds names"
    )
    for flag, day_first, month in (
        ("--day-first", True, "1 February"),
        ("--month-first", False, "2 January"),
    ):
        group.add_argument(
            flag,
            dest="day_first",
            action="store_const",
            const=day_first,
            help=f"01/02/2024 is {month}",
        )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    group.add_argument("--encoding", metavar="NAME", help="the text's encoding, such as cp1251")


def read_options(options: argparse.Namespace) -> "ReadOptions":
    from rcc.data.options import ReadOptions

    return ReadOptions(
        **{field.name: getattr(options, field.name) for field in fields(ReadOptions)}
    )


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
