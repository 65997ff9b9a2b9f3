"""Dates and clock times as seconds since 1970, or since midnight."""

from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rcc.data.cells.spelling import AmbiguousCellError, Spelling, matches, substitute
from rcc.support.arrays import Floats

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?)?{_MONTH}[-/ ]?(?:\d\d?(?:st|nd|rd|th)?,?[-/ ])?"
    r"\d{2,4}"
)
_CLOCK = (
    r"(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
MOMENT = rf"(?i)^{_WEEKDAY}(?P<day>{_DAY})?(?:(?:^|t|:|,? ){_CLOCK})?$"
_DOTTED_CLOCK = r"^([01]\d|2[0-3])\.([0-5]\d)\.([0-5]\d)$"

# 2020m1, 2020-Q1 and 2020-W05, as Stata, Eurostat and ISO 8601 write them.
_PERIOD = r"(?i)^(?P<year>(?:1[6-9]|2[01])\d\d)[-: ]?(?P<letter>[wmqhs])(?P<number>\d\d?)$"
_MONTHS_A_PERIOD = {"m": 1, "q": 3, "h": 6, "s": 6}
# What has the fields of a date, in a language or an order that is not read.
_FULL_YEAR = r"(19|20)\d\d"
_DATE_SHAPES = (
    rf"\d\d?\D{{3,17}}{_FULL_YEAR}",  # 3 de enero de 2020
    rf"{_FULL_YEAR}\D{{1,12}}\d\d?\D{{1,3}}\d\d?\D{{0,3}}",  # 2020年1月3日
    rf"{_FULL_YEAR}([^\da-z/-]{{1,3}}\d\d?\D?|[-/]\d{{3}})",  # 2020:01, 2020-032
    rf"{_FULL_YEAR}\D?{_MONTH}",  # 2020 Jan
    rf"\D{{0,3}}\d\d?\D{{1,2}}{_FULL_YEAR}",  # 1Q2020, KW 5/2020
    r"\d\d?[-/]\d\d?[-/](\d\d){1,2}|(0\d|1[0-2])/\d\d",  # 99/12/31, 01/20
    rf"\d\dq[1-4]|q[1-4]\D?\d\d|\d\d?-{_MONTH}|\d{{8}}t\d{{4,6}}z?",  # 20Q1, 20-Jan, 20200131T1015
)
DATE_LIKE = rf"(?i)^({'|'.join(_DATE_SHAPES)})([ t:_]\d\d?[-:.h]\d\d.*)?$"
_YEAR = 365.25 * 86_400  # seconds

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


def stated_dates(cells: pa.Array, formats: tuple[str, ...]) -> Floats:
    """Return each cell's value by the first of the user's formats that it fits, or else NaN."""
    texts, values = cells.to_pandas(), np.full(len(cells), np.nan)
    for date_format in formats:
        moments = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True)
        # Unless every digit is asked for, most amounts would pass for %Y%m%d.
        moments = moments.mask(texts.str.isdecimal() & (moments.dt.strftime(date_format) != texts))
        readings = seconds_since_1970(moments)
        if "%y" in date_format:
            _check_century(readings)
        values = np.where(np.isnan(values), readings, values)
    return values


def compact_dates(numbers: Floats) -> Floats | None:
    """Return the dates if every number is one, as 20200131 is. One amount in 27 passes for one."""
    lowest, highest = np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=0)
    if not 1900_01_01 <= lowest < highest <= 2099_12_31:
        return None
    texts = pd.Series(numbers).map("{:.15g}".format)
    dates = seconds_since_1970(pd.to_datetime(texts, format="%Y%m%d", errors="coerce"))
    return dates if (np.isnan(dates) == np.isnan(numbers)).all() else None


def read_dates(cells: pa.Array, spelling: Spelling) -> Floats:
    """Return each tidy cell's value, and NaN where it is no date or time."""
    # 18.00.00 is a time, since no day or month is zero.
    if matches(cells, _DOTTED_CLOCK).all() and matches(cells, r"00\.").any():
        cells = substitute(cells, _DOTTED_CLOCK, r"\1:\2:\3")
    values = _period_starts(cells)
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


def _period_starts(cells: pa.Array) -> Floats:
    cells = substitute(cells, r"(?i)^([qh]\d)[-/ ]?(\d{4})$", r"\2\1")
    values = np.full(len(cells), np.nan)
    found = np.flatnonzero(matches(cells, _PERIOD))
    for position, parts in zip(
        found, pc.extract_regex(cells.take(found), _PERIOD).to_pylist(), strict=True
    ):
        year, letter, number = int(parts["year"]), parts["letter"].lower(), int(parts["number"])
        with suppress(ValueError):
            if letter == "w":
                start = date.fromisocalendar(year, number, 1)
            else:
                start = date(year, (number - 1) * _MONTHS_A_PERIOD[letter] + 1, 1)
            values[position] = (start - date(1970, 1, 1)).total_seconds()
    return values


def _midnights(days: pa.Array, day_first: bool | None) -> Floats:
    words = substitute(pc.utf8_lower(days), r"(\d)(st|nd|rd|th)", r"\1")
    words = substitute(substitute(words, "([a-z]{3})[a-z]*", r" \1 "), "[-/., ]+", " ")
    texts = pc.utf8_trim_whitespace(words).to_pandas()
    by_day = _first_that_fits(texts, (*_CLEAR_FORMATS, "%d %m %Y", "%d %m %y"))
    by_month = _first_that_fits(texts, (*_CLEAR_FORMATS, "%m %d %Y", "%m %d %y"))
    if day_first is None:
        _check_year_last(days, texts, by_day, by_month)
        lead = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
        # Nobody writes the month first between points.
        doubtful = (np.abs(by_day - by_month) > 0) & ~matches(days, r"\.")
        if lead == 0 and doubtful.any():
            raise AmbiguousCellError(
                int(doubtful.argmax()),
                "could have the day or the month first, and no other date says which. "
                "Add --day-first or --month-first, or give --date-format.",
            )
        day_first = lead >= 0
    midnights = by_day if day_first else by_month
    _check_century(np.where(matches(days, r"\d{4}"), np.nan, midnights))
    # A time alone counts from midnight, unless the other cells have dates.
    return np.zeros(1) if days.to_pylist() == [""] else midnights


def _check_year_last(days: pa.Array, texts: pd.Series, *readings: Floats) -> None:
    """Refuse 21-03-15 and Mar 15 if the two digits that are taken for years could all be days."""
    if matches(days, r"\d{4}").all():
        return
    other = _first_that_fits(texts, ("%y %m %d",))
    other[~matches(days, r"^\d\d[-/.]\d\d[-/.]\d\d$")] = np.nan
    # Spreadsheets write a month as Mar-15, and people write a day as Mar 15.
    fits = ~np.isnan(other) | matches(days, r"^[A-Za-z]+\.? ([0-2]\d|3[01])$")
    if fits.any() and fits.sum() >= max((~np.isnan(reading)).sum() for reading in readings):
        raise AmbiguousCellError(
            int(fits.argmax()),
            "could end in a day or in a year. Give --date-format, such as %y-%m-%d or %d.%m.%y.",
        )


def _check_century(moments: Floats) -> None:
    """69 is read as 1969 and 68 as 2068, which is safe only if the dates keep well away from it."""
    years = np.sort(moments[~np.isnan(moments)]) / _YEAR
    if len(years) and np.ptp(years) + np.diff(years).max(initial=30) > 100:
        raise AmbiguousCellError(
            int(np.nanargmax(moments)),
            "could lie in either century. Write the years with four digits.",
        )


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
