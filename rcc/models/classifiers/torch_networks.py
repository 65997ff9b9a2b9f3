"""The layers of both networks, and their training loop. Importing this needs PyTorch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rcc.data.corpus import Embedded
from rcc.data.relations import mirror_labels
from rcc.errors import InputError
from rcc.models.classifiers.base import binary_targets
from rcc.models.features.scatter import CONTEXT, COORDINATES, RESIDUAL_CHANNELS, SCATTER_CHANNELS
from rcc.support.arrays import Ints
from rcc.support.jobs import progress

_REFLECTIONS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
# It only steers the speed.
_CACHED_PAIRS = 16
# The share of the steps over which the learning rate rises.
_WARM_UP = 0.1
# Batch normalisation takes its statistics from an epoch's last batches.
_AVERAGED_BATCHES = 16


class Network(nn.Module):
    """Maps features to the logits of the three questions."""

    def forward(self, features: Tensor, signs: Tensor) -> Tensor:
        """Answer as if x and y were multiplied by `signs`, which is ±1 and of shape (pairs, 2)."""
        raise NotImplementedError

    def logits(self, features: Tensor) -> Tensor:
        """Average over the four reflections, none of which changes a causal relation."""
        reflections = features.new_tensor(_REFLECTIONS)
        answers = [self(features, signs.expand(len(features), 2)) for signs in reflections]
        return torch.stack(answers).mean(dim=0)

    def initialise(self, rng: Generator) -> None:
        """Draw the weights from `rng`, since PyTorch's layers would use its global generator."""
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.reset_parameters()
            elif isinstance(layer, nn.Linear | nn.Conv2d):
                bound = layer.weight[0].numel() ** -0.5
                for values in layer.parameters():
                    values.data.copy_(torch.tensor(rng.uniform(-bound, bound, values.shape)))

    def restart_statistics(self) -> None:
        """Make batch normalisation keep a plain average of the batches from here on.

        Its usual moving average lags far behind the weights when an epoch has few batches.
        """
        for layer in self.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.momentum = None
                layer.reset_running_stats()

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: values.cpu().numpy().copy() for name, values in self.state_dict().items()}

    def load_arrays(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.load_state_dict({name: torch.tensor(values) for name, values in arrays.items()})


def question_head(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(
        # Averages differ little from pair to pair until they are standardised.
        nn.BatchNorm1d(inputs),
        nn.Linear(inputs, width),
        nn.ReLU(),
        nn.Linear(width, width),
        nn.ReLU(),
        nn.Linear(width, 3),
    )


class ImageLayers(Network):
    """One tower reads the scatter plots; another, if wanted, each direction's residual plots."""

    def __init__(self, size: int, width: int, residuals: bool) -> None:
        super().__init__()
        self.size = size
        self.scatter = _tower(len(SCATTER_CHANNELS), width, strides=(2, 2, 1))
        self.residual = _tower(len(RESIDUAL_CHANNELS) // 2, width, (2, 2)) if residuals else None
        self.head = question_head((6 if residuals else 2) * width + len(CONTEXT), 4 * width)

    def forward(self, features: Tensor, signs: Tensor) -> Tensor:
        ends = [len(SCATTER_CHANNELS) * self.size**2, -len(CONTEXT)]
        scatter, residual, context = features.tensor_split(ends, dim=1)
        scatter = _reflected(scatter.unflatten(1, (-1, self.size, self.size)), signs)
        maps = [self.scatter(scatter)]
        if self.residual is not None:
            of_y, of_x = residual.unflatten(1, (2, -1, self.size // 2, self.size // 2)).unbind(1)
            both = torch.cat([_reflected(of_y, signs), _reflected(of_x, signs.flip(1))])
            maps += self.residual(both).chunk(2)
        return self.head(torch.cat([*(m.mean(dim=(2, 3)) for m in maps), context], dim=1))


def _tower(channels: int, width: int, strides: tuple[int, ...]) -> nn.Sequential:
    widths = [channels, width] + [2 * width] * (len(strides) - 1)
    return nn.Sequential(
        *(
            nn.Sequential(
                # An even kernel centres a halving layer, so its maps line up with the plot.
                nn.Conv2d(inputs, outputs, 2 + stride, stride, padding=1, bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(),
            )
            for inputs, outputs, stride in zip(widths, widths[1:], strides, strict=False)
        )
    )


def _reflected(images: Tensor, signs: Tensor) -> Tensor:
    for axis in (0, 1):
        images = torch.where(signs[:, axis, None, None, None] < 0, images.flip(2 + axis), images)
    return images.contiguous(memory_format=torch.channels_last)


class PointLayers(Network):
    """Equation 4.14: ψ of the mean of φ over the points. φ reads the first few `coordinates`."""

    def __init__(self, coordinates: int, width: int) -> None:
        super().__init__()
        self.coordinates = coordinates
        self.phi = nn.Sequential(
            nn.Linear(2 * coordinates, width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width),
            nn.ReLU(inplace=True),
        )
        self.psi = question_head(width + len(CONTEXT), 4 * width)

    def forward(self, features: Tensor, signs: Tensor) -> Tensor:
        context = features[:, -len(CONTEXT) :]
        return self.psi(torch.cat([self.mean_embedding(features, signs), context], dim=1))

    def mean_embedding(self, features: Tensor, signs: Tensor) -> Tensor:
        """Equation 4.11: the mean of φ over each pair's points, of shape (pairs, width)."""
        flat, counts, _ = features.tensor_split([-len(CONTEXT) - 1, -len(CONTEXT)], dim=1)
        points = flat.unflatten(1, (-1, len(COORDINATES), 2))
        factors = torch.stack(
            [torch.ones_like(signs) if name == "spread" else signs for name in COORDINATES], dim=1
        )
        inputs = (points * factors[:, None])[:, :, : self.coordinates].flatten(2)
        shares = (torch.arange(points.shape[1], device=features.device) < counts) / counts
        # A few pairs at a time stay in a CPU's cache.
        step = _CACHED_PAIRS if features.is_cpu else len(features)
        return torch.cat(list(map(self._mean, inputs.split(step), shares.split(step))))

    def _mean(self, inputs: Tensor, shares: Tensor) -> Tensor:
        mapped = self.phi(inputs.flatten(0, 1)).unflatten(0, shares.shape)
        return (mapped * shares[:, :, None]).sum(dim=1)


class Schedule(NamedTuple):
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    held_out_share: float
    patience: int


class _Examples:
    """Serves pairs in both orientations, so that a held-out pair's mirror image is held out too."""

    def __init__(self, data: Embedded, open_questions: list[bool], device: torch.device) -> None:
        self.data, self.device = data, device
        sides = np.array([binary_targets(data.labels), binary_targets(mirror_labels(data.labels))])
        asked, self.truths = sides.transpose(2, 0, 3, 1)  # each (orientations, pairs, questions)
        self.weights = asked * open_questions * (data.weights / data.weights.mean())[:, None]

    def loss(self, network: Network, pairs: Ints, rng: Generator) -> Tensor:
        """Return the weighted cross-entropy of the questions asked, under random reflections."""
        features, signs, truths, weights = (
            torch.as_tensor(values, dtype=torch.float32, device=self.device).flatten(0, 1)
            for values in (
                np.stack([self.data.forward[pairs], self.data.mirrored[pairs]]),
                rng.choice([-1, 1], (2, len(pairs), 2)),
                self.truths[:, pairs],
                self.weights[:, pairs],
            )
        )
        losses = binary_cross_entropy_with_logits(
            network(features, signs), truths, weights, reduction="none"
        )
        return losses.sum(dim=1).mean()


def train(
    network: Network, data: Embedded, open_questions: list[bool], plan: Schedule, rng: Generator
) -> tuple[dict[str, np.ndarray], dict[str, list[float]]]:
    """Return the weights of the epoch with the least held-out loss, and every epoch's losses."""
    examples = _Examples(data, open_questions, next(network.parameters()).device)
    shuffled = rng.permutation(np.flatnonzero(data.weights))
    held_out, learned = np.split(shuffled, [int(plan.held_out_share * len(shuffled))])
    # With nothing to hold out, the training pairs stand in.
    held_out = held_out if len(held_out) else learned
    optimiser = torch.optim.AdamW(
        network.parameters(), plan.learning_rate, weight_decay=plan.weight_decay, fused=True
    )
    steps = plan.epochs * len(_batches(learned, plan.batch_size))
    rates = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate((step + 0.5) / steps))

    curves: dict[str, list[float]] = {"training_loss": [], "held_out_loss": []}
    for epoch in progress(range(plan.epochs), "Training"):
        network.train()
        total = 0.0
        batches = _batches(rng.permutation(learned), plan.batch_size)
        for number, batch in enumerate(batches):
            if number == max(len(batches) - _AVERAGED_BATCHES, 0):
                network.restart_statistics()
            loss = examples.loss(network, batch, rng)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            rates.step()
            total += loss.item() * len(batch)
        curves["training_loss"].append(total / len(learned))
        curves["held_out_loss"].append(_held_out_loss(network, examples, held_out, plan.batch_size))
        if not np.isfinite(curves["held_out_loss"][-1]):
            raise InputError("Training diverged. Lower learning_rate.")
        best_epoch = int(np.argmin(curves["held_out_loss"]))
        if best_epoch == epoch:
            best = network.arrays()
        elif epoch - best_epoch >= plan.patience:
            break
    return best, curves


def _held_out_loss(network: Network, examples: _Examples, pairs: Ints, batch_size: int) -> float:
    network.eval()
    # The same reflections at every epoch, so that only the weights differ.
    rng = np.random.default_rng(0)
    with torch.no_grad():
        totals = [
            examples.loss(network, b, rng).item() * len(b) for b in _batches(pairs, batch_size)
        ]
    return sum(totals) / len(pairs)


def _batches(pairs: Ints, size: int) -> list[Ints]:
    """Split evenly: a tiny last batch would upset batch normalisation."""
    return np.array_split(pairs, -(-len(pairs) // size))


def _rate(elapsed: float) -> float:
    """Rise for the first tenth of the steps, then fall to zero."""
    return max(min(elapsed / _WARM_UP, (1 - elapsed) / (1 - _WARM_UP)), 0.0)
