"""Files that are not text: workbooks, which hold cells, and formats that hold typed columns."""

import io
import re
import zipfile
from functools import cache
from json import JSONDecodeError
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data import limits
from rcc.data.cells.array_likes import as_pandas
from rcc.data.options import ReadOptions
from rcc.data.sources import Source, source_name
from rcc.data.tables import statistical
from rcc.data.tables.delimited import ROW_TYPE, TextRows
from rcc.diagnostics import Code, remark
from rcc.errors import InputError

_PARQUET, _FEATHER, _FEATHER_1 = b"PAR1\x15", b"ARROW1\0", b"FEA1"
_TEXT = re.compile("(large_)?(string|binary)")
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>(?!</)""")


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def holds_frame(data: bytes) -> bool:
    return data.startswith((_PARQUET, _FEATHER, _FEATHER_1)) or bool(statistical.format_of(data))


def read_frame(data: bytes, options: ReadOptions) -> pd.DataFrame:
    if statistical.format_of(data):
        return statistical.read_frame(data, options)
    name, read = (
        ("Parquet", _read_parquet) if data.startswith(_PARQUET) else ("Feather", _read_feather)
    )
    try:
        return as_pandas(read(data))
    except (pa.ArrowException, OSError, JSONDecodeError, KeyError) as error:
        raise InputError(f"The {name} data is damaged ({error}). Export it again.") from None


def _read_parquet(data: bytes) -> pa.Table:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data))
    meta = file.metadata
    limits.check_shape(meta.num_rows, meta.num_columns)
    groups = map(meta.row_group, range(meta.num_row_groups))
    limits.check_bytes(sum(group.total_byte_size for group in groups))
    # A text that is stored once may fill a million rows.
    texts = [field.name for field in file.schema_arrow if _TEXT.match(str(field.type))]
    coded = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(texts)
    chunks = (chunk for column in coded.columns for chunk in column.chunks)
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in chunks)
    limits.check_bytes(sum(pc.sum(size, min_count=0).as_py() for size in sizes))
    return file.read()


def _read_feather(data: bytes) -> pa.Table:
    from pyarrow import feather

    if data.startswith(_FEATHER_1):
        return feather.read_table(pa.BufferReader(data))
    # Batches may be compressed, so the limits are checked as they are unpacked.
    file, batches, rows, size = pa.ipc.open_file(data), [], 0, 0
    for batch in map(file.get_batch, range(file.num_record_batches)):
        limits.check_shape(rows := rows + batch.num_rows, batch.num_columns)
        limits.check_bytes(size := size + batch.nbytes)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema)


def read_sheet(data: bytes, sheet: str | None, path: Source) -> TextRows:
    """Read the named sheet, or the first visible one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if data.startswith(b"PK"):
            _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        for name in (shown or names) if sheet is None else [_sheet_name(sheet, names)]:
            if (chosen := book.get_sheet_by_name(name)).height > 1:
                break
        if sheet is None and len(names) > 1:
            remark(
                Code.ASSUMED_SHEET.of(sheet=chosen.name, sheets=", ".join(names)), source_name(path)
            )
        limits.check_shape(chosen.height - 1, chosen.width)
        rows, (top, left) = chosen.to_python(), chosen.start or (0, 0)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"It is no readable workbook ({error}). If it is a zip archive, unpack it; otherwise "
            "save it again as xlsx or CSV, without a password."
        ) from None
    for (first, column), (last, _) in chosen.merged_cell_ranges or []:
        # A cell that is merged downwards holds for each of its rows.
        if first >= top and 0 <= column - left < chosen.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    filled = np.flatnonzero([row.count("") < len(row) for row in rows])
    texts = [[_as_text(cell) for cell in rows[position]] for position in filled]
    return TextRows.of(pa.array(texts, ROW_TYPE), top + 1 + filled)


def _check_archive(archive: zipfile.ZipFile) -> None:
    """Calamine allocates every cell up to the farthest, and aborts the process if it cannot."""
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    for xml in map(archive.read, archive.namelist()):
        rows = columns = 0
        for cell in _FILLED_CELL.finditer(xml):
            rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
        if rows * columns > max(limits.MAX_SPARSE_CELLS, len(xml) / 10):
            raise InputError(
                f"A sheet reaches row {rows:,} and column {columns:,}, though few of its cells are "
                "filled. Delete the stray cells (Ctrl+End finds them), or save the table as CSV."
            )


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_name(sheet: str, names: list[str]) -> str:
    known = {str(n): name for n, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if str(sheet).casefold() not in known:
        raise InputError(f"There is no sheet {sheet!r}. Give --sheet one of {', '.join(names)}.")
    return known[str(sheet).casefold()]


def _as_text(cell: Any) -> str:
    if hasattr(cell, "total_seconds"):
        cell = cell.total_seconds()
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
