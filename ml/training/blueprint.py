"""What is to be trained: a task's network for some labels, new or descended from another model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ml.arrays import NOT_ASSESSED, PRESENT, Floats, Inputs, States
from ml.inference.windows import batch_size, segment_logits
from ml.tasks import Options, Sample, Task
from ml.training.device import best_device, mixed_precision, predict
from ml.training.heads import HEADS, Ensemble, Head, LinearHead, Network
from ml.training.learner import Learner, get_learner
from ml.training.optimizers import Optimisation


@dataclass(frozen=True)
class Parent:
    network: Ensemble
    labels: Sequence[str]


@dataclass(frozen=True)
class Blueprint:
    """Where the task freezes a backbone's first stages, they run once, in `inputs`. `build` then gives only
    the rest of the network, so that neither the loop nor a method can tell.
    """

    task: Task[Any]
    labels: Sequence[str]
    preprocessing: Mapping[str, Any]
    network: Mapping[str, Any]
    parent: Parent | None = None
    options: Options = field(default_factory=dict)

    @cached_property
    def learner(self) -> Learner:
        return get_learner(self.task, self.options)

    @property
    def optimisation(self) -> Optimisation:
        return self.learner.optimisation(inherited=self.parent is not None)

    def inputs(self, samples: Iterable[Sample]) -> Iterator[Inputs]:
        """`[windows, ...]` for each sample, as the networks of `build` take it."""
        preprocessed = (self.task.preprocess(sample, self.preprocessing) for sample in samples)
        if not (parts := self.learner.split(next(self._backbones())[0])):
            yield from preprocessed
            return
        device = best_device()
        frozen = parts[0].to(device).eval()
        for first in preprocessed:
            batch = [first, *islice(preprocessed, batch_size(first.shape) - 1)]
            with torch.no_grad(), mixed_precision(device):
                features = frozen(torch.from_numpy(np.concatenate(batch)).to(device)).half().cpu()
            yield from (own.numpy() for own in features.split([len(windows) for windows in batch]))

    def build(self, head: str, states: States) -> Ensemble:
        # Starting from each label's prevalence spares the first epochs from learning that most are rare.
        prevalence = ((states == PRESENT).sum(0) + 0.5) / ((states != NOT_ASSESSED).sum(0) + 1)
        members = []
        for number, (backbone, channels) in enumerate(self._backbones()):
            parts = self.learner.split(backbone)
            members.append(Network(parts[1] if parts else backbone, HEADS[head](channels, len(self.labels))))
            members[-1].head.bias.data.copy_(torch.from_numpy(prevalence).logit())
            if self.parent:
                self._inherit(members[-1].head, self.parent.network.members[number].head, self.parent.labels)
        return Ensemble(members)

    def whole(self, network: Ensemble) -> Ensemble:
        """A network from `build` behind the frozen stages, so that it takes preprocessed samples."""
        members = []
        for member, (backbone, _) in zip(network.members, self._backbones(), strict=True):
            parts = self.learner.split(backbone)
            (parts[1] if parts else backbone).load_state_dict(member.backbone.state_dict())
            members.append(Network(backbone, member.head))
        return Ensemble(members).eval()

    def logits(self, network: Ensemble, inputs: Sequence[Inputs]) -> Floats:
        """`[records, labels]`, combined over windows as in a diagnosis."""
        by_segment = segment_logits(partial(predict, network.eval()), self.task, self.labels, inputs)
        return np.array([segments.max(0) for segments in by_segment])

    @cached_property
    def _starting_weights(self) -> Sequence[Mapping[str, Tensor] | None]:
        if self.parent:
            return [member.backbone.state_dict() for member in self.parent.network.members]
        return [self.learner.pretrained(settings) for settings in self.learner.members(self.network)]

    def _backbones(self) -> Iterator[tuple[nn.Module, int]]:
        # The weights come first and leave the seed alone, so that a run is the same if they were at hand.
        with torch.random.fork_rng([]):
            starts = self._starting_weights
        for settings, weights in zip(self.learner.members(self.network), starts, strict=True):
            backbone, channels = self.learner.backbone(settings)
            if weights:
                backbone.load_state_dict(weights)
            yield backbone, channels

    def _inherit(self, head: Head, parent: Head, parent_labels: Sequence[str]) -> None:
        """Between linear heads, the rows of the labels that both have."""
        if isinstance(head, LinearHead) and isinstance(parent, LinearHead):
            for name, rows in head.named_parameters():
                for label in set(self.labels) & set(parent_labels):
                    inherited = parent.get_parameter(name)[parent_labels.index(label)]
                    rows.data[self.labels.index(label)] = inherited.data
