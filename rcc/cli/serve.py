"""Answer POST /invocations over HTTP."""

import argparse

from rcc.catalog import TASKS
from rcc.cli import flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_model(parser, default="the champion")
    flags.add_task(parser)
    flags.add_address(parser, port=5001)
    flags.add_threshold(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.api import load
    from rcc.mlops.server import serve

    champion = f"models:/{TASKS[options.task].registered_as}@champion"
    serve(load(options.model or champion), options.host, options.port, options.threshold)
