"""Scores the edges that a model draws, in simulated tables and between labelled real columns.

The metric is the F1 of the directed edges.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rcc.data.corpus import family_weights
from rcc.data.real import load_split
from rcc.data.relations import Relation, label_signs
from rcc.data.shards.graphs import GraphCorpus
from rcc.inference.graph.edges import Found, find_edges
from rcc.inference.graph.structure import compare
from rcc.models.graph.model import GraphModel
from rcc.stats.intervals import bootstrap_interval
from rcc.support.arrays import Flags
from rcc.support.jobs import progress
from rcc.training.evaluation import Hits, Report, calibration_error
from rcc.training.tasks.base import Record
from rcc.training.tasks.graph.real import LabelledTable, labelled_tables

# The many pairs that plainly have no edge would flatter the calibration error.
_CONSIDERED = 0.05


def _causal(found: Found) -> Flags:
    """Each edge counts in its likelier direction, but for those put down to a hidden cause."""
    return np.asarray(found.edges & (found.confounded == 0))


def hits(model: GraphModel, corpus: GraphCorpus) -> Hits:
    scores = [compare(_causal(find_edges(model, item.columns)), item.edges) for item in corpus]
    return Hits.of([score["directed"]["f1"] for score in scores])


def evaluate(model: GraphModel, corpus: GraphCorpus) -> Record:
    scores, claims, truths = [], [], []
    for item in corpus:
        found = find_edges(model, item.columns)
        probabilities = found.probabilities
        scores.append(compare(_causal(found), item.edges))
        # A true edge always counts, so that a model cannot look calibrated by claiming nothing.
        considered = (probabilities > _CONSIDERED) | item.edges
        claims.append(probabilities[considered])
        truths.append(item.edges[considered])
    claimed, true = np.concatenate(claims), np.concatenate(truths).astype(float)
    f1 = np.array([score["directed"]["f1"] for score in scores])
    families = np.array([item.family for item in corpus])

    def mean(part: str, name: str) -> float | None:
        known = [score[part][name] for score in scores if score[part][name] is not None]
        return float(np.mean(known)) if known else None

    return {
        "graphs": len(corpus),
        "f1": float(f1.mean()),
        "f1_interval": bootstrap_interval(*Hits.of(f1)),
        "precision": mean("directed", "precision"),
        "recall": mean("directed", "recall"),
        "skeleton_f1": mean("skeleton", "f1"),
        "shd": float(np.mean([score["shd"] for score in scores])),
        "calibration_error": (
            calibration_error(claimed, true, np.ones(len(true))) if len(true) else None
        ),
        "f1_by_family": {str(f): float(f1[families == f].mean()) for f in np.unique(families)},
    }


def real_reports(model: GraphModel, real: Path, splits: list[str]) -> dict[str, Report]:
    reports = {}
    for split in splits:
        tables = list(labelled_tables(load_split(real / split)))
        tables = [table for table in tables if len(table.columns) <= model.max_columns]
        arrows = [find_edges(model, t.columns).oriented for t in progress(tables, "Real tables")]
        if tables and "f1" in (figures := arrow_figures(tables, arrows)):
            reports[split] = Report(figures)
    return reports


def arrow_figures(
    tables: Sequence[LabelledTable], arrows: Sequence[Flags], by_family: bool = True
) -> Record:
    """Return shares with intervals. Each family's pairs of one relation weigh 1, if `by_family`.

    A figure for which there are no pairs is left out.
    """
    labels = np.concatenate([table.labels for table in tables])
    families = np.concatenate([[table.family] * len(table.labels) for table in tables])
    drawn = np.concatenate(
        [(1 * m - m.T)[*table.pairs.T] for table, m in zip(tables, arrows, strict=True)]
    )
    signs, has_arrow = label_signs(labels), drawn != 0
    causal, confounded = signs != 0, labels == Relation.CONFOUNDED
    right = causal & (drawn == signs)
    weights = family_weights(families, labels) if by_family else np.ones(len(labels))
    # F1 is twice the right arrows, over all arrows plus all causal pairs.
    counted = 1 * has_arrow + causal
    figures: Record = {"tables": len(tables), "pairs": len(labels)}
    for name, values, among in (
        ("f1", 2 * right / np.maximum(counted, 1), counted),
        ("arrows_right", right, causal & has_arrow),
        ("causal_directed", has_arrow, causal),
        ("confounded_directed", has_arrow, confounded),
    ):
        if among.any():
            figures[name] = float(np.average(values, weights=weights * among))
            figures[f"{name}_interval"] = bootstrap_interval(
                1.0 * values, weights * among, families
            )
    return figures
