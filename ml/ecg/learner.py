"""The torch half of the `ecg` task type."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Floats, Inputs
from ml.ecg.network import BACKBONES, LEADS
from ml.ecg.presets import PRESETS, read_preset
from ml.ecg.summary import WIDTH
from ml.tasks import Options
from ml.training.learner import Learner
from ml.training.optimizers import Optimisation

SHORT_CROP = 384
LONG_CROP = 960
LONG_FROM = 0.85
"""Short crops are cheap and varied. Ending on long ones fits the network to what a diagnosis shows it."""
FEWEST_RECORDS_SEEN = 8000
MOST_EPOCHS = 20
"""A small dataset gets more epochs than its preset's, to come nearer to the first of these."""


class EcgLearner(Learner):
    def __init__(self, options: Options) -> None:
        self.options = {"preset": read_preset(options)}
        self._preset = PRESETS[read_preset(options)]
        self.network = {"members": self._preset.members}

    def members(self, network: Mapping[str, Any]) -> Sequence[Mapping[str, Any]]:
        return list(network["members"])

    def backbone(self, settings: Mapping[str, Any]) -> tuple[nn.Module, int]:
        sizes = dict(settings)
        backbone = BACKBONES[sizes.pop("kind")](**sizes)
        return backbone, backbone.channels

    def optimisation(self, inherited: bool) -> Optimisation:
        return Optimisation(4e-3, 4e-3, self._preset.weight_decay, muon_rate=0.002 if inherited else 0.02)

    def schedule(self, records: int) -> tuple[int, int]:
        epochs = max(self._preset.epochs, min(FEWEST_RECORDS_SEEN // records, MOST_EPOCHS))
        return min(max(records // 32, 16), self._preset.largest_batch), epochs

    def collate(self, inputs: Sequence[Floats], random: np.random.Generator) -> Floats:
        """A random window of each. A strip that is shorter than the others is repeated."""
        chosen = [windows[random.integers(len(windows)) if len(windows) > 1 else 0] for windows in inputs]
        time = np.arange(max(window.shape[1] for window in chosen))

        def repeated(window: Floats) -> Floats:
            return window[:, np.r_[:WIDTH, WIDTH + time[:-WIDTH] % (window.shape[1] - WIDTH)]]

        return np.stack([window if window.shape[1] == len(time) else repeated(window) for window in chosen])

    def augment(self, batch: Tensor, progress: float) -> Tensor:
        """Crop the strips and shift the summaries. Scale each lead a little, and drop a few."""
        if samples := batch.shape[2] - WIDTH:
            length = min(SHORT_CROP if progress < LONG_FROM else LONG_CROP, samples)
            start = WIDTH + int(torch.randint(samples - length + 1, ()))
            batch = torch.cat([batch[:, :, :WIDTH], batch[:, :, start : start + length]], 2)
        leads = batch[:, :LEADS]
        column = leads[:, :, :1]
        leads *= (1 + 0.1 * torch.randn_like(column)) * (torch.rand_like(column) > 0.03)
        leads[:, :, :WIDTH] = leads[:, :, :WIDTH].roll(int(torch.randint(-3, 4, ())), 2)
        if samples:  # what the filter leaves of baseline wander
            strips = leads[:, :, WIDTH:]
            knots = torch.randn_like(strips[:, :, ::100]) * 0.1 * torch.rand_like(strips[:, :1, :1]) ** 2
            strips += functional.interpolate(knots, strips.shape[2], mode="linear", align_corners=True)
        return batch

    def free_axes(self, window: Inputs) -> Mapping[int, str]:
        return {0: "batch", 2: "samples"} if window.shape[1] > WIDTH else {0: "batch"}
