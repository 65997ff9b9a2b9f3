"""The `rcc-causal` command. Commands import the library only when run, so help is instant."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any, NoReturn

from rcc.cli.output import refuse_overwriting, tolerate_narrow_encodings
from rcc.errors import InputError, InputWarning
from rcc.support.environment import own_this_process

# Each is a module or a class with `add_arguments` and `run`. Its docstring is the command's help.
COMMANDS = {
    "report": "rcc.cli.report",
    "effect": "rcc.cli.effect",
    "predict": "rcc.cli.predict",
    "explain": "rcc.cli.explain",
    "graph": "rcc.cli.graph",
    "arrow": "rcc.cli.arrow",
    "benchmark": "rcc.cli.benchmark",
    "evaluate": "rcc.cli.evaluate",
    "audit": "rcc.cli.audit",
    "train": "rcc.cli.train",
    "init": "rcc.cli.workspace:Init",
    "preset": "rcc.cli.workspace:Preset",
    "upgrade": "rcc.cli.workspace:Upgrade",
    "fetch": "rcc.cli.fetch",
    "models": "rcc.cli.registry:Models",
    "leaderboard": "rcc.cli.workspace:Leaderboard",
    "promote": "rcc.cli.registry:Promote",
    "rollback": "rcc.cli.registry:Rollback",
    "verify": "rcc.cli.registry:Verify",
    "serve": "rcc.cli.serve",
    "traffic": "rcc.cli.traffic",
    "drift": "rcc.cli.drift",
    "ui": "rcc.cli.registry:Ui",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"rcc-causal {version('rcc-causal')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rcc-causal",
        description="Does X cause Y, and how sure can I be?",
        epilog="Start with: rcc-causal report data.csv --target Y --out report.html",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, address in COMMANDS.items():
        command = resolve_name(address)
        # argparse takes a help text, though not a description, for a format.
        summary = command.__doc__.replace("%", "%%")
        subparser = commands.add_parser(
            name, help=summary, description=command.__doc__, allow_abbrev=False
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    tolerate_narrow_encodings()
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = partial(_show_once, set())
        options = build_parser().parse_args(arguments)
        options.arguments = list(sys.argv[1:] if arguments is None else arguments)
        try:
            refuse_overwriting(options)
            return int(options.run(options) or 0)
        except BrokenPipeError:
            # The reader, such as `head`, has all it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        except (InputError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
        except MemoryError:
            advice = "Choose fewer columns with --columns, or a sample of the rows."
            print(f"error: There is not enough memory for this. {advice}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return 130


def _show_once(shown: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    """A user's function may give one warning for each of thousands of pairs."""
    if str(message) not in shown:
        shown.add(str(message))
        print(f"warning: {message}", file=sys.stderr)


def console() -> NoReturn:
    own_this_process()
    sys.exit(main())
