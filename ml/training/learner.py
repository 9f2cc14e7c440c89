"""The torch half of a task type."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, Protocol, cast

import numpy as np
from torch import Tensor, nn

from ml.arrays import Inputs
from ml.tasks import Options, Task
from ml.training.heads import HEADS, Ensemble, Network
from ml.training.optimizers import Optimisation


class Learner(Protocol):
    network: Mapping[str, Any]
    """The settings of a new model. A trained one carries its own."""
    options: Options
    """The task's options for this run, as the model's card is to state them."""

    def __init__(self, options: Options) -> None:
        """Check the options."""

    def members(self, network: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        """The settings of each backbone. Several learn side by side, and their logits are averaged."""
        return [network]

    def backbone(self, settings: Mapping[str, Any]) -> tuple[nn.Module, int]:
        """A module that returns `[batch, positions, channels]`, and its number of channels."""

    def pretrained(self, settings: Mapping[str, Any]) -> Mapping[str, Tensor] | None:
        """The weights that a backbone with no parent starts from, unless they are to be random."""
        return None

    def split(self, backbone: nn.Module) -> tuple[nn.Module, nn.Module] | None:
        """If the backbone's first stages are to stay as they are: those, and the rest."""
        return None

    def optimisation(self, inherited: bool) -> Optimisation:
        """`inherited`: whether the backbone starts from a parent's weights."""

    def schedule(self, records: int) -> tuple[int, int]:
        """The batch size and default number of epochs for a training split of this size."""

    def collate(self, inputs: Sequence[Inputs], random: np.random.Generator) -> Inputs:
        """One window of each preprocessed sample, as one array."""

    def augment(self, batch: Tensor, progress: float) -> Tensor:
        """Runs on the training device, and may change `batch`. `progress` is the share of the run done."""

    def free_axes(self, window: Inputs) -> Mapping[int, str]:
        """The axes of a batch of such windows that an exported model leaves open, by name."""


def get_learner(task: Task[Any], options: Options | None = None) -> Learner:
    return cast(Learner, resolve_name(task.learner)(options or {}))


def build_network(task: Task[Any], settings: Mapping[str, Any], head: str, labels: int) -> Ensemble:
    learner = get_learner(task)
    backbones = map(learner.backbone, learner.members(settings))
    return Ensemble([Network(backbone, HEADS[head](channels, labels)) for backbone, channels in backbones])
