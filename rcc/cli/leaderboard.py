"""Compare the workspace's trained learners by accuracy and speed."""

import argparse
from pathlib import Path

from rcc.catalog import DEFAULT_TASK
from rcc.cli import flags
from rcc.cli.output import print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="default: results/leaderboard.png"
    )
    flags.add_json(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.ops.pipeline.leaderboard import draw_leaderboard, leaderboard
    from rcc.ops.pipeline.params import load_params
    from rcc.ops.workspace import find_root
    from rcc.support.drawing import save_picture

    root = find_root()
    entries = leaderboard(root, load_params(root / "params.yaml").learners_of(DEFAULT_TASK))
    picture = options.plot or root / "results" / "leaderboard.png"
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
                    f"Warning: {entry['learner']} was trained on {count:,} of the pairs of {name}, "
                    "so its score there is not a test."
                )
