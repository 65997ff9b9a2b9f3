"""Scores a model by how often its likeliest form is the true one."""

from typing import Any

from rcc.data.embedded import Embedded
from rcc.data.shards.noise_forms import FormCorpus, outcome_numbers
from rcc.models.noise_form.model import FormModel, log_loss
from rcc.support.arrays import Floats, Texts
from rcc.training.evaluation.metrics import bootstrap_interval, calibration_error
from rcc.training.evaluation.results import Hits, Report
from rcc.training.tasks.base import Record


def hits(model: FormModel, corpus: FormCorpus) -> Hits:
    return _hits(model.predict_proba(corpus.pairs), corpus.forms)


def evaluate(model: FormModel, corpus: FormCorpus) -> Record:
    return _figures(model.predict_proba(corpus.pairs), corpus.forms)


def validate(classifier: Any, validation: Embedded) -> Report:
    probabilities = classifier.predict_proba(validation.forward)
    loss = log_loss(probabilities, validation)
    return Report(_figures(probabilities, validation.labels) | {"log_loss": loss})


def _hits(probabilities: Floats, forms: Texts) -> Hits:
    return Hits.of(probabilities.argmax(axis=1) == outcome_numbers(forms))


def _figures(probabilities: Floats, forms: Texts) -> Record:
    right = _hits(probabilities, forms)
    confidence = probabilities.max(axis=1)
    return {
        "pairs": len(forms),
        "accuracy": right.mean,
        "accuracy_interval": bootstrap_interval(*right),
        "calibration_error": calibration_error(confidence, right.values, right.weights),
    }
