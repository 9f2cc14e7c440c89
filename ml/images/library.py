"""timm's models and their published weights. Weights are read from safetensors files, and never unpickled."""

import os
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ml.errors import InputError
from ml.images.options import check_backbone_name

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read once, on import

try:
    import huggingface_hub
    import timm
except (ImportError, RuntimeError) as error:  # the latter from a torchvision that was built for another torch
    raise InputError(
        "training_not_installed",
        f"timm cannot be loaded: {error}. Install the `images` extra. In a clone of ecgdx, run: make images",
    ) from None


def create_model(name: str, image_size: int, weights: dict[str, Tensor] | None = None) -> Any:
    """Without its classifier."""
    sized = {"img_size": image_size} if _configuration(name).fixed_input_size else {}
    source = {"state_dict": weights} if weights else None
    try:
        return timm.create_model(name, bool(weights), pretrained_cfg_overlay=source, num_classes=0, **sized)
    except RuntimeError, AssertionError, ValueError, TypeError:
        cause = "The weights do not fit" if weights else f"Pictures of {image_size} pixels do not suit"
        raise InputError("bad_backbone", f"{cause} the backbone {name}.") from None


def is_resnet(model: Any) -> bool:
    return isinstance(model, timm.models.ResNet)


def download_weights(name: str) -> dict[str, Tensor]:
    """From Hugging Face's cache on this machine if they are there, and only otherwise from its hub."""
    repository = _configuration(name).hf_hub_id
    advice = "Give a safetensors file in the task option `weights`."
    if not repository:
        raise InputError("weights_unavailable", f"timm publishes no weights for {name}. {advice}")
    path = huggingface_hub.try_to_load_from_cache(repository, "model.safetensors")
    try:
        return load_file(
            path
            if isinstance(path, str)
            else huggingface_hub.hf_hub_download(repository, "model.safetensors")
        )
    except Exception:  # the hub's client raises errors of its own, of httpx and of the system
        raise InputError(
            "weights_unavailable",
            f"model.safetensors could not be downloaded from huggingface.co/{repository}. {advice}",
        ) from None


def read_weights(path: str, name: str, image_size: int) -> dict[str, Tensor]:
    """A user's file must have the backbone's very layers: timm would leave any that it lacks random."""
    try:
        weights = load_file(Path(path).expanduser())
    except OSError, SafetensorError, ValueError:
        raise InputError(
            "bad_weights", f"{path} is missing or not a safetensors file. Pickled weights are never read."
        ) from None
    classifier = _configuration(name).classifier or ()

    def layers(state: dict[str, Tensor]) -> set[str]:
        return {key for key in state if not key.startswith(classifier) and "num_batches" not in key}

    if odd := layers(weights) ^ layers(create_model(name, image_size).state_dict()):
        raise InputError("bad_weights", f"These are not the weights of {name}: only one has {min(odd)[:80]}.")
    return weights


def _configuration(name: str) -> Any:
    check_backbone_name(name)
    try:
        configuration = timm.models.get_pretrained_cfg(name)
    except RuntimeError:
        configuration = None
    if configuration is None or not timm.is_model(name):
        raise InputError(
            "unknown_backbone", f"timm has no model {name!r}. `timm.list_pretrained()` names them."
        )
    return configuration
