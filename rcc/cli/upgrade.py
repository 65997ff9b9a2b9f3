"""Give a workspace this release's stages. Its settings, data and registry stay."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(options: argparse.Namespace) -> None:
    from rcc.ops.pipeline.scaffold import upgrade_workspace
    from rcc.ops.workspace import find_root

    backup = upgrade_workspace(find_root())
    print(
        f"The workspace has this release's stages. Its earlier files are in {backup}.\n"
        "If you had edited a stage or a shipped preset, carry the edit over. Then run `dvc repro`."
    )
