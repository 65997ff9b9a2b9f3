import numpy as np
import pytest

from rcc.training.evaluation import Outcomes, real_figures

FORWARD, BACKWARD, CONFOUNDED = [0.8, 0.1, 0.1, 0], [0.1, 0.8, 0.1, 0], [0.1, 0.1, 0.8, 0]


def test_the_measures_weigh_families_equally():
    families, strata, labels, answers, claims = zip(
        ("a", "ordered", "forward", FORWARD, "forward"),
        ("a", "ordered", "forward", FORWARD, "forward"),
        ("a", "mechanism", "forward", BACKWARD, "undecided"),
        ("b", "mechanism", "backward", BACKWARD, "backward"),
        ("b", "confounded", "confounded", CONFOUNDED, "confounded"),
        ("c", "confounded", "confounded", FORWARD, "forward"),
        strict=True,
    )
    known = np.array(labels), np.ones(6), np.array(families)
    outcomes, control = (
        Outcomes(np.array(answers), *known),
        Outcomes(np.array([FORWARD] * 6), *known),
    )
    parts = {"sources": {"first": known[2] == "a", "rest": known[2] != "a"}}
    figures = real_figures(outcomes, control, np.array(strata), np.array(claims), parts)
    expected = {
        "accuracy": (2 / 3 + 1) / 2,
        "marginals_only": 1 / 2,
        "gain": 1 / 3,
        "confounding_auc": 3 / 4,
        "claimed": (2 / 3 + 1) / 2,
        "claims_right": (2 / 3 + 1) / (2 / 3 + 2),
        "confounded_directed": 1 / 2,
        "confounding_claims_right": 1,
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    assert figures["strata"]["mechanism"]["accuracy"] == 0.5
    first, rest = figures["sources"].values()
    assert (first["claims_right"], first["claimed"]) == pytest.approx((1, 2 / 3))
    assert (rest["claims_right"], rest["effective_claims"]) == pytest.approx((1 / 2, 2))
    assert figures["balanced"]["accuracy"] == 0.75
    # Two families can only be drawn as a and a, a and b, or b and b.
    assert figures["accuracy_interval"] == pytest.approx([2 / 3, 1])
