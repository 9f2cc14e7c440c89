"""Getting batches to the training device, from its own memory where the whole training split fits."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from ml.arrays import Inputs
from ml.training.learner import Learner

Feed = Callable[[Tensor, np.random.Generator], Tensor]
"""From `[batch]` rows, on the device, to a batch that is the caller's to change."""

COPIED_AT_ONCE = 1024


def room_bytes(device: torch.device) -> int:
    """Half of a GPU's free memory. A CPU reads the mapped cache, so that memory does not grow with it."""
    return torch.cuda.mem_get_info(device)[0] // 2 if device.type == "cuda" else 0


def make_feed(inputs: Sequence[Inputs], learner: Learner, device: torch.device) -> Feed:
    first = inputs[0]
    alike = len(first) == 1 and all(windows.shape == first.shape for windows in inputs)
    if not alike or first.nbytes * len(inputs) > room_bytes(device):
        return lambda rows, random: torch.from_numpy(
            learner.collate([inputs[row] for row in rows.tolist()], random)
        ).to(device)
    resident = torch.tensor(first, device=device).new_empty(len(inputs), *first.shape[1:])
    for start in range(0, len(inputs), COPIED_AT_ONCE):
        piece = slice(start, start + COPIED_AT_ONCE)
        resident[piece] = torch.from_numpy(np.concatenate(inputs[piece]))
    return lambda rows, random: resident[rows]
