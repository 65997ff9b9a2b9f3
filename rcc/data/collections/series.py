"""Reads series from files and folders, with a gap wherever their times skip."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rcc.data.cells.dates import MOMENT
from rcc.data.cells.spelling import matches, tidy
from rcc.data.columns import Kind
from rcc.data.options import ReadOptions
from rcc.data.series import Series
from rcc.data.sources import source_name
from rcc.data.tables.delimited import SAMPLE_ROWS
from rcc.data.tables.table import Table, read_table
from rcc.diagnostics import collected
from rcc.errors import InputError
from rcc.support.arrays import Flags, Floats

_TIME_NAMES = {"date", "datetime", "time", "timestamp", "year", "t"}
_DAY = 86_400  # seconds
SUFFIXES = (
    ".txt",
    ".csv",
    ".tsv",
    ".dat",
    ".xlsx",
    ".parquet",
    ".feather",
    ".dta",
    ".sav",
    ".xpt",
    ".sas7bdat",
)
_NOTES = ("readme", "license", "licence")
# Enough for a majority that outvotes a few stray files.
_FILES_LOOKED_AT = 7


def time_columns(table: Table) -> list[str]:
    return [name for name in table.names if name.casefold() in _TIME_NAMES or _dated(table, name)]


def row_times(table: Table, names: list[str]) -> Floats:
    """Return the first column's values, plus the second's if that is the time of day."""
    times = table.column(names[0]).values
    if len(names) > 1 and (np.diff(times) == 0).any():
        clock = table.column(names[1]).values
        if not ((clock < 0) | (clock > _DAY)).any():
            return times + clock
    return times


def skips(times: Floats, name: str) -> Flags:
    """Flag each step between rows that is not the usual one. The times may run either way."""
    steps = np.diff(_in_working_days(times))
    known = steps[np.isfinite(steps)]
    usual = np.median(known) if len(known) else 0
    # Months and years differ in length, but never by half.
    irregular = ~(np.abs(steps - usual) < abs(usual) / 2)
    if 2 * irregular.sum() > len(steps):
        raise InputError(
            f"The times in {name!r} are not evenly spaced. Sort and resample the table, "
            "or add --equal-steps to take the rows as they stand."
        )
    return np.asarray(irregular)


def _in_working_days(times: Floats) -> Floats:
    """In a daily series that has no weekends, Monday follows Friday."""
    if len(times) < 2 or not np.isfinite(times).all() or (times % _DAY).any():
        return times
    if abs(np.median(np.diff(times))) != _DAY:
        return times
    days = (times // _DAY).astype(np.int64).astype("datetime64[D]")
    return np.busday_count(days.min(), days).astype(float) if np.is_busday(days).all() else times


def _dated(table: Table, name: str) -> bool:
    with suppress(InputError):
        if table.column(name).is_date:
            return True
    # Dates that cannot be read are still the times, and their refusal says what to do.
    cells = tidy(table.texts(name)[:SAMPLE_ROWS])
    filled = matches(cells, ".")
    return bool(filled.any() and matches(cells, MOMENT)[filled].all())


@dataclass(frozen=True)
class SeriesReader:
    """`column` holds the values and `time` their times; None leaves the choice to the reader.

    With `equal_steps` the times are ignored, and only a missing value is a gap.
    """

    column: str | None = None
    time: str | None = None
    equal_steps: bool = False
    options: ReadOptions = field(default_factory=ReadOptions)

    def read_all(self, paths: Iterable[str | Path]) -> Iterator[Series]:
        """Yield a series for each file, and for each file under a folder."""
        for path in paths:
            if not Path(path).is_dir():
                yield self.read(path)
            elif files := series_files(Path(path)):
                yield from map(self.read, files)
            else:
                yield Series.unreadable(str(path), f"It holds no {', '.join(SUFFIXES)} file.")

    def read(self, path: str | Path) -> Series:
        """Read one file. If that fails, the series says why."""
        id = source_name(path)
        try:
            return Series(self._values(read_table(path, self.options)), id)
        except InputError as error:
            return Series.unreadable(id, str(error).removeprefix(f"{id}: "))

    def _values(self, table: Table) -> Floats:
        timed = time_columns(table) if len(table.names) > 1 else []
        timed = [table.column(self.time).name] if self.time else timed
        column = table.column(self.column or _only_variable(table, timed))
        if column.kind == Kind.CATEGORICAL:
            raise InputError(f"{column.name!r} holds categories. Name a numeric one in --column.")
        timed = [name for name in timed if name != column.name]
        if self.equal_steps:
            return column.values
        gaps = skips(row_times(table, timed), timed[0]) if timed else _skipped_lines(table)
        return np.insert(column.values, np.flatnonzero(gaps) + 1, np.nan)


def series_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not path.name.lower().startswith(_NOTES)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def is_series_folder(path: str | Path) -> bool:
    """Whether most files under a folder hold one variable each, where a pair would hold two."""
    files = series_files(Path(path)) if Path(path).is_dir() else []
    sample = files[:: 1 + len(files) // _FILES_LOOKED_AT]
    with collected():
        usable = sum(SeriesReader().read(file).defect() is None for file in sample)
    return usable > len(sample) / 2


def _only_variable(table: Table, timed: list[str]) -> str:
    names = [name for name in table.names if name not in timed]
    if len(names) > 1:
        usable = [column.name for column in table.usable_columns()[0] if column.name in names]
        names = usable or names
    if len(names) != 1:
        listed = ", ".join(map(repr, (names or table.names)[:20]))
        raise InputError(f"Say which column is the series with --column: {listed}.")
    return names[0]


def _skipped_lines(table: Table) -> Flags:
    """With one value a line, a missing one is a blank line, which a table leaves out."""
    steps = np.diff(table.lines)
    return np.asarray(steps > (np.median(steps) if len(steps) else 1))
