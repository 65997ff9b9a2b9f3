"""Dates and clock times as seconds since 1970, or since midnight."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data.cells.spelling import AmbiguousCellError, Spelling, matches, substitute
from rcc.support.arrays import Floats

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|\d{4}[- ]?q[1-4]"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?)?{_MONTH}[-/ ]?(?:\d\d?(?:st|nd|rd|th)?,?[-/ ])?"
    r"\d{2,4}"
)
_CLOCK = (
    r"(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
MOMENT = rf"(?i)^{_WEEKDAY}(?P<day>{_DAY})?(?:(?:^|t|,? ){_CLOCK})?$"
_DOTTED_CLOCK = r"^([01]\d|2[0-3])\.([0-5]\d)\.([0-5]\d)$"

_CLEAR_FORMATS = (
    *("%Y %m %d", "%Y %m", "%m %Y"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%d %b %y", "%b %d %y", "%b %y"),
)


def seconds_since_1970(moments: pd.Series) -> Floats:
    naive = moments.dt.tz_convert(None) if moments.dt.tz else moments
    return np.asarray((naive.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def iso_dates(cells: pa.Array) -> Floats | None:
    """Return the values if every cell is an ISO 8601 date or time with no zone."""
    try:
        pc.cast(cells[:100], pa.timestamp("us"))
        ticks = pc.cast(pc.cast(cells, pa.timestamp("us")), pa.int64())
    except pa.ArrowInvalid:
        return None
    return np.asarray(ticks, dtype=np.float64) / 1e6


def read_dates(cells: pa.Array, spelling: Spelling) -> Floats:
    """Return each tidy cell's value, and NaN where it is no date or time."""
    # 18.00.00 is a time, since no day or month is zero.
    if matches(cells, _DOTTED_CLOCK).all() and matches(cells, r"00\.").any():
        cells = substitute(cells, _DOTTED_CLOCK, r"\1:\2:\3")
    values = np.full(len(cells), np.nan)
    if len(found := np.flatnonzero(matches(cells, MOMENT))) == 0:
        return values
    parts = pc.extract_regex(cells.take(found), MOMENT)
    days = parts.field("day").dictionary_encode()
    codes = np.asarray(days.indices)
    try:
        midnights = _midnights(days.dictionary, spelling.day_first)
    except AmbiguousCellError as error:
        error.position = int(found[np.argmax(codes == error.position)])
        raise
    values[found] = midnights[codes] + _seconds_since_midnight(parts)
    return values


def _midnights(days: pa.Array, day_first: bool | None) -> Floats:
    words = substitute(pc.utf8_lower(days), r"(\d)(st|nd|rd|th)", r"\1")
    for quarter in range(4):
        words = substitute(words, f"q{quarter + 1}$", f" {3 * quarter + 1}")
    words = substitute(substitute(words, "([a-z]{3})[a-z]*", r" \1 "), "[-/., ]+", " ")
    texts = pc.utf8_trim_whitespace(words).to_pandas()
    by_day = _first_that_fits(texts, (*_CLEAR_FORMATS, "%d %m %Y", "%d %m %y"))
    by_month = _first_that_fits(texts, (*_CLEAR_FORMATS, "%m %d %Y", "%m %d %y"))
    if day_first is None:
        lead = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
        # Nobody writes the month first between points.
        doubtful = (np.abs(by_day - by_month) > 0) & ~matches(days, r"\.")
        if lead == 0 and doubtful.any():
            raise AmbiguousCellError(
                int(doubtful.argmax()),
                "could have the day or the month first, and no other date says which. "
                "Add --day-first or --month-first.",
            )
        day_first = lead >= 0
    midnights = by_day if day_first else by_month
    short = ~matches(days, r"\d{4}") & ~np.isnan(midnights)
    years = np.sort(midnights[short]) / (365.25 * 86_400)
    # 69 is read as 1969 and 68 as 2068, which is safe only if the dates keep well away from there.
    if short.any() and np.ptp(years) + np.diff(years).max(initial=30) > 100:
        raise AmbiguousCellError(
            int(np.argmax(np.where(short, midnights, -np.inf))),
            "could lie in either century. Write the years with four digits.",
        )
    # A time alone counts from midnight, unless the other cells have dates.
    return np.zeros(1) if days.to_pylist() == [""] else midnights


def _first_that_fits(texts: pd.Series, formats: tuple[str, ...]) -> Floats:
    values = np.full(len(texts), np.nan)
    for date_format in formats:
        if (unread := np.isnan(values)).any():
            moments = pd.to_datetime(texts[unread], format=date_format, errors="coerce")
            values[unread] = seconds_since_1970(moments)
    return values


def _seconds_since_midnight(parts: pa.StructArray) -> Floats:
    def number(name: str) -> Floats:
        digits = parts.field(name)
        return np.asarray(pc.cast(pc.if_else(pc.equal(digits, ""), "0", digits), pa.float64()))

    half = parts.field("half")
    hour = number("hour")
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "[pP]"), hour)
    zone = 3600 * number("zone_hour") + 60 * np.copysign(number("zone_minute"), number("zone_hour"))
    return np.asarray(3600 * hour + 60 * number("minute") + number("second") - zone)
