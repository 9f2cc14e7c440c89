"""The torch half of the `voc` and `coco` task types."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Inputs
from ml.errors import InputError
from ml.images.library import create_model, download_weights, read_weights
from ml.images.network import LastStage, build_backbone
from ml.images.options import PRESET_EPOCHS, read_options
from ml.tasks import Options
from ml.training.device import best_device
from ml.training.learner import Learner
from ml.training.optimizers import Optimisation

FROZEN_STAGES = {"none": 0, "early": 1, "all": 2}
HEAD_RATE = 5e-3
BACKBONE_RATE = 1e-4
WEIGHT_DECAY = 0.05
FROZEN_WEIGHT_DECAY = 2.0
"""Cached features are the same in every epoch, so a head with less soon learns wrong labels by heart."""
EPOCHS = 10
CHANNEL_DROPOUT = 0.5
SMALLEST_CROP = 0.8
"""Of a side."""


class ImageLearner(Learner):
    def __init__(self, options: Options) -> None:
        self._chosen = chosen = read_options(options)
        self._freeze = chosen.freeze or ("none" if best_device().type == "cuda" else "all")
        self.network = {"backbone": chosen.backbone, "image_size": chosen.image_size}
        # The network's settings have their own place on a card, and a path on this machine has none.
        stated = asdict(chosen) | {"freeze": self._freeze, "weights": None} | dict.fromkeys(self.network)
        self.options = {name: value for name, value in stated.items() if value is not None}

    def backbone(self, settings: Mapping[str, Any]) -> tuple[nn.Module, int]:
        model = create_model(settings["backbone"], settings["image_size"])
        return build_backbone(model), model.num_features

    def pretrained(self, settings: Mapping[str, Any]) -> Mapping[str, Tensor]:
        name, size, path = settings["backbone"], settings["image_size"], self._chosen.weights
        weights = read_weights(path, name, size) if path else download_weights(name)
        backbone = build_backbone(create_model(name, size, weights)).eval()
        try:
            with torch.no_grad():
                backbone(torch.zeros(1, size, size, 3))
        except RuntimeError, AssertionError:
            raise InputError("bad_backbone", f"Pictures of {size} pixels do not suit {name}.") from None
        return backbone.state_dict()

    def split(self, backbone: nn.Module) -> tuple[nn.Module, nn.Module] | None:
        stages, frozen = list(backbone.children()), FROZEN_STAGES[self._freeze]
        if self._freeze == "early" and not isinstance(stages[1], LastStage):
            raise InputError("bad_option", "freeze=early is for ResNets. Choose `all` or `none`.")
        return (nn.Sequential(*stages[:frozen]), nn.Sequential(*stages[frozen:])) if frozen else None

    def optimisation(self, inherited: bool) -> Optimisation:
        rate, constant = self._chosen.learning_rate, self._chosen.schedule == "constant"
        decay = self._chosen.weight_decay
        if decay is None:
            decay = FROZEN_WEIGHT_DECAY if self._freeze == "all" else WEIGHT_DECAY
        return Optimisation(rate or HEAD_RATE, rate or BACKBONE_RATE, decay, None, constant)

    def schedule(self, records: int) -> tuple[int, int]:
        # With as many steps to an epoch, weight decay holds a large dataset no tighter than a small one.
        largest = 512 if self._freeze == "all" else 64
        batch_size = self._chosen.batch_size or min(max(records // 64, 8), largest)
        return batch_size, PRESET_EPOCHS.get(self._chosen.preset or "", EPOCHS)

    def collate(self, inputs: Sequence[Inputs], random: np.random.Generator) -> Inputs:
        return np.concatenate(inputs)

    def augment(self, batch: Tensor, progress: float) -> Tensor:
        """Crop each picture a little, and mirror half of them. Of a frozen backbone's features, drop some."""
        if self._freeze == "all":
            return batch * functional.dropout(torch.ones_like(batch[:, :1]), CHANNEL_DROPOUT)
        if self._freeze == "early":
            return batch
        scales = SMALLEST_CROP + (1 - SMALLEST_CROP) * torch.rand(len(batch), 2, device=batch.device)
        shifts = (1 - scales) * (2 * torch.rand_like(scales) - 1)
        scales[:, 0] *= torch.where(torch.rand_like(scales[:, 0]) < 0.5, -1, 1)
        pictures = batch.permute(0, 3, 1, 2).float()
        transforms = torch.cat([scales.diag_embed(), shifts[:, :, None]], 2)
        grid = functional.affine_grid(transforms, list(pictures.shape), align_corners=False)
        cropped = functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
        return cropped.permute(0, 2, 3, 1).contiguous()

    def free_axes(self, window: Inputs) -> Mapping[int, str]:
        return {0: "batch"}
