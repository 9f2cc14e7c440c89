"""Whether there is an organised rhythm, judged three seconds at a time.

Beats are organised if they stand out from a baseline, however irregular they are. Ventricular tachycardia
has no baseline, but repeats one shape at a steady rate. Fibrillation and noise do neither.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ml.arrays import Flags, Floats, Ints, runs
from ml.ecg.beats import Beats
from ml.ecg.conditioning import edges, samples
from ml.ecg.median_beat import cut, middle, outlines

_WINDOW = samples(3)
_BURST = samples(1.8)
_STEP = 4
_QUIET_MV = 0.025
_FASTEST_PERIOD = samples(60 / 265)
"""A sinusoid that repeats faster than this is flutter or fibrillation."""
_SLOWEST_PERIOD = samples(0.5)


def organised_beats(wave_mv: Floats, beats: Beats) -> tuple[Ints, Flags]:
    """The beats that are organised, and `[samples]`: where the leads are active but hold none.

    A quiet stretch without beats is not marked, since it is a pause.
    """
    length = wave_mv.shape[1]
    width = min(_WINDOW, length)
    starts = edges(length - width, 1)
    ranked_mv = np.sort(beats.strength_mv[starts[:, None] + np.arange(0, width, 4)])
    floors_mv, peaks_mv = ranked_mv[:, np.array([20, 97]) * ranked_mv.shape[1] // 100].T
    chaotic, steady, is_beat = np.zeros((3, length), bool)
    doubtful = peaks_mv <= 12 * floors_mv
    if not doubtful.any():
        return beats.positions, chaotic
    periods = np.zeros(length, int)
    is_beat[beats.positions] = True
    for start, floor_mv in zip(starts[doubtful], floors_mv[doubtful], strict=True):
        window = slice(start, start + width)
        positions = beats.positions[slice(*np.searchsorted(beats.positions, [start, start + width]))]
        heights_mv = beats.strength_mv[positions]
        likeness = _likeness(wave_mv, positions)
        echo = _autocorrelation(wave_mv[:, window])
        # A sinusoid that waxes and wanes has peaks and a floor, but no beats.
        if echo[: samples(0.3)].min() > -0.7 and len(positions):
            # The more alike the beats are, the less they need to stand out.
            if middle(heights_mv) > np.interp(likeness, (0.5, 0.7, 0.9), (6, 4, 3.2)) * floor_mv:
                continue
            if likeness > 0.8 and _on_time(positions, heights_mv, width):
                steady[window] = True
                continue
        if _activity_mv(wave_mv[:, window]) < _QUIET_MV:
            is_beat[positions[heights_mv < 4 * floor_mv]] = False
        elif period := _period(echo):
            steady[window], periods[window] = True, period
        else:
            chaotic[window] = True

    for start, stop in runs(steady):
        if periods[start:stop].any():
            is_beat[start:stop] = _cycles(
                wave_mv[:, start:stop], beats.strength_mv[start:stop], periods[start:stop]
            )
    chaotic = _settle(chaotic & ~steady, steady, width)
    return np.flatnonzero(is_beat & ~chaotic), chaotic


def _settle(chaotic: Flags, steady: Flags, width: int) -> Flags:
    """Drop what is only the edge of a tachycardia, and add what is only a steady moment in fibrillation."""
    for start, stop in runs(chaotic):
        chaotic[start:stop] = stop - start >= width
    for start, stop in runs(steady):
        chaotic[start:stop] = stop - start < 2 * width and chaotic[max(0, start - 1) : stop + 1].any()
    return chaotic


def find_bursts(wave_mv: Floats, positions: Ints) -> list[tuple[int, int]]:
    """Where most leads swing for about two seconds without rest, in a strip that rests elsewhere.

    So short a run of tachycardia or fibrillation can hide in a window whose other beats stand out.
    """
    quarter = len(wave_mv) // 4
    size_mv = np.sort(_swings_mv(wave_mv), axis=0)[quarter + 1 : -quarter].mean(axis=0)
    large = size_mv > max(2 * _QUIET_MV, 3 * np.sort(size_mv)[len(size_mv) // 4])
    width = _BURST // _STEP
    share = uniform_filter1d(large.astype(np.float32), width, mode="constant")
    if share.max() <= 0.5:
        return []
    has_beat = np.zeros(len(large), bool)
    has_beat[positions // _STEP] = True
    # Large waves in which no beat was found need not be as close together.
    unbroken = share > np.where(maximum_filter1d(has_beat, width), 0.76, 0.5)
    return [(start * _STEP, stop * _STEP) for start, stop in runs(maximum_filter1d(unbroken, width))]


def find_fast_runs(positions: Ints) -> list[tuple[int, int]]:
    """Four or more beats at a steady rate, over 120 bpm and two fifths faster than the strip's usual."""
    intervals = np.diff(positions).astype(float)
    if len(intervals) < 3:
        return []
    threes = np.stack([intervals[:-2], intervals[1:-1], intervals[2:]])
    longest = threes.max(axis=0)
    limit = min(_SLOWEST_PERIOD, np.sort(intervals)[len(intervals) * 3 // 4] / 1.4)
    fast = (longest < limit) & (longest < 1.1 * threes.min(axis=0))
    return [(int(positions[first]), int(positions[last + 2])) for first, last in runs(fast)]


def _swings_mv(wave_mv: Floats) -> Floats:
    """The size of waves of 3 to 10 Hz, at every `_STEP`th sample."""
    band_mv = uniform_filter1d(wave_mv, samples(0.045)) - uniform_filter1d(wave_mv, samples(0.255))
    return np.asarray(np.abs(band_mv[:, ::_STEP]))


def _activity_mv(wave_mv: Floats) -> float:
    return float(np.sqrt((middle(_swings_mv(wave_mv).T) ** 2).mean()))


def _likeness(wave_mv: Floats, positions: Ints) -> float:
    """How well a beat typically correlates with the better of the next two."""
    if len(positions) < 2:
        return 0
    shapes = outlines(wave_mv, positions, 0.15)
    pairs = shapes @ shapes.T
    best = np.diag(pairs, 1).copy()
    best[:-1] = best[:-1].clip(min=pairs.diagonal(2))
    return float(middle(best))


def _on_time(positions: Ints, heights_mv: Floats, width: int) -> bool:
    """Whether beats of one height fill the window at one interval."""
    intervals = np.diff(positions)
    typical = middle(intervals.astype(float))
    filled = intervals[np.abs(intervals - typical) <= 0.1 * typical].sum() / (width - typical)
    even = np.abs(heights_mv / middle(heights_mv) - 1) < 0.2
    return bool(len(positions) > 2 and filled > 0.75 and even.mean() > 0.75)


def _autocorrelation(wave_mv: Floats) -> Floats:
    """By lag, up to half of the window, with every lead counting the same."""
    width = wave_mv.shape[1]
    power = np.abs(fft.rfft(wave_mv, 2 * _WINDOW)) ** 2
    sums = fft.irfft((power / (power.sum(axis=1, keepdims=True) + 1)).sum(axis=0))[: width // 2]
    means = sums / (width - np.arange(len(sums)))
    return np.asarray(means / (means[0] + 1e-12))


def _period(echo: Floats) -> int:
    """The period of a wave that repeats, for a second or more, at a rate ventricles can keep; or 0."""
    from scipy.signal import find_peaks  # slow to import, and few recordings come this far

    lags = find_peaks(echo, height=0.5, prominence=0.5)[0]
    lasts = len(lags) > 1 and echo[lags[0]] > 0.8 and (echo[lags[lags > samples(0.9)]] > 0.8).any()
    return int(lags[0]) if lasts and _FASTEST_PERIOD <= lags[0] <= _SLOWEST_PERIOD else 0


def _cycles(wave_mv: Floats, strength_mv: Floats, periods: Ints) -> Flags:
    """One beat for each cycle of a wave in which no moment stands out, found by matching one cycle."""
    from scipy.signal import find_peaks, oaconvolve

    known = np.flatnonzero(periods)
    centre = known[len(known) // 2]
    period = periods[centre]
    first = max(0, centre - period // 2)
    steepest = first + strength_mv[first : first + period].argmax(axis=0, keepdims=True)
    cycle_mv = cut(wave_mv, steepest, period // 2, period // 2 + 1)[0]
    match = oaconvolve(wave_mv, cycle_mv[:, ::-1], mode="same", axes=1).sum(axis=0)
    peaks = find_peaks(match, height=0, distance=0.7 * periods[known].min())[0]
    whole = peaks[match[peaks] > 0.4 * np.median(match[peaks])] if len(peaks) else peaks
    return np.isin(np.arange(len(periods)), whole)
