"""Train a model on your own labelled pairs or forward series, alone or with simulated ones."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from rcc import catalog
from rcc.cli import arrow, flags
from rcc.cli.evaluate import print_figures
from rcc.cli.output import print_json
from rcc.errors import InputError


class Trainer(NamedTuple):
    """How a task trains on a user's own files. `examples` is its word for them."""

    examples: str
    train: Callable[[argparse.Namespace], tuple[Any, dict[str, Any]]]
    print_test: Callable[[str, dict[str, Any]], None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a labelled collection, or a folder of series")
    learners = [name for name, recipe in catalog.LEARNERS.items() if recipe.task in TRAINERS]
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
    from rcc.data.collections.series import is_series_folder
    from rcc.models.store import check_replaceable, save

    options.learner = options.learner or ("arrow" if is_series_folder(options.path) else "hybrid")
    task = catalog.recipe(options.learner).task
    if task not in TRAINERS:
        raise InputError(
            f"Models of the task {task} train in a workspace: list {options.learner} under "
            "learners in params.yaml, and run `dvc repro`."
        )
    check_replaceable(options.out)
    examples, train, print_test = TRAINERS[task]
    model, outcome = train(options)
    save(model, options.out)
    if options.json:
        print_json(outcome)
        return
    counts = ", ".join(f"{name} {count:,}" for name, count in outcome[examples].items())
    print(f"Saved {outcome['model']}. Use it with --model {options.out}")
    print(f"{examples.capitalize()}: {counts}")
    if not outcome[examples]["calibration"]:
        print(f"No {examples} were held out to calibrate it, so its probabilities may be too sure.")
    if outcome["test"]:
        print_test(outcome["model"], outcome["test"])


def _on_pairs(options: argparse.Namespace) -> tuple[Any, dict[str, Any]]:
    from rcc.data.collections.reading import read_own_pairs
    from rcc.training.own_data import train_on_own

    own = read_own_pairs(options.path, options.weight, flags.read_options(options))
    return train_on_own(own, options.learner, options.simulated, options.holdout, options.seed)


def _on_series(options: argparse.Namespace) -> tuple[Any, dict[str, Any]]:
    from rcc.training.own_data import recordings, train_on_series

    own = recordings(arrow.series_reader(options).read_all([options.path]), options.weight)
    return train_on_series(own, options.learner, options.simulated, options.holdout, options.seed)


def _print_pairs_test(model: str, test: dict[str, Any]) -> None:
    print("\nOn the test pairs: ", end="")
    print_figures(model, test)


def _print_series_test(model: str, test: dict[str, Any]) -> None:
    low, high = test["accuracy_interval"]
    print(
        f"On the test series it is right {test['accuracy']:.0%} of the time "
        f"(95% interval {low:.0%} to {high:.0%}). It names a direction for "
        f"{test['decided']:.0%} of them, and for {test['false_arrows']:.0%} of reversible "
        "look-alikes."
    )


# The tasks that can train on a user's own files.
TRAINERS = {
    "pairs": Trainer("pairs", _on_pairs, _print_pairs_test),
    "arrow": Trainer("series", _on_series, _print_series_test),
}
