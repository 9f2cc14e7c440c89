"""AdamW, with Muon for the backbones if a task wants it, on one rising and falling schedule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from ml.training.device import mixed_precision

WARM_UP = 0.1


@dataclass(frozen=True)
class Optimisation:
    """Peak learning rates, and how they are applied."""

    head_rate: float
    backbone_rate: float
    weight_decay: float
    muon_rate: float | None = None
    constant: bool = False


class Muon(Optimizer):
    """Nesterov momentum with each weight matrix's update made orthogonal (Jordan et al., 2024).

    `torch.optim.Muon` takes no convolutions, and always works in bfloat16, which crawls on most processors.
    """

    def __init__(self, weights: Sequence[Tensor], learning_rate: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": learning_rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            direction = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9)
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(_orthogonalise(direction.flatten(1)).view(weight.shape), alpha=group["lr"])


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Four Newton-Schulz steps, which bring every singular value near one."""
    matrix = matrix / (matrix.square().sum().sqrt() + 1e-7)
    with mixed_precision(matrix.device):
        for _ in range(4):
            gram = matrix @ matrix.T
            matrix = torch.addmm(
                matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
            )
    return matrix


def build_optimizers(
    trained: nn.Module, backbones: Sequence[nn.Module], settings: Optimisation
) -> list[Optimizer]:
    own = {weight for backbone in backbones for weight in backbone.parameters()}
    # As its authors advise, Muon leaves out the layer that reads the input.
    matrices = [[weight for weight in backbone.parameters() if weight.ndim > 1] for backbone in backbones]
    filters = [weight for layers in matrices for weight in layers[1:] if settings.muon_rate]
    rest = [weight for weight in trained.parameters() if weight.requires_grad and weight not in set(filters)]
    groups = [
        {"params": weights, "lr": rate, "weight_decay": settings.weight_decay * decays}
        for decays in (True, False)
        for inside, rate in ((True, settings.backbone_rate), (False, settings.head_rate))
        if (weights := [weight for weight in rest if (weight.ndim > 1, weight in own) == (decays, inside)])
    ]
    optimizers: list[Optimizer] = [AdamW(groups, fused=True)]
    if settings.muon_rate:
        optimizers.append(Muon(filters, settings.muon_rate, settings.weight_decay))
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group.update(peak=group["lr"], decay=group["weight_decay"], constant=settings.constant)
    return optimizers


def set_rates(optimizers: Sequence[Optimizer], progress: float, decay: float) -> None:
    """The learning rates for this point of the run, and `decay` times the usual weight decay."""
    scale = min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * (1 if group["constant"] else scale)
            group["weight_decay"] = group["decay"] * decay
