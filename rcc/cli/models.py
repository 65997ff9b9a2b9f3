"""List the registered versions, or the history of promotions."""

import argparse
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from rcc.cli import flags
from rcc.cli.output import print_json, print_table

if TYPE_CHECKING:
    from rcc.ops.registry.versions import Registry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--history", action="store_true", help="who moved the champion, when and why"
    )
    flags.add_task(parser)
    flags.add_json(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.ops.registry.versions import Registry
    from rcc.ops.tracking.store import store_errors

    registry = Registry.open()
    with store_errors():
        records = _moves(registry, options.task) if options.history else registry.describe()
    if options.json:
        print_json(records)
    elif not records:
        print("Nothing yet. Run `dvc repro`, then `rcc-causal promote`.")
    elif options.history:
        header = ["when", "who", "action", "version", "previous", "forced", "reason"]
        for record in records:
            if record.get("former_model"):
                record["action"] += " (model since deleted or renamed)"
        print_table(header, [[record.get(key) for key in header] for record in records])
    else:
        rows = [
            [
                f"models:/{record['name']}/{record['version']}",
                ", ".join(record["aliases"]),
                f"{record['learner']}{' (transductive)' * record['transductive']}",
                record["feature_seed"],
                (record["corpus_hash"] or "")[:8],
                _test_score(record["metrics"]),
            ]
            for record in records
        ]
        print_table(["version", "aliases", "learner", "feature seed", "corpus", "test score"], rows)


def _moves(registry: "Registry", task: str) -> list[dict[str, Any]]:
    from mlflow.exceptions import MlflowException

    from rcc.ops.registry.history import history
    from rcc.ops.registry.promotion import notice_manual_move

    name = registry.name_of(task)
    # Someone who may only read the store is shown the move all the same.
    with suppress(MlflowException):
        notice_manual_move(registry, name)
    return history(registry, name)


def _test_score(metrics: dict[str, float]) -> float | None:
    """A task's own metric is the figure of the test split that has an interval."""
    bounded = [key.removesuffix("_low") for key in metrics if re.fullmatch(r"test\.\w+_low", key)]
    return metrics[min(bounded)] if bounded else None
