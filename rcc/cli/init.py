"""Make a workspace in which `dvc repro` trains and registers models."""

import argparse
import shlex
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path())
    parser.add_argument("--preset", metavar="NAME", help="start from a preset, such as quick")


def run(options: argparse.Namespace) -> None:
    from rcc.ops.pipeline.scaffold import create_workspace

    create_workspace(options.folder, options.preset)
    print(
        "The workspace is ready. With this Python environment active:\n"
        f"  cd {shlex.quote(str(options.folder.resolve()))}\n"
        "  dvc repro              # train and register; the settings are in params.yaml\n"
        "  rcc-causal promote     # make the result the champion, if it passes the gates\n"
        "  rcc-causal predict data.csv --columns A B --model models:/rcc@champion"
    )
