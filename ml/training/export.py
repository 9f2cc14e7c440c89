"""A network's way into a bundle, and back out."""

import logging
import warnings
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import cast

import numpy as np
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from ml.arrays import Inputs
from ml.inference.bundle import ONNX, WEIGHTS
from ml.inference.card import Card
from ml.inference.windows import Forward
from ml.tasks import get_task
from ml.training.device import predict
from ml.training.heads import Ensemble
from ml.training.learner import build_network, get_learner


class Calibrated(nn.Module):
    """What the ONNX file computes."""

    line: Tensor

    def __init__(self, network: Ensemble, calibration: Mapping[str, tuple[float, float]]) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("line", torch.tensor(list(calibration.values())))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        output = self.network(inputs)
        logits = output.logits * self.line[:, 0] + self.line[:, 1]
        return logits.sigmoid(), output.activation.mT, logits


def write_network(folder: Path, network: Ensemble, card: Card, example: Inputs) -> None:
    """`example` is one window of input."""
    (folder / WEIGHTS).write_bytes(
        save({name: value.contiguous() for name, value in network.cpu().state_dict().items()})
    )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter warns of its own deprecations
        program = torch.onnx.export(
            Calibrated(_folded(network), card.calibration).eval(),
            (torch.tensor(example).expand(2, *example.shape).contiguous(),),
            output_names=["probabilities", "activation", "logits"],
            dynamic_shapes={"inputs": dict(get_learner(get_task(card.task)).free_axes(example))},
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # its stack traces name folders on the training machine
    program.save(folder / ONNX, external_data=False)


def _folded(network: Ensemble) -> Ensemble:
    """With batch norms merged into their convolutions. The exporter would do it, but far more slowly."""
    network = deepcopy(network).eval().requires_grad_(False)
    for module in network.modules():
        if type(module) is nn.Sequential and list(map(type, module)) == [nn.Conv2d, nn.BatchNorm2d]:
            convolution, norm = cast(tuple[nn.Conv2d, nn.BatchNorm2d], tuple(module))
            module[0], module[1] = fuse_conv_bn_eval(convolution, norm), nn.Identity()
    return network


def read_network(folder: Path, card: Card) -> Ensemble:
    network = build_network(get_task(card.task), card.network, card.head, len(card.terms))
    network.load_state_dict(load_file(folder / WEIGHTS))
    return network.eval()


def torch_forward(folder: Path, card: Card, device: torch.device | str) -> Forward:
    """The bundle's calibrated logits, computed in torch."""
    network = read_network(folder, card).to(device)
    slopes, intercepts = np.array([card.calibration[label] for label in card.labels], np.float32).T
    return lambda inputs: predict(network, inputs) * slopes + intercepts
