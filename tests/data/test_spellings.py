"""Gaps, flags, dates and amounts as statistics packages, offices and other countries write them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rcc.data.columns import Kind
from rcc.data.tables.table import Table
from rcc.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")


@pytest.fixture
def table(read):
    def table(cells, **options):
        return read("x\ty\n" + "".join(f"{cell}\t1\n" for cell in cells), **options)

    return table


def codes(table):
    return [found.code for found in table.diagnostics]


def test_an_offices_gaps_and_flags(read):
    rows = [
        f"NR,R{n:02}\t{n}00 {'e' * (n % 7 == 4)}\t{n}50 {'bp' * (n == 9)}" for n in range(1, 61)
    ]
    for n in (7, 27, 47):
        rows[n] = f"NR,R{n}x\t: \t: c"
    table = read("unit,geo\\time\t2019 \t2020 \n" + "\n".join(rows))
    pair = table.pair("2019", "2020")
    assert pair.rows == 57
    assert_array_equal(pair[1] - pair[0], 50)
    assert {"removed_flags", "missing_marks"} <= set(codes(table))


@pytest.mark.parametrize("mark", [".", ".a", ".Z", "._", "..", "...", "…", ":", ": c", ":z"])
def test_missing_marks(table, mark):
    found = table([1.5, mark, 2, 3])
    assert_array_equal(found.column("x").values, [1.5, np.nan, 2, 3])
    assert codes(found) == ["missing_marks"]


@pytest.mark.parametrize("cell", ["12 k", "5 m", "3 b", "4 s", "7 d"])
def test_a_unit_among_bare_numbers_is_no_flag(table, cell):
    with pytest.raises(InputError, match=f"line 3: '{cell}'"):
        table([100, cell, 200, 300]).column("x")


def test_a_shared_magnitude_is_remarked(table):
    found = table(["12 k", "5 k"])
    assert_array_equal(found.column("x").values, [12, 5])
    assert codes(found) == ["unscaled_unit"]


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1'234.50", "12.25"], {}, [1234.5, 12.25]),
        (["CHF 1’234.50", "CHF 12.–"], {}, [1234.5, 12]),
        (["12,-", "1.234,50"], {}, [12, 1234.5]),
        (["1,23,456", "12,34,567.5"], {}, [123456, 1234567.5]),
        (["Rs. 1,23,456", "Rs. 12"], {}, [123456, 12]),
        (["R$ 1.234,56", "-R$ 2,00"], {}, [1234.56, -2]),
        (["HK$1,234.5", "HK$2"], {}, [1234.5, 2]),
        (["₺1.234,5", "₺2"], {}, [1234.5, 2]),
        (["kr 1 234,50", "kr 2,00"], {}, [1234.5, 2]),
        (["1 234,50 zł", "2,00 zł"], {}, [1234.5, 2]),
        (["12 345,6 руб.", "1,5 руб."], {}, [12345.6, 1.5]),
        (["12%", "7,5%"], {}, [12, 7.5]),
        (["1,234", "12"], {"thousands": ","}, [1234, 12]),
        (["1.234", "2.500"], {"thousands": "."}, [1234, 2500]),
        (["1,234", "12"], {"thousands": "space"}, [1.234, 12]),
    ],
)
def test_amounts(table, cells, options, values):
    assert_array_equal(table(cells, **options).column("x").values, values)


@pytest.mark.parametrize(
    ("cells", "options", "days"),
    [
        (["01JAN2020", "15feb2021"], {}, ["2020-01-01", "2021-02-15"]),
        (["01JAN20:10:30:00"], {}, ["2020-01-01 10:30"]),
        (["2020m1", "2020m12", "2021M02"], {}, ["2020-01", "2020-12", "2021-02"]),
        (["2020q1", "2020-Q3", "Q4 2020"], {}, ["2020-01", "2020-07", "2020-10"]),
        (["2020h2", "2021-S1"], {}, ["2020-07", "2021-01"]),
        (["2020-W05", "2020-W53", "2020w1"], {}, ["2020-01-27", "2020-12-28", "2019-12-30"]),
        (["31.12.99", "01.02.00"], {}, ["1999-12-31", "2000-02-01"]),
        (["20200131", "20200201"], {}, ["2020-01-31", "2020-02-01"]),
        (["21-03-15"], {"date_format": "%y-%m-%d"}, ["2021-03-15"]),
        (["21-03-15"], {"day_first": True}, ["2015-03-21"]),
        (["31012020", "01022020"], {"date_format": "%d%m%Y"}, ["2020-01-31", "2020-02-01"]),
        (["2020年1月3日"], {"date_format": ["%d%m%Y", "%Y年%m月%d日"]}, ["2020-01-03"]),
    ],
)
def test_dates(table, cells, options, days):
    found = table(cells, **options)
    assert found.column("x").is_date
    assert_array_equal(found.column("x").values, [pd.Timestamp(day).timestamp() for day in days])
    assert not found.column("y").is_date


def test_a_stated_format_reads_a_frames_whole_numbers_and_spares_its_amounts():
    frame = {"month": [202001, 202012, None], "pay": [202011, 135790, 246800]}
    found = Table.from_frame(frame, date_format="%Y%m")
    assert found.column("month").values[1] == pd.Timestamp("2020-12").timestamp()
    assert_array_equal(found.column("pay").values, frame["pay"])


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (["21-03-15", "21-03-16", "22-01-01"], "--date-format"),
        (["99/12/31", "98/11/30", "97/01/15"], "--date-format"),
        (["Mar 15", "Apr 01", "May 30"], "--date-format"),
        (["2020年1月3日", "2020年2月4日"], "--date-format"),
        (["3. März 2020", "4. Mai 2020", "5. Okt 2020"], "--date-format"),
        (["2020m1", "2020m2", "2020m13"], "--date-format"),
        (["1Q2020", "2Q2020"], "--date-format"),
        (["2020:01", "2020:02"], "--date-format"),
        (["2020 Jan", "2020 Feb"], "--date-format"),
        (["01/20", "12/21"], "--date-format"),
        (["20200131T101500", "20200201T101500"], "--date-format"),
        (["RM 1,234.50", "RM 12.00"], "plain numbers"),
        (["12.5 CR", "13.5 DR"], "plain numbers"),
        (["١٢٣", "٤٥"], "plain numbers"),
        (["1,234", "12"], "--thousands"),
        (["1.2K", "3.4M", "5B", "900", "2bn"], "--categorical"),
        (["$5", "€6", "£7", "¥8"], "--categorical"),
    ],
)
def test_what_is_ambiguous_is_refused(table, cells, advice):
    with pytest.raises(InputError, match=f"'x', line .*{advice}"):
        table(cells).column("x")
    assert table(cells, categorical="x").column("x").kind is Kind.CATEGORICAL


@pytest.mark.parametrize(
    "cells",
    [["$10-20", "$20-30"], ["<10k", "10k-20k"], ["E11.9", "I10.0"], ["Spring 2020", "Fall 2020"]],
)
def test_bands_and_codes_stay_categories(table, cells):
    assert table(cells).column("x").kind is Kind.CATEGORICAL


@pytest.mark.parametrize(
    "options",
    [
        {"date_format": "dd/mm/yy"},
        {"date_format": "%Q"},
        {"thousands": "x"},
        {"thousands": ",", "decimal": ","},
    ],
)
def test_a_faulty_format_is_refused(table, options):
    with pytest.raises(InputError, match=r"--(date-format|thousands) takes"):
        table([1, 2], **options)
