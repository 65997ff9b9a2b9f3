import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_array_equal

from rcc.data import sources
from rcc.data.columns import Kind
from rcc.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")

FRAME = pd.DataFrame({"region": [3, 1, 2, 1], "mood": [1, 4, 7, 5], "age": [30, 99, 41, 52]})
LABELS = {
    "region": {1: "north", 2: "south", 3: "east"},
    "mood": {1: "very bad", 7: "very good"},
    "age": {99: "Refused"},
}


@pytest.fixture
def saved(tmp_path):
    def saved(kind, frame=FRAME, **settings):
        getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "file", **settings)
        return (tmp_path / "file").read_bytes()

    return saved


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_value_labels(read, saved, kind):
    table = read(saved(kind, variable_value_labels=LABELS))
    assert table.column("region").kind is Kind.CATEGORICAL
    assert table.texts("region").to_pylist() == ["east", "north", "south", "north"]
    assert table.column("mood").kind is Kind.NUMERIC
    assert_array_equal(table.column("mood").values, FRAME.mood)
    assert_array_equal(table.column("age").values, [30, np.nan, 41, 52])
    assert [(d.code, d.columns) for d in table.diagnostics] == [("declared_missing", ("age",))]


def test_na_takes_a_labelled_code_or_its_label(read, saved):
    content = saved("sav", variable_value_labels=LABELS)
    for na in (3, "east"):
        assert np.isnan(read(content, na=[na]).column("region").values).tolist() == [1, 0, 0, 0]


def test_codes_that_share_a_label_stay_apart(read, saved):
    table = read(saved("sav", variable_value_labels={"region": {1: "a", 2: "a", 3: "b"}}))
    assert_array_equal(table.column("region").values, [2, 0, 1, 0])


def test_missing_codes_of_spss(read, saved):
    frame = FRAME.assign(word=["a", "zz", "b", None])
    ranges = {"age": [{"lo": 50, "hi": 99}, 30], "word": ["zz"]}
    table = read(saved("sav", frame, missing_ranges=ranges))
    assert_array_equal(table.column("age").values, [np.nan, np.nan, 41, np.nan])
    assert_array_equal(table.column("word").values, [0, np.nan, 1, np.nan])


def test_missing_codes_of_stata(read, saved):
    frame = pd.DataFrame({"age": [30, "a", 41]})
    table = read(saved("dta", frame, missing_user_values={"age": ["a"]}))
    assert_array_equal(table.column("age").values, [30, np.nan, 41])


@pytest.mark.parametrize("version", [114, 118])
@pytest.mark.parametrize("unit", ["td", "tc", "tm", "tq", "th"])
def test_dates_of_stata(read, tmp_path, unit, version):
    days = pd.to_datetime(["1955-07-01", "2020-01-01", None])
    frame = pd.DataFrame({"day": days})
    frame.to_stata(tmp_path / "t", convert_dates={"day": unit}, write_index=False, version=version)
    column = read((tmp_path / "t").read_bytes()).column("day")
    assert column.is_date
    assert_array_equal(column.values, [days[0].timestamp(), days[1].timestamp(), np.nan])


@pytest.mark.parametrize("kind", ["dta", "sav", "xport"])
def test_large_and_damaged_files_are_refused(read, saved, monkeypatch, kind):
    content = saved(kind)
    with pytest.raises(InputError, match="no readable"):
        read(content[:150])
    monkeypatch.setattr(sources, "MAX_CELLS", 8)
    with pytest.raises(InputError, match="the limit is 8"):
        read(content)
