import json
import sys

import numpy as np
import pytest

from rcc.errors import InputError
from rcc.training.theory import sine
from rcc.training.theory.settings import Sine
from rcc.training.theory.sine import NOISE, draw_corpus
from tests.conftest import need_torch


def test_the_labelled_effect_is_a_sine_of_the_cause():
    corpus, omegas = draw_corpus(np.random.default_rng(0), pairs=20, rows=1000)
    assert (corpus.labels == "forward").sum() == 10
    for pair, label, omega in zip(corpus.pairs, corpus.labels, omegas, strict=True):
        cause, effect = pair if label == "forward" else pair.swapped()
        waves = np.column_stack([np.sin(omega * cause), np.cos(omega * cause)])
        weights = np.linalg.lstsq(waves, effect)[0]
        assert 0.9 * NOISE[0] < np.std(effect - waves @ weights) < 1.1 * NOISE[1]
        assert abs(omega) < 0.3 or np.hypot(*weights) == pytest.approx(1, abs=0.1)


def test_an_embedding_that_knows_nothing_scores_as_a_coin():
    known, held_out = np.random.default_rng(0).normal(size=(2, 1000, 5))
    labels = np.resize(["forward", "backward"], 1000)
    hits = sine.neighbour_hits(known, labels, held_out, labels)
    assert hits.mean() == pytest.approx(0.5, abs=0.05)


def test_both_embeddings_separate_the_directions():
    need_torch()
    settings = Sine(pairs=300, test_pairs=80, rows=100, features=20, epochs=4)
    figures, picture, _ = sine.run(settings, seed=0)
    random, untrained, learned = (figures[name] for name in ("random", "untrained", "learned"))
    assert min(random["accuracy_interval"][0], learned["accuracy_interval"][0]) > 0.5
    assert learned != untrained
    assert figures["gain"] == pytest.approx(learned["accuracy"] - random["accuracy"])
    assert [len(axes.collections[0].get_offsets()) for axes in picture.axes] == [80] * 3
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures


def test_without_torch_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match="extra `neural`"):
        sine.run(Sine(), seed=0)
