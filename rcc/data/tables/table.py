"""A user's table, from a file or a frame, with each column parsed when it is first used."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data import sources
from rcc.data.cells.array_likes import as_array, as_pandas
from rcc.data.cells.numbers import evident_decimal
from rcc.data.cells.parse import as_strings, parse_cells, parse_series
from rcc.data.cells.spelling import COLON_GAP, Spelling, matches, tidy
from rcc.data.columns import Column, Kind
from rcc.data.options import ReadOptions
from rcc.data.pairs import Pair
from rcc.data.sources import Source, naming, read_bytes, source_name
from rcc.data.tables import binary, screening
from rcc.data.tables.delimited import SAMPLE_ROWS, split_text
from rcc.data.tables.header import name_rows
from rcc.diagnostics import Code, Diagnostic, collected, quoted, remark
from rcc.errors import InputError
from rcc.support.arrays import Flags, Ints

# Counts of more cases are scaled down to this many, to bound the time and the memory.
_MOST_CASES = 1_000_000


class Table:
    """Named columns of equal length. `read_table` and `Table.from_frame` make one.

    Attributes
    ----------
    names : list of str
        The columns' unique names. An unnamed column goes by its position, from 1, and two columns
        written `x` are `x#1` and `x#2`.
    rows : int
        The number of rows, the incomplete ones included.

    Examples
    --------
    >>> import rcc
    >>> table = rcc.Table.from_frame({"price": ["$3", "$5", "$4"], "sold": [40, None, 31]})
    >>> table.names, table.rows
    (['price', 'sold'], 3)
    >>> table.pair("price", "sold").values
    array([[ 3., 40.],
           [ 4., 31.]])
    """

    def __init__(
        self,
        written_names: Sequence[str],
        cells: Callable[[int], Any],
        lines: Ints,
        source: str,
        spelling: Spelling,
        categorical: Sequence[str] = (),
        index_levels: int = 0,
    ) -> None:
        """`cells` gives the column at a position, as a Series or an Arrow array of strings.

        The first `index_levels` columns were a frame's index, so a user's positions skip them.
        """
        self._index_levels = index_levels
        self.names = _unique_names(written_names)
        self.rows = len(lines)
        self.source = source
        self._written_names = list(written_names)
        self._cells = cells
        self.lines = lines
        self._spelling = spelling
        self._positions = {name: position for position, name in enumerate(self.names)}
        self.categorical = [self.names[self._position(name)] for name in categorical]
        self._parsed: dict[int, Column] = {}
        # What was remarked while the file was read, and while each column was parsed.
        self.diagnostics: list[Diagnostic] = []
        self.is_counted = False
        self._taken_from: Table | None = None

    @classmethod
    def from_frame(
        cls, frame: Any, options: ReadOptions | None = None, *, source: str = "table", **given: Any
    ) -> "Table":
        """Wrap data that is already in memory.

        Parameters
        ----------
        frame : DataFrame or dict or array of shape (rows, columns)
            A pandas or polars frame, a dict of columns, or a matrix. The levels of an index that
            have names are columns too.
        options : ReadOptions, optional
            The keywords below as one object.
        source : str, default="table"
            What errors and warnings call the table.
        **given : Any
            The keywords of `read_table`, such as `na` and `categorical`.
        """
        options = replace(options or ReadOptions(), **given)
        with naming(source):
            frame = _as_frame(as_pandas(frame))
            sources.check_shape(*frame.shape)
        levels = [n for n in frame.index.names if n is not None and n not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        names = [
            " ".join(map(str, n)).strip() if isinstance(n, tuple) else str(n) for n in frame.columns
        ]
        lines = np.arange(1, len(frame) + 1)
        spelling = options.spelling()
        return cls(
            names,
            lambda j: frame.iloc[:, j],
            lines,
            source,
            spelling,
            options.categorical,
            len(levels),
        )

    def column(self, name: str) -> Column:
        """Return the column of that name, in any letter case, or at that position, from 1."""
        with naming(self.source):
            return self._parse(self._position(name))

    def pair(self, a: str, b: str) -> Pair:
        """Return the complete rows of two columns.

        Parameters
        ----------
        a, b : str
            The columns that become x and y: a name in any letter case, or a position from 1.
        """
        first, second = self._position(a), self._position(b)
        if first == second:
            raise InputError(
                f"{self.source}: Both names mean column {self.names[first]!r}. Name two columns."
            )
        columns = [self.column(a), self.column(b)]
        for column in columns:
            if found := self.identifier(column):
                remark(Code.ASKED_IDENTIFIER.of(column.name, **found.facts), self.source, 2)
        return Pair.from_columns(columns)

    def usable_columns(self) -> tuple[list[Column], dict[str, str]]:
        """Return the columns that are variables, and why each of the others is not."""
        usable, skipped = [], {}
        for position, name in enumerate(self.names):
            try:
                column = self._parse(position)
            except InputError as error:
                skipped[name] = str(error)
                continue
            if found := screening.constant(column) or self.identifier(column):
                skipped[name] = found.facts["reason"]
            else:
                usable.append(column)
        return usable, skipped

    def identifier(self, column: Column) -> Diagnostic | None:
        """Say whether a column seems to name rows, unless the user called it categorical."""
        # With no header, a count beside one other column is that column's x.
        if column.name in self.categorical or not (any(self._written_names) or self.names[2:]):
            return None
        position = self._position(column.name)
        # Rows' numbers show as such only before any row is dropped or repeated.
        if self._taken_from is not None and column.kind == Kind.NUMERIC:
            before = self._taken_from._parsed.get(position)
            if before is not None and before.kind == Kind.NUMERIC:
                return self._taken_from.identifier(before)
        found = screening.identifier(column, self._written_names[position])
        # A first column that only counts the rows may have any name.
        if not found and position == 0 and self.names[2:] and not screening.is_axis(column):
            return screening.identifier(column, "")
        return found

    def as_categories(self, name: str) -> Column:
        """Return a column as `categorical` would have it read."""
        return parse_cells(self.texts(name), name, self._spelling, categorical=True)

    def name_of(self, name: str) -> str:
        """Return the name of the column that `column` would find."""
        return self.names[self._position(name)]

    def texts(self, name: str) -> pa.Array:
        """Return a column as it is written, for identifiers and labels."""
        cells = self._cells(self._position(name))
        if isinstance(cells, pd.Series):
            cells = as_strings(cells.astype("str"))
        return cells.fill_null("")

    def split(self, names: Sequence[str], groups: Sequence[Ints]) -> list["Table"]:
        """Return, for each group of row positions, a table of the named columns."""
        positions = [self._position(name) for name in names]
        whole = [self._cells(position) for position in positions]
        kept = [self.names[position] for position in positions]
        categorical = [name for name in self.categorical if name in kept]

        def part(rows: Ints) -> Table:
            def cells(position: int) -> Any:
                return whole[position].take(rows)

            return Table(kept, cells, self.lines[rows], self.source, self._spelling, categorical)

        return [part(rows) for rows in groups]

    def spelled_like(self, name: str, pattern: str) -> Flags:
        """Return the rows in which a column's text matches a regular expression."""
        texts = self.texts(name)
        spellings = pc.unique(texts)
        return np.asarray(pc.is_in(texts, spellings.filter(matches(tidy(spellings), pattern))))

    def taking(self, rows: Ints) -> "Table":
        """Return a table of the rows at these positions."""
        table = copy(self)
        table._cells = lambda position: self._cells(position).take(rows)
        table.rows, table.lines, table._taken_from = len(rows), self.lines[rows], self
        table.diagnostics = list(self.diagnostics)
        # Categories are numbered again, since some may be gone.
        table._parsed = {j: c[rows] for j, c in self._parsed.items() if c.kind == Kind.NUMERIC}
        return table

    def counted(self, counts: str) -> "Table":
        """Return a table with one row a case. Its `lines` say which row each came from."""
        column = self.column(counts)
        values = column.values
        faulty = ~((values >= 0) & (values == np.round(values)) & np.isfinite(values))
        if column.kind == Kind.CATEGORICAL or faulty.any():
            row = int(faulty.argmax())
            advice = " For shares of cases, effect has --weights." if values[row] > 0 else ""
            raise InputError(
                f"{self.source}: Column {column.name!r}, row {self.lines[row]:,}: "
                f"{self.texts(counts)[row].as_py()[:40]!r} is no count. --counts takes a column "
                f"with a whole number of at least 0 in every row.{advice}"
            )
        found, cases = [], values.sum()
        most = min(max(_MOST_CASES, self.rows), sources.MAX_CELLS // len(self.names))
        if cases > most:
            # Rounding at random keeps the expected share of the smallest counts too.
            values = np.floor(values * (most / cases) + np.random.default_rng(0).random(self.rows))
            found.append(Code.THINNED_COUNTS.of(name=column.name, cases=cases, kept=values.sum()))
        table = self.taking(np.repeat(np.arange(self.rows), values.astype(np.int64)))
        table.is_counted = True
        table.diagnostics += found
        return table

    def _parse(self, position: int) -> Column:
        if position not in self._parsed:
            name, cells = self.names[position], self._cells(position)
            parse_text = partial(parse_cells, place="line", numbers=self.lines)
            parse = parse_series if isinstance(cells, pd.Series) else parse_text
            categorical = name in self.categorical
            # A value written as age=0 is missing in that column alone.
            na = tuple(value.removeprefix(f"{name}=") for value in self._spelling.na)
            spelling = replace(self._spelling, na=na)
            with collected() as found:
                self._parsed[position] = parse(cells, name, spelling, categorical=categorical)
            self._record(found + _missing_marks(self._parsed[position], cells))
        return self._parsed[position]

    def _record(self, found: list[Diagnostic]) -> None:
        self.diagnostics += found
        for one in found:
            remark(one, self.source, stacklevel=3)

    def _position(self, name: str) -> int:
        name = str(name)
        if name in self._positions:
            return self._positions[name]
        found = [
            position
            for position, spellings in enumerate(zip(self.names, self._written_names, strict=True))
            if name.strip() and _key(name) in map(_key, spellings)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            choices = " or ".join(repr(self.names[position]) for position in found)
            raise InputError(
                f"{self.source}: {len(found)} columns are named {name!r}. Ask for {choices}."
            )
        if name.isdecimal() and 1 <= int(name[:9]) <= len(self.names) - self._index_levels:
            return self._index_levels + int(name) - 1
        by_key = {_key(known): known for known in self.names}
        near = difflib.get_close_matches(_key(name), by_key, n=5, cutoff=0.6)
        near += [key for key in by_key if _key(name) in key and key not in near][:5]
        if near:
            advice = f"Did you mean {' or '.join(repr(by_key[key]) for key in near)}?"
        else:
            more = f" and {len(self.names) - 20:,} more" if len(self.names) > 20 else ""
            advice = f"The columns are {', '.join(map(repr, self.names[:20]))}{more}."
        raise InputError(f"{self.source}: There is no column {name!r}. {advice}")

    def __repr__(self) -> str:
        return f"Table({self.source!r}, {self.rows:,} rows, {len(self.names):,} columns)"


def read_table(path: Source, options: ReadOptions | None = None, **given: Any) -> Table:
    """Read a table, gzipped or not. The content tells the format.

    It may be delimited text, a workbook, Parquet, Feather, or a file of Stata, SPSS or SAS.

    Parameters
    ----------
    path : str or Path
        The file, or "-" for standard input.
    options : ReadOptions, optional
        The keywords below as one object, which is how the commands pass them.
    **given : Any
        What the file does not say itself: `na` (a list of values that mean missing),
        `categorical` (a list of columns whose numbers are only names), `decimal`, `thousands`,
        `day_first`, `date_format` (one or more formats of `strptime`, such as "%y-%m-%d"),
        `header`, `separator`, `sheet` and `encoding`.

    Returns
    -------
    Table
        Its columns are parsed when they are first used.

    Examples
    --------
    >>> import pathlib, rcc
    >>> _ = pathlib.Path("air.csv").write_text("T;RH\\n13,6;48,9\\n-200;47,7\\n11,9;54,0\\n")
    >>> rcc.read_table("air.csv", na=[-200]).pair("T", "RH").values
    array([[13.6, 48.9],
           [11.9, 54. ]])
    """
    options = replace(options or ReadOptions(), **given)
    with collected() as found:
        table = _read(path, options)
    table._record(found)
    return table


def _read(path: Source, options: ReadOptions) -> Table:
    source = source_name(path)
    with naming(path):
        data = read_bytes(path)
        if binary.holds_frame(data):
            return Table.from_frame(binary.read_frame(data, options), options, source=source)
        if binary.is_workbook(data):
            named = name_rows(binary.read_sheet(data, options.sheet, path), options.header)
            # A workbook's numbers come with points, whatever its author saw.
            spelling = replace(options.spelling(options.decimal or "."), decimal=None)
        else:
            written, separator, comment = split_text(data, options)
            named = name_rows(written, options.header, separator, comment)
            first = named.body[:SAMPLE_ROWS]
            sample = first.cells[first.starts[0] : first.starts[-1] + first.lengths[-1]]
            spelling = options.spelling(evident_decimal(sample := tidy(sample)), separator)
            # Eurostat heads its first column with the names of both axes: geo\time.
            has_flags = any("\\" in name for name in named.names[:1])
            has_flags |= bool(matches(sample, COLON_GAP).any())
            spelling = replace(spelling, has_flags=has_flags)
    body = named.body
    return Table(named.names, body.column, body.lines, source, spelling, options.categorical)


def _missing_marks(column: Column, cells: Any) -> list[Diagnostic]:
    """Name what was written in the cells that were read as gaps, if anything was."""
    if len(gaps := np.flatnonzero(np.isnan(column.values))) == 0:
        return []
    written = cells.take(gaps)
    written = as_strings(written.astype("str")) if isinstance(written, pd.Series) else written
    marks = sorted(filter(None, pc.unique(pc.utf8_trim_whitespace(written)).to_pylist()))
    return [Code.MISSING_MARKS.of(column.name, marks=quoted(marks))] if marks else []


def _as_frame(data: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(data)
        for name, cells in data.items() if isinstance(data, Mapping) else ():
            # pandas rounds a list's whole numbers to floats if it has a gap.
            if frame[name].dtype.kind == "f" and isinstance(cells, list | tuple):
                frame[name] = as_array(cells)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected a DataFrame, or columns of equal length ({error}).") from None
    if isinstance(frame.columns, pd.RangeIndex) and not isinstance(data, pd.DataFrame):
        frame.columns = [""] * frame.shape[1]
    return frame


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def _unique_names(written: Sequence[str]) -> list[str]:
    names = [name or str(position) for position, name in enumerate(written, 1)]
    counts, seen = Counter(names), Counter[str]()
    for position, name in enumerate(names):
        while counts[name] > 1 and (names[position] == name or names[position] in counts):
            seen[name] += 1
            names[position] = f"{name}#{seen[name]}"
    return names


def read_named(path: Source, options: ReadOptions, names: Sequence[str] | None) -> Table:
    """With `names`, the option `categorical` refers to the new names too."""
    if names is None:
        return read_table(path, options)
    table = read_table(path, replace(options, categorical=()))
    if not len(names) == len(set(names)) == len(table.names):
        raise InputError(
            f"{table.source}: It has {len(table.names):,} columns. "
            "Give --names a different name for each."
        )
    columns = dict(zip(names, map(table.column, table.names), strict=True))
    return table_of(columns, table.source, options.categorical)


def table_of(columns: Mapping[str, Column], source: str, categorical: Sequence[str] = ()) -> Table:
    frame = {
        name: pd.Categorical(column.values) if column.kind == Kind.CATEGORICAL else column.values
        for name, column in columns.items()
    }
    table = Table.from_frame(frame, source=source, categorical=categorical)
    for position, (name, column) in enumerate(zip(table.names, columns.values(), strict=True)):
        if name not in table.categorical:
            table._parsed[position] = replace(column, name=name)
    return table
