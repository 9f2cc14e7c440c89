"""Where a network runs, and in what precision."""

import numpy as np
import torch

from ml.arrays import Floats
from ml.training.heads import Ensemble


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def predict(network: Ensemble, inputs: Floats) -> Floats:
    """`[batch, labels]` logits, from a network in eval mode."""
    with torch.no_grad():
        logits = network(torch.from_numpy(inputs).to(next(network.parameters()).device)).logits
    return np.asarray(logits.cpu())
