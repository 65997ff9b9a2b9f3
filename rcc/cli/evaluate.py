"""Score a model on a labelled collection of pairs, or a table's graph on its known edges."""

import argparse
from pathlib import Path
from typing import Any

from rcc.cli import flags, graph
from rcc.cli.output import print_json, print_table
from rcc.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", metavar="PATH", help="a Tübingen, AN/LS or ChaLearn folder, a pairs file, a corpus"
    )
    parser.add_argument(
        "--edges", metavar="FILE", help="score the graph of the table PATH against these edges"
    )
    flags.add_model(parser)
    flags.add_json(parser)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the curves to a PNG, SVG or PDF"
    )
    flags.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    (graph.print_evaluation if options.edges else _evaluate_pairs)(options)


def _evaluate_pairs(options: argparse.Namespace) -> None:
    from rcc.api import load
    from rcc.data.collections.reading import read_labelled
    from rcc.models.overlap import overlap_warning, trained_on
    from rcc.training.tasks.pairs.evaluation import baseline_outcomes, predict_outcomes, report

    corpus = read_labelled(options.path, flags.read_options(options))
    model = load(options.model, task="pairs")
    seen = trained_on(model, corpus.pairs)
    if overlap := overlap_warning(model.info_["name"], seen):
        if seen.all():
            raise InputError(f"{overlap} Give it other pairs.")
        corpus = corpus[~seen]
    outcomes, baselines = predict_outcomes(model, corpus), baseline_outcomes(corpus)
    figures = report(corpus, outcomes, baselines)
    if not model.gives_probabilities:
        figures |= {"mean_confidence": None, "calibration_error": None}
    figures |= {
        "trained_on_pairs": int(seen.sum()),
        "model": model.info_["name"],
        "transductive": model.info_.get("transductive", False),
    }
    name = figures["model"] + " (transductive)" * figures["transductive"]
    if options.plot:
        from rcc.support.drawing import save_picture
        from rcc.training.plots import draw

        methods = {name: outcomes, **baselines}
        save_picture(lambda: draw(Path(options.path).name, methods), options.plot)
    if options.json:
        print_json(figures)
    else:
        if overlap:
            print(f"{overlap} They are left out.")
        print_figures(name, figures)


def print_figures(name: str, figures: dict[str, Any]) -> None:
    def row(method: str, found: dict[str, Any]) -> list[Any]:
        ends = found["accuracy_interval"]
        interval = ends and f"{ends[0]:.3f} to {ends[1]:.3f}"
        return [method, found["accuracy"], interval, found["audrc"], found["bidirectional_auc"]]

    print(f"{figures['pairs']:,} pairs, {figures['causal_pairs']:,} of them with a direction\n")
    methods = {name: figures, **figures["baselines"]}
    header = ["method", "accuracy", "95% interval", "AUDRC", "bidirectional AUC"]
    print_table(header, [row(*method) for method in methods.items()])
    print()
    for key, value in figures.items():
        if isinstance(value, float) and key not in ("accuracy", "audrc", "bidirectional_auc"):
            print(f"{key.replace('_', ' ')}: {value:.3f}")
