"""CSV output that is safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from rcc.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_csv(records: Sequence[Mapping[str, Any]], stream: IO[str]) -> None:
    """Write one row a record, under every key that occurs. None and NaN are empty cells."""
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = ([record.get(name) for name in names] for record in records)
    if names:
        _write_rows([names, *rows], stream)


def write_submission(
    target: str | Path | IO[str], ids: Sequence[str], scores: Iterable[float | None]
) -> None:
    """Write ChaLearn's `SampleID,Target`. The format has no gaps, so a missing score is 0."""
    values = [0.0 if score is None or math.isnan(score) else float(score) for score in scores]
    if len(values) != len(ids):
        raise InputError(f"There are {len(ids):,} ids but {len(values):,} scores.")
    rows = [("SampleID", "Target"), *zip(ids, values, strict=True)]
    if not isinstance(target, str | Path):
        _write_rows(rows, target)
        return
    try:
        with Path(target).open("w", encoding="utf-8", newline="") as stream:
            _write_rows(rows, stream)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Choose another path.") from None


def _write_rows(rows: Iterable[Sequence[Any]], stream: IO[str]) -> None:
    csv.writer(stream, lineterminator="\n").writerows(
        [_inert(cell) for cell in row] for row in rows
    )


def _inert(cell: Any) -> Any:
    if isinstance(cell, str):
        # A bare carriage return would end the row, and start the next with the user's text.
        text = cell.replace("\r\n", "\n").replace("\r", "\n")
        risky = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\n"))
        return f"'{text}" if risky else text
    return None if isinstance(cell, float) and math.isnan(cell) else cell
