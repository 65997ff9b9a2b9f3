"""The noise form as a `Task`: how its models are served and scored."""

from typing import Any

from rcc.data.columns import Kind
from rcc.data.corpus import Embedded
from rcc.data.pairs import Pair, Pairs
from rcc.data.shards.noise_forms import (
    OUTCOMES,
    FormCorpus,
    outcome_numbers,
    read_corpus,
    write_shard,
)
from rcc.inference.pairs.judge import FEWEST_ROWS
from rcc.models.noise_form import FormModel, embed, log_loss
from rcc.simulate.noise_forms import FormSimulator
from rcc.stats.intervals import share_interval
from rcc.support.arrays import Floats, Texts
from rcc.training.evaluation import Hits, Report, calibration_error
from rcc.training.tasks.base import Cost, Record, Task, columns_cost
from rcc.training.tasks.pairs.serving import read_inputs, reference_inputs, reorder


def _answer(model: FormModel, pair: Pair) -> Record:
    reason = pair.defect()
    if not reason and (pair.rows < FEWEST_ROWS or Kind.CATEGORICAL in pair.kinds):
        reason = f"A noise form needs two columns of numbers, with {FEWEST_ROWS} complete rows."
    if reason:
        return {"form": None, "probabilities": None, "reason": reason}
    (chances,) = model.predict_proba(Pairs([pair]))
    probabilities = dict(zip(OUTCOMES, chances.tolist(), strict=True))
    return {"form": OUTCOMES[chances.argmax()], "probabilities": probabilities, "reason": None}


def _hits(probabilities: Floats, forms: Texts) -> Hits:
    return Hits.of(probabilities.argmax(axis=1) == outcome_numbers(forms))


def _figures(probabilities: Floats, forms: Texts) -> Record:
    right = _hits(probabilities, forms)
    confidence = probabilities.max(axis=1)
    return {
        "pairs": len(forms),
        "accuracy": right.mean,
        "accuracy_interval": share_interval(*right),
        "calibration_error": calibration_error(confidence, right.values, right.weights),
    }


class FormTask(Task):
    """`explain` names a pair's noise form with this task's bundled model."""

    simulator = FormSimulator
    metric = "accuracy"
    labels = OUTCOMES
    shard_size = 500
    divisible = True

    write_shard = staticmethod(write_shard)
    read = staticmethod(read_corpus)

    embed = staticmethod(embed)

    reference_inputs = staticmethod(reference_inputs)
    reorder = staticmethod(reorder)

    def fit_featurizer(self, featurizer: Any, corpus: FormCorpus) -> Any:
        return featurizer.fit(corpus.pairs)

    def validate(self, classifier: Any, validation: Embedded) -> Report:
        probabilities = classifier.predict_proba(validation.forward)
        loss = log_loss(probabilities, validation)
        return Report(_figures(probabilities, validation.labels) | {"log_loss": loss})

    def hits(self, model: FormModel, corpus: FormCorpus) -> Hits:
        return _hits(model.predict_proba(corpus.pairs), corpus.forms)

    def evaluate(self, model: FormModel, corpus: FormCorpus) -> Record:
        return _figures(model.predict_proba(corpus.pairs), corpus.forms)

    def answer(self, model: FormModel, inputs: list[Record]) -> list[Record]:
        name = model.info_["name"]
        pairs = read_inputs(inputs, ("x", "y"))
        return [_answer(model, pair) | {"model": name, "id": pair.id} for pair in pairs]

    def cost(self, item: Record) -> Cost:
        return Cost(0.008) + columns_cost([item.get("x"), item.get("y")])

    def scores(self, answers: list[Record]) -> list[float]:
        return [answer["probabilities"][OUTCOMES[0]] for answer in answers]
