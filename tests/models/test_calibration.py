import numpy as np

from rcc.data.relations import MIRRORED_COLUMNS, RELATIONS
from rcc.models.classifiers.base import Calibration, to_logits, to_probabilities


def test_questions_and_relations_are_two_forms_of_one_answer():
    probabilities = np.array([[0.3, 0.1, 0.4, 0.2]])
    np.testing.assert_allclose(np.exp(to_logits(probabilities)), [[4, 1, 3]])
    np.testing.assert_allclose(to_probabilities(to_logits(probabilities)), probabilities)


def test_overconfidence_is_undone_and_symmetry_kept():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (20_000, 3))
    truth = to_probabilities(logits)
    labels = np.array(RELATIONS)[(rng.random((len(truth), 1)) > truth.cumsum(axis=1)).sum(axis=1)]
    boastful = to_probabilities(2 * logits + [1, -1, 0])
    calibration = Calibration().fit(boastful, labels, np.ones(len(labels)))
    mended = calibration.transform(boastful)
    assert np.abs(mended - truth).mean() < 0.01 < np.abs(boastful - truth).mean()
    mirrored = calibration.transform(boastful[:, MIRRORED_COLUMNS])
    np.testing.assert_allclose(mirrored[:, MIRRORED_COLUMNS], mended, atol=1e-12)
