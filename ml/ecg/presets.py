"""How much time a user gives to training on ECGs, and the networks that use it best. Loads no torch."""

from typing import Any, NamedTuple

from ml.errors import InputError
from ml.tasks import Options

STRIP = {"kind": "strip", "stem": 48, "stride": 4, "blocks": [[64, 5, 2, 1], [96, 5, 2, 1], [96, 5, 1, 2]]}
FINE_STRIP = {
    "kind": "strip",
    "stem": 64,
    "blocks": [[96, 5, 2, 1], [96, 5, 2, 1], [128, 5, 2, 1], [128, 5, 1, 2]],
}
BEAT = {"kind": "beat", "stem": 64, "blocks": [[64, 5, 2, 1], [96, 5, 2, 1], [128, 3, 2, 1]]}
PATCHES = {"kind": "patches", "merges": [[64, 4], [96, 2], [96, 3]], "whole": 96}


class Preset(NamedTuple):
    members: list[dict[str, Any]]
    """The first one's activations say where a finding lies, if it reads the strip."""
    largest_batch: int
    epochs: int
    weight_decay: float
    """A summary is the same in every epoch, unlike a crop, so a network that sees no strip needs more."""


PRESETS = {
    "quick": Preset([PATCHES], 256, 10, 0.6),
    "standard": Preset([STRIP, BEAT, PATCHES], 128, 12, 0.15),
    "best": Preset([FINE_STRIP, STRIP, BEAT, BEAT, BEAT, PATCHES], 128, 15, 0.25),
}


def read_preset(options: Options) -> str:
    for name in options.keys() - {"preset"}:
        raise InputError("bad_option", f"The task ecg has no option {name!r}. It has: preset.")
    if (preset := str(options.get("preset", "standard"))) not in PRESETS:
        raise InputError("bad_option", f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    return preset
