"""Plain binary cross-entropy: the baseline, and the class whose steps every other method overrides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import NOT_ASSESSED, PRESENT, Flags, Floats, Ints, States
from ml.training.heads import Network, Output


@dataclass(frozen=True, eq=False)
class Problem:
    """What a method is told: the training labels as given, and what the rules say of them."""

    states: States
    contradictory: Flags
    """`[records]`: whose labels break a rule."""
    exclusions: Flags
    """`[labels, labels]`: where the rules entail that one label excludes another."""
    options: Mapping[str, float]
    labels: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: Tensor
    indices: Tensor
    """`[batch]`: rows of the Problem."""
    states: Tensor
    """`[batch, labels]`."""
    progress: float
    """The share of the run's steps that came before this one."""


def cross_entropy(logits: Tensor, states: Tensor) -> Tensor:
    """`[batch]`: summed over each record's assessed labels."""
    losses = functional.binary_cross_entropy_with_logits(
        logits, (states == PRESENT).float(), reduction="none"
    )
    return (losses * (states != NOT_ASSESSED)).sum(1)


class Method(nn.Module):
    """A method's parameters are trained with the network's. They and its buffers are checkpointed."""

    head = "linear"
    passes = 1.0
    """How often an epoch goes through the records."""
    warm_up = 0.0
    """A share of the run in which the method does not act yet. No epoch within it counts as the best."""

    def __init__(self, problem: Problem, network: Network) -> None:
        super().__init__()
        self.problem = problem

    def select(self) -> Ints:
        """The records to train on."""
        return np.arange(len(self.problem.states))

    def decay(self) -> float:
        """What the task's weight decay is multiplied by in the next epoch."""
        return 1

    def loss(self, output: Output, batch: Batch) -> Tensor:
        return cross_entropy(output.logits, batch.states).mean()

    def after_backward(self, network: Network) -> None:
        """Act on the gradients before the optimizers do."""

    def after_epoch(self, network: Network) -> dict[str, float]:
        """Act between epochs, and return any figures to show beside the epoch's own."""
        return {}

    def validate(self, logits: Floats, states: States) -> Floats:
        """See the validation split after an epoch, and return the scores to hold against its given labels."""
        return logits

    def believe(self, logits: Floats, states: States, contradictory: Flags) -> States:
        """The validation labels to fit calibration and thresholds to."""
        return states
