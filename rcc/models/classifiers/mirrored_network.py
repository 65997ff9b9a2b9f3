"""A small network in NumPy alone, which reads a pair and its mirror image with the same weights."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from rcc.data.corpus import Embedded
from rcc.errors import InputError
from rcc.models.classifiers.base import (
    Classifier,
    binary_targets,
    check_weights,
    settled_logits,
    to_probabilities,
    with_settled,
)
from rcc.models.features.kernel_mean.centred import sign_changes
from rcc.support.arrays import Floats, Matrix
from rcc.support.estimators import (
    Count,
    LayerWidth,
    NonNegative,
    SeedOrGenerator,
    Share,
    check_settings,
)

# Adam's two rates of decay, beta 1 and beta 2.
_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.99
# What swapping the columns does to the log-odds of: dependent? causal? forward?
_MIRROR = np.array([1, 1, -1], np.float32)
# Direction is the hardest question, and gets the most of the shared layers.
_EMPHASIS = np.array([0.3, 0.5, 1], np.float32)
# In the order of `sign_changes`: a pair's x is its mirror image's y.
_MIRRORED_SIGNS = np.array([0, 2, 1, 3])
# The share of the steps over which the learning rate rises.
_WARM_UP = 0.1
# So that a small corpus still gets enough steps.
_FEWEST_BATCHES = 16
# Scaled up, a column that barely varied in training would swamp the others when it does vary.
_SMALLEST_SPREAD = 0.1


def initial_layers(sizes: list[int], rng: np.random.Generator) -> list[Matrix]:
    """Return a matrix of shape (inputs + 1, outputs) for each layer. Its last row is the bias."""
    return [
        np.vstack([rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]).astype(
            np.float32
        )
        for inputs, outputs in pairwise(sizes)
    ]


def activations(layers: list[Matrix], inputs: Matrix) -> list[Matrix]:
    """Return what enters each layer, followed by the last one's output."""
    found = [inputs]
    for layer in layers[:-1]:
        found.append(np.maximum(found[-1] @ layer[:-1] + layer[-1], 0))
    return [*found, found[-1] @ layers[-1][:-1] + layers[-1][-1]]


def gradients(layers: list[Matrix], entering: list[Matrix], slope: Matrix) -> list[Matrix]:
    """Return a loss's gradient for each layer, from `activations` and its slope at the output."""
    found = []
    for depth in reversed(range(len(layers))):
        found.append(np.vstack([entering[depth].T @ slope, slope.sum(axis=0)]))
        if depth:
            slope = slope @ layers[depth][:-1].T * (entering[depth] > 0)
    return found[::-1]


class AdamW:
    """Changes `layers` in place. A warm-up of the rate must stand in for bias correction."""

    def __init__(self, layers: list[Matrix], weight_decay: float) -> None:
        self.layers, self.weight_decay = layers, weight_decay
        self.means = [np.zeros_like(layer) for layer in layers]
        self.squares = [np.zeros_like(layer) for layer in layers]

    def step(self, slopes: list[Matrix], rate: float) -> None:
        for layer, slope, mean, square in zip(
            self.layers, slopes, self.means, self.squares, strict=True
        ):
            # The small terms keep a dead unit's averages from becoming denormal, which is slow.
            mean += (1 - _MOMENTUM) * (slope + 1e-20 - mean)
            square += (1 - _SQUARE_MOMENTUM) * (slope * slope + 1e-16 - square)
            layer[:-1] *= max(1 - rate * self.weight_decay, 0)
            layer -= rate * mean / np.sqrt(square)


