import pytest

import rcc
from rcc.training.theory import curves
from rcc.training.theory.settings import Curves, Point


def test_accuracy_rises_with_the_pairs_and_the_rows():
    fixed = Point(pairs=100, rows=150, features=10)
    settings = Curves(
        pairs=[10, 100], rows=[10, 150], features=[1, 10], fixed=fixed, test_pairs=150
    )
    figures, picture, _ = curves.run(settings, seed=0)
    for axis in ("pairs", "rows"):
        for few, many in (curve.values() for curve in figures[axis].values()):
            assert few["accuracy"] < many["accuracy_interval"][0] < many["accuracy"]
    assert figures["pairs"]["rcc"]["100"] == figures["features"]["rcc"]["10"]
    assert figures["features"]["rcc"]["1"] != figures["features"]["rcc"]["10"]
    assert len(picture.axes) == 3


@pytest.mark.parametrize("name", ["rcc", "hybrid", "marginals"])
def test_the_learners_are_those_of_the_catalog(name):
    assert repr(curves.learner(name, features=1000, seed=0)) == repr(rcc.make_learner(name))
