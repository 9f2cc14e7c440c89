"""Our own method: learn how the labels went wrong, and train on what was probably true.

It is told neither the kind of noise nor its rate. With no sign of either, its targets are the given labels.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ml.arrays import NOT_ASSESSED, Flags, Floats, States
from ml.training.channel import Channel, lost_share, most_labels
from ml.training.heads import Network, Output
from ml.training.methods.bce import Batch, Method, Problem, cross_entropy

LEAST_UPDATE = 0.15
"""Of an opinion. One that followed the network closely would learn a wrong label by heart with it."""
DECAY_PER_LOST_SHARE = 2


class Robust(Method):
    passes = 2.5
    warm_up = 0.3
    contradictory: Tensor
    opinions: Tensor
    """`[records, labels]`: a running mean of the network's logits, steadier than those of one crop."""
    visits: Tensor

    def __init__(self, problem: Problem, network: Network) -> None:
        super().__init__(problem, network)
        self.channel = Channel(torch.from_numpy(problem.exclusions))
        self.register_buffer("contradictory", torch.from_numpy(problem.contradictory), persistent=False)
        self.register_buffer("opinions", network.head.bias.detach().repeat(len(problem.states), 1))
        self.register_buffer("visits", torch.zeros(len(problem.states), 1))
        self._slots = most_labels(torch.tensor(problem.states))

    def decay(self) -> float:
        return 1 + DECAY_PER_LOST_SHARE * float(self.channel.rate)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        self.visits[batch.indices] += 1
        update = (2 / (self.visits[batch.indices] + 2)).clamp(min=LEAST_UPDATE)
        opinions = self.opinions[batch.indices].lerp(output.logits.detach(), update)
        self.opinions[batch.indices] = opinions
        if batch.progress > self.warm_up / 2:
            truth = self._infer(opinions, batch.states, self.contradictory[batch.indices])
        if batch.progress < self.warm_up:
            return cross_entropy(output.logits, batch.states).mean()
        losses = functional.binary_cross_entropy_with_logits(output.logits, truth, reduction="none")
        return (losses * (batch.states != NOT_ASSESSED)).sum(1).mean()

    def _infer(self, logits: Tensor, states: Tensor, contradictory: Tensor) -> Tensor:
        """What was probably true. The channel learns from it."""
        belief = self.channel.infer(logits, states, contradictory, self._slots if logits.is_cuda else None)
        self.channel.learn(belief, logits, states, contradictory)
        return belief.truth

    def validate(self, logits: Floats, states: States) -> Floats:
        self.channel.rate.fill_(lost_share(self._tensor(logits), self._tensor(states)))
        if not self.channel.rate:
            return logits
        return (self._tensor(logits).sigmoid() @ self.channel.transitions()[0]).cpu().numpy()

    def believe(self, logits: Floats, states: States, contradictory: Flags) -> States:
        """Drawn from the posterior, since its likeliest values would make calibration overconfident."""
        evidence = self._tensor(logits), self._tensor(states), self._tensor(contradictory)
        truth = self.channel.infer(*evidence).truth.cpu()
        drawn = truth > torch.rand(truth.shape, generator=torch.Generator().manual_seed(0))
        return np.where(states == NOT_ASSESSED, states, drawn.numpy())

    def after_epoch(self, network: Network) -> dict[str, float]:
        return {"lost_labels": float(self.channel.rate)}

    def _tensor(self, array: Floats | States | Flags) -> Tensor:
        return torch.tensor(array, device=self.opinions.device)
