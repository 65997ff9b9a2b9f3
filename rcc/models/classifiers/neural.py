"""Classifiers around PyTorch networks, whose fitted state is plain arrays.

One is the neural causation coefficient (Lopez-Paz et al., 2017), and one a convolutional network on
scatter plots (Singh et al., 2017). Importing this needs no PyTorch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import isqrt
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from rcc.data.corpus import Embedded
from rcc.errors import InputError
from rcc.models.classifiers.base import (
    Classifier,
    check_weights,
    settled_logits,
    to_probabilities,
    with_settled,
)
from rcc.models.features.scatter import CONTEXT, COORDINATES, SMALLEST_SIZE
from rcc.support.arrays import Floats, Matrix
from rcc.support.compiled import thread_count
from rcc.support.estimators import (
    Count,
    LayerWidth,
    NonNegative,
    SeedOrGenerator,
    ShareBelowOne,
    check_settings,
)

if TYPE_CHECKING:
    from rcc.models.classifiers.torch_networks import Network

# Bounds the memory of a batch's activations, and changes no answer.
_BATCH = 32
# How many of a point's coordinates each choice reads.
_INPUTS = {"values": 1, "ranks": 2, "residuals": 4}


def import_torch() -> Any:
    try:
        import torch
    except ImportError:
        raise InputError(
            "The neural learners need PyTorch, which comes with the extra `neural`. "
            'Run pip install ".[neural]" in the rcc-causal checkout.'
        ) from None
    return torch


@contextmanager
def limited_threads() -> Iterator[None]:
    torch = import_torch()
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count())
    try:
        yield
    finally:
        torch.set_num_threads(before)


def choose_device(name: str) -> Any:
    torch = import_torch()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError, TypeError):
        raise InputError(f"PyTorch has no device {name!r} here. Use 'auto' or 'cpu'.") from None


class NeuralClassifier(Classifier):
    """Trains with AdamW, and stops after `patience` epochs that do not lower the held-out loss.

    `batch_size` counts pairs, each seen in both orientations. `device` is where it trains; it
    predicts on the CPU. `curves_` holds each epoch's `training_loss` and `held_out_loss`.
    """

    width: int
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    held_out_share: float
    patience: int
    device: str
    random_state: SeedOrGenerator

    _network: "Network | None" = None

    def fit(self, training: Embedded) -> Self:
        import_torch()
        from rcc.models.classifiers.torch_networks import Schedule, train

        check_settings(self)
        check_weights(training.weights)
        settled = settled_logits(training.labels)
        open_questions = [logit is None for logit in settled] + [True]
        schedule = Schedule(*(getattr(self, name) for name in Schedule._fields))
        columns = training.forward.shape[1]
        rng = np.random.default_rng(self.random_state)
        with limited_threads():
            network = self._blank_network(columns)
            network.initialise(rng)
            network.to(choose_device(self.device))
            self.weights_, self.curves_ = train(network, training, open_questions, schedule, rng)
        self.columns_, self.settled_, self._network = columns, settled, None
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        torch = import_torch()
        network = self.network()
        if features.shape[1] != self.columns_:
            raise InputError(f"Expected {self.columns_:,} features, found {features.shape[1]:,}.")
        logits = np.empty((len(features), 3))
        with limited_threads(), torch.no_grad():
            for start in range(0, len(features), _BATCH):
                batch = torch.tensor(features[start : start + _BATCH].astype(np.float64))
                logits[start : start + _BATCH] = network.logits(batch).numpy()
        # Double precision and rounding hide the last bits, which depend on the place in a batch.
        return to_probabilities(with_settled(logits, self.settled_).round(5))

    def network(self) -> "Network":
        """Return the fitted torch module: on the CPU, in double precision, set to evaluate."""
        check_is_fitted(self)
        if self._network is None:
            network = self._blank_network(self.columns_)
            try:
                network.load_arrays(self.weights_)
            except RuntimeError:
                raise InputError("The weights do not match the settings. Fit again.") from None
            self._network = network.double().eval()
        return self._network

    def _layers(self, columns: int) -> "Network":
        raise NotImplementedError

    def _blank_network(self, columns: int) -> "Network":
        # Layers made on the meta device draw nothing from the global generator.
        with import_torch().device("meta"):
            layers = self._layers(columns)
        return layers.to_empty(device="cpu")


@dataclass(eq=False, repr=False)
class ImageNetwork(NeuralClassifier):
    """Classifies `ScatterImages`. Without `residuals` it sees only the paper's two images."""

    residuals: bool = True
    width: LayerWidth = 16
    epochs: Count = 20
    batch_size: Count = 64
    learning_rate: NonNegative = 0.006
    weight_decay: NonNegative = 0.05
    held_out_share: ShareBelowOne = 0.05
    patience: Count = 12
    device: str = "auto"
    random_state: SeedOrGenerator = 0

    def _layers(self, columns: int) -> "Network":
        from rcc.models.classifiers.torch_networks import ImageLayers

        # Two whole images and four quarter ones make three images' worth of pixels.
        size = isqrt(max(columns - len(CONTEXT), 0) // 3)
        if size < SMALLEST_SIZE or columns != 3 * size**2 + len(CONTEXT):
            raise InputError("ImageNetwork reads only the features of ScatterImages.")
        return ImageLayers(size, self.width, self.residuals)


@dataclass(eq=False, repr=False)
class PointNetwork(NeuralClassifier):
    """Equation 4.14 on a `PointSample`: a learned map of each point, their mean, a classifier.

    `inputs` is "values", as in the paper; "ranks", which adds those; or "residuals", which also
    adds each point's residual and spread under a regression in each direction.
    """

    inputs: Literal["values", "ranks", "residuals"] = "residuals"
    width: LayerWidth = 32
    epochs: Count = 40
    batch_size: Count = 64
    learning_rate: NonNegative = 0.006
    weight_decay: NonNegative = 0.05
    held_out_share: ShareBelowOne = 0.05
    patience: Count = 12
    device: str = "auto"
    random_state: SeedOrGenerator = 0

    def _layers(self, columns: int) -> "Network":
        from rcc.models.classifiers.torch_networks import PointLayers

        rows, left_over = divmod(columns - 1 - len(CONTEXT), 2 * len(COORDINATES))
        if rows < 1 or left_over:
            raise InputError("PointNetwork reads only the features of PointSample.")
        return PointLayers(_INPUTS[self.inputs], self.width)
