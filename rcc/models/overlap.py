"""Recognises the pairs that a model learned from.

A saved model carries the fingerprints of public pairs only. Those of a user's pairs would let its
holder test whose they were, so they lie beside its folder, in a record named for its checksum.
"""

import zipfile
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from rcc.data.fingerprints import fingerprints, recognised
from rcc.data.pairs import Pairs, as_pairs
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.models.features.sketch import sketches
from rcc.support.arrays import Flags
from rcc.support.files import keep_out_of_git, staged_file

RECORDS = ".rcc-private"
_FORMAT_VERSION = 1
_PRIVATE = ("fingerprints_", "sketches_")
# They take a third of a megabyte.
_MOST_SKETCHES = 1000


def remember(part: Any, pairs: Pairs, afresh: bool = False) -> None:
    """Add to the fingerprints and sketches: a model's are private, and its classifier's public."""
    if afresh:
        for name in (*_PRIVATE, "private_pairs_"):
            vars(part).pop(name, None)
    known = getattr(part, "fingerprints_", fingerprints([]))
    part.fingerprints_ = np.unique(np.concatenate([known, fingerprints(pairs)]), axis=0)
    # Each pair, old or new, is as likely as any other to be among those sketched.
    rng = np.random.default_rng(0)
    count = round(_MOST_SKETCHES * len(pairs) / max(len(known) + len(pairs), _MOST_SKETCHES))
    new = sketches(pairs[rng.permutation(len(pairs))[:count]])
    old = getattr(part, "sketches_", sketches([]))[: _MOST_SKETCHES - count]
    part.sketches_ = rng.permutation(np.concatenate([old, new])).astype(np.float16)


def trained_on(model: Any, pairs: Any) -> Flags:
    """Say which pairs took part in a model's training or calibration.

    A pair is recognised with its columns swapped, in other units, and in another order of rows.
    A model without fingerprints, such as a classic score, has seen none.
    """
    pairs = as_pairs(pairs)
    if lacks_record(model):
        detail = (
            f"{model.info_['name']} learned from {model.private_pairs_:,} private pairs, whose "
            f"record ({RECORDS}) is not here. Any of them among these pairs flatters its score."
        )
        remark(Code.NOTICE.of(detail=detail), stacklevel=2)
    flags = np.zeros(len(pairs), bool)
    for part in (model, getattr(model, "classifier_", None)):
        if (known := getattr(part, "fingerprints_", None)) is not None:
            flags |= recognised(known, pairs)
    return flags


def overlap_warning(name: str, flags: Flags) -> str:
    """Return a sentence on the flags of `trained_on`, or an empty text if none is set."""
    if not (count := int(np.count_nonzero(flags))):
        return ""
    return (
        f"{name} was trained on {count:,} of these {len(flags):,} pairs, "
        "so its score on them is not a test."
    )


def lacks_record(model: Any) -> bool:
    return len(getattr(model, "fingerprints_", ())) < getattr(model, "private_pairs_", 0)


def without_record(model: Any) -> Any:
    """Return what may be handed on: the model with a count in place of its private pairs."""
    if not (count := len(getattr(model, "fingerprints_", ()))):
        return model
    public = copy(model)
    for name in _PRIVATE:
        vars(public).pop(name, None)
    public.private_pairs_ = max(count, getattr(model, "private_pairs_", 0))
    return public


def record_path(parent: Path, checksum: str) -> Path:
    return parent / RECORDS / f"{checksum[:16]}.npz"


def save_record(model: Any, path: Path) -> None:
    keep_out_of_git(path.parent)
    arrays = {name: getattr(model, name) for name in _PRIVATE if hasattr(model, name)}
    with staged_file(path) as staging:
        staging.touch(0o600)
        with staging.open("wb") as stream:
            np.savez_compressed(stream, format_version=_FORMAT_VERSION, **arrays)


def recall(model: Any, path: Path) -> None:
    """Give a restored model its record, if it has one that can be read."""
    if not lacks_record(model):
        return
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return
    if arrays.pop("format_version") > _FORMAT_VERSION:
        raise InputError(f"A newer release wrote {path}. Upgrade rcc-causal.")
    vars(model).update({name: arrays[name] for name in _PRIVATE if name in arrays})
