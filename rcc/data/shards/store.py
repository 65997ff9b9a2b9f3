"""Writes and reads shards: versioned Parquet, checked by pandera against named rules."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rcc.errors import InputError
from rcc.support.arrays import Flags, Ints

# From a rule's wording to a test that gives one truth value a row.
Rules = Mapping[str, Callable[[Any], Any]]
_BUILT_IN = {"field_uniqueness": "must be unique", "not_nullable": "must not be missing"}


def validate(
    frame: Any, columns: Mapping[str, Rules], rows: Sequence[Rules], item: str, source: str | Path
) -> None:
    # Imported late: a verdict and a server need no pandera.
    import pandas as pd
    import pandera.pandas as pandera
    from pandera.errors import SchemaErrors

    def check(wording: str, holds: Callable[[Any], Any]) -> pandera.Check:
        return pandera.Check(
            lambda data: pd.Series(holds(data), index=data.index), error=wording, ignore_na=False
        )

    def checks(rules: Rules) -> list[pandera.Check]:
        return [check(*rule) for rule in rules.items()]

    if missing := [name for name in ("id", *columns) if name not in frame]:
        raise InputError(f"{source} has no column {missing[0]!r}.")
    by_column = {name: pandera.Column(checks=checks(rules)) for name, rules in columns.items()}
    schemas = [pandera.DataFrameSchema({"id": pandera.Column(unique=True), **by_column})]
    schemas += [pandera.DataFrameSchema(checks=checks(rules)) for rules in rows]
    try:
        for schema in schemas:
            schema.validate(frame, lazy=True, inplace=True)
    except SchemaErrors as errors:
        fault = errors.failure_cases.iloc[0]
        if pd.isna(fault["index"]):
            raise InputError(f"{source}: {fault['check']}: {fault['failure_case']}.") from None
        column = f"{fault['column']} " if fault["schema_context"] == "Column" else ""
        rule = _BUILT_IN.get(fault["check"], fault["check"])
        raise InputError(
            f"{source}: {item} {frame['id'][fault['index']]} breaks a rule: {column}{rule}."
        ) from None


def one_of(values: Iterable[Any]) -> Rules:
    allowed = [str(value) for value in values]
    return {f"must be one of {', '.join(allowed)}": lambda column: column.isin(allowed)}


def lengths(column: Any) -> Ints:
    """Return the length of each list in a column of lists."""
    return np.asarray(_cells(column).value_lengths())


def lists(column: Any) -> list[np.ndarray]:
    """Return a column of lists as arrays, without copying each."""
    return np.split(_joined(column), np.cumsum(lengths(column))[:-1])


def _cells(column: Any) -> Any:
    cells = column if isinstance(column, pa.ChunkedArray) else pa.array(column)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _joined(column: Any) -> np.ndarray:
    return np.asarray(_cells(column).flatten())


def _finite(column: Any) -> Flags:
    faulty = np.flatnonzero(~np.isfinite(_joined(column)))
    owners = np.searchsorted(np.cumsum(lengths(column)), faulty, side="right")
    return ~np.isin(np.arange(len(column)), owners)


FINITE: Rules = {"must hold only finite values": _finite}
VARYING: Rules = {
    **FINITE,
    "must not be constant": lambda column: [(v[1:] != v[:-1]).any() for v in lists(column)],
}
WEIGHT: Rules = {
    "must be finite and not negative": lambda weight: weight.between(0, np.inf, inclusive="left")
}


def shard_name(number: int) -> str:
    return f"part-{number:06d}.parquet"


def shards(path: Path) -> list[Path]:
    return sorted(path.rglob("part-*.parquet")) if path.is_dir() else [path]


@dataclass(frozen=True)
class ShardFormat:
    """A kind of shard: a versioned Parquet file with one row an item, and a unique `id` in each.

    Its rules are checked whenever a shard is written or read.

    Parameters
    ----------
    key : str
        The name under which a file's metadata holds its format version.
    item : str
        What a row is called in an error, such as "pair".
    columns : dict
        The rules of each column but `id`. A rule maps its wording to a function from the column,
        a pandas Series of shape (rows,), to one truth value a row.
    rows : sequence of dict, optional
        Rules on the whole frame. Each mapping is asked only of frames that pass those before.
    version : int, default=1
        The version that is written, and the newest that is read.

    Examples
    --------
    >>> from pathlib import Path
    >>> from rcc import extend
    >>> rules = {"cm": {"must be positive": lambda cm: cm > 0}}
    >>> heights = extend.ShardFormat("my.heights", "plant", rules)
    >>> heights.write({"id": ["a", "b"], "cm": [31, 48]}, Path("heights.parquet"))
    >>> [table.to_pydict() for table in heights.read(Path("heights.parquet"))]
    [{'id': ['a', 'b'], 'cm': [31, 48]}]
    """

    key: str
    item: str
    columns: Mapping[str, Rules]
    rows: Sequence[Rules] = ()
    version: int = 1

    def check(self, table: pa.Table, source: str | Path) -> None:
        import pandas as pd

        frame = table.to_pandas(types_mapper=pd.ArrowDtype)
        validate(frame, self.columns, self.rows, self.item, source)

    def write(self, cells: Mapping[str, Any], path: Path, compression: str = "snappy") -> None:
        """Validate the columns, and write them as one shard.

        Parameters
        ----------
        cells : dict
            The values of `id` and of each other column, all of shape (rows,).
        path : Path
            The file. Its folder is made if need be.
        compression : str, default="snappy"
            One of Parquet's codecs.
        """
        table = pa.table(dict(cells), metadata={self.key: str(self.version)})
        self.check(table, path)
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(
            table, path, use_dictionary=False, compression=compression, write_statistics=False
        )

    def read(self, path: Path) -> Iterator[pa.Table]:
        """Yield each shard as an Arrow table, once it is validated.

        Parameters
        ----------
        path : Path
            One shard, or a folder with files named `part-*.parquet` under it.
        """
        if not (found := shards(path)):
            raise InputError(f"{path} holds no shard. Run `dvc repro` to make it.")
        for shard in found:
            table = self._read_versioned(shard)
            self.check(table, shard)
            yield table

    def recognises(self, path: str | Path) -> bool:
        try:
            found = shards(Path(path))
            # Looking into a pipe would use it up.
            is_file = bool(found) and found[0].is_file()
            return is_file and self.key.encode() in (pq.read_schema(found[0]).metadata or {})
        except (OSError, pa.ArrowException):
            return False

    def _read_versioned(self, path: Path) -> pa.Table:
        try:
            table = pq.ParquetFile(path).read()
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path} cannot be read: {error}") from None
        version = (table.schema.metadata or {}).get(self.key.encode(), b"")
        if not version.isdigit():
            raise InputError(f"{path} was not written by rcc-causal: it has no format version.")
        if int(version) > self.version:
            raise InputError(
                f"{path} has format version {int(version)}. Upgrade rcc-causal to read it."
            )
        return table
