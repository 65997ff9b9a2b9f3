"""Files that are not text: workbooks, Parquet, Feather, and those of Stata, SPSS and SAS."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from functools import cache
from json import JSONDecodeError
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data import sources
from rcc.data.cells.array_likes import as_pandas
from rcc.data.cells.parse import without_sentinels
from rcc.data.cells.spelling import Spelling
from rcc.data.options import ReadOptions
from rcc.data.sources import Source, source_name
from rcc.data.tables.delimited import ROW_TYPE, TextRows
from rcc.diagnostics import Code, quoted, remark
from rcc.errors import InputError

_PARQUET, _FEATHER, _FEATHER_1 = b"PAR1\x15", b"ARROW1\0", b"FEA1"
_TEXT = re.compile("(large_)?(string|binary)")
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>(?!</)""")
# How each format begins. Before version 13, Stata wrote its release and the byte order.
_SIGNATURES = {
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sav": rb"\$FL[23]@",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
# Stata counts these periods from 1960, and ReadStat leaves the counts as they are.
_STATA_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
_NONRESPONSE = re.compile(
    r"(?i)\b(missing|refus(ed|al)|do(n.?| no)t know|unknown|no (answer|response)"
    r"|not (applicable|asked|answered|ascertained|stated)|inapplicable)\b|^(n/?a|dk|iap|niu)$"
)


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def holds_frame(data: bytes) -> bool:
    return data.startswith((_PARQUET, _FEATHER, _FEATHER_1)) or bool(statistical_format(data))


def read_frame(data: bytes, options: ReadOptions) -> pd.DataFrame:
    if statistical_format(data):
        return read_statistical(data, options)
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
    sources.check_shape(meta.num_rows, meta.num_columns)
    groups = map(meta.row_group, range(meta.num_row_groups))
    sources.check_bytes(sum(group.total_byte_size for group in groups))
    # A text that is stored once may fill a million rows.
    texts = [field.name for field in file.schema_arrow if _TEXT.match(str(field.type))]
    coded = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(texts)
    chunks = (chunk for column in coded.columns for chunk in column.chunks)
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in chunks)
    sources.check_bytes(sum(pc.sum(size, min_count=0).as_py() for size in sizes))
    return file.read()


def _read_feather(data: bytes) -> pa.Table:
    from pyarrow import feather

    if data.startswith(_FEATHER_1):
        return feather.read_table(pa.BufferReader(data))
    # Batches may be compressed, so the limits are checked as they are unpacked.
    file, batches, rows, size = pa.ipc.open_file(data), [], 0, 0
    for batch in map(file.get_batch, range(file.num_record_batches)):
        sources.check_shape(rows := rows + batch.num_rows, batch.num_columns)
        sources.check_bytes(size := size + batch.nbytes)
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
        sources.check_shape(chosen.height - 1, chosen.width)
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
    sources.check_bytes(sum(member.file_size for member in archive.infolist()))
    for xml in map(archive.read, archive.namelist()):
        rows = columns = 0
        for cell in _FILLED_CELL.finditer(xml):
            rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
        if rows * columns > max(sources.MAX_SPARSE_CELLS, len(xml) / 10):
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


def statistical_format(data: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, data)), None)


def read_statistical(data: bytes, options: ReadOptions) -> pd.DataFrame:
    import pyreadstat

    kind = statistical_format(data)
    read = getattr(pyreadstat, f"read_{kind}")
    settings: dict[str, Any] = {"encoding": options.encoding}
    if kind == "sav":
        settings["user_missing"] = True
    try:
        _, meta = read(io.BytesIO(data), metadataonly=True, **settings)
        sources.check_shape(meta.number_rows or 0, meta.number_columns)
        # Not every format states its number of rows.
        most_rows = min(sources.MAX_ROWS, sources.MAX_CELLS // max(meta.number_columns, 1))
        frame, meta = read(io.BytesIO(data), row_limit=most_rows + 1, **settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise InputError(
            f"It is no readable {kind} file ({error}). Save it again, or name its --encoding."
        ) from None
    for name in frame.columns:
        labels = meta.variable_value_labels.get(name, {})
        values = _without_missing(frame[name], meta.missing_ranges.get(name, ()), labels)
        if period := re.match(r"%-?t([wmqh])", meta.original_variable_types.get(name) or ""):
            values = _spelled_periods(values, period[1])
        frame[name] = _labelled(values, labels, options.spelling()) if labels else values
    return frame


def _without_missing(
    values: pd.Series, ranges: Sequence[Mapping[str, Any]], labels: Mapping[Any, str]
) -> pd.Series:
    """Blank the codes that are declared missing, and those among amounts that are labelled so."""
    missing = pd.Series(False, values.index)
    for declared in ranges:
        missing |= values.between(declared["lo"], declared["hi"])
    if not values[~missing].dropna().isin(labels).all():
        missing |= values.isin([code for code in labels if _NONRESPONSE.search(labels[code])])
    if missing.any():
        codes = quoted(labels.get(code, _code_text(code)) for code in values[missing].unique())
        remark(Code.DECLARED_MISSING.of(str(values.name), count=int(missing.sum()), codes=codes))
    return values.mask(missing)


def _labelled(values: pd.Series, labels: Mapping[Any, str], spelling: Spelling) -> pd.Series:
    """Codes that all have names are categories. A scale with names at its ends stays numeric."""
    if values.dtype.kind in "iuf":
        values = values.mask(np.isnan(without_sentinels(values.to_numpy(float), spelling)))
    codes = sorted(values.dropna().unique())
    names = [labels[code] for code in codes if labels.get(code, "") not in ("", _code_text(code))]
    if len(names) < len(codes):
        # More than a scale's two ends and its middle.
        if len(names) > 3 or len(names) == len(codes) - 1 > 2:
            remark(Code.PARTLY_LABELLED.of(str(values.name), named=len(names), count=len(codes)))
        return values
    if len(set(names)) < len(names):
        names = [f"{name} ({_code_text(code)})" for name, code in zip(names, codes, strict=True)]
    return values.astype(pd.CategoricalDtype(codes)).cat.rename_categories(names)


def _spelled_periods(counts: pd.Series, letter: str) -> pd.Series:
    def spelled(count: float) -> str:
        years, period = divmod(int(count), _STATA_PERIODS_A_YEAR[letter])
        return f"{1960 + years}{letter}{period + 1}"

    return counts.map(spelled, na_action="ignore")


def _code_text(code: Any) -> str:
    return str(code).removesuffix(".0")
