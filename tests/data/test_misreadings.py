"""Text that could pass for another table than the one that was meant."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rcc.data.columns import Kind
from rcc.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")

ROWS = "1.5,2\n3,4\n5,6\n7,9\n"


@pytest.mark.parametrize("closing", ['"big', 'big"', '"big" one'])
@pytest.mark.parametrize("between", [0, 1, 60])
@pytest.mark.parametrize("separator", [",", ", ", "\t"])
def test_stray_quotes_swallow_no_rows(read, closing, between, separator):
    content = 'x,y,z\n1,2,ok\n3,4,"big\n' + "5,6,ok\n" * between + f"7,8,{closing}\n9,1,ok\n"
    with pytest.raises(InputError, match="Line 3 opens a quotation mark"):
        read(content.replace(",", separator))


@pytest.mark.parametrize("note", ["two\nlines", "12 Elm St, Flat 4\nOslo, Norway", "a\nb\nc"])
def test_a_cell_may_hold_several_lines(read, note):
    table = read(f'x,note\n1,ok\n2,"{note}"\n3,ok\n')
    assert table.texts("note").to_pylist() == ["ok", note, "ok"]


@pytest.mark.parametrize("separator", ["\t", ";", "|", " ", ","])
def test_points_beside_whole_numbers_may_group_thousands(read, separator):
    content = "x,y\n786,81\n2.423,228\n1.780,248\n".replace(",", separator)
    with pytest.raises(InputError, match=r"line 3: '2\.423'.*--decimal"):
        read(content).column("x")
    assert_array_equal(read(content, decimal=",").column("x").values, [786, 2423, 1780])
    assert_array_equal(read(content, decimal=".").column("x").values, [786, 2.423, 1.78])


@pytest.mark.parametrize("form", ["01/21/{:02}", "21.01.{:02}", "21-Jan-{:02}"])
def test_two_digit_years_are_in_order_or_refused(read, form):
    def dates(years):
        return read("x,y\n" + "".join(form.format(year % 100) + ",1\n" for year in years))

    for years in (range(1950, 1976), range(1925, 2025), [1940, 1980]):
        with pytest.raises(InputError, match=r"either century.*four digits"):
            dates(years).column("x")
    for years in (range(1970, 2026), range(1930, 1960)):
        assert (np.diff(dates(years).column("x").values) > 0).all()


@pytest.mark.parametrize(
    ("amount", "zero"),
    [('" 4,660.00 "', " -   "), (" 46 ", " - "), ('"4,660.00"', "-"), ("$46", " $-   ")],
)
def test_an_accounting_zero_is_not_taken_for_missing(read, amount, zero):
    content = f"x,y\n{amount},1\n{zero},2\n{amount},3\n"
    with pytest.raises(InputError, match=r"line 3.*--na"):
        read(content).column("x")
    assert read(content, na=[zero.strip()]).pair("x", "y").dropped_rows == 1


@pytest.mark.parametrize("last", ["average", "Total", "mean"])
@pytest.mark.parametrize("ending", ["", "Sum,280\n"])
def test_the_last_category_is_no_total(read, last, ending):
    rows = "poor,1\n" * 40 + "good,2\n" * 40 + f"{last},4\n" * 40
    assert read("x,y\n" + rows + ending).rows == 120


@pytest.mark.parametrize(
    "lines",
    [
        'How old are you?,How happy are you?\n"{""ImportId"":""QID1""}","{""ImportId"":""Q2""}"\n',
        'Age,Mood\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n',
        "How old are you?,Happy?\n",
        "Age at the visit,Score from the questionnaire\n(years),(points)\n",
    ],
)
def test_a_survey_keeps_its_short_names(read, lines):
    table = read("x,y\n" + lines + ROWS)
    assert table.names == ["x", "y"]
    assert_array_equal(table.column("x").values, [1.5, 3, 5, 7])


@pytest.mark.parametrize("title", ["Our survey, spring 2024\n", "Survey, spring\n\n"])
def test_long_names_under_a_title_are_names(read, title):
    assert read(title + "Body mass (kg),Happy?\n" + ROWS).names == ["Body mass (kg)", "Happy?"]


@pytest.mark.parametrize(
    "labels",
    [
        ["1. White", "2. Black", "3. Asian", "4. Other"],
        ["1. < HS Grad", "2. HS Grad", "3. Some College"],
        ["1. Industrial", "2. Information"],
        ["0 no", "1 yes"],
        ["1st", "2nd", "3rd", "4th", "5th"],
    ],
)
def test_numbered_labels_are_categories(read, labels):
    column = read("x,y\n" + "".join(f"{label},1\n" for label in labels * 3)).column("x")
    assert column.kind is Kind.CATEGORICAL
    assert_array_equal(column.values, list(range(len(labels))) * 3)
