"""Collections made of tables: one file a pair (Tübingen, AN/LS, an index), or one long table."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data.cells.spelling import matches
from rcc.data.collections.annotations import Collection, find_roles, name_key
from rcc.data.columns import Column, Kind
from rcc.data.options import WHITESPACE, ReadOptions
from rcc.data.pairs import Pair
from rcc.data.sources import decode, naming, read_bytes
from rcc.data.tables.header import VALUE
from rcc.data.tables.table import Table, read_table
from rcc.diagnostics import Code, collected, remark
from rcc.errors import InputError
from rcc.support.arrays import Ints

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


def long_table_columns(names: Sequence[str]) -> list[str] | None:
    """Return the names of pair_id, x and y as they are written, if all three are there."""
    by_key = {name_key(name): name for name in names}
    wanted = ("pairid", "x", "y")
    return [by_key[key] for key in wanted] if by_key.keys() >= set(wanted) else None


def read_long_table(table: Table, *, with_labels: bool) -> Collection:
    names = long_table_columns(table.names)
    if names is None:
        raise InputError(
            "It is no collection of pairs. Expected the columns pair_id, x and y, or SampleID, A "
            f"and B with a whole variable in each cell; found {', '.join(table.names[:8])}."
        )
    id_name, *variables = names
    rows_by_id = _rows_by_id(table, id_name)
    if (unassigned := rows_by_id.pop("", None)) is not None:
        what, first = f"{len(unassigned):,} rows with no {id_name}", table.lines[unassigned[0]]
        remark(Code.SKIPPED_LINES.of(what=what, lines=f"from line {first:,}"), table.source)

    numeric = {name: column for name in variables if (column := _if_numeric(table, name))}
    parts = table.split(variables, list(rows_by_id.values()))
    collection = Collection()
    for (id, rows), part in zip(rows_by_id.items(), parts, strict=True):
        try:
            # One pair may hold words where the next holds numbers.
            columns = [
                Column(name, numeric[name].values[rows]) if name in numeric else part.column(name)
                for name in variables
            ]
            collection.add(Pair.from_columns(columns, id))
        except InputError as error:
            collection.add(Pair.unreadable(id, str(error), tuple(variables)))

    for role, position in find_roles(table.names).items():
        if with_labels and role != "id":
            # A family that varies within a pair is its rows' own, and says nothing of the pair.
            with suppress(InputError) if role == "family" else nullcontext():
                name = table.names[position]
                collection.annotations[role] = _one_for_each(table, name, rows_by_id)
    return collection


def _if_numeric(table: Table, name: str) -> Column | None:
    with suppress(InputError):
        if (column := table.column(name)).kind is Kind.NUMERIC:
            return column
    return None


def _rows_by_id(table: Table, name: str) -> dict[str, Ints]:
    """Group the rows, in the order in which the pairs first appear."""
    encoded = table.texts(name).dictionary_encode()
    codes = np.asarray(encoded.indices)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(encoded.dictionary.to_pylist(), groups, strict=False))


def _one_for_each(table: Table, name: str, rows_by_id: dict[str, Ints]) -> list[str]:
    """Return each pair's value, which may stand in one of its rows or in all."""
    texts, values = table.texts(name), []
    for id, rows in rows_by_id.items():
        distinct = [text for text in pc.unique(texts.take(rows)).to_pylist() if text]
        if len(distinct) > 1:
            raise InputError(
                f"Pair {id} has both {distinct[0]!r} and {distinct[1]!r} in column {name!r}. "
                "Give all rows of a pair the same value."
            )
        values.append(distinct[0] if distinct else "")
    return values
