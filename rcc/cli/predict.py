"""Judge two columns of a table, rank its pairs of columns, or judge each pair of a collection."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcc.cli import flags
from rcc.cli.output import print_json, print_table, printable
from rcc.errors import InputError

if TYPE_CHECKING:
    from rcc.inference.pairs.verdict import Verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a table or a collection; - is standard input")
    choice = parser.add_mutually_exclusive_group()
    flags.add_columns(choice)
    choice.add_argument("--target", metavar="COLUMN", help="judge every other column against this")
    flags.add_model(parser)
    flags.add_threshold(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print only JSON")
    form.add_argument("--csv", action="store_true", help="print only CSV")
    form.add_argument("--submission", action="store_true", help="print only a ChaLearn submission")
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="judge a corpus on this Dask cluster"
    )
    flags.add_design(parser)
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from rcc.data.writing import as_csv, as_submission

    verdicts, from_table = _judge(options)
    if options.json:
        print_json([verdict.to_dict() for verdict in verdicts])
    elif options.csv:
        print(as_csv(map(_flat, verdicts)), end="")
    elif options.submission:
        print(as_submission([v.id for v in verdicts], [v.score for v in verdicts]), end="")
    elif len(verdicts) == 1:
        print(printable(str(verdicts[0])))
    else:
        _print_overview(verdicts, with_ids=not from_table)


def _flat(verdict: "Verdict") -> dict[str, Any]:
    lists = {
        "warnings": " ".join(verdict.warnings),
        "adjusted_for": ", ".join(verdict.adjusted_for),
        "diagnostics": " ".join(one.code for one in verdict.diagnostics),
    }
    return verdict.to_dict() | lists


def _judge(options: argparse.Namespace) -> tuple[list["Verdict"], bool]:
    """Return the verdicts, and whether they are on the columns of a table."""
    from rcc.api import load
    from rcc.data.collections.reading import is_collection, read_pairs
    from rcc.data.shards.pairs import is_corpus
    from rcc.inference.pairs.judge import judge

    model, reading = load(options.model, task="pairs"), flags.read_options(options)
    of_columns = options.columns or options.target or flags.told(options)
    if is_corpus(options.path) and not of_columns:
        from rcc.inference.pairs.judge import judge_corpus

        return list(
            judge_corpus(model, Path(options.path), options.threshold, options.scheduler)
        ), False
    if options.scheduler:
        raise InputError(
            "--scheduler works on a corpus of Parquet shards, which workers can share."
        )
    if not of_columns and is_collection(options.path, reading):
        return judge(model, read_pairs(options.path, reading), options.threshold), False
    return _judge_table(model, options), True


def _judge_table(model: Any, options: argparse.Namespace) -> list["Verdict"]:
    from rcc.data.tables.table import read_table
    from rcc.diagnostics import announce, collected
    from rcc.inference.pairs.columns import judge_asked, judge_table
    from rcc.inference.pairs.judge import ranked
    from rcc.preparation.prepare import prepare
    from rcc.preparation.question import Question

    with collected():
        table = read_table(options.path, flags.read_options(options))
    question = Question(outcome=options.target, **flags.told(options))
    if names := options.columns or (options.target is None and question.only_pair(table)):
        prepared = prepare(table, replace(question, asked=names, columns=()))
        verdicts = [judge_asked(model, prepared, options.threshold).verdict]
    else:
        prepared = prepare(table, question)
        verdicts = [one.verdict for one in judge_table(model, prepared, options.threshold)]
    if len(verdicts) == 1 and verdicts[0].verdict == "invalid":
        raise InputError(f"{options.path}: {verdicts[0].reason}")
    # A lone verdict prints its own warnings.
    is_lone = len(verdicts) == 1 and not (options.json or options.csv or options.submission)
    announce((d for d in prepared.diagnostics if d.leaves_out or not is_lone), table.source)
    return ranked(verdicts)


def _print_overview(verdicts: list["Verdict"], with_ids: bool) -> None:
    header = ["pair", "x", "y", "rows", "score", "verdict", "note"]
    rows = [[v.id, v.x, v.y, v.rows, v.score, v.verdict, v.note] for v in verdicts]
    first = 0 if with_ids else 1
    print_table(header[first:], [row[first:] for row in rows])
    print("\nforward: x causes y. backward: y causes x. score: P(forward) - P(backward).")
