import gzip
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from rcc.data import sources
from rcc.data.tables import delimited
from rcc.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_merged_labels_hold_for_each_of_their_rows(read):
    rows = [[None, "abc"[i // 40], i / 4] for i in range(120)]
    book = workbook([], [None, "Report"], [None, "x", "y"], *rows)
    for cells in ("B2:C2", "B4:B43", "B44:B83", "B84:B123", "H200:H201"):
        book.active.merge_cells(cells)
    assert_array_equal(
        read(saved(book)).pair("x", "y").values, [[i // 40, i / 4] for i in range(120)]
    )


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(read, state):
    book = workbook(["old"], [1], [2])
    for row in (["new"], [3], [4]):
        (book["Shown"] if "Shown" in book else book.create_sheet("Shown")).append(row)
    book.active = 1
    book["Sheet"].sheet_state = state
    assert read(saved(book)).names == ["new"]
    assert read(saved(book), sheet="Sheet").names == ["old"]


@pytest.mark.parametrize("cell", ["BZ1048576", "XFD1048576", "XFD5000"])
def test_a_far_cell_is_refused_before_the_sheet_is_loaded(read, cell):
    book = workbook(["x", "y"], [1, 2], [3, 4])
    book.active[cell].number_format = "0.00"
    assert read(saved(book)).rows == 2
    book.active[cell] = " "
    with pytest.raises(InputError, match="stray cells"):
        read(saved(book))


@pytest.mark.parametrize("text_type", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
def test_repeated_text_in_parquet_counts_in_full(read, monkeypatch, text_type):
    notes = pa.array(["n" * 1000] * 999 + [None], text_type)
    pq.write_table(pa.table({"x": range(1000), "note": notes}), content := io.BytesIO())
    assert read(content.getvalue()).rows == 1000
    monkeypatch.setattr(sources, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match=r"limit of 0\.1 MB"):
        read(content.getvalue())


@pytest.mark.parametrize(
    ("separator", "step"), [(",", "decode"), ("\t", "decode"), (" ", "TextRows")]
)
def test_too_many_cells_are_refused_before_they_take_memory(read, monkeypatch, separator, step):
    monkeypatch.setattr(sources, "MAX_CELLS", 999)
    monkeypatch.delattr(delimited, step)
    with pytest.raises(InputError, match="1,000 cells"):
        read(gzip.compress(((separator.join("1" * 10) + "\n") * 101).encode()))
