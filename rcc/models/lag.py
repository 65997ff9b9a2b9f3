"""A model of the four relations between two series."""

import numpy as np

from rcc.data.corpus import Embedded
from rcc.data.shards.lags import Recording
from rcc.models.base import Model
from rcc.models.features.base import Featurizer
from rcc.models.features.lag import Description
from rcc.support.arrays import Floats


class LagModel(Model):
    """Ask it through `judge_timed`, which orders the rows and says when not to trust it."""

    task = "lag"

    def weigh(self, description: Description) -> Floats:
        """Return the probabilities of forward, backward, confounded and independent."""
        forward, mirrored = description.features()
        return self.answer_embedded(forward[None], mirrored[None])[0]


def embed(featurizer: Featurizer, corpus: list[Recording]) -> Embedded:
    forward, mirrored = featurizer.transform_both(one.moments() for one in corpus)
    labels, ids = np.array([one.label for one in corpus]), np.array([one.id for one in corpus])
    return Embedded(forward, mirrored, labels, np.ones(len(corpus)), ids=ids)
