"""Open the MLflow UI on the workspace's store."""

import argparse

from rcc.cli import flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_address(parser, port=5000)


def run(options: argparse.Namespace) -> None:
    from rcc.ops.tracking.store import open_ui

    open_ui(options.host, options.port)
