"""From a Recording to what the network sees. Training and diagnosis both come through here."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import fft, linalg

from ml.arrays import Floats, Ints
from ml.ecg.recording import INDEPENDENT_LEADS, LEADS, Recording
from ml.ecg.segments import windows
from ml.ecg.summary import summarise
from ml.ecg.timing import find_timing

DEFAULT_SETTINGS = {
    "leads": list(INDEPENDENT_LEADS),
    "rate_hz": 100,
    "low_pass_hz": [36, 46],  # the gain falls from 1 to 0 between these, below both mains frequencies
    "wander_hz": 0.5,
    "segment_s": 10,
    "strip": True,  # whether the strip itself follows the summary of its beats
}


def preprocess(recording: Recording, settings: Mapping[str, Any]) -> Floats:
    """`[windows, channels, summary + strip]`. The channels are the leads in millivolts, then timing."""
    rate_hz = settings["rate_hz"]
    cut = windows(resample(recording, settings), settings["segment_s"] * rate_hz)
    level = remove_wander(cut, settings["wander_hz"] / rate_hz)
    return np.stack([_describe(window, settings["strip"]) for window in level])


def _describe(signal_mv: Floats, with_strip: bool) -> Floats:
    timing = find_timing(signal_mv)
    summary = summarise(signal_mv, timing)
    return np.hstack([summary, np.vstack([signal_mv, timing.channels()])]) if with_strip else summary


def resample(recording: Recording, settings: Mapping[str, Any]) -> Floats:
    """`[leads, samples]`, low-passed and resampled in one cosine transform, which shifts no phase."""
    rates_hz, low_pass_hz = (recording.rate_hz, settings["rate_hz"]), tuple(settings["low_pass_hz"])
    mirror, gains, length = _resampling(recording.signal_mv.shape[1], *rates_hz, low_pass_hz)
    signal_mv = recording.signal_mv[[LEADS.index(lead) for lead in settings["leads"]]]
    mirrored = np.concatenate([signal_mv, signal_mv[:, mirror]], axis=1)
    mirrored -= signal_mv[:, :1]
    spectrum = fft.dct(mirrored, type=1, norm="forward", overwrite_x=True)[:, : len(gains)]
    spectrum *= gains
    return np.asarray(fft.idct(spectrum, type=1, norm="forward")[:, :length], np.float32)


@lru_cache(maxsize=4)
def _resampling(
    samples: int, from_hz: float, to_hz: float, low_pass_hz: tuple[float, float]
) -> tuple[Ints, Floats, int]:
    """The samples to append, the gain of each frequency that is kept, and the length of the result."""
    ratio, steps = from_hz / to_hz, samples - 1
    # The transform lines up the first and the last samples, so mirror the strip out to where both rates meet.
    candidates = np.ceil(steps / ratio) + np.arange(100)
    steps_out = int(candidates[np.abs(candidates * ratio - np.rint(candidates * ratio)).round(6).argmin()])
    steps_in = round(steps_out * ratio)
    mirror = np.pad(np.arange(samples), (0, steps_in - steps), mode="reflect")[samples:].copy()
    frequencies_hz = np.arange(min(steps_in, steps_out) + 1) * from_hz / (2 * steps_in)
    gains = np.sin(np.interp(frequencies_hz, low_pass_hz, [np.pi / 2, 0])) ** 2
    return mirror, gains, int(steps / ratio + 1e-6) + 1


def remove_wander(signal_mv: Floats, cycles_per_sample: float) -> Floats:
    """Subtract the best fit of all slower waves. Unlike a filter, that works right up to the ends."""
    basis = _slow_waves(signal_mv.shape[-1], cycles_per_sample)
    centred = signal_mv - signal_mv.mean(-1, keepdims=True)
    return np.asarray(centred - centred @ basis @ basis.T)


@lru_cache(maxsize=32)
def _slow_waves(samples: int, cycles_per_sample: float) -> Floats:
    """`[samples, waves]`: orthonormal Slepian sequences, with a few to spare so that the fit is close."""
    # Slepian's tridiagonal matrix, as `scipy.signal.windows.dpss` solves it. That takes 0.4 s to import.
    time, count = np.arange(samples), round(2.4 * samples * cycles_per_sample + 2)
    diagonal = ((samples - 1) / 2 - time) ** 2 * np.cos(2 * np.pi * cycles_per_sample)
    beside = time[1:] * (samples - time[1:]) / 2
    _, waves = linalg.eigh_tridiagonal(
        diagonal, beside, select="i", select_range=(samples - count, samples - 1)
    )
    return np.asarray(waves, np.float32)