@dataclass(eq=False, repr=False)
class MirroredNetwork(Classifier):
    """Two hidden layers, of `width` and half as many units, trained by AdamW without PyTorch.

    A pair's log-odds are the network's output for it plus that for its mirror image; for direction,
    minus. Training negates the variables at random, and an answer averages the four choices.
    `batch_size` counts pairs. `predict_symmetric` takes two matrices of shape (pairs, features).
    """

    width: LayerWidth = 128
    epochs: Count = 60
    batch_size: Count = 128
    learning_rate: Share = 0.003
    weight_decay: NonNegative = 0.3
    random_state: SeedOrGenerator = 0

    def fit(self, training: Embedded) -> Self:
        check_settings(self)
        weights = training.weights
        check_weights(weights)
        columns = training.forward.shape[1]
        self.signs_ = sign_changes(training.names or [""] * columns)
        both = np.concatenate([training.forward, training.mirrored], dtype=np.float32)
        # A column that changes sign must stay centred on zero.
        self.centre_ = both.mean(axis=0) * (self.signs_ > 0).all(axis=0)
        both -= self.centre_
        spread = np.sqrt(np.square(both).mean(axis=0))
        self.spread_ = np.where(spread > _SMALLEST_SPREAD, spread, np.float32(1))
        both /= self.spread_
        self.settled_ = settled_logits(training.labels)
        asked, truths = np.array(binary_targets(training.labels), np.float32).transpose(1, 2, 0)
        asked[:, :2] *= [logit is None for logit in self.settled_]
        counts = asked * _EMPHASIS * (weights / weights.mean()).astype(np.float32)[:, None]
        # One thread, so that the number of cores cannot change the model.
        with threadpool_limits(1, "blas"):
            self.layers_ = self._train(both.reshape(2, -1, columns), truths, counts)
        return self

    def predict_proba(self, features: Matrix) -> Floats:
        """Give one orientation's half of the evidence. `predict_symmetric` gives the answer."""
        return to_probabilities(with_settled(self._outputs(features), self.settled_))

    def predict_symmetric(self, forward: Matrix, mirrored: Matrix) -> Floats:
        logits = self._outputs(forward) + _MIRROR * self._outputs(mirrored)
        return to_probabilities(with_settled(logits, self.settled_))

    def _train(self, sides: Matrix, truths: Matrix, counts: Matrix) -> list[Matrix]:
        """Minimise the cross-entropy, in which each pair's answers count as `counts` says."""
        rng = np.random.default_rng(self.random_state)
        _, pairs, columns = sides.shape
        layers = initial_layers([columns, self.width, (self.width + 1) // 2, 3], rng)
        optimiser = AdamW(layers, float(self.weight_decay))
        batches = min(max(-(-pairs // self.batch_size), _FEWEST_BATCHES), pairs)
        for epoch in range(self.epochs):
            for step, batch in enumerate(np.array_split(rng.permutation(pairs), batches)):
                changes = rng.integers(4, size=len(batch))
                inputs = (
                    sides[:, batch] * self.signs_[np.array([changes, _MIRRORED_SIGNS[changes]])]
                )
                entering = activations(layers, inputs.reshape(-1, columns))
                forward, mirrored = np.split(entering[-1], 2)
                believed = (1 + np.tanh((forward + _MIRROR * mirrored) / 2)) / 2
                slope = (believed - truths[batch]) * counts[batch] / len(batch)
                done = (epoch + (step + 0.5) / batches) / self.epochs
                rate = self.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                slopes = gradients(layers, entering, np.concatenate([slope, _MIRROR * slope]))
                optimiser.step(slopes, float(rate))
        return layers

    def _outputs(self, features: Matrix) -> Floats:
        if features.shape[1] != len(self.centre_):
            raise InputError(
                f"Expected {len(self.centre_):,} features, found {features.shape[1]:,}."
            )
        # Double precision keeps one CPU's answers within the self-check's reach of another's.
        layers: list[np.ndarray] = [layer.astype(np.float64) for layer in self.layers_]
        outputs = np.empty((len(features), 3))
        # In one large product, a pair's last bits would depend on its place in the batch.
        for position, row in enumerate((features - self.centre_) / self.spread_):
            outputs[position] = activations(layers, row * self.signs_)[-1].mean(axis=0)
        return outputs
