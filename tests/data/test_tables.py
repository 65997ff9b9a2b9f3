import gzip
import io
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from rcc.data import sources
from rcc.data.columns import Kind
from rcc.data.tables.table import Table, read_table
from rcc.errors import InputError, InputWarning

pytestmark = pytest.mark.filterwarnings("ignore::rcc.errors.InputWarning")

VALUES = [[1200.5, -2], [30.25, 4], [7, 6.5], [8.5, 1]]
BODY = "1200.5,-2\n30.25,4\n7,6.5\n8.5,1\n"
CLEAN = "höhe,temp\n" + BODY
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ALIGNED = "  1200.5   -2\n   30.25\t4 \n 7   6.5\n8.5 1\n"


SAVED_AS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands spaces": GERMAN.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "aligned": "höhe temp\n" + ALIGNED,
    "numpy header": "# höhe temp\n" + ALIGNED,
    "markdown": "|höhe|temp|\n|---|---|\n" + "".join(f"| {a} | {b} |\n" for a, b in VALUES),
    "R row names": '"höhe" "temp"\n'
    + "".join(f'"{i}" {a} {b}\n' for i, (a, b) in enumerate(VALUES, 1)),
    "space after comma": CLEAN.replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,\n,,\n",
    "sep line": "sep=;\n" + GERMAN,
    "title": "Survey of 2024,\n,\n" + CLEAN,
    "title with a comma": "Survey, spring\n\n" + GERMAN,
    "export details": "Exported,2024-01-01\nRows,4\n\n" + CLEAN,
    "comments": "# Source: here\n" + CLEAN + "# end\n",
    "units": "höhe,temp\nm,°C\n" + BODY,
    "total": CLEAN + "Total,9.5\n",
    "footnote": CLEAN + "\nSource: our own survey\n",
    "stacked": CLEAN.replace("7,", "\nSecond site\nhöhe,temp\n7,"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_values(read, content):
    pair = read(content).pair("HÖHE", "temp")
    assert_array_equal(pair.values, VALUES)
    assert (pair.names, pair.dropped_rows) == (("höhe", "temp"), 0)


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        ALIGNED,
        "My survey\n" + BODY,
        "My own survey data\n" + ALIGNED,
        GERMAN.split("\n", 1)[1],
    ],
)
def test_a_headerless_file_keeps_its_first_row(read, content):
    table = read(content)
    assert table.names == ["1", "2"]
    assert_array_equal(table.pair("1", "2").values, VALUES)


@pytest.mark.parametrize(
    ("content", "options", "names", "rows"),
    [
        ("0,1\n" + "0.5,1.5\n" * 4, {}, ["0", "1"], 4),
        ("0,1\n" + BODY, {"header": False}, ["1", "2"], 5),
        ("0,1\n1,0\n1,1\n0,0\n", {}, ["1", "2"], 4),
        ("5,9\n" + BODY, {"header": True}, ["5", "9"], 4),
        ("land,2019,2020\na,1,2\nb,3,4\nc,5,6\n", {}, ["land", "2019", "2020"], 3),
        ("NA,3\n" + BODY, {}, ["1", "2"], 5),
        ("x,y\nNA,NA\n" + BODY, {}, ["x", "y"], 5),
        ("m,s\n" + BODY, {}, ["m", "s"], 4),
        ("sex,smokes\nm,no\nf,yes\nm,yes\n", {}, ["sex", "smokes"], 3),
        ("f,no\nm,no\nf,yes\nm,yes\n", {}, ["1", "2"], 4),
        ("level\n1\n2\n", {}, ["level"], 2),
        ("water level\n1\n2\n", {}, ["water level"], 2),
        ("level\n1,5\n2,5\n", {"separator": ";"}, ["level"], 2),
        ("x,y\n1,2\n", {}, ["x", "y"], 1),
        ('x,"long\nname"\n1,2\n3,4\n', {}, ["x", "long name"], 2),
        ("x,tags\n1,a;b\n2,c;d\n3,e;f\n", {}, ["x", "tags"], 3),
        ("x,y,note\n1,2\n3,4,odd\n5,6\n7,8\n9,1\n", {}, ["x", "y", "note"], 5),
        ("rating,y\n" + "good,1\naverage,2\n" * 5, {}, ["rating", "y"], 10),
        ("city,y\na,1\nb,2\nc,3\nTotal,6\n", {}, ["city", "y"], 3),
        ("city,y\na,1\nb,2\nc,3\nMean,2\nSD,1\n", {}, ["city", "y"], 3),
        ("state,y\nRI,1\nSC,2\nSD,3\n", {}, ["state", "y"], 3),
        ("city,y\nOslo,oops\nRome,4\nOslo,6\nRome,8\n", {}, ["city", "y"], 4),
        ("x,y\n" + "1,2\n3,4\n" * 6 + "24,36\n", {}, ["x", "y"], 12),
    ],
)
def test_header_and_rows(read, content, options, names, rows):
    table = read(content, **options)
    assert (table.names, table.rows) == (names, rows)


