import csv
import io

import numpy as np
import pytest

from rcc.data.writing import write_csv, write_submission
from rcc.errors import InputError


def written(records):
    stream = io.StringIO()
    write_csv(records, stream)
    return list(csv.reader(io.StringIO(stream.getvalue())))


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " =a", "\ta"])
def test_text_is_never_a_formula(text):
    assert written([{text: text}]) == [[f"'{text}"], [f"'{text}"]]


def test_numbers_stay_numbers_and_gaps_stay_empty():
    records = [{"x": 'a,"b"\r=c', "score": np.float64(-0.5)}, {"score": np.nan, "reason": None}]
    assert written(records) == [["x", "score", "reason"], ['a,"b"\n=c', "-0.5", ""], ["", "", ""]]


def test_submission(tmp_path):
    write_submission(tmp_path / "out.csv", ["v1", "v2", "v3"], [-0.25, None, np.nan])
    assert (tmp_path / "out.csv").read_text() == "SampleID,Target\nv1,-0.25\nv2,0.0\nv3,0.0\n"
    with pytest.raises(InputError, match="Cannot write"):
        write_submission(tmp_path / "absent" / "out.csv", ["v1"], [1])
