"""Cross-validates a recipe on the real corpora: `python -m benchmarks.real_pairs [MODEL]`.

The model's simulated half is kept. Its real half, its blend and its thresholds are learned again
without each fold, which holds whole families of `real` and whole sources of `messy`.
"""

import sys
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np

import rcc
from benchmarks.model_card import header, row
from rcc.data.collections.public import find_benchmarks
from rcc.data.collections.reading import read_labelled
from rcc.data.corpus import Corpus
from rcc.data.fingerprints import content_key
from rcc.data.real import COLLECTIONS, bundled_labels, harvest
from rcc.inference.pairs.judge import judge
from rcc.models.features.examples import embed
from rcc.models.learner import simulated_half
from rcc.ops.tracking import Tracker
from rcc.simulate.pairs import Mother
from rcc.training.tasks.pairs.evaluation import held_out_control, held_out_verdicts, measure
from rcc.training.tasks.pairs.real import MOST_SIMULATED, origins_of

_CLAIMS = (
    "confounding_auc",
    "claimed",
    "claims_right",
    "confounded_directed",
    "confounding_claims_right",
)


def estimate(figures: dict[str, Any], name: str, sign: str = "") -> str:
    if name not in figures:
        return "–"
    low, high = figures[f"{name}_interval"]
    return f"{figures[name]:{sign}.3f} ({low:{sign}.2f} to {high:{sign}.2f})"


def print_tables(both: dict[str, Any], simulated: dict[str, Any]) -> None:
    def parts(figures: dict[str, Any]) -> dict[str, Any]:
        strata = {f"`{name}`": found for name, found in figures["strata"].items()}
        return {"Direction": figures, "Balanced": figures["balanced"], **strata}

    header("Measure", "Pairs", "Accuracy", "Marginals only", "Difference", "Simulated half alone")
    for name, found in parts(both).items():
        row(
            name,
            f"{found['causal_pairs']:,}",
            estimate(found, "accuracy"),
            found["marginals_only"],
            estimate(found, "gain", "+"),
            parts(simulated)[name]["accuracy"],
        )
    header("Measure", "Result", "Simulated half alone")
    for name in _CLAIMS:
        row(name, estimate(both, name), simulated.get(name))
    for name in ("mean_confidence", "calibration_error"):
        row(name, both[name], simulated[name])
    header("Part", "Causal pairs", "Accuracy", "Claimed", "Claims right")
    for name, found in (both["kinds"] | both["sources"]).items():
        shown = (estimate(found, key) for key in ("accuracy", "claimed", "claims_right"))
        row(name, found["causal_pairs"], *shown)


def print_overlap(corpus: Corpus) -> None:
    """A shared column counts too, since a benchmark may hold the same table with other partners."""

    def columns(pairs: rcc.Pairs) -> set[str]:
        # Columns of few values, or evenly spaced ones, match by chance.
        telling = (v for pair in pairs for v in pair if len(np.unique(np.diff(np.unique(v)))) > 10)
        return {content_key(rcc.Pairs([(values, values)])[0]) for values in telling}

    known_pairs, known_columns = set(map(content_key, corpus.pairs)), columns(corpus.pairs)
    header("Public set", "Pairs also in the real corpus", "Columns also in it")
    for name, path in find_benchmarks().items():
        pairs = read_labelled(path).pairs
        shared = sum(content_key(pair) in known_pairs for pair in pairs)
        row(name, shared, len(columns(pairs) & known_columns))


def main(source: str | None = None) -> None:
    model, labels = rcc.load(source), bundled_labels(*COLLECTIONS)
    corpus, folds = harvest(labels)
    control, origins = held_out_control(corpus, folds), origins_of(corpus, labels)
    simulated = embed(model.featurizer_, Mother().sample(MOST_SIMULATED, split="validation"))
    verdicts = held_out_verdicts(model, corpus, labels, simulated)
    half, figures = judge(simulated_half(model), corpus.pairs), {}
    is_textbook = origins.sources == labels[0].source
    for name, rows in zip(COLLECTIONS, (is_textbook, ~is_textbook), strict=True):
        figures[name], alone = (
            measure(corpus[rows], origins.of(rows), list(compress(found, rows)), control[rows])
            for found in (verdicts, half)
        )
        print(f"\n## {name}")
        print_tables(figures[name], alone)
    print_overlap(corpus)
    # Outside a workspace there is no store to log to.
    with suppress(rcc.InputError):
        tracker = Tracker()
        with tracker.run("cross-validation on real pairs", {"model": model.info_["name"]}) as run:
            tracker.log(run, {"model": model.info_["name"]}, figures)


if __name__ == "__main__":
    main(*sys.argv[1:])
