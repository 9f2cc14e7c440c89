"""Heads turn any backbone's feature map, `[batch, positions, channels]`, into label scores."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Output(NamedTuple):
    logits: Tensor
    """`[batch, labels]`."""
    activation: Tensor
    """`[batch, positions, labels]`: where the evidence for each label lies."""
    dependence: Tensor | None = None
    """`[batch, labels, labels]`, from a head that models how labels depend on each other."""
    features: Tensor | None = None
    """`[batch, positions, channels]`: what the head was given."""


class Head(nn.Module):
    """Every head scores each position for each label. `bias` is added to the pooled scores."""

    def __init__(self, channels: int, labels: int) -> None:
        super().__init__()
        self.maps = nn.Linear(channels, labels, bias=False)
        self.bias = nn.Parameter(torch.zeros(labels))


class LinearHead(Head):
    """Linear in the pooled features: the mean for what is always there, the maximum for what happens once."""

    def __init__(self, channels: int, labels: int) -> None:
        super().__init__(channels, labels)
        self.peaks = nn.Linear(channels, labels, bias=False)

    def forward(self, features: Tensor) -> Output:
        maps, peaks = self.maps(features).float(), self.peaks(features).float()
        # Only the sum of `maps` is learned, so where it is high says little.
        return Output(maps.mean(1) + peaks.amax(1) + self.bias, peaks)


class CsraHead(Head):
    """CSRA (Zhu and Wu, 2021): the mean score, plus λ times the scores under their own softmax."""

    attention_weight = 0.1

    def forward(self, features: Tensor) -> Output:
        maps = self.maps(features).float() / self.maps.weight.square().sum(1).sqrt()
        attended = (maps * maps.softmax(1)).sum(1)
        return Output(maps.mean(1) + self.attention_weight * attended + self.bias, maps)


class AddGcnHead(Head):
    """ADD-GCN (Ye et al., 2020), as appendix C.1 of the CCMLN paper describes it."""

    def __init__(self, channels: int, labels: int) -> None:
        super().__init__(channels, labels)
        width = min(channels // 2, 1024)  # the paper's 2,048 channels become 1,024
        self.transform = nn.Linear(channels, width)
        self.static_matrix = nn.Linear(labels, labels, bias=False)
        self.static_weights = nn.Linear(width, width)
        self.summary = nn.Linear(width, width)
        self.dynamic_matrix = nn.Linear(2 * width, labels)
        self.dynamic_weights = nn.Linear(width, width)
        self.classifiers = nn.Linear(width, labels, bias=False)

    def forward(self, features: Tensor) -> Output:
        maps = self.maps(features)
        # A mean over positions, since a sum would grow with the length of a recording.
        vectors = maps.sigmoid().mT @ self.transform(features) / features.shape[1]
        static = vectors + _activate(self.static_weights(self.static_matrix(vectors.mT).mT))
        summary = _activate(self.summary(static.mean(1, keepdim=True))).expand_as(static)
        dependence = self.dynamic_matrix(torch.cat([static, summary], 2)).sigmoid()
        dynamic = vectors + _activate(self.dynamic_weights(dependence @ static / static.shape[1]))
        graph_scores = (dynamic * self.classifiers.weight).sum(2)
        logits = (maps.amax(1).float() + graph_scores) / 2 + self.bias
        return Output(logits, maps.float(), dependence.float())


def _activate(values: Tensor) -> Tensor:
    return functional.leaky_relu(values, 0.2)


HEADS: dict[str, type[Head]] = {"linear": LinearHead, "csra": CsraHead, "addgcn": AddGcnHead}


class Network(nn.Module):
    def __init__(self, backbone: nn.Module, head: Head) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head

    def forward(self, inputs: Tensor) -> Output:
        features = self.backbone(inputs)
        output: Output = self.head(features)
        return output._replace(features=features)


class Ensemble(nn.Module):
    """What a bundle holds: one network or several. The activations are those of the first."""

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members = tuple(members)
        for number, member in enumerate(members):
            self.add_module(str(number), member)

    def forward(self, inputs: Tensor) -> Output:
        outputs = [member(inputs) for member in self.members]
        return Output(torch.stack([output.logits for output in outputs]).mean(0), outputs[0].activation)
