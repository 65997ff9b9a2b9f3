"""Immutable copies of labelled pairs for training: one shard each, named for its contents."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from rcc.data.collections import capture_store
from rcc.data.collections.reading import read_usable
from rcc.data.corpus import Corpus
from rcc.data.fingerprints import digests
from rcc.data.relations import mirror_labels
from rcc.data.shards.pairs import pair_digests, read_corpus, write_shard
from rcc.diagnostics import Code, remark
from rcc.errors import InputError
from rcc.support.files import keep_out_of_git, read_json, staged_file, write_json, write_text

SNAPSHOTS = Path("snapshots")
# For a clone, which has no capture: the snapshot that was last taken of each collection.
LATEST = "latest.json"
_FORMAT_VERSION = 1
_NAME = re.compile(r"[0-9a-f]{12}\.parquet")


def is_snapshot(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def pointer_of(snapshot: Path) -> Path:
    """Return the file by which Git and DVC know a snapshot."""
    return snapshot.with_name(f"{snapshot.name}.dvc")


def take_snapshot(source: Path, folder: Path) -> Path:
    """Freeze a collection's usable pairs. Only those who can read it can read the copy."""
    corpus = read_snapshot(source) if is_snapshot(source) else read_usable(source)
    target = folder / _name_of(corpus)
    keep_out_of_git(folder, but=("*.dvc", LATEST, ".gitignore"))
    if not target.exists():
        guarded = source / capture_store.DATABASE
        mode = (guarded if guarded.exists() else source).stat().st_mode & 0o444
        with staged_file(target) as staging:
            staging.touch(0o600)
            write_shard(corpus, staging)
            staging.chmod(mode)
    if not pointer_of(target).exists():
        with target.open("rb") as stream:
            md5 = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
        # Without a cache DVC checks the file, and neither copies nor pushes it.
        write_text(
            pointer_of(target),
            f"outs:\n- path: {target.name}\n  hash: md5\n  md5: '{md5.hexdigest()}'\n"
            f"  size: {target.stat().st_size}\n  cache: false\n",
        )
    if capture_store.is_capture(source):
        # So that erasing finds it. A capture that is read-only cannot be erased from either.
        with suppress(OSError), capture_store.writing(source) as database:
            path = os.path.relpath(target.resolve(), source.resolve())
            database.execute("INSERT OR IGNORE INTO snapshots VALUES (?)", (path,))
    return target


def latest_snapshots(folder: Path) -> dict[str, str]:
    if not (path := folder / LATEST).exists():
        return {}
    if (stored := read_json(path))["format_version"] > _FORMAT_VERSION:
        raise InputError(f"A newer release wrote {path}. Upgrade rcc-causal.")
    return dict(stored["latest"])


def note_latest(folder: Path, latest: dict[str, str]) -> None:
    write_json(folder / LATEST, {"format_version": _FORMAT_VERSION, "latest": latest})


def read_snapshot(path: Path) -> Corpus:
    if not path.is_file():
        raise InputError(
            f"The snapshot {path.name} is not in {path.parent}. Copy it from the workspace that "
            "took it. Or set own.push there, run `dvc repro` and `dvc push`, and pull it here."
        )
    if _name_of(corpus := read_corpus(path)) != path.name:
        raise InputError(f"{path} no longer holds the pairs that it is named for. Restore it.")
    return corpus


def read_snapshots(paths: Sequence[Path]) -> Corpus:
    """Join snapshots. A pair that several hold is taken from the last of them."""
    parts, later, corrected = [], dict[bytes, str](), 0
    for path in reversed(paths):
        corpus, kept, here = read_snapshot(path), [], dict[bytes, str]()
        for pair, *labels in zip(
            corpus.pairs, corpus.labels, mirror_labels(corpus.labels), strict=True
        ):
            keys = digests(pair)
            kept.append(keys[0] not in later)
            corrected += later.get(keys[0], labels[0]) != labels[0]
            here |= dict(zip(keys, labels, strict=True))
        parts.append(corpus[np.array(kept)])
        later = here | later
    if corrected:
        detail = f"Pairs with another label in a later collection, which counts: {corrected:,}."
        remark(Code.NOTICE.of(detail=detail))
    return Corpus.concatenate(parts[::-1])


def _name_of(corpus: Corpus) -> str:
    # Of the pairs and not of the file, whose bytes depend on the version of Arrow.
    contents = pair_digests(corpus) + repr(corpus.groups.tolist()).encode()
    return f"{hashlib.sha256(contents).hexdigest()[:12]}.parquet"
