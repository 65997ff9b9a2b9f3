"""One table with a known effect, saved in each of the ways that people save files."""

import csv
import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose

import rcc

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")

ROWS = 300


def confounded():
    """A unit of dose adds 2 to relief, and age raises both."""
    rng = np.random.default_rng(0)
    age, chance, noise = rng.standard_normal((3, ROWS))
    dose = age + chance
    amounts = {"age": 50 + 10 * age, "dose": dose, "relief": 2 * dose + 3 * age + noise}
    return (
        pd.DataFrame(amounts)
        .round(2)
        .assign(
            site=rng.choice(["Bern", "Genève", "Zug, Nord"], ROWS),
            seen=pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, ROWS), "D"),
        )
    )


TABLE = confounded()


def text(change=str, encoding="utf-8", **settings):
    return lambda path: path.write_bytes(
        change(TABLE.to_csv(index=False, **settings)).encode(encoding)
    )


FORMS = {
    "commas": text(),
    "tabs": text(sep="\t"),
    "bars": text(sep="|"),
    "spaces": text(sep=" "),
    "decimal commas": text(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "quoted decimal commas": text(decimal=","),
    "month first": text(date_format="%m/%d/%Y"),
    "dates of SAS": text(date_format="%d%b%Y"),
    "compact dates": text(date_format="%Y%m%d"),
    "byte order mark": text(encoding="utf-8-sig"),
    "UTF-16": text(encoding="utf-16", sep="\t"),
    "Windows": text(encoding="cp1252", lineterminator="\r\n"),
    "title rows": text(lambda saved: f"Trial of 2020\nExported by the clinic\n\n{saved}"),
    "empty rows": text(lambda saved: saved.replace("\n", "\n,,,,\n\n", 5)),
    "upper case": text(str.upper),
    "quoted": text(quoting=csv.QUOTE_ALL),
    "row numbers": TABLE.to_csv,
    "gzip": lambda path: path.write_bytes(gzip.compress(TABLE.to_csv(index=False).encode())),
    "xlsx": lambda path: TABLE.to_excel(path, index=False),
    "Parquet": TABLE.to_parquet,
    "Feather": TABLE.to_feather,
    "dta": lambda path: TABLE.astype({"site": "category"}).to_stata(
        path, write_index=False, version=118
    ),
    "sav": lambda path: pyreadstat.write_sav(TABLE, path),
    "zsav": lambda path: pyreadstat.write_sav(TABLE, path, compress=True),
    "xpt": lambda path: pyreadstat.write_xport(TABLE, path),
}


def effect_in(table):
    known = rcc.Knowledge(tiers=[["age", "site", "seen"], ["dose"], ["relief"]])
    return rcc.effect(table, "dose", "relief", knowledge=known).effect


@pytest.fixture(scope="module")
def effect():
    found = effect_in(TABLE)
    assert found == pytest.approx(2, abs=0.2)
    return found


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_columns_and_effect(tmp_path, effect, form):
    # The content tells the format, whatever the name says.
    FORMS[form](path := tmp_path / "table.xlsx")
    table, original = rcc.read_table(path), rcc.Table.from_frame(TABLE)
    for name in TABLE:
        found, expected = table.column(name), original.column(name)
        assert (found.kind, found.is_date) == (expected.kind, expected.is_date)
        assert_allclose(found.values, expected.values, rtol=1e-12)
    assert effect_in(path) == pytest.approx(effect, abs=0.01)
