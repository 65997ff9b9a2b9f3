"""The commands that list, check and move the versions of a workspace's registry."""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc.cli import flags
from rcc.cli.output import print_json, print_table, printable
from rcc.support.environment import own_environment

if TYPE_CHECKING:
    from rcc.ops.registry.policy import Gate
    from rcc.ops.registry.promotion import Decision
    from rcc.ops.registry.versions import Registry

_SHOWN = 3


class Models:
    """List the registered versions, or the history of promotions."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--history", action="store_true", help="who moved the champion, when and why"
        )
        flags.add_task(parser)
        flags.add_json(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from rcc.ops.registry.versions import Registry
        from rcc.ops.tracking import store_errors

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
            print_table(
                ["version", "aliases", "learner", "feature seed", "corpus", "test score"], rows
            )


class Promote:
    """Make the challenger the champion, if it passes the gates in registry/policy.yaml."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--version", type=int, metavar="N", help="in place of the challenger")
        parser.add_argument(
            "--dry-run", action="store_true", help="run the gates, and change nothing"
        )
        parser.add_argument(
            "--force",
            action="store_true",
            help="overrule failed gates or a rollback; needs --reason",
        )
        parser.add_argument("--reason", metavar="TEXT", help="why, for the record")
        parser.add_argument(
            "--traffic",
            type=Path,
            metavar="DIR",
            help="a capture with the challenger as its shadow "
            "(default: that of `serve --shadow` here)",
        )
        flags.add_task(parser)
        flags.add_json(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> int:
        from rcc.ops.registry.promotion import promote
        from rcc.ops.registry.versions import Registry

        decision = promote(
            Registry.open(),
            options.version,
            task=options.task,
            dry_run=options.dry_run,
            force=options.force,
            reason=options.reason,
            traffic=options.traffic,
        )
        return _announce(decision, options.json)


class Rollback:
    """Withdraw the champion, and restore the previous one."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--reason", metavar="TEXT", help="why, for the record")
        flags.add_task(parser)
        flags.add_json(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> int:
        from rcc.ops.registry.promotion import rollback
        from rcc.ops.registry.versions import Registry

        return _announce(rollback(Registry.open(), options.reason, options.task), options.json)


class Verify:
    """Check a registered version's files and frequencies, and show what rebuilds it."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--model", default="models:/rcc@champion", help="default: %(default)s")
        flags.add_json(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> int:
        from rcc.ops.registry.gates import lineage, verify
        from rcc.ops.registry.versions import Registry, uri_of

        registry = Registry.open()
        version = registry.resolve(options.model)
        checks, origin = verify(registry, version), lineage(registry, version)
        name = uri_of(version)
        if options.json:
            print_json(
                {"model": name, "checks": [asdict(check) for check in checks], "lineage": origin}
            )
        else:
            _print_gates(name, checks)
            print(
                f"\nCommit {origin['git_commit']}"
                + ", with uncommitted changes" * origin["git_dirty"]
            )
            if origin["snapshots"]:
                print(f"Snapshots of your own pairs: {', '.join(origin['snapshots'])}")
            print(f"Its params.yaml, dvc.yaml and dvc.lock: {origin['files']}\n")
            print_table(["DVC output", "md5"], sorted(origin["dvc_hashes"].items()))
        return int(not all(check.passed for check in checks))


class Ui:
    """Open the MLflow UI on the workspace's store."""

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        flags.add_address(parser, port=5000)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from rcc.ops.tracking import Tracker

        tracker, host, port = Tracker(), options.host, str(options.port)
        # The UI's front page is about traces, of which there are none.
        runs = f"/#/experiments/{tracker.experiment_id()}/runs?workflowType=machine_learning"
        if tracker.uri.startswith("http"):
            print(f"This workspace uses an MLflow server. Open {tracker.uri.rstrip('/')}{runs}")
            return
        print("The MLflow UI is starting. Stop it with Ctrl+C.")
        print(f"Open http://{f'[{host}]' if ':' in host else host}:{port}{runs}", flush=True)
        # By default it would run 16 processes in 2.5 GB.
        environment = own_environment() | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        command = [sys.executable, "-m", "mlflow", "ui", "--workers", "1"]
        address = ["--backend-store-uri", tracker.uri, "--host", host, "--port", port]
        os.execve(sys.executable, [*command, *address], environment)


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


def _announce(decision: "Decision", as_json: bool) -> int:
    if as_json:
        print_json(asdict(decision))
    else:
        if decision.gates:
            _print_gates("gate", decision.gates)
        if decision.shadow:
            print(f"\n{decision.shadow}\n")
        if decision.disputed:
            _print_disputed(decision)
        print(decision.message)
    return int(decision.outcome == "refused")


def _print_disputed(decision: "Decision") -> None:
    labels = decision.disputed
    authors = Counter(label.author for label in labels if label.author).most_common(_SHOWN)
    by = ", ".join(f"{count:,} by {author}" for author, count in authors)
    ids = ", ".join(label.id for label in labels[:_SHOWN])
    found = f"{len(labels):,} labels{f' ({by})' * bool(by)} go against that evidence"
    print(printable(f"\n{found}, such as {ids}. --json lists them."))
    print("There is no evidence on some pairs, so check the labels that came with these too.")
    print("If they are false, take them back where they came from, and run `dvc repro`.")
    print('If you know them to be true, add --force --reason "...".\n')


def _print_gates(title: str, gates: Sequence["Gate"]) -> None:
    rows = [["pass" if gate.passed else "FAIL", gate.name, gate.detail] for gate in gates]
    print_table(["", title, "found"], rows)
