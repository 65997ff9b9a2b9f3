"""Write a preset's values into the workspace's params.yaml."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", help="a file in pipelines/presets: default, quick, paper, …"
    )


def run(options: argparse.Namespace) -> None:
    from rcc.ops.pipeline.presets import apply_preset
    from rcc.ops.workspace import find_root

    apply_preset(find_root(), options.name)
    print(f"params.yaml now holds the {options.name} preset. Run `dvc repro`.")
