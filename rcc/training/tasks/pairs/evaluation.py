"""Scores a model on labelled pairs, beside the classic scores and a control of each column alone.

Real pairs are scored in families that the model did not learn from.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rcc.data.corpus import KINDS, Corpus, Embedded, inseparable
from rcc.data.real import Label, load_split
from rcc.data.relations import RELATIONS
from rcc.data.shards.pairs import read_corpus
from rcc.data.shards.store import validate
from rcc.diagnostics import collected
from rcc.inference.pairs.judge import judge
from rcc.inference.pairs.verdict import Verdict
from rcc.models.classifiers.base import direction_only
from rcc.models.classifiers.boosting import total
from rcc.models.classifiers.real_blend import Origins, shape_trees
from rcc.models.features.classic import igci, reci
from rcc.models.features.hybrid import MarginalFeatures
from rcc.models.learner import Learner, simulated_half
from rcc.models.overlap import trained_on
from rcc.models.store import bundled
from rcc.support.arrays import Floats, Ints
from rcc.training.evaluation import Hits, Outcomes, Report, real_figures
from rcc.training.tasks.pairs.real import origins_of, real_examples, with_examples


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
    from rcc.training.plots import curves, draw_model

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


def real_reports(model: Learner, real: Path, splits: list[str]) -> dict[str, Report]:
    # Imported late: a server draws nothing.
    from rcc.training.plots import draw_model

    control = fit_control(read_corpus(real / "train"))
    reports = {}
    for split in splits:
        corpus = read_corpus(real / split)
        verdicts, controls = judge(model, corpus.pairs), control(corpus)
        baselines = {"marginals_only": _outcomes(corpus, controls)}
        draw = partial(draw_model, outcomes_of(corpus, verdicts), baselines)
        origins = origins_of(corpus, load_split(real / split))
        seen = {"trained_on_pairs": int(trained_on(model, corpus.pairs).sum())}
        reports[split] = Report(measure(corpus, origins, verdicts, controls) | seen, draw=draw)
    return reports


def measure(
    corpus: Corpus, origins: Origins, verdicts: list[Verdict], control: Floats
) -> dict[str, Any]:
    claims = np.array([verdict.verdict for verdict in verdicts])
    outcomes = outcomes_of(corpus, verdicts)
    parts = {
        "kinds": {name: origins.coarse == count for count, name in enumerate(KINDS)},
        "sources": {str(name): origins.sources == name for name in np.unique(origins.sources)},
    }
    return real_figures(outcomes, _outcomes(corpus, control), corpus.families, claims, parts)


def outcomes_of(corpus: Corpus, verdicts: list[Verdict]) -> Outcomes:
    def probabilities(verdict: Verdict) -> list[float]:
        if verdict.p_forward is None:
            lean = verdict.score or 0
            return [(1 + lean) / 2, (1 - lean) / 2, 0, 0]
        return [getattr(verdict, f"p_{relation}") or 0 for relation in RELATIONS]

    return _outcomes(corpus, np.array([probabilities(verdict) for verdict in verdicts]))


def fit_control(training: Corpus, seed: int = 0) -> Callable[[Corpus], Floats]:
    """Train on real pairs, seeing each column alone. The result gives pairs' probabilities."""
    featurizer = MarginalFeatures().fit(training.pairs)
    examples = real_examples(featurizer, training, seed)
    # Every feature here is of one column, so the trees may read them all.
    unnamed = replace(examples, embedded=replace(examples.embedded, names=()))
    trees = shape_trees(unnamed, seed)

    def answer(corpus: Corpus) -> Floats:
        forward, mirrored = featurizer.transform_both(corpus.pairs)
        lean = np.tanh((total(trees, forward) - total(trees, mirrored)) / 4)
        return direction_only(lean)

    return answer


def held_out_verdicts(
    model: Learner, corpus: Corpus, labels: Sequence[Label], simulated: Embedded, seed: int = 0
) -> list[Verdict]:
    """Judge each fold by the model's recipe, which learns its real half from the other folds."""
    half, origins = simulated_half(model), origins_of(corpus, labels)
    examples = real_examples(half.featurizer_, corpus, seed)
    verdicts: dict[int, Verdict] = {}
    for fold in np.unique(origins.folds):
        held_out = origins.folds == fold
        learned = with_examples(half, examples[~held_out], origins.of(~held_out), simulated, seed)
        judged = judge(learned, corpus.pairs[held_out])
        verdicts.update(zip(np.flatnonzero(held_out), judged, strict=True))
    return [verdicts[position] for position in range(len(corpus))]


def held_out_control(corpus: Corpus, folds: Ints, seed: int = 0) -> Floats:
    probabilities = np.zeros((len(corpus), len(RELATIONS)))
    for fold in np.unique(folds):
        control = fit_control(corpus[folds != fold], seed)
        probabilities[folds == fold] = control(corpus[folds == fold])
    return probabilities


def _outcomes(corpus: Corpus, probabilities: Floats) -> Outcomes:
    return Outcomes(probabilities, corpus.labels, corpus.weights, corpus.groups)
