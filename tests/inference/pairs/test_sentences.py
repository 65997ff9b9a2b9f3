import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcc.data.relations import RELATIONS
from rcc.diagnostics import Code
from rcc.inference.pairs.judge import concluded
from rcc.inference.pairs.verdict import Verdict
from rcc.preparation.prepared import Context


def sentence(chances, doubt=None, threshold=0.7, order=0):
    known = dict(zip(RELATIONS, chances, strict=True))
    doubt = doubt and doubt.of(detail="just so.")
    blank = Verdict("1", "weight", "mpg", 398, 0)
    return concluded(blank, known, doubt, Context(known_order=order), threshold).sentence


@pytest.mark.parametrize(
    ("chances", "parts"),
    [
        ((0.59, 0.2, 0.21, 0), ["are linked", "leans towards weight causing mpg (59%", "--tier"]),
        ((0.26, 0.45, 0.29, 0), ["are linked", "slightly towards mpg causing weight", "--tier"]),
        ((0.2, 0.2, 0.6, 0), ["are linked", "a hidden cause of both (60%", "--adjust"]),
        ((0.2, 0.1, 0.1, 0.6), ["may be linked", "towards no link (60%", "More rows"]),
        ((0.698, 0.1, 0.202, 0), ["(just short of the 70% that a claim needs)"]),
    ],
)
def test_an_undecided_sentence_gives_the_link_the_leaning_and_a_next_step(chances, parts):
    assert [part for part in parts if part not in sentence(chances)] == []


@pytest.mark.parametrize("doubt", [None, Code.LINEAR_GAUSSIAN])
def test_tiers_are_not_advised_twice(doubt):
    assert "--tier" not in sentence((0.3, 0.3, 0.4, 0), doubt, order=1)


@pytest.mark.parametrize("doubt", [Code.TOO_FEW_INDEPENDENT_ROWS, Code.NO_CLEAR_DEPENDENCE])
def test_no_link_or_leaning_is_told_where_the_probabilities_mean_little(doubt):
    assert not re.search("linked|leans", sentence((0.95, 0.03, 0.02, 0), doubt))


@given(st.floats(0.51, 1), st.floats(1e-6, 0.02))
def test_a_figure_is_never_said_to_fall_short_of_itself(threshold, gap):
    best = threshold - gap
    figures = re.findall(r"[<>]?\d+%", sentence((best, 0, 1 - best, 0), threshold=threshold))
    assert len(figures) == len(set(figures))
