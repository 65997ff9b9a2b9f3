"""ChaLearn's three files, joined by SampleID: pairs, public info and target.

The pairs file is streamed, since each of its cells holds a whole variable.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rcc.data.cells.parse import parse_cells
from rcc.data.cells.spelling import Spelling
from rcc.data.collections.annotations import Collection, find_roles, name_key
from rcc.data.columns import Column
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pair
from rcc.data.sources import Source, source_name, stream_lines
from rcc.data.tables.delimited import SEPARATORS, records, split_line, whole_records
from rcc.data.tables.header import TOTAL, clean_name
from rcc.data.tables.table import Table, read_table
from rcc.diagnostics import Code, remark
from rcc.errors import InputError

# Room for a title and notes above the header.
_HEADER_LINES = 30
_ONE_SPACED_NUMBER = re.compile(r"[-+]?\d{1,3}( \d{3}){1,3}([.,]\d+)?")
_VECTOR = re.compile(r"\[?\s*(\S+\s+)?[-+]?\.?\d[\d.,eE+-]*\s+[-+]?\.?\d[\d.,eE+-]*(\s|\]|$)")
_IS_CATEGORICAL = {"numerical": False, "numeric": False, "categorical": True, "binary": True}


@dataclass(frozen=True)
class PairsHeader:
    """The header is line `line`, from 0. `variables` are the positions of A and B."""

    line: int
    separator: str
    names: list[str]
    variables: tuple[int, int]


def find_pairs_header(head: str) -> PairsHeader | None:
    """Recognise columns A and B (or x and y) whose cells are vectors, not single values."""
    lines = re.split(r"\r\n|\r|\n", head)
    for number, line in enumerate(lines[:_HEADER_LINES]):
        for separator in SEPARATORS:
            names = [clean_name(cell) for cell in split_line(line[:2000], separator)]
            keys = [name_key(name) for name in names]
            for a, b in ("ab", "xy"):
                if a in keys and b in keys:
                    variables = keys.index(a), keys.index(b)
                    rows = islice(records(lines[number + 1 :], separator), _HEADER_LINES)
                    if any(_is_vector(row[j]) for row in rows for j in variables if j < len(row)):
                        return PairsHeader(number, separator, names, variables)
    return None


def _is_vector(cell: str) -> bool:
    cell = cell.strip()
    is_long = len(cell) > 200 and cell.count(" ") > 50
    return is_long or (bool(_VECTOR.match(cell)) and not _ONE_SPACED_NUMBER.fullmatch(cell))


def read_pairs_file(
    path: Source,
    header: PairsHeader,
    categorical: Mapping[str, tuple[bool, bool]],
    options: ReadOptions,
) -> Collection:
    """`categorical` says, by pair id, which of the two variables are categories."""
    roles = find_roles(header.names)
    others = set(range(len(header.names))) - {*header.variables, *roles.values()}
    id_position = roles.pop("id", 0 if 0 in others else None)
    names = tuple(header.names[position] for position in header.variables)
    forced = [name_key(name) in map(name_key, options.categorical) for name in names]
    spelling = options.spelling(".")
    width = max(position for position, name in enumerate(header.names) if name) + 1

    collection = Collection(headings=header.names)
    for number, row in enumerate(_data_rows(path, header, id_position, options.encoding), 1):
        extra_cells = any(cell.strip() for cell in row[len(header.names) :])
        found = len(row)
        row += [""] * (width - found)
        id = ("" if id_position is None else clean_name(row[id_position])) or str(number)
        try:
            if extra_cells or found <= max(header.variables):
                raise InputError(
                    f"Its line has {found} cells, but the header has {width}. "
                    "Separate a variable's values by spaces, and write decimal points."
                )
            kinds = categorical.get(id, (False, False))
            columns = [
                _variable(row[header.variables[j]], names[j], spelling, kinds[j] or forced[j])
                for j in range(2)
            ]
            pair = Pair.from_columns(columns, id)
        except InputError as error:
            pair = Pair.unreadable(id, str(error), names)
        collection.add(pair, **{role: row[position] for role, position in roles.items()})
    return collection


def _data_rows(
    path: Source, header: PairsHeader, id_position: int | None, encoding: str | None
) -> Iterator[list[str]]:
    lines = islice(stream_lines(path, encoding), header.line + 1, None)
    for _, row in whole_records(lines, header.separator, lambda i: header.line + 2 + i):
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells[0].startswith(("```", "# ")):
            continue
        cells += [""] * (len(header.names) - len(cells))
        id = "" if id_position is None else cells[id_position]
        has_values = any(cells[position] for position in header.variables)
        if cells == header.names or (not has_values and (not id or re.match(TOTAL, id))):
            text = repr(" ".join(cells).strip()[:40])
            remark(
                Code.SKIPPED_LINES.of(what="a line that is no pair", lines=text), source_name(path)
            )
        else:
            yield row


def _variable(cell: str, name: str, spelling: Spelling, categorical: bool) -> Column:
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1].replace(",", " ").strip()
    if not cell:
        raise InputError(f"{name!r} has no values. Write them in its cell, separated by spaces.")
    words = pc.utf8_split_whitespace(pa.array([cell], pa.large_string())).flatten()
    if "..." in cell:
        raise InputError(f"{name!r} was shortened with '...' when it was saved. Write every value.")
    return parse_cells(words, name, spelling, categorical=categorical, place="value")


def pairs_files(folder: Path) -> list[Path]:
    pattern = re.compile(r"[^.].*pairs.*\.csv(\.gz)?|pairs.*\.csv(\.gz)?", re.IGNORECASE)
    return sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name))


def read_chalearn(
    path: Source, header: PairsHeader, options: ReadOptions, *, with_labels: bool
) -> Collection:
    info = _sibling(path, "publicinfo")
    kinds = _read_kinds(read_table(info, encoding=options.encoding)) if info else {}
    collection = read_pairs_file(path, header, kinds, options)
    if info and (unlisted := [pair.id for pair in collection.pairs if pair.id not in kinds]):
        remark(Code.UNTYPED_PAIRS.of(count=len(unlisted), id=unlisted[0]), info)
    has_labels = collection.annotations.keys() & {"target", "details"}
    if with_labels and not has_labels and (target := _sibling(path, "target")):
        _join_targets(collection, read_table(target, encoding=options.encoding))
    return collection


def _sibling(path: Source, word: str) -> Path | None:
    """Return the file named like the pairs file, with `word` for "pairs"."""
    file = Path(path).expanduser()
    before, found, after = file.name.lower().removesuffix(".gz").rpartition("pairs")
    wanted = before + word + after
    beside = sorted(file.parent.iterdir()) if found else []
    return next((f for f in beside if f.name.lower().removesuffix(".gz") == wanted), None)


def _by_id(table: Table, name: str) -> dict[str, str]:
    id_name = table.names[find_roles(table.names).get("id", 0)]
    by_id: dict[str, str] = {}
    for id, text in zip(
        table.texts(id_name).to_pylist(), table.texts(name).to_pylist(), strict=True
    ):
        if by_id.setdefault(clean_name(id), text) != text:
            raise InputError(f"{table.source}: Pair {id} has two rows that differ. Remove one.")
    return by_id


def _read_kinds(table: Table) -> dict[str, tuple[bool, bool]]:
    if len(table.names) < 3:
        raise InputError(f"{table.source}: Expected the columns SampleID, A type and B type.")
    named = {name_key(name): name for name in table.names}
    a = _by_id(table, named.get("atype", table.names[1]))
    b = _by_id(table, named.get("btype", table.names[2]))

    def is_categorical(id: str, text: str) -> bool:
        if text.lower() not in _IS_CATEGORICAL:
            raise InputError(
                f"{table.source}: Pair {id} has the type {text!r}. "
                "Write Numerical, Categorical or Binary."
            )
        return _IS_CATEGORICAL[text.lower()]

    # A file with no header has its first pair where the names would be.
    rows = [(id, a[id], b[id]) for id in a if id]
    if table.names[1].split("#")[0].lower() in _IS_CATEGORICAL:
        id, first, second = (name.split("#")[0] for name in table.names[:3])
        rows.append((id, first, second))
    return {id: (is_categorical(id, x), is_categorical(id, y)) for id, x, y in rows}


def _join_targets(collection: Collection, table: Table) -> None:
    roles = find_roles(table.names)
    roles.pop("id", None)
    if not roles.keys() & {"target", "details"}:
        roles |= dict(zip(("target", "details"), range(1, len(table.names)), strict=False))
    for role, position in roles.items():
        by_id = _by_id(table, table.names[position])
        if absent := [pair.id for pair in collection.pairs if pair.id not in by_id]:
            raise InputError(
                f"{table.source} has no row for {len(absent):,} pairs, such as {absent[0]}. "
                "Add them, or remove those pairs."
            )
        collection.annotations[role] = [by_id[pair.id] for pair in collection.pairs]
    collection.headings = table.names
