import csv
import io

import numpy as np
import pytest

from rcc.data.writing import as_csv, as_submission


def written(records):
    return list(csv.reader(io.StringIO(as_csv(records))))


@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " =a", "\ta"])
def test_text_is_never_a_formula(text):
    assert written([{text: text}]) == [[f"'{text}"], [f"'{text}"]]


def test_numbers_stay_numbers_and_gaps_stay_empty():
    records = [{"x": 'a,"b"\r=c', "score": np.float64(-0.5)}, {"score": np.nan, "reason": None}]
    assert written(records) == [["x", "score", "reason"], ['a,"b"\n=c', "-0.5", ""], ["", "", ""]]


def test_submission():
    text = as_submission(["v1", "v2", "v3"], [-0.25, None, np.nan])
    assert text == "SampleID,Target\nv1,-0.25\nv2,0.0\nv3,0.0\n"
