"""Labelled sets, as every method is shown them."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from rcc.data.collections.public import BENCHMARKS, data_folder, find_benchmarks
from rcc.data.collections.reading import read_labelled
from rcc.data.corpus import Corpus, inseparable
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pairs
from rcc.data.real import harvest
from rcc.data.real.harvest import bundled_corpus
from rcc.data.relations import label_signs, mirror_labels
from rcc.errors import InputError
from rcc.support.arrays import Flags, Ints
from rcc.support.files import hash_value

REAL = "real"


@dataclass(frozen=True, eq=False)
class ShownSet:
    """A set as it is `stored`, and as methods see it. Only the real corpus has `folds`."""

    name: str
    stored: Corpus
    seed: int
    folds: Ints | None = None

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
    public = list(find_benchmarks(data_folder())[0])
    return [REAL, *public] if harvest.is_installed() else public


def open_set(name: str, source: Any, seed: int, reading: ReadOptions | None = None) -> ShownSet:
    folds = None
    if isinstance(source, Corpus):
        corpus = source
    elif not isinstance(source, str | Path):
        raise InputError(f"A set is a name, a path or a Corpus, not a {type(source).__name__}.")
    elif isinstance(source, str) and source.casefold() == REAL:
        corpus, folds = bundled_corpus()
    else:
        corpus = read_labelled(_locate(source), reading)
    shown = ShownSet(name, corpus, seed, folds)
    if not shown.causal.any():
        raise InputError(f"{name} has no pair that is labelled with a direction.")
    return shown


def _locate(source: str | Path) -> str | Path:
    if Path(source).expanduser().exists():
        return source
    spelled = str(source).casefold().replace("ü", "ue")
    name = next((known for known in BENCHMARKS if known.casefold() == spelled), None)
    if name is None:
        raise InputError(
            f"{source} is neither a path nor a known set: {', '.join([REAL, *BENCHMARKS])}."
        )
    if path := find_benchmarks(data_folder())[0].get(name):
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
