"""A strip's beats, summarised in three panels: the typical beat, the oddest one, and how much they vary.

Most findings are in the typical beat, which is a tenth as long as the strip and has little of its noise.
Beats are aligned to a fraction of a sample, so the summary hardly depends on when the strip started.
"""

import numpy as np

from ml.arrays import Floats
from ml.ecg.timing import CHANNELS, Timing, median, size

BEFORE, BEAT = 36, 96
"""Samples at 100 Hz before the middle of the QRS complex, and in all."""
PANELS = 3
WIDTH = PANELS * BEAT
QRS, P_TO_T = slice(BEFORE - 8, BEFORE + 12), slice(BEFORE - 22, BEFORE + 30)
OFFSETS = np.arange(-BEFORE, BEAT - BEFORE, dtype=np.float32)
RAMP = np.linspace(-1, 1, BEAT)
TAPS = np.arange(-3, 5, dtype=np.float32)
WIDTHS = np.array([1, 4], np.float32)[:, None, None]


def summarise(signal_mv: Floats, timing: Timing) -> Floats:
    """`[leads + 3, WIDTH]`: the panels side by side, and under each three rows on the rhythm."""
    leads, samples = signal_mv.shape
    panels = np.zeros((leads + CHANNELS, PANELS, BEAT), np.float32)
    panels[leads:] = _rhythm(timing).reshape(CHANNELS, PANELS, BEAT)
    if not len(timing.centres):
        return panels.reshape(-1, WIDTH)

    times = timing.centres.astype(np.float32)[:, None, None] + OFFSETS
    inside = (np.minimum(times, samples - 1 - times) / 3).clip(1e-3, 1)
    beats = _cut(signal_mv, timing.centres)
    beats -= beats @ (inside / inside.sum(2, keepdims=True)).mT
    weights = (_typicality(beats, timing)[:, None, None] + 1e-4) * inside
    weights /= weights.sum(0)
    typical = (beats * weights).sum(0)
    for _ in range(2):  # from the mean towards the median
        trust = weights / np.sqrt((beats - typical) ** 2 + 0.02**2)
        typical = (beats * trust).sum(0) / trust.sum(0)

    residuals = (beats - typical) * inside
    oddness = (residuals[:, :, P_TO_T] ** 2).mean((1, 2)) * timing.certainty**2
    shares = (oddness / (oddness.max() + 1e-12)) ** 4
    panels[:leads, 0] = typical
    panels[:leads, 1] = (shares / (shares.sum() + 1e-9) @ residuals.reshape(len(beats), -1)).reshape(-1, BEAT)
    panels[:leads, 2, 1:-1] = (np.abs(residuals[..., 2:] - residuals[..., :-2]) * weights[..., 1:-1]).sum(0)
    return panels.reshape(-1, WIDTH)


def _rhythm(timing: Timing) -> Floats:
    """`[9, BEAT]`: the time within a beat, the RR intervals in order, and seven figures on them."""
    rows = np.zeros((CHANNELS * PANELS, BEAT), np.float32)
    rows[0], rows[1] = RAMP, 2 * timing.median
    if len(intervals := timing.intervals()) > 1:
        steps, departures = np.abs(np.diff(intervals)), np.abs(intervals)
        squashed = np.tanh(4 * intervals)
        rows[2] = np.interp((RAMP + 1) / 2 * len(steps), np.arange(len(intervals)), squashed)
        sizes = map(size, (float(departures.mean()), median(departures), median(steps), float(steps.max())))
        rows[3:].T[:] = np.array([squashed.min(), squashed.max(), *sizes])
    return rows


def _cut(signal_mv: Floats, centres: Floats) -> Floats:
    """`[beats, leads, BEAT]`, by Lanczos interpolation."""
    whole = np.floor(centres).astype(int)
    distances = TAPS - (centres - whole).astype(np.float32)[:, None]
    taps = np.sinc(distances / WIDTHS).prod(0)
    times = whole[:, None] + np.arange(BEAT + len(TAPS) - 1) + int(TAPS[0]) - BEFORE
    stretches = signal_mv.take(times, axis=1, mode="clip")
    by_lead, by_beat, by_sample = stretches.strides
    shape, strides = (len(centres), len(signal_mv), len(TAPS), BEAT), (by_beat, by_lead, by_sample, by_sample)
    shifted = np.ndarray(shape, stretches.dtype, stretches, 0, strides).copy()
    return np.asarray(((taps / taps.sum(1, keepdims=True))[:, None, None] @ shifted)[:, :, 0])


def _typicality(beats: Floats, timing: Timing) -> Floats:
    """`[beats]`, at most 1: high for a beat with many like it. In bigeminy, the narrower kind counts more."""
    complexes = (beats[:, :, QRS] - beats[:, :, QRS].mean(2, keepdims=True)).reshape(len(beats), -1)
    products = complexes @ complexes.T
    power = products.diagonal() + 1e-6
    company = np.exp((2 * products / (power[:, None] + power) - 1) / 0.15) @ timing.certainty
    typicality = timing.certainty * (company / company.max()) ** 3 * timing.heights**2 / power
    return np.asarray(typicality / typicality.max(), np.float32)
