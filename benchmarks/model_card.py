"""Prints the model card's tables: `python -m benchmarks.model_card [MODEL]`."""

import sys
from dataclasses import replace

import numpy as np

import rcc
from rcc.data.collections.public import find_benchmarks
from rcc.data.collections.reading import read_labelled
from rcc.data.columns import Kind
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair
from rcc.simulate.pairs import Mother
from rcc.training.evaluation import Outcomes
from rcc.training.tasks.pairs.evaluation import baseline_outcomes, predict_outcomes

# Bands of confidence. The last reaches past 1, so that it holds certainty.
_BANDS = ((0.5, 0.6), (0.6, 0.7), (0.7, 0.8), (0.8, 0.9), (0.9, 1.01))
_DIRECTIONS = ("forward", "backward")


def row(*cells: object) -> None:
    texts = ("–" if c is None else f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells)
    print("| " + " | ".join(texts) + " |")


def header(*names: str) -> None:
    print()
    row(*names)
    print("|" + "---|" * len(names))


def accuracy(outcomes: Outcomes) -> str:
    figures = outcomes.summary()
    low, high = figures["accuracy_interval"]
    return f"{figures['accuracy']:.3f} ({low:.2f}–{high:.2f})"


def print_direction(
    model: rcc.Learner, sets: dict[str, Corpus], found: dict[str, Outcomes]
) -> None:
    header(
        "Set",
        "Causal pairs",
        "Accuracy",
        "Marginals only",
        "Surer half",
        "Mean confidence",
        "Claimed",
        "Claims right",
    )
    for name, corpus in sets.items():
        figures, causal = found[name].summary(), corpus[found[name].signs != 0]
        verdicts = np.array([v.verdict for v in rcc.infer_all(causal.pairs, model=model)])
        claimed = causal.weights * np.isin(verdicts, _DIRECTIONS)
        right = np.average(verdicts == causal.labels, weights=claimed) if claimed.any() else None
        control = baseline_outcomes(corpus)["marginals_only"]
        sureness = figures["surer_half_accuracy"], figures["mean_confidence"]
        row(
            name,
            f"{len(causal):,}",
            accuracy(found[name]),
            accuracy(control),
            *sureness,
            claimed.sum() / causal.weights.sum(),
            right,
        )


def print_relations(found: dict[str, Outcomes]) -> None:
    keys = (
        "bidirectional_auc",
        "dependence_accuracy",
        "confounding_accuracy",
        "confounding_auc",
        "calibration_error",
    )
    header(
        "Set",
        "Bidirectional AUC",
        "Dependence accuracy",
        "Confounding accuracy",
        "Confounding AUC",
        "Calibration error",
    )
    for name, outcomes in found.items():
        if (outcomes.signs == 0).any():
            figures = outcomes.summary()
            row(name, *(figures[key] for key in keys))


def print_confidence(outcomes: Outcomes) -> None:
    header("Confidence in the direction", "Pairs", "Accuracy")
    confidence = outcomes.direction_confidence
    for low, high in _BANDS:
        band = outcomes[(low <= confidence) & (confidence < high)]
        if len(band.labels):
            row(f"{low:.1f} to {high:.1f}", len(band.labels), accuracy(band))


def print_false_claims(model: rcc.Learner) -> None:
    rng = np.random.default_rng(0)
    drawn = Mother().sample(1000, split="model card").pairs
    gaussians = [rng.standard_normal((2, pair.rows)) for pair in drawn]
    cases = {
        "Independent": [
            replace(p, values=np.column_stack([p[0], rng.permutation(p[1])])) for p in drawn
        ],
        "Linear Gaussian": [(x, np.exp(rng.uniform(-2, 2)) * x + noise) for x, noise in gaussians],
    }
    header("1,000 pairs that are", "A direction is claimed")
    for name, pairs in cases.items():
        row(name, np.mean([v.verdict in _DIRECTIONS for v in rcc.infer_all(pairs, model=model)]))


def print_rounding(model: rcc.Learner, sets: dict[str, Corpus]) -> None:
    """Standardise each numeric column, and round it to three decimals."""

    def rounded(pair: Pair) -> Pair:
        standard = ((pair.values - pair.values.mean(axis=0)) / pair.values.std(axis=0)).round(3)
        return replace(
            pair, values=np.where(np.array(pair.kinds) == Kind.NUMERIC, standard, pair.values)
        )

    header("Set", "Moved by over 0.1", "Right claims", "Wrong claims", "Causal, called confounded")
    for name, corpus in sets.items():
        after = rcc.Pairs(map(rounded, corpus.pairs))
        moves = np.subtract(*(model.assess(pairs).probabilities for pairs in (corpus.pairs, after)))
        verdicts = np.array([verdict.verdict for verdict in rcc.infer_all(after, model=model)])
        claimed, causal = np.isin(verdicts, _DIRECTIONS), np.isin(corpus.labels, _DIRECTIONS)
        right = claimed & (verdicts == corpus.labels)
        moved, confounded = np.abs(moves).max(axis=1) > 0.1, verdicts[causal] == "confounded"
        row(name, moved.mean(), right.sum(), (claimed & ~right).sum(), confounded.mean())


def main(source: str | None = None) -> None:
    model = rcc.load(source)
    mother = Mother()
    sets = {
        "simulated test": mother.sample(4000, split="test"),
        "unseen families": mother.sample(2000, split="unseen"),
    }
    sets |= {name: read_labelled(path) for name, path in find_benchmarks().items()}
    found = {name: predict_outcomes(model, corpus) for name, corpus in sets.items()}
    print_direction(model, sets, found)
    unseen = sets["unseen families"]
    control = baseline_outcomes(unseen)["marginals_only"]
    header("Unseen family", "Accuracy", "Marginals only")
    for family in np.unique(unseen.families):
        row(
            family,
            *(accuracy(o[unseen.families == family]) for o in (found["unseen families"], control)),
        )
    print_relations(found)
    if "tuebingen" in found:
        print_confidence(found["tuebingen"])
    print_false_claims(model)
    print_rounding(model, sets)


if __name__ == "__main__":
    main(*sys.argv[1:])
