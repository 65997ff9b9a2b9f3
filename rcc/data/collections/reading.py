"""Reads many pairs at once: a collection in any known form, or every two columns of a table."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rcc.data.collections import layouts
from rcc.data.collections.annotations import Collection
from rcc.data.collections.capture import read_captured
from rcc.data.collections.capture_store import is_capture
from rcc.data.collections.chalearn import PairsHeader, find_pairs_header, pairs_files, read_chalearn
from rcc.data.collections.layouts import long_table_columns, read_long_table
from rcc.data.columns import Column
from rcc.data.corpus import Corpus
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pair, Pairs
from rcc.data.relations import label_signs
from rcc.data.shards.pairs import check_corpus, is_corpus, read_corpus
from rcc.data.sources import Source, decode, naming, read_head, source_name
from rcc.data.tables import binary
from rcc.data.tables.table import Table, read_table
from rcc.diagnostics import Code, Diagnostic, announce, collected, remark
from rcc.errors import InputError

_FOLDER_READERS = {
    "pairmeta.txt": layouts.read_tuebingen,
    "pairs_gt.txt": layouts.read_numbered,
    "index.csv": layouts.read_indexed,
}
FAMILY = "own"
# Checking copies the pairs into a frame, so it goes by parts.
_PAIRS_CHECKED_AT_ONCE = 250
# All the pairs of 316 columns. A wider table calls for a target.
MAX_PAIRS = 50_000
# 32 MB of values.
_BATCH_ROWS = 2_000_000


def is_collection(path: Source, options: ReadOptions | None = None, **given: Any) -> bool:
    """Tell a collection from a single table. Any folder counts, and is judged when it is read."""
    options = replace(options or ReadOptions(), **given)
    if _is_folder(path) or is_corpus(path):
        return True
    with naming(path):
        head = read_head(path)
        if not _is_binary(head):
            text = decode(head, options.encoding)
            if find_pairs_header(text):
                return True
            if not re.search(r"pair[ _.-]?id", text, re.IGNORECASE):
                return False
    with collected():
        return long_table_columns(read_table(path, options).names) is not None


def read_pairs(path: Source, options: ReadOptions | None = None, **given: Any) -> Pairs:
    """Read a collection of many pairs, without their labels.

    Parameters
    ----------
    path : str or Path
        A file or a folder in one of the known forms: ChaLearn's, Tübingen's, a long table with
        `pair_id`, `x` and `y`, a pipeline's corpus or a server's capture, among others.
    options : ReadOptions, optional
        The keywords below as one object, which is how the commands pass them.
    **given : Any
        The keywords of `read_table`, such as `na` and `encoding`.

    Returns
    -------
    Pairs
        A pair that cannot be read is kept with no rows, and later gets the verdict `invalid`.

    Examples
    --------
    >>> import pathlib, rcc
    >>> _ = pathlib.Path("pairs.csv").write_text("SampleID,A,B\\nsquares,1 2 3,1 4 9\\n")
    >>> rcc.read_pairs("pairs.csv").ids
    ['squares']
    """
    if is_corpus(path):
        return read_corpus(Path(path)).pairs
    with naming(path):
        options = replace(options or ReadOptions(), **given)
        return Pairs(_read(path, options, with_labels=False).pairs)


def read_labelled(path: Source, options: ReadOptions | None = None, **given: Any) -> Corpus:
    """Read a collection with its labels, and with its weights and groups if it has any.

    Parameters
    ----------
    path : str or Path
        A file or a folder, as for `read_pairs`, that also holds labels.
    options : ReadOptions, optional
        The keywords below as one object, which is how the commands pass them.
    **given : Any
        The keywords of `read_table`, such as `na` and `encoding`.

    Returns
    -------
    Corpus
        The pairs, and what is known of each.

    Examples
    --------
    >>> import pathlib, rcc
    >>> _ = pathlib.Path("pairs.csv").write_text("SampleID,A,B,Target\\nroots,1 4 9,1 2 3,-1\\n")
    >>> rcc.read_labelled("pairs.csv").labels.tolist()
    ['backward']
    """
    if is_corpus(path):
        return read_corpus(Path(path))
    with naming(path):
        options = replace(options or ReadOptions(), **given)
        return _read(path, options, with_labels=True).labelled()


def _read(path: Source, options: ReadOptions, *, with_labels: bool) -> Collection:
    if _is_folder(path):
        collection = _read_folder(Path(path).expanduser(), options, with_labels)
    elif header := _pairs_header(path, options):
        collection = read_chalearn(path, header, options, with_labels=with_labels)
    else:
        collection = read_long_table(read_table(path, options), with_labels=with_labels)
    if not collection.pairs:
        raise InputError("It holds no pairs. Check the path, or export it again.")
    id, count = Counter(pair.id for pair in collection.pairs).most_common(1)[0]
    if count > 1:
        remark(Code.REPEATED_PAIR_ID.of(count=count, id=id), source_name(path))
    return collection


def _read_folder(folder: Path, options: ReadOptions, with_labels: bool) -> Collection:
    if is_capture(folder):
        return read_captured(folder, with_labels=with_labels)
    for marker, read in _FOLDER_READERS.items():
        if (folder / marker).is_file():
            return read(folder, options)
    if files := pairs_files(folder):
        if len(files) > 1:
            names = ", ".join(file.name for file in files)
            raise InputError(f"It holds several pairs files: {names}. Name one of them.")
        return _read(files[0], options, with_labels=with_labels)
    files = [file for file in folder.iterdir() if re.fullmatch(r"pair_?\d+\.txt", file.name)]
    if files:
        files.sort(key=lambda file: (len(file.name), file.name))
        return layouts.read_unlabelled(files, options)
    raise InputError(
        "The folder is no collection of pairs. Expected pairmeta.txt (Tübingen), pairs_gt.txt "
        "(AN, LS), index.csv, or a *pairs.csv (ChaLearn). For one table, name its file."
    )


def _pairs_header(path: Source, options: ReadOptions) -> PairsHeader | None:
    head = read_head(path)
    return None if _is_binary(head) else find_pairs_header(decode(head, options.encoding))


def _is_binary(head: bytes) -> bool:
    return binary.holds_frame(head) or binary.is_workbook(head)


def _is_folder(path: Source) -> bool:
    with naming(path):
        return str(path) != "-" and Path(path).expanduser().is_dir()


def read_own_pairs(path: Source, weight: float = 1, options: ReadOptions | None = None) -> Corpus:
    """Read pairs to learn from. Their weights are scaled to a mean of `weight`."""
    if not 0 < weight < np.inf:
        raise InputError(f"The weight of your own pairs must be above zero, not {weight}.")
    corpus = read_usable(path, options)
    check_directions(corpus, path)
    return replace(corpus, weights=corpus.weights * weight)


def check_directions(corpus: Corpus, source: Source) -> None:
    if not label_signs(corpus.labels).any():
        raise InputError(f"{source}: No usable pair has a direction. Label some 1 or -1.")


def read_usable(path: Source, options: ReadOptions | None = None) -> Corpus:
    """Read and validate the usable pairs, with unique ids, and weights whose mean is 1."""
    corpus = read_labelled(path, options)
    defects = [(pair.id, pair.defect()) for pair in corpus.pairs]
    if faulty := [(id, defect) for id, defect in defects if defect]:
        id, defect = faulty[0]
        found = Code.UNUSABLE_PAIRS.of(count=len(faulty), total=len(corpus), id=id, defect=defect)
        remark(found, source_name(path))
    corpus = corpus[np.array([defect is None for _, defect in defects]) & (corpus.weights != 0)]
    if not len(corpus):
        check_directions(corpus, path)
    if is_capture(path):
        # Training needs no user's id, nor the order or number of times in which a pair was sent.
        # A captured pair's group is the digest of its values.
        corpus = corpus[np.unique(corpus.groups, return_index=True)[1]]
        renamed = zip(corpus.pairs, corpus.groups.tolist(), strict=True)
        corpus = replace(corpus, pairs=Pairs(replace(pair, id=id) for pair, id in renamed))
    uses = Counter(corpus.pairs.ids)
    corpus = replace(
        corpus,
        pairs=Pairs(
            pair if uses[pair.id] == 1 else replace(pair, id=f"{pair.id}#{number}")
            for number, pair in enumerate(corpus.pairs, 1)
        ),
        weights=corpus.weights / corpus.weights.mean(),
        families=np.full(len(corpus), FAMILY),
    )
    for start in range(0, len(corpus), _PAIRS_CHECKED_AT_ONCE):
        check_corpus(corpus[start : start + _PAIRS_CHECKED_AT_ONCE], Path(path))
    return corpus


def read_unlabelled(path: Source, options: ReadOptions) -> Iterator[Pair]:
    """Yield a collection's pairs, or every two columns of a table under their names."""
    if is_collection(path, options):
        yield from read_pairs(path, options)
        return
    table = read_table(path, options)
    if len(table.names) == 2:
        yield replace(table.pair(*table.names), id=", ".join(table.names))
        return
    usable, skipped = table.usable_columns()
    reasons = [Code.NOT_USABLE.of(name, reason=why.rstrip(".")) for name, why in skipped.items()]
    chosen = choose_columns(table, usable, reasons, None)
    announce(reasons, table.source)
    for x, y in chosen:
        yield Pair.from_columns([x, y], f"{x.name}, {y.name}")


def choose_columns(
    table: Table, usable: Sequence[Column], found: Sequence[Diagnostic], effect: Column | None
) -> list[tuple[Column, Column]]:
    """Pair each column with the `effect`, or with each other. `found` says why any is missing."""
    if effect is None:
        count = len(usable) * (len(usable) - 1) // 2
        chosen: Iterator[tuple[Column, Column]] = itertools.combinations(usable, 2)
    else:
        others = [column for column in usable if column.name != effect.name]
        count, chosen = len(others), ((column, effect) for column in others)
    reasons = [one.message for one in found if one.leaves_out]
    if not count:
        raise InputError(" ".join([f"{table.source}: It needs two usable columns.", *reasons[:5]]))
    if count > MAX_PAIRS:
        raise InputError(
            f"{table.source}: Its columns make {count:,} pairs, and the limit is {MAX_PAIRS:,}. "
            "Choose with --target or --columns."
        )
    return list(chosen)


def pairs_a_batch(table: Table) -> int:
    return max(1, _BATCH_ROWS // max(table.rows, 1))
