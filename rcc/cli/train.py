"""Train a model on your own labelled pairs or forward series, alone or with simulated ones."""

import argparse
from pathlib import Path

from rcc import catalog
from rcc.cli import arrow, flags
from rcc.cli.evaluate import print_figures
from rcc.cli.output import print_json
from rcc.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a labelled collection, or a folder of series")
    learners = [name for name, recipe in catalog.LEARNERS.items() if recipe.task != "graph"]
    parser.add_argument(
        "--learner", metavar="NAME", help=f"{', '.join(learners)} (default: hybrid, or arrow)"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model's folder")
    parser.add_argument(
        "--simulated",
        type=int,
        default=0,
        metavar="N",
        help="simulated pairs to mix in (default: 0)",
    )
    parser.add_argument(
        "--weight",
        type=float,
        default=1,
        metavar="W",
        help="one of your pairs counts as W simulated ones (default: 1)",
    )
    parser.add_argument(
        "--holdout",
        type=float,
        default=0.3,
        metavar="SHARE",
        help="kept for calibration and a test (default: 0.3)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    flags.add_json(parser)
    arrow.add_series_flags(parser)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.arrow.reading import is_series_folder

    options.learner = options.learner or ("arrow" if is_series_folder(options.path) else "hybrid")
    task = catalog.recipe(options.learner).task
    if task == "graph":
        raise InputError(
            "Graph models train in a workspace: list graph under tasks in params.yaml."
        )
    (arrow.train if task == "arrow" else _train_on_pairs)(options)


def _train_on_pairs(options: argparse.Namespace) -> None:
    from rcc.data.own_pairs import read_own_pairs
    from rcc.mlops.training import train_on_own
    from rcc.model.store import check_replaceable, save

    check_replaceable(options.out)
    own = read_own_pairs(options.path, options.weight, flags.read_options(options))
    model, outcome = train_on_own(
        own, options.learner, options.simulated, options.holdout, options.seed
    )
    save(model, options.out)
    if options.json:
        print_json(outcome)
        return
    counts = ", ".join(f"{name} {count:,}" for name, count in outcome["pairs"].items())
    print(f"Saved {outcome['model']}. Use it with --model {options.out}\nPairs: {counts}")
    if not outcome["pairs"]["calibration"]:
        print("No pairs were held out to calibrate it, so its probabilities may be too sure.")
    if outcome["test"]:
        print("\nOn the test pairs: ", end="")
        print_figures(outcome["model"], outcome["test"])
