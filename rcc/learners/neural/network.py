"""What the two networks have in common. Importing this needs PyTorch."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

_REFLECTIONS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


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