def test_what_is_skipped_is_told(read):
    with pytest.warns(InputWarning) as told:
        read("Report\n" + CLEAN + "Total,9.5\n")
    assert "line 1 ('Report')" in str(told[0].message)
    assert "total: line 7" in str(told[1].message)
    with warnings.catch_warnings(action="error"):
        read(CLEAN).pair("1", "2")


def test_incomplete_rows_are_dropped_and_counted(read):
    pair = read(
        "x;y\n1,5;2\n?;3\n4;-200,0\ninf;1\n5;#DIV/0!\n6;gone\n7;8\n", na=[-200, "GONE"]
    ).pair("x", "y")
    assert_array_equal(pair.values, [[1.5, 2], [7, 8]])
    assert pair.dropped_rows == 5


def test_a_short_row_never_shifts_into_other_columns(read):
    pair = read("x,y,z\n1,2,3\n5,6\n7,8,9\n2,3,4\n").pair("x", "y")
    assert_array_equal(pair.values, [[1, 2], [7, 8], [2, 3]])
    assert pair.dropped_rows == 1


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('x,y\n"1,234",1\n"2,500",2\n', {"decimal": "."}, [1234, 2500]),
        ('x,y\n"1,234",1\n"2,500",2\n', {"decimal": ","}, [1.234, 2.5]),
        ('x,y\n"1,234",1.5\n"2,500",2\n', {}, [1234, 2500]),
        ("x;y\n1.234;1,5\n2.500;2\n", {}, [1234, 2500]),
        ("x,y\n1.234,1\n2.500,2\n", {}, [1.234, 2.5]),
        ("x,y\n02/01/1970,1\n", {"day_first": True}, [86_400]),
        ("x,y\n01/02/1970,1\n", {"day_first": False}, [86_400]),
        ("x;y\n18.00.00;1\n01.30.00;2\n", {}, [64_800, 5400]),
        ("x,y\n1e300,1\n1e-300,2\n", {}, [1e300, 1e-300]),
        ("x,y\n7,1\n3,2\n", {"categorical": ["X"]}, [1, 0]),
    ],
)
def test_two_readings_are_settled_by_the_file_or_an_option(read, content, options, expected):
    assert_array_equal(read(content, **options).column("x").values, expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n,,\n", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n\nabout 3,4\n5,6\n", "'x', line 4: 'about 3'.*--na"),
        ('x,y\n"1,234",1\n"2,500",2\n', "line 2.*--decimal"),
        ("x;y\n1.234;1\n2.500;2\n", "line 2.*--decimal"),
        ("x,y\n01/02/2024,1\n03/04/2024,2\n", "line 2.*--day-first"),
        ("x,y\n1,5,2,5\n3,5,4,5\n6,1,7,2\n", "both the separator and the decimal"),
        ("x,y,,\n1,5,2,5\n3,5,4,5\n6,1,7,2\n", "both the separator and the decimal"),
        ("x,y\n1,5,2\n3,5,4\n6,1,7\n", "both the separator and the decimal"),
        ("x\n1,5\n2,5\n3,5\n", "both the separator and the decimal"),
        ("x,y\n1,2\n3,4,5\n6,7\n8,9\n", "Line 3 has 3 cells"),
        ('x,y\n1,2\n3,"4\n5,6\n', "Line 3 opens a quotation mark"),
        ('[{"x": 1, "y": 2}]', "JSON"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip data is damaged"),
        (b"PK\x03\x04 and no more", "no readable workbook"),
        (b"PAR1\x15 and no more", "Parquet data is damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4 + b"\0", "not text"),
        ("xs,y\n1,2\n", "no column 'x'. Did you mean 'xs'"),
        ("a,b\n1,2\n", "The columns are 'a', 'b'"),
        ("x,x,y\n1,2,3\n", "Ask for 'x#1' or 'x#2'"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read(content).column("x")


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        read_table(tmp_path / "absent")
    with pytest.raises(InputError, match="directory"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("BYTES", 500, "MB"), ("ROWS", 99, "rows"), ("COLUMNS", 1, "columns"), ("CELLS", 99, "cells")],
)
def test_limits_hold_after_gunzip(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(sources, f"MAX_{limit}", value)
    with pytest.raises(InputError, match=message):
        read(gzip.compress((CLEAN + BODY * 50).encode()))


def test_duplicate_names_matter_only_when_asked_for(read):
    table = read("x,x,y\n1,2,3\n4,5,6\n")
    assert_array_equal(table.pair("x#2", "y").values, [[2, 3], [5, 6]])
    with pytest.raises(InputError, match="Name two columns"):
        table.pair("y", "3")


def test_usable_columns_leave_out_what_is_no_variable(read):
    rows = [
        f"{i},{900 - 7 * i},note {i},5,,{i % 7},{i % 7},{'ab'[i % 2]},{i or '?!'}"
        for i in range(30)
    ]
    table = read(",user_id,text,five,void,x,twin,group,dirty\n" + "\n".join(rows))
    usable, skipped = table.usable_columns()
    assert [column.name for column in usable] == ["x", "twin", "group"]
    assert list(skipped) == ["1", "user_id", "text", "five", "void", "dirty"]
    assert "line 2: '?!'" in skipped["dirty"]
    assert "'five' is constant" in table.pair("x", "five").defect()
    with pytest.warns(InputWarning, match="'user_id'.*identifier"):
        table.pair("user_id", "x")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("1,5\n2,3\n3,9\n", ["1", "2"]),
        ("1,5,2\n2,3,7\n3,9,1\n", ["2", "3"]),
        ("day,a,b\n1,5,2\n2,3,7\n3,9,1\n", ["day", "a", "b"]),
        ("patient,a,b\n1,5,2\n2,3,7\n3,9,1\n", ["a", "b"]),
    ],
)
def test_a_count_is_a_variable_unless_it_only_numbers_the_rows(read, content, names):
    assert [column.name for column in read(content).usable_columns()[0]] == names


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert_array_equal(read_table("-").pair("1", "2").values, VALUES)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv", "frame"])
def test_every_format_gives_the_same_columns(tmp_path, suffix):
    days = pd.to_datetime(["1970-01-02 00:00", "1970-01-03 12:00", None])
    frame = pd.DataFrame(
        {"n": [1.234, -200, 2.5], "day": days, "ok": [True, False, True], "s": ["b", None, "a"]}
    )
    path = tmp_path / f"table.{suffix}"
    if suffix == "frame":
        table = Table.from_frame(frame, na=[-200])
    else:
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
        table = read_table(path, na=[-200])
    columns = [table.column(name) for name in table.names]
    expected = [[1.234, np.nan, 2.5], [86_400, 216_000, np.nan], [1, 0, 1], [1, np.nan, 0]]
    assert_array_equal([column.values for column in columns], expected)
    assert [column.kind for column in columns] == [Kind.NUMERIC] * 2 + [Kind.CATEGORICAL] * 2
    assert frame["n"][1] == -200


def test_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"a": [1, 2]}).to_excel(book, sheet_name="First", index=False)
        frame = pd.DataFrame({"x": [1, 2, 3], "y": [4, "oops", 5]})
        frame.to_excel(book, sheet_name="Second", index=False, startrow=3, startcol=2)
    with pytest.warns(InputWarning, match="--sheet"):
        assert read_table(path).names == ["a"]
    with pytest.raises(InputError, match="line 6: 'oops'"):
        read_table(path, sheet="second").column("y")
    with pytest.raises(InputError, match="one of First, Second"):
        read_table(path, sheet="Third")


