"""Every learner of the first release, trained and asked by that release's code, answers the same.

Never regenerate these samples: a difference means that users' stored models answer differently.
"""

import numpy as np
import pytest

import rcc
from rcc.data.columns import Column, Kind
from rcc.data.pairs import Pair
from rcc.models.store import bundled
from rcc.present.explanation.evidence import noise_form
from rcc.support.files import read_json
from tests.conftest import ROOT, need_torch

PINS = ROOT / "tests/formats/model-1"
ANSWERS = read_json(PINS / "answers.json")
RELEASED = read_json(PINS.parent / "interface-1.json")["learners"]
# Another CPU may round a feature's fourth decimal the other way.
TOLERANCE = 1e-3
# In the large bundled models that can also turn a branch of one tree among hundreds.
BUNDLED_TOLERANCE = 1e-2

with np.load(PINS / "inputs.npz") as stored:
    SERIES = list(stored["series"])
    # Two numeric columns, two with ties, and two of categories.
    COLUMNS = [
        Column(str(number), values, Kind.CATEGORICAL if number > 3 else Kind.NUMERIC)
        for number, values in enumerate(stored["table"].T)
    ]
    PAIRS = [
        Pair.from_columns([COLUMNS[x], COLUMNS[y]])
        for x, y in [(0, 1), (1, 2), (2, 3), (4, 1), (4, 5)]
    ]
    # It has more rows than most featurizers read.
    PAIRS.append(Pair(stored["long"].astype(float)))


def answers(model):
    if model.task == "graph":
        return model.relations(COLUMNS)[np.triu_indices(len(COLUMNS), 1)]
    return model.assess(SERIES if model.task == "arrow" else PAIRS).probabilities


@pytest.mark.parametrize("name", RELEASED)
def test_each_released_learner_has_a_pin_and_keeps_to_it(name, tmp_path):
    model, expected = rcc.load(PINS / name), ANSWERS["learners"][name]
    assert model.name == name
    if name in ("ncc", "cnn", "cnn_jarfo"):
        need_torch()
    np.testing.assert_allclose(answers(model), expected, atol=TOLERANCE, rtol=0)
    rcc.save(model, tmp_path)
    np.testing.assert_allclose(answers(rcc.load(tmp_path)), expected, atol=TOLERANCE, rtol=0)


@pytest.mark.parametrize("name", ANSWERS["untrained"])
def test_a_classic_score_is_as_released(name):
    expected = ANSWERS["untrained"][name]
    np.testing.assert_allclose(answers(rcc.load(name)), expected, atol=TOLERANCE, rtol=0)


@pytest.mark.parametrize(
    "name", sorted(ANSWERS["bundled"].keys() - {"graph", "hybrid", "marginals"})
)
def test_a_bundled_model_answers_as_released(name):
    expected = ANSWERS["bundled"][name]
    np.testing.assert_allclose(answers(bundled(name)), expected, atol=BUNDLED_TOLERANCE, rtol=0)


@pytest.mark.parametrize("name", ["hybrid", "graph"])
def test_a_bundled_model_that_has_learned_since(name):
    """Unlike the other pins, these are replaced whenever the bundled model is."""
    expected = read_json(PINS.parent / f"bundled-{name}.json")
    np.testing.assert_allclose(answers(bundled(name)), expected, atol=0.03, rtol=0)


def test_the_bundled_noise_forms_are_as_released():
    for pair, expected in zip([*PAIRS[:2], PAIRS[-1]], ANSWERS["noise_form"], strict=True):
        assert noise_form(*pair) == pytest.approx(expected, abs=BUNDLED_TOLERANCE)


@pytest.mark.parametrize("name", ["hybrid", "graph", "arrow"])
def test_the_sample_of_format_2(name):
    """These are the pins above, saved again by the first code that wrote format 2."""
    model = rcc.load(PINS.parent / "model-2" / name)
    np.testing.assert_allclose(answers(model), ANSWERS["learners"][name], atol=TOLERANCE, rtol=0)
