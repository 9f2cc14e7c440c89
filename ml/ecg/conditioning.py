"""The one view of a recording that beats, quality and measurements are read from.

Its band, 0.7 to 35 Hz, is what a 100 Hz recording holds once wander and hum are gone, so results do not
depend on the recorded rate. Filters act on the cosine transform, which has no delay and mirrors the
strip at its ends.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from ml.arrays import Floats, Ints

RATE_HZ = 200
BLOCK_S = 2
_STOP_HZ = 39.5  # 60 Hz hum sampled at 100 Hz appears at 40 Hz


@dataclass(frozen=True)
class Conditioned:
    """Each is `[leads, samples]` at RATE_HZ."""

    wave_mv: Floats
    sharp_mv: Floats
    """The part above 10 Hz, where QRS complexes are strong and P and T waves are weak."""
    spiky_mv: Floats
    """The part above 27 Hz, where pacing spikes are strong and QRS complexes are weak."""

    def leads(self, rows: list[int]) -> Conditioned:
        return Conditioned(self.wave_mv[rows], self.sharp_mv[rows], self.spiky_mv[rows])


def samples(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def condition(signal_mv: Floats, rate_hz: float) -> Conditioned:
    """Filter and resample `[leads, samples]`."""
    count = signal_mv.shape[1]
    padded = fft.next_fast_len(count, real=True) or count
    length = round(padded * RATE_HZ / rate_hz)
    spectrum = np.zeros((len(signal_mv), length), np.float32)
    kept = min(padded, length)
    step = max(1, 2**20 // count)  # a few leads at a time bounds the memory
    for first in range(0, len(signal_mv), step):
        leads = signal_mv[first : first + step] - signal_mv[first : first + step, :1]
        if padded > count:
            leads = np.concatenate([leads, leads[:, : count - padded - 1 : -1]], axis=1)
        spectrum[first : first + step, :kept] = fft.dct(leads, norm="forward", overwrite_x=True)[:, :kept]
    bands = fft.idct(spectrum * _gains(length), norm="forward", overwrite_x=True)
    return Conditioned(*np.ascontiguousarray(bands[..., : round(count * RATE_HZ / rate_hz)]))


@lru_cache(maxsize=2)
def _gains(length: int) -> Floats:
    hz = np.arange(length) * RATE_HZ / 2 / length
    wave = _ramp((_STOP_HZ - hz) / 10) * hz**12 / (hz**12 + 0.68**12)
    sharp = wave * hz**2.5 / (hz**2.5 + 10**2.5)
    return np.stack([wave, sharp, wave * _ramp((hz - 22) / 10)]).astype(np.float32)[:, None]


def _ramp(position: Floats) -> Floats:
    return np.asarray(np.sin(np.pi / 2 * np.clip(position, 0, 1)) ** 2)


@lru_cache(maxsize=16)
def edges(length: int, seconds: float = BLOCK_S) -> Ints:
    """The bounds of equal parts of about this duration. Parts of BLOCK_S are called blocks."""
    count = max(1, round(length / samples(seconds)))
    bounds = np.arange(count + 1) * length // count
    bounds.flags.writeable = False
    return bounds
