"""The `theory` section of `params.yaml`."""

from itertools import pairwise
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, PositiveInt

from rcc.support.settings import Settings

Study = Literal["bounds", "curves", "sine"]
STUDIES = get_args(Study)


def _rising(sizes: list[int]) -> list[int]:
    if len(sizes) < 2 or any(small >= large for small, large in pairwise(sizes)):
        raise ValueError("give at least two sizes, each larger than the last")
    return sizes


def _distinct(studies: list[str]) -> list[str]:
    if len(set(studies)) < len(studies):
        raise ValueError("name each study once")
    return studies


Count = Annotated[int, Field(ge=10, le=1_000_000)]
Counts = Annotated[list[Count], AfterValidator(_rising)]
Sizes = Annotated[list[PositiveInt], AfterValidator(_rising)]


class Bounds(Settings):
    """Theorem 1 is measured at each of `rows`, and lemma 1 at each of `features`."""

    rows: Sizes = Field(default=[10, 30, 100, 300, 1000, 3000])
    features: Sizes = Field(default=[12, 30, 120, 300, 1200, 3000])
    repeats: int = Field(default=200, ge=10)
    delta: float = Field(default=0.05, gt=0, lt=1)


class Point(Settings):
    pairs: Count = 1000
    rows: Count = 300
    features: PositiveInt = 100


class Curves(Settings):
    """Each list gives a curve, along which the other two sizes stay at `fixed`."""

    pairs: Counts = Field(default=[30, 100, 300, 1000, 3000])
    rows: Counts = Field(default=[30, 100, 300, 1000, 3000])
    features: Sizes = Field(default=[3, 10, 30, 100, 300, 1000])
    fixed: Point = Point()
    test_pairs: Count = 2000


class Sine(Settings):
    """`features` is of each random block; `width` is the size of the learned embedding."""

    pairs: Count = 4000
    test_pairs: Count = 2000
    rows: Count = 500
    features: PositiveInt = 100
    width: int = Field(default=20, ge=2)
    epochs: PositiveInt = 40


class Theory(Settings):
    studies: Annotated[list[Study], AfterValidator(_distinct)] = Field(default_factory=list)
    bounds: Bounds = Bounds()
    curves: Curves = Curves()
    sine: Sine = Sine()