def test_frames_of_other_shapes():
    assert Table.from_frame(np.array(VALUES)).names == ["1", "2"]
    assert Table.from_frame(pd.DataFrame(VALUES)).column(0).values[0] == 1200.5
    with pytest.raises(InputError, match="equal length"):
        Table.from_frame({"x": [1, 2], "y": [1]})


def test_750_000_mixed_rows(read):
    block = "".join(
        f"{i / 8},{'abc'[i % 3]},2024-01-{i % 28 + 1:02},{i or 'NA'}\n" for i in range(750)
    )
    table = read("x,group,day,count\n" + block * 1000)
    assert len(table.usable_columns()[0]) == 4
    pair = table.pair("count", "group")
    assert (pair.rows, pair.dropped_rows) == (749_000, 1000)
    assert_array_equal(pair[1], pair[0] % 3)


def test_reading_loads_no_heavy_library(tmp_path):
    (tmp_path / "t.csv").write_text(BODY)
    code = (
        "import sys; from rcc.data.collections import reading; from rcc.data.tables import table;"
        "reading.is_collection(sys.argv[1]); table.read_table(sys.argv[1]).usable_columns();"
        "print({'pandera', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.csv"], text=True)
    assert output.strip() == "set()"


@given(
    rows=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), max_size=8),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|."]),
    header=st.booleans(),
)
@example(rows=[(12.5, 170.3), (0.0, 100.0)], dialect=" ,", header=False)
def test_floats_survive_every_dialect(read, rows, dialect, header):
    separator, decimal = dialect
    rows = [*rows, (0.25, -1.5)]
    lines = [separator.join(repr(value).replace(".", decimal) for value in row) for row in rows]
    table = read("\n".join([f"x{separator}y"] * header + lines))
    assert_array_equal(table.pair("1", "2").values, rows)


