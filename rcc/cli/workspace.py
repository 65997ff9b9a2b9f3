"""The commands that make a workspace, set it up, and compare its learners."""

import argparse
import shlex
from pathlib import Path

from rcc.catalog import DEFAULT_TASK
from rcc.cli import flags
from rcc.cli.output import print_json, print_table


class Init:
    """Make a workspace in which `dvc repro` trains and registers models."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path())
        parser.add_argument("--preset", metavar="NAME", help="start from a preset, such as quick")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from rcc.ops.pipeline.scaffold import create_workspace

        create_workspace(options.folder, options.preset)
        print(
            "The workspace is ready. With this Python environment active:\n"
            f"  cd {shlex.quote(str(options.folder.resolve()))}\n"
            "  dvc repro              # train and register; settings are in params.yaml\n"
            "  rcc-causal promote     # make it the champion, if it passes the gates\n"
            "  rcc-causal predict data.csv --columns A B --model models:/rcc@champion"
        )


class Preset:
    """Write a preset's values into the workspace's params.yaml."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "name", metavar="NAME", help="a file in pipelines/presets: default, quick, paper, …"
        )

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from rcc.ops.pipeline.scaffold import apply_preset
        from rcc.ops.workspace import find_root

        apply_preset(find_root(), options.name)
        print(f"params.yaml now holds the {options.name} preset. Run `dvc repro`.")


class Upgrade:
    """Give a workspace this release's stages. Its settings, data and registry stay."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        """It takes none."""

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from rcc.ops.pipeline.scaffold import upgrade_workspace
        from rcc.ops.workspace import find_root

        backup = upgrade_workspace(find_root())
        print(
            f"The workspace has this release's stages. Its earlier files are in {backup}.\n"
            "If you had edited a stage or a shipped preset, carry the edit over. "
            "Then run `dvc repro`."
        )


class Leaderboard:
    """Compare the workspace's trained learners by accuracy and speed."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--plot", type=Path, metavar="FILE", help="default: results/leaderboard.png"
        )
        flags.add_json(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from rcc.ops.paths import PARAMS, RESULTS
        from rcc.ops.pipeline.leaderboard import draw_leaderboard, leaderboard
        from rcc.ops.pipeline.params import load_params
        from rcc.ops.workspace import find_root
        from rcc.support.drawing import save_picture

        root = find_root()
        entries = leaderboard(root, load_params(root / PARAMS).learners_of(DEFAULT_TASK))
        picture = options.plot or root / RESULTS / "leaderboard.png"
        save_picture(lambda: draw_leaderboard(entries), picture)
        if options.json:
            print_json(entries)
            return
        sets = list(entries[0]["sets"])
        rows = [
            [
                e["learner"],
                f"{e['milliseconds_a_pair']:.2f}",
                *(e["sets"].get(s, {}).get("accuracy") for s in sets),
            ]
            for e in entries
        ]
        print_table(["learner", "ms a pair", *sets], rows)
        print(f"\nAccuracy of direction; --json adds intervals. The picture is {picture}")
        for entry in entries:
            for name, figures in entry["sets"].items():
                if count := figures["trained_on_pairs"]:
                    print(
                        f"Warning: {entry['learner']} was trained on {count:,} of the pairs "
                        f"of {name}, so its score there is not a test."
                    )
