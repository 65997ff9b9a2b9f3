"""Labelled sets as every method is shown them, and their exchange with programs as files."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcc.data import real
from rcc.data.collections.annotations import name_key
from rcc.data.collections.public import BENCHMARKS, data_folder, find_benchmarks
from rcc.data.collections.reading import read_labelled
from rcc.data.columns import Kind
from rcc.data.corpus import Corpus, inseparable
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pairs
from rcc.data.relations import Relation, label_signs, mirror_labels
from rcc.data.tables.table import Table, read_table
from rcc.errors import InputError
from rcc.support.arrays import Flags, Ints
from rcc.support.files import hash_value, write_text
from rcc.training.benchmark.methods import Answers

# A constant answer that reaches this accuracy would pass for a weak method.
_IMBALANCED = 0.6


@dataclass(frozen=True, eq=False)
class ShownSet:
    """A set as it is `stored`, and as methods see it. Only the real corpora have `labels`."""

    name: str
    stored: Corpus
    seed: int
    labels: Sequence[real.Label] = ()

    @cached_property
    def folds(self) -> Ints:
        return np.array([label.fold for label in self.labels])

    @cached_property
    def turned(self) -> Flags:
        return _turns(self.stored, self.seed)

    @cached_property
    def corpus(self) -> Corpus:
        stored, turned = self.stored, self.turned
        pairs = (p.swapped() if turn else p for p, turn in zip(stored.pairs, turned, strict=True))
        labels = np.where(turned, mirror_labels(stored.labels), stored.labels)
        return replace(stored, pairs=Pairs(pairs), labels=labels)

    @cached_property
    def signs(self) -> Ints:
        return label_signs(self.corpus.labels)

    @cached_property
    def causal(self) -> Flags:
        return (self.signs != 0) & (self.corpus.weights > 0)

    @cached_property
    def families(self) -> Ints:
        """Number the sets of pairs that are no separate evidence, and so are resampled whole."""
        corpus = self.corpus
        if len(set(corpus.groups)) == len(corpus) and len(set(corpus.families[self.causal])) > 1:
            corpus = replace(corpus, groups=corpus.families)
        return inseparable(corpus)

    @cached_property
    def blind_ids(self) -> list[str]:
        """Names that give away neither a pair's source nor how it was turned."""
        keys = ([self.name, self.seed, *item] for item in enumerate(self.corpus.pairs.ids))
        return [f"p{hash_value(key)[:12]}" for key in keys]


def known_sets() -> list[str]:
    """Return the names of those at hand, real pairs first."""
    return [*real.at_hand(), *find_benchmarks()]


def open_set(name: str, source: Any, seed: int, reading: ReadOptions | None = None) -> ShownSet:
    labels = []
    if isinstance(source, Corpus):
        corpus = source
    elif not isinstance(source, str | Path):
        raise InputError(f"A set is a name, a path or a Corpus, not a {type(source).__name__}.")
    elif isinstance(source, str) and source.casefold() in real.COLLECTIONS:
        labels = real.bundled_labels(source.casefold())
        corpus = real.harvest(labels)[0]
    else:
        corpus = read_labelled(_locate(source), reading)
    shown = ShownSet(name, corpus, seed, labels)
    if not shown.causal.any():
        raise InputError(f"{name} has no pair that is labelled with a direction.")
    return shown


def _locate(source: str | Path) -> str | Path:
    if Path(source).expanduser().exists():
        return source
    spelled = str(source).casefold().replace("ü", "ue")
    name = next((known for known in BENCHMARKS if known.casefold() == spelled), None)
    if name is None:
        known = ", ".join([*real.COLLECTIONS, *BENCHMARKS])
        raise InputError(f"{source} is neither a path nor a known set: {known}.")
    if path := find_benchmarks().get(name):
        return path
    fetch = " or run `rcc-causal fetch tuebingen`" if name == "tuebingen" else ""
    raise InputError(f"{name} is not in {data_folder()}. Set RCC_DATA_DIR to its parent{fetch}.")


def _turns(corpus: Corpus, seed: int) -> Flags:
    """Of each two causal pairs of like weight, one at random is shown with its cause first.

    A coin for each pair would let a constant answer reach 60% on a small weighted set.
    """
    rng = np.random.default_rng(seed)
    signs, turned = label_signs(corpus.labels), rng.random(len(corpus)) < 0.5
    shuffled = rng.permutation(np.flatnonzero(signs))
    by_weight = shuffled[np.argsort(-corpus.weights[shuffled], kind="stable")]
    coins = rng.choice([-1, 1], len(by_weight))
    coins[1::2] = -coins[:-1:2]
    turned[by_weight] = coins != signs[by_weight]
    return turned