@given(
    st.lists(
        st.sampled_from([*'12,;\t \n"#x.-', "\n", "Total", "1/2/2024", "NA", "é"]), max_size=40
    )
)
def test_any_text_is_read_or_refused(read, pieces):
    try:
        table = read("".join(pieces))
    except InputError:
        return
    assert all(len(column.values) == table.rows for column in table.usable_columns()[0])


@pytest.mark.parametrize(
    ("file", "columns", "rows", "first"),
    [
        ("as-saved/AirQualityUCI.csv", ("T", "RH"), 9357, [13.6, 48.9]),
        ("as-saved/GLB.Ts+dSST.csv", ("Year", "Jan"), 138, [1880, -0.31]),
        ("as-saved/Algerian_forest_fires_dataset_UPDATE.csv", ("RH", "DC"), 243, [57, 7.6]),
        ("tables/auto-mpg.data", ("4", "1"), 392, [130, 18]),
    ],
)
def test_public_tables(public_data, file, columns, rows, first):
    pair = read_table(public_data / file).pair(*columns)
    assert (pair.rows, pair.values[0].tolist()) == (rows, first)


def test_public_sentinels_and_broken_commas(public_data):
    folder = public_data / "as-saved"
    assert read_table(folder / "AirQualityUCI.csv", na=["-200"]).pair("T", "RH").rows == 8991
    with pytest.raises(InputError, match="both the separator and the decimal"):
        read_table(folder / "AirQualityUCI_broken_commas.csv")
