"""The delineator, in NumPy.

One bank of filters is applied to each lead, scaled to the same height, and the magnitudes are averaged over
the leads. The result cannot depend on a lead's gain, sign or place, and a bad lead can be left out.
Dilated residual convolutions then score each moment as each boundary.
"""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file
from threadpoolctl import ThreadpoolController

from ml.arrays import Floats
from ml.ecg.median_beat import AFTER, BEFORE, centred

WEIGHTS = Path(__file__).with_name("weights.safetensors")
Weights = Mapping[str, Floats]

FILTER_LENGTH = 25
STRIDE = 2
TAPS = 5
DILATIONS = (1, 2, 4, 8, 3, 1)
STEPS = np.arange(0, BEFORE + AFTER, STRIDE, dtype=np.float32)
"""The sample of the beat at which each step of the network lies."""
CLOCK = np.stack([np.tanh((STEPS - BEFORE) / width) for width in (10, 60)])
"""Tells the network which complex is meant, when the rate is so fast that several are in view."""
_PADDED = np.arange(-(FILTER_LENGTH // 2), BEFORE + AFTER + FILTER_LENGTH // 2)
_BLAS = ThreadpoolController().select(user_api="blas")
_LIMITING = Lock()


class Boundaries(NamedTuple):
    """In samples from the start of a median beat."""

    p_onset: float
    p_offset: float
    qrs_onset: float
    qrs_offset: float
    t_offset: float


class Delineation(NamedTuple):
    boundaries: Boundaries
    certainty: Boundaries
    """The share of each boundary's probability that lies within 40 ms of it."""
    p_wave_odds: float
    """The log odds that there is a P wave."""


@cache
def shipped_weights() -> Weights:
    return load_file(WEIGHTS)


def scale_leads(beat_mv: Floats) -> Floats:
    """`[..., leads, samples]`, centred and one unit high, with room for the filters at each end."""
    scaled = centred(beat_mv) / (np.ptp(beat_mv, axis=-1, keepdims=True) + 1e-3)
    return np.asarray(scaled.take(_PADDED, axis=-1, mode="clip"), np.float32)


def score(beat_mv: Floats, weights: Weights) -> Floats:
    """`[6, steps]`: logits for the five boundaries and for a P wave."""
    pieces = _taps(scale_leads(beat_mv), FILTER_LENGTH, 1, STRIDE)
    responses = 30 * centred(weights["filters.weight"][:, 0]) @ np.ascontiguousarray(pieces)
    pooled = np.log(1 + np.abs(responses)).sum(axis=0) / len(beat_mv)
    hidden = _convolve(np.concatenate([pooled, CLOCK]), weights, "mix")
    for index, dilation in enumerate(DILATIONS):
        hidden += _convolve(np.maximum(hidden, 0), weights, f"blocks.{index}", dilation)
    return _convolve(np.maximum(hidden, 0), weights, "head")


def delineate(beat_mv: Floats, weights: Weights) -> Delineation:
    """Find the boundaries in `[leads, BEFORE + AFTER]`, for any number of leads."""
    # BLAS would share these small products among threads, and on a busy machine wait ten times as long for
    # them. Its limit is for the whole process, so callers take turns to set and restore it.
    with _LIMITING, _BLAS.limit(limits=1) if _is_threaded() else nullcontext():
        scores = score(beat_mv, weights)
    chances = np.exp(scores[:-1] - scores[:-1].max(axis=1, keepdims=True))
    near = chances * (np.abs(np.arange(len(STEPS)) - chances.argmax(axis=1)[:, None]) <= 4)
    return Delineation(
        Boundaries(*(near @ STEPS / near.sum(axis=1)).tolist()),
        Boundaries(*(near.sum(axis=1) / chances.sum(axis=1)).tolist()),
        float(scores[-1].max()),
    )


def _convolve(hidden: Floats, weights: Weights, name: str, dilation: int = 1) -> Floats:
    kernel = weights[f"{name}.weight"]
    taps, steps = kernel.shape[2], hidden.shape[1]
    margin = taps // 2 * dilation
    padded = np.zeros((len(hidden), steps + 2 * margin), np.float32)
    padded[:, margin : margin + steps] = hidden
    views = _taps(padded, taps, dilation, 1).reshape(-1, steps)
    return kernel.reshape(len(kernel), -1) @ views + weights[f"{name}.bias"][:, None]


def _taps(padded: Floats, taps: int, dilation: int, stride: int) -> Floats:
    """`[rows, taps, steps]`, as a view. `sliding_window_view` would take longer than the convolution."""
    row, sample = padded.strides
    strides = (row, dilation * sample, stride * sample)
    return np.ndarray((len(padded), taps, len(STEPS)), padded.dtype, padded, strides=strides)


def _is_threaded() -> bool:
    return any(library.num_threads > 1 for library in _BLAS.lib_controllers)