@dataclass(eq=False)
class ScoreFile:
    name: str
    path: Path

    def answer(self, shown: ShownSet, among_several: bool) -> tuple[Answers, list[str]]:
        """Return the scores of the pairs as shown, and what to warn of."""
        ids, scores = self._rows()
        blind = set(ids) & set(shown.blind_ids)
        if not blind:
            kept = self._rows_of(shown, among_several)
            ids, scores = [ids[row] for row in kept], scores[kept]
        wanted = shown.blind_ids if blind else shown.corpus.pairs.ids
        if not blind and not set(ids) & set(wanted):
            ids, wanted = list(map(_number_in, ids)), list(map(_number_in, wanted))
        for listed, where in ((ids, self.path), (wanted, shown.name)):
            for id, count in Counter(listed).most_common(1):
                if count > 1:
                    raise InputError(f"{where} has the id {id!r} {count} times. Give each once.")
        by_id = dict(zip(ids, scores, strict=True))
        if not (found := by_id.keys() & set(wanted)):
            raise InputError(
                f"{self.path} has no score for {shown.name}, whose ids are like "
                f"{shown.corpus.pairs.ids[0]!r}. If its pairs were exported, use the same --seed."
            )
        answers = np.array([by_id.get(id, np.nan) for id in wanted])
        warnings = []
        if missing := len(wanted) - len(found):
            warnings.append(f"{missing:,} pairs are not in the file, and count as abstentions.")
        if not blind:
            answers = np.where(shown.turned, -answers, answers)
            warnings += _imbalance_warnings(shown)
        return Answers(answers, [""] * len(answers)), warnings

    @cached_property
    def _table(self) -> Table:
        return read_table(self.path)

    def _named(self, pattern: str) -> str | None:
        return next((n for n in self._table.names if re.fullmatch(pattern, name_key(n))), None)

    def _rows(self) -> tuple[list[str], np.ndarray]:
        others = [name for name in self._table.names if name != self._named("set")]
        guessed = others if len(others) == 2 else [None, None]
        id_name = self._named("(sample|pair)?id|pair") or guessed[0]
        score_name = self._named("scores?|target") or next(
            (name for name in guessed if name != id_name), None
        )
        if id_name is None or score_name is None:
            raise InputError(
                f"{self.path} needs the columns pair_id and score; "
                f"it has {', '.join(self._table.names[:8])}."
            )
        column = self._table.column(score_name)
        if column.kind != Kind.NUMERIC:
            raise InputError(f"{self.path}: {score_name!r} must hold numbers, positive for x → y.")
        return [id.strip() for id in self._table.texts(id_name).to_pylist()], column.values

    def _rows_of(self, shown: ShownSet, among_several: bool) -> list[int]:
        if column := self._named("set"):
            names = map(name_key, self._table.texts(column).to_pylist())
            return [row for row, name in enumerate(names) if name == name_key(shown.name)]
        if among_several:
            raise InputError(f"{self.path} needs a column `set`, as there are several sets.")
        return list(range(self._table.rows))


def export_pairs(sets: list[ShownSet], path: Path) -> int:
    """Write the pairs as shown, with no labels and in no telling order; return their number."""
    pairs = {
        id: pair
        for shown in sets
        for id, pair in zip(shown.blind_ids, shown.corpus.pairs, strict=True)
        if not pair.defect()
    }
    stream = io.StringIO()
    stream.write("pair_id,x,y\n")
    for id in sorted(pairs):
        rows = pd.DataFrame({"pair_id": id, "x": pairs[id][0], "y": pairs[id][1]})
        rows.to_csv(stream, header=False, index=False, lineterminator="\n")
    write_text(path, stream.getvalue())
    return len(pairs)


def _number_in(id: str) -> str:
    """Let 7, 0007, pair_7 and pair0007.txt name one pair."""
    found = re.fullmatch(r"\D*0*(\d+)(\.0|\D*)", id)
    return found[1] if found else id


def _imbalance_warnings(shown: ShownSet) -> list[str]:
    stored = shown.stored[shown.causal]
    share = float(np.average(stored.labels == Relation.FORWARD, weights=stored.weights))
    if max(share, 1 - share) < _IMBALANCED:
        return []
    return [
        f"Its scores are of the pairs as stored, where a constant answer gets "
        f"{max(share, 1 - share):.0%}. For a fair test, score the pairs that --export writes."
    ]
