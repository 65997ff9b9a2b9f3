"""Pairs as a `Task`."""

from collections.abc import Sequence
from pathlib import Path

from rcc.data.collections.public import BENCHMARKS, find_benchmarks
from rcc.data.collections.reading import read_labelled, read_own_pairs
from rcc.data.corpus import Corpus
from rcc.data.pairs import Pair
from rcc.data.shards.pairs import read_corpus, write_shard
from rcc.errors import InputError
from rcc.models.features.base import Featurizer
from rcc.models.features.examples import embed, fit_featurizer
from rcc.models.learner import Learner
from rcc.models.overlap import trained_on
from rcc.models.store import BUNDLED
from rcc.simulate.pairs import Mother
from rcc.training.tasks.base import Record, Task
from rcc.training.tasks.pairs import evaluation, real, serving


class PairsTask(Task):
    simulator = Mother
    metric = "accuracy"
    input_type = serving.Pair
    shard_size = 500
    manifest_keys = ("pairs", "mother")
    divisible = True

    write_shard = staticmethod(write_shard)
    read = staticmethod(read_corpus)
    read_benchmark = staticmethod(read_labelled)

    fit_featurizer = staticmethod(fit_featurizer)
    embed = staticmethod(embed)

    learn_real = staticmethod(real.learn_real)
    real_reports = staticmethod(evaluation.real_reports)
    held_out_real = staticmethod(real.held_out)

    hits = staticmethod(evaluation.hits)
    report = staticmethod(evaluation.full_report)

    cost = staticmethod(serving.cost)
    reference_inputs = staticmethod(serving.reference_inputs)
    scores = staticmethod(serving.scores)
    mirror = staticmethod(serving.mirror)
    reorder = staticmethod(serving.reorder)

    def evaluate(self, model: Learner, corpus: Corpus) -> Record:
        return self.report(model, corpus).figures

    def merit(self, figures: Record) -> float:
        return float(figures.get("bidirectional_auc") or figures["accuracy"])

    def benchmarks(self) -> dict[str, Path | None]:
        present = find_benchmarks()
        return {name: present.get(name) for name in BENCHMARKS}

    def outside_inputs(self, stage: str) -> list[Path]:
        if stage != "evaluate":
            return []
        return [BUNDLED / "marginals", *filter(None, self.benchmarks().values())]

    def answer(self, model: Learner, inputs: list[Record]) -> list[Record]:
        return serving.answer(model, inputs, self.given_threshold)

    def answer_with_pairs(
        self, model: Learner, inputs: list[Record]
    ) -> list[tuple[Record, Pair | None]]:
        return serving.answer_with_pairs(model, inputs, self.given_threshold)

    def read_gate_set(self, path: Path, models: list[Learner]) -> Corpus:
        corpus = read_own_pairs(path)
        for model in models:
            if len(shared := corpus.pairs[trained_on(model, corpus.pairs)]):
                raise InputError(
                    f"{path}: {model.info_['name']} learned from pair {shared[0].id} of own_pairs. "
                    "Keep each pair in only one of own_pairs and own.path."
                )
        return corpus

    def read_for_fitting(self, featurizer: Featurizer, paths: Sequence[Path]) -> Corpus:
        parts: list[Corpus] = []
        for path in paths:
            if sum(map(len, parts)) >= featurizer.fit_pairs:
                break
            parts.append(read_corpus(path))
        return Corpus.concatenate(parts)[: featurizer.fit_pairs]
