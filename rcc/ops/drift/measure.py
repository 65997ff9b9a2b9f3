"""Reads a model's traffic, and measures its drift."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rcc.data.collections import capture
from rcc.data.collections.capture import read_traffic
from rcc.data.collections.reading import read_labelled, read_pairs
from rcc.data.corpus import Corpus
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pairs
from rcc.data.shards.pairs import is_corpus
from rcc.errors import InputError
from rcc.inference.pairs.judge import judge
from rcc.models.features.sketch import sketches
from rcc.models.learner import Learner
from rcc.ops.drift.changes import share, traits
from rcc.ops.drift.labelled import Labelled
from rcc.ops.drift.reference import ALPHA, FEWEST_PAIRS, MOST_PAIRS, Reference, distinct
from rcc.ops.drift.result import Drift
from rcc.support.arrays import Flags

# A share of abstentions then has a standard error of at most 0.025.
_JUDGED_PAIRS = 400
# The kernel matrix grows with the square: with the reference's pairs, this is 144 MB.
_MOST_LAST = 5000


class Asked(NamedTuple):
    """`answered_by` names the model that gave the last answer, where that was recorded."""

    pairs: Pairs
    labelled: Corpus | None = None
    answered_by: str | None = None


def read_asked(source: Any, last: int | None = None, options: ReadOptions | None = None) -> Asked:
    """Take a capture folder, any other collection's path, a `Corpus` or pairs."""
    if isinstance(source, Asked):
        return source
    if isinstance(source, Corpus):
        return Asked(source.pairs, source)
    if not isinstance(source, str | Path):
        return Asked(Pairs(source, lenient=True))
    if is_corpus(source):
        return read_asked(read_labelled(source))
    folder = Path(source).expanduser()
    if not (folder / capture.MARKER).exists():
        return Asked(read_pairs(source, options))
    traffic = read_traffic(source, last and max(last, 1))
    labelled = None
    # Labels come late, so those of older pairs count too. Only they need the whole log read.
    if (folder / capture.LABELS).exists():
        with suppress(InputError):
            labelled = read_labelled(folder)
    return Asked(traffic.pairs, labelled, traffic.records.model.iloc[-1] if len(traffic) else None)


def measure_drift(
    model: Learner,
    pairs: Pairs,
    labelled: Corpus | None = None,
    reference: Pairs | None = None,
    last: int = MOST_PAIRS,
    alpha: float = ALPHA,
) -> Drift:
    """Compare the `last` pairs with the reference, and score the `last` labelled ones."""
    if not FEWEST_PAIRS <= last <= _MOST_LAST:
        raise InputError(f"`last` is from {FEWEST_PAIRS} to {_MOST_LAST:,} pairs, not {last:,}.")
    if not 0.005 <= alpha < 1:
        raise InputError(f"`alpha` is a probability of at least 0.005 and below 1, not {alpha}.")
    pairs = pairs[-last:]
    traffic = distinct(sketches(pairs))
    if len(traffic) < FEWEST_PAIRS:
        raise InputError(
            f"There are {len(traffic)} distinct usable pairs, and drift needs {FEWEST_PAIRS}."
        )
    known = Reference.of_model(model) if reference is None else Reference.of_pairs(reference)
    name, comparison = known.nearest(traffic, alpha)
    found = traits(known.parts[name], traffic, comparison.trait_p_values)
    if known.fresh is not None:
        before, now = (_abstains(model, side) for side in (known.fresh, pairs))
        found.append(share("abstentions", "pairs left undecided", before, now))
    return Drift(
        model.info_["name"],
        len(traffic),
        name,
        comparison.p_value,
        alpha,
        comparison.distance,
        found,
        None if labelled is None else Labelled.of(model, labelled[-last:]),
        (known.parts[name], traffic),
    )


def _abstains(model: Learner, pairs: Pairs) -> Flags:
    chosen = np.random.default_rng(0).permutation(len(pairs))[:_JUDGED_PAIRS]
    return np.array([verdict.verdict == "undecided" for verdict in judge(model, pairs[chosen])])
