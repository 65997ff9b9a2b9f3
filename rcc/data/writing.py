"""CSV output that is safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_csv(records: Iterable[Mapping[str, Any]]) -> str:
    """Give one row a record, under every key that occurs. None and NaN are empty cells."""
    records, stream = list(records), io.StringIO()
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = [names, *(map(record.get, names) for record in records)] if names else []
    csv.writer(stream, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return stream.getvalue()


def as_submission(ids: Sequence[str], scores: Sequence[float | None]) -> str:
    """Give ChaLearn's `SampleID,Target`. The format has no gaps, so a missing score is 0."""
    values = [0.0 if score is None or math.isnan(score) else float(score) for score in scores]
    return as_csv({"SampleID": id, "Target": value} for id, value in zip(ids, values, strict=True))


def _inert(cell: Any) -> Any:
    if isinstance(cell, str):
        # A bare carriage return would end the row, and start the next with the user's text.
        text = cell.replace("\r\n", "\n").replace("\r", "\n")
        risky = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\n"))
        return f"'{text}" if risky else text
    return None if isinstance(cell, float) and math.isnan(cell) else cell
