"""Scores a model on a labelled corpus, with the classic scores alongside."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcc.data.corpus import Corpus, inseparable
from rcc.data.relations import RELATIONS
from rcc.data.shards.store import validate
from rcc.diagnostics import collected
from rcc.models.classifiers.base import direction_only
from rcc.models.features.classic import igci, reci
from rcc.models.learner import Learner, trained_on
from rcc.models.store.folder import bundled
from rcc.support.arrays import Floats
from rcc.training.evaluation.outcomes import Outcomes
from rcc.training.evaluation.results import Hits, Report


def predict_outcomes(model: Learner, corpus: Corpus) -> Outcomes:
    # Intervals resample groups, and a copy or a mirror image is no new evidence.
    _, firsts, sets = np.unique(inseparable(corpus), return_index=True, return_inverse=True)
    groups = corpus.groups[firsts][sets]
    probabilities = model.assess(corpus.pairs).probabilities
    return Outcomes(probabilities, corpus.labels, corpus.weights, groups)


def baseline_outcomes(corpus: Corpus) -> dict[str, Outcomes]:
    """Return RECI's and IGCI's answers, which are not calibrated, and the control's."""
    baselines = {}
    with collected():
        baselines["marginals_only"] = predict_outcomes(bundled("marginals"), corpus)
    for name, score in (("reci", reci), ("igci", igci)):
        lean = np.array([0 if p.defect() else score(p[0], p[1]) for p in corpus.pairs], dtype=float)
        lean /= 1 + np.abs(lean)
        probabilities = direction_only(lean)
        baselines[name] = replace(baselines["marginals_only"], probabilities=probabilities)
    return baselines


def report(corpus: Corpus, outcomes: Outcomes, baselines: dict[str, Outcomes]) -> dict[str, Any]:
    figures = outcomes.summary()
    figures["invalid_pairs"] = sum(pair.defect() is not None for pair in corpus.pairs)
    figures["baselines"] = {
        name: {
            key: summary[key]
            for key in ("accuracy", "accuracy_interval", "audrc", "bidirectional_auc")
        }
        for name, baseline in baselines.items()
        for summary in [baseline.summary()]
    }
    families = np.unique(corpus.families[outcomes.signs != 0])
    if len(families) > 1:
        parts = {str(family): outcomes[corpus.families == family].causal for family in families}
        parts = {family: part for family, part in parts.items() if len(part.labels)}
        figures["accuracy_by_family"] = {
            f: float(np.average(p.hits, weights=p.weights)) for f, p in parts.items()
        }
        figures["pairs_by_family"] = {family: len(part.labels) for family, part in parts.items()}
    return figures


def hits(model: Learner, corpus: Corpus) -> Hits:
    causal = predict_outcomes(model, corpus).causal
    return Hits(causal.hits, causal.weights, causal.groups)


def full_report(model: Learner, corpus: Corpus) -> Report:
    # Imported late: a server draws nothing.
    from rcc.training.evaluation.plots import curves, draw_model

    outcomes, baselines = predict_outcomes(model, corpus), baseline_outcomes(corpus)
    check_predictions(outcomes.probabilities, corpus.pairs.ids, model.name)
    figures = report(corpus, outcomes, baselines)
    figures["trained_on_pairs"] = int(trained_on(model, corpus.pairs).sum())
    return Report(figures, curves(outcomes), partial(draw_model, outcomes, baselines))


def check_predictions(probabilities: Floats, ids: list[str], source: str) -> None:
    import pandas as pd

    names = [str(relation) for relation in RELATIONS]
    frame = pd.DataFrame(probabilities, columns=names).assign(id=ids)
    each = {name: {"must be a probability": lambda column: column.between(0, 1)} for name in names}
    whole = {"probabilities must sum to one": lambda rows: np.isclose(rows[names].sum(axis=1), 1)}
    validate(frame, each, [whole], "pair", source)
