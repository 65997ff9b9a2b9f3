"""The features of several learners, side by side."""

from typing import Any, Self

import numpy as np

from rcc import catalog
from rcc.data.pairs import as_pairs
from rcc.errors import InputError
from rcc.models.features.base import BothWaysFeaturizer
from rcc.support.arrays import Matrix, Texts
from rcc.support.ranges import SeedOrGenerator

SEPARATOR = "/"


class MemberFeatures(BothWaysFeaturizer):
    """`members` joins learners' names with `+`. A column is named `member/feature`."""

    fit_pairs = 2000

    def __init__(
        self, members: str = "hybrid+jarfo+anm+igci", random_state: SeedOrGenerator = 0
    ) -> None:
        self.members = members
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        names = [name.strip() for name in self.members.split("+")]
        if any(catalog.recipe(name).featurizer == "members" for name in names):
            raise InputError(
                f"The members {self.members!r} include a stack. List its members instead."
            )
        pairs = as_pairs(X)
        self.featurizers_ = {
            name: catalog.make_featurizer(name, random_state=self.random_state).fit(pairs, y)
            for name in names
        }
        return self

    def pair_columns(self) -> int | None:
        return next(filter(None, (f.pair_columns() for f in self.featurizers_.values())), None)

    def transform_both(self, X: Any) -> tuple[Matrix, Matrix]:
        pairs = as_pairs(X)
        forward, mirrored = zip(
            *(f.transform_both(pairs) for f in self.featurizers_.values()), strict=True
        )
        return np.hstack(forward), np.hstack(mirrored)

    def get_feature_names_out(self, input_features: Any = None) -> Texts:
        return np.array(
            [
                f"{member}{SEPARATOR}{name}"
                for member, featurizer in self.featurizers_.items()
                for name in featurizer.get_feature_names_out()
            ]
        )
