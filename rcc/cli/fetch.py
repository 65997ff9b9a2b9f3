"""Download a public benchmark, or the tables of the messy real pairs."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="tuebingen or messy")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: RCC_DATA_DIR, or data/public"
    )
    parser.add_argument("--url", help="a mirror of the publisher")


def run(options: argparse.Namespace) -> None:
    from rcc.data.collections.public import data_folder
    from rcc.data.fetch import fetch

    print(fetch(options.name, options.out or data_folder(), options.url))
