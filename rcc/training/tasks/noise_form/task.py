"""The noise forms as a `Task`."""

from rcc.data.columns import Kind
from rcc.data.pairs import Pair, Pairs
from rcc.data.shards.noise_forms import OUTCOMES, read_corpus, write_shard
from rcc.inference.pairs.judge import FEWEST_ROWS
from rcc.models.noise_form.model import FormModel, embed, fit_featurizer
from rcc.simulate.noise_forms import FormSimulator
from rcc.training.tasks.base import Record, Task
from rcc.training.tasks.costs import Cost, columns_cost
from rcc.training.tasks.noise_form import evaluation
from rcc.training.tasks.pairs.serving import read_inputs, reference_inputs, reorder

__all__ = ["answer", "cost", "reference_inputs", "reorder", "scores"]


def answer(model: FormModel, inputs: list[Record]) -> list[Record]:
    name = model.info_["name"]
    return [_answer(model, pair) | {"model": name, "id": pair.id} for pair in read_inputs(inputs)]


def cost(item: Record) -> Cost:
    return Cost(0.008) + columns_cost([item.get("x"), item.get("y")])


def scores(answers: list[Record]) -> list[float]:
    return [answer["probabilities"][OUTCOMES[0]] for answer in answers]


def _answer(model: FormModel, pair: Pair) -> Record:
    reason = pair.defect()
    if not reason and (pair.rows < FEWEST_ROWS or Kind.CATEGORICAL in pair.kinds):
        reason = f"A noise form needs two columns of numbers, with {FEWEST_ROWS} complete rows."
    if reason:
        return {"form": None, "probabilities": None, "reason": reason}
    (chances,) = model.predict_proba(Pairs([pair]))
    probabilities = dict(zip(OUTCOMES, chances.tolist(), strict=True))
    return {"form": OUTCOMES[chances.argmax()], "probabilities": probabilities, "reason": None}


class FormTask(Task):
    """`explain` names a pair's noise form with this task's bundled model."""

    simulator = FormSimulator
    metric = "accuracy"
    labels = OUTCOMES
    shard_size = 500
    divisible = True

    write_shard = staticmethod(write_shard)
    read = staticmethod(read_corpus)

    fit_featurizer = staticmethod(fit_featurizer)
    embed = staticmethod(embed)

    validate = staticmethod(evaluation.validate)
    hits = staticmethod(evaluation.hits)
    evaluate = staticmethod(evaluation.evaluate)

    answer = staticmethod(answer)
    cost = staticmethod(cost)
    reference_inputs = staticmethod(reference_inputs)
    scores = staticmethod(scores)
    reorder = staticmethod(reorder)
