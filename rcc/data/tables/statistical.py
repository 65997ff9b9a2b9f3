"""Stata, SPSS and SAS files, through ReadStat, with their value labels and missing codes."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rcc.data import limits
from rcc.data.cells.parse import without_sentinels
from rcc.data.cells.spelling import Spelling
from rcc.data.options import ReadOptions
from rcc.diagnostics import Code, quoted, remark
from rcc.errors import InputError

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


def format_of(data: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, data)), None)


def read_frame(data: bytes, options: ReadOptions) -> pd.DataFrame:
    import pyreadstat

    kind = format_of(data)
    read = getattr(pyreadstat, f"read_{kind}")
    settings: dict[str, Any] = {"encoding": options.encoding}
    if kind == "sav":
        settings["user_missing"] = True
    try:
        _, meta = read(io.BytesIO(data), metadataonly=True, **settings)
        limits.check_shape(meta.number_rows or 0, meta.number_columns)
        # Not every format states its number of rows.
        most_rows = min(limits.MAX_ROWS, limits.MAX_CELLS // max(meta.number_columns, 1))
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
