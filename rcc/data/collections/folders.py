"""Benchmarks that keep one pair a file: Tübingen, AN/LS, and those listed in an index."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rcc.data.cells.spelling import matches
from rcc.data.collections.annotations import Collection
from rcc.data.options import WHITESPACE, ReadOptions
from rcc.data.pairs import Pair
from rcc.data.sources import decode, naming, read_bytes
from rcc.data.tables.header import VALUE
from rcc.data.tables.table import read_table
from rcc.diagnostics import collected
from rcc.errors import InputError

_NAMES = ("x", "y")
# The public categorical pairs have at most 5 whole-number codes a column. This leaves room.
_MOST_CODES = 20


def read_tuebingen(folder: Path, options: ReadOptions) -> Collection:
    """Read the scalar pairs of `pairmeta.txt`, with their columns in file order."""
    options = replace(options, separator=WHITESPACE, header=False)
    collection = Collection()
    for number, words in _lines(folder / "pairmeta.txt"):
        if len(words) != 6 or not all(word.isdecimal() and int(word) for word in words[:5]):
            raise InputError(
                f"Line {number} of pairmeta.txt must hold a pair's number, the first and last "
                "column of the cause, the same of the effect, and a weight."
            )
        cause, last_cause, effect, last_effect = map(int, words[1:5])
        if (cause, effect) == (last_cause, last_effect):
            path = folder / f"pair{words[0].zfill(4)}.txt"
            pair = _read_pair(path, sorted([cause - 1, effect - 1]), options)
            collection.add(pair, target="1" if cause < effect else "-1", weight=words[5])
    return collection


def read_numbered(folder: Path, options: ReadOptions) -> Collection:
    """Read `pair_N.txt` for line N of `pairs_gt.txt`, which is 1 if the cause is first, else 0."""
    collection = Collection()
    for count, (number, words) in enumerate(_lines(folder / "pairs_gt.txt"), 1):
        if words not in (["0"], ["1"]):
            raise InputError(
                f"Line {number} of pairs_gt.txt must be 1 (the first column is the cause) or 0."
            )
        # The last two columns, since R writes row numbers before them.
        pair = _read_pair(folder / f"pair_{count}.txt", [-2, -1], options)
        collection.add(pair, target="1" if words == ["1"] else "-1")
    return collection


def read_indexed(folder: Path, options: ReadOptions) -> Collection:
    """Read the pairs that `index.csv` lists. Each file has the cause first."""
    index = read_table(folder / "index.csv", header=True)
    ids = index.texts("id").to_pylist()
    sources = index.texts("source").to_pylist() if "source" in index.names else ids
    options = replace(options, header=True)
    collection = Collection()
    for id, source in zip(ids, sources, strict=True):
        path = folder / f"{Path(id).name}.csv"
        coded = [*options.categorical, *_coded_columns(path, options)]
        pair = _read_pair(path, [0, 1], replace(options, categorical=coded))
        collection.add(pair, target="1", group=source)
    return collection


def _coded_columns(path: Path, options: ReadOptions) -> list[str]:
    """In this layout, words and a few whole numbers are the names of categories."""
    with suppress(InputError), collected():
        table = read_table(path, options)
        cells = {name: pc.unique(table.texts(name)) for name in table.names[:2]}
        return [name for name, levels in cells.items() if not _are_measured(levels)]
    return []


def _are_measured(levels: pa.Array) -> bool:
    has_fractions = matches(levels, r"\d[.,]\d*[1-9]").any()
    are_numbers = matches(levels, VALUE).mean() > 0.5
    return bool(are_numbers and (has_fractions or len(levels) > _MOST_CODES))


def read_unlabelled(paths: Sequence[Path], options: ReadOptions) -> Collection:
    """Read pair files that have no list beside them."""
    collection = Collection()
    for path in paths:
        collection.add(_read_pair(path, [-2, -1] if "_" in path.stem else [0, 1], options))
    return collection


def _lines(path: Path) -> list[tuple[int, list[str]]]:
    with naming(path.name):
        lines = decode(read_bytes(path)).splitlines()
    return [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]


def _read_pair(path: Path, positions: Sequence[int], options: ReadOptions) -> Pair:
    try:
        table = read_table(path, options)
        needed = max(2, max(positions) + 1)
        if len(table.names) < needed:
            raise InputError(f"{path}: Expected {needed} columns, found {len(table.names)}.")
        pair = Pair.from_columns([table.column(table.names[j]) for j in positions], path.stem)
    except InputError as error:
        return Pair.unreadable(path.stem, str(error))
    # A header such as x_pa, x_child would give the label away.
    return replace(pair, names=_NAMES)
