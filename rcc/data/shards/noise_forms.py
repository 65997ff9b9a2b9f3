"""Pairs whose noise form is known, and their stored form: Parquet, one row a pair."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rcc.data.pairs import Pair, Pairs
from rcc.data.shards.pairs import PAIRS, stored_columns
from rcc.data.shards.store import VARYING, ShardFormat, lists, one_of
from rcc.support.arrays import Ints, Texts

FORMS = {
    "post_additive": "Y = f(X) + E",
    "post_multiplicative": "Y = f(X) · E",
    "pre_additive": "Y = f(X + E)",
    "pre_multiplicative": "Y = f(X · E)",
}
OTHER = "other"
OUTCOMES = (*FORMS, OTHER)
FORM_PAIRS = ShardFormat(
    "rcc.noise_forms", "pair", {"x": VARYING, "y": VARYING, "form": one_of(OUTCOMES)}, PAIRS.rows
)


def outcome_numbers(names: Iterable[str]) -> Ints:
    return np.array([OUTCOMES.index(name) for name in names], dtype=int)


@dataclass(frozen=True, eq=False)
class FormCorpus:
    """Each pair has its cause first."""

    pairs: Pairs
    forms: Texts

    def __len__(self) -> int:
        return len(self.pairs)


def write_shard(corpus: FormCorpus, path: Path) -> bytes:
    x, y = stored_columns(corpus.pairs)
    FORM_PAIRS.write({"id": corpus.pairs.ids, "x": x, "y": y, "form": corpus.forms}, path)
    return b"".join(
        hashlib.sha256(f"{pair.id} {form}".encode() + pair.values.tobytes()).digest()
        for pair, form in zip(corpus.pairs, corpus.forms, strict=True)
    )


def read_corpus(path: Path) -> FormCorpus:
    pairs, forms = [], []
    for table in FORM_PAIRS.read(path):
        rows = zip(lists(table["x"]), lists(table["y"]), table["id"].to_pylist(), strict=True)
        pairs += [Pair(np.stack([x, y], axis=1, dtype=np.float64), id) for x, y, id in rows]
        forms += table["form"].to_pylist()
    return FormCorpus(Pairs(pairs), np.array(forms))
