"""Where the heartbeats are."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from ml.arrays import Flags, Floats, Ints, runs
from ml.ecg.conditioning import RATE_HZ, Conditioned, edges, samples
from ml.ecg.median_beat import cut, middle_of_three, outlines

_WEAKEST_MV = 0.016
_SPIKE_SHARE = 0.16
"""Spiky power as a share of sharp power. An impulse has 0.23, and nearly all QRS complexes under 0.13."""


@dataclass(frozen=True)
class Beats:
    positions: Ints
    """The middle of each QRS complex, in samples."""
    strength_mv: Floats
    """`[samples]`: the leads combined into one signal, with a bump for each QRS complex."""


def find_beats(conditioned: Conditioned, faulty: Flags | None = None) -> Beats:
    """Where `faulty`, which is `[leads, blocks]`, marks a lead, the others stand in for it."""
    sharp, spiky = _power(conditioned.sharp_mv, faulty), _power(conditioned.spiky_mv, faulty)
    # The strongest quarter of the leads is left out at each moment, so one bad lead adds no bump.
    ranked = np.sort(_smooth(sharp, 0.08).T)[:, len(sharp) * 3 // 8 : len(sharp) - len(sharp) // 4]
    strength_mv = _smooth(np.sqrt(np.abs(ranked @ np.ones(ranked.shape[1]) / ranked.shape[1])), 0.05)
    candidates = _candidates(strength_mv)
    spiky, sharp = (
        cut(power, candidates, samples(0.04), samples(0.04) + 1).sum(axis=(1, 2)) for power in (spiky, sharp)
    )
    shares = spiky / (sharp + 1e-8)
    spikes = shares > _SPIKE_SHARE
    if spikes.any():
        candidates = candidates[~(spikes & _not_a_beat(candidates, shares, strength_mv, conditioned.wave_mv))]
    return Beats(_one_for_each_beat(candidates, strength_mv, conditioned.wave_mv), strength_mv)


def _not_a_beat(candidates: Ints, shares: Floats, strength_mv: Floats, wave_mv: Floats) -> Flags:
    """Which candidates, if they are spikes, come from a pacemaker rather than from a very narrow complex.

    A pacing spike is followed by a complex of its own or, if it did not capture, by nothing at all.
    """
    heights_mv = strength_mv[candidates]
    is_complex = (shares[1:] < _SPIKE_SHARE / 2) & (heights_mv[1:] > 0.45 * heights_mv[:-1])
    body_mv = np.ptp(cut(wave_mv, candidates + samples(0.045), 0, samples(0.09)), axis=2).sum(axis=1)
    is_paced_complex = (shares[1:] > _SPIKE_SHARE / 2) & (body_mv[1:] > 2.5 * body_mv[:-1])
    paces = (is_complex | is_paced_complex) & (np.diff(candidates) < samples(0.36))
    after_mv = cut(wave_mv, candidates + samples(0.09), 0, samples(0.25))
    return np.asarray(np.append(paces, False) | (np.ptp(after_mv, axis=2).max(axis=1) < 0.1))


def _smooth(values: Floats, seconds: float) -> Floats:
    return np.asarray(uniform_filter1d(values, samples(seconds) + 1))


def _power(band_mv: Floats, faulty: Flags | None) -> Floats:
    power = band_mv**2
    if faulty is None or not faulty.any():
        return power
    sound = np.repeat(~faulty, np.diff(edges(power.shape[1])), axis=1)
    return np.where(sound, power, power.mean(axis=0, where=sound))


def _candidates(strength_mv: Floats) -> Ints:
    blocks = edges(len(strength_mv))
    peaks_mv = np.maximum.reduceat(strength_mv, blocks[:-1])
    # Against the neighbourhood, so that a run of weaker complexes is kept; against the strip's strong beats
    # too, so that P waves in a ventricular standstill are not.
    strong_mv = np.sort(peaks_mv)[len(peaks_mv) * 3 // 4]
    mirrored_mv = peaks_mv.take([1, *range(len(peaks_mv)), len(peaks_mv) - 2], mode="clip")
    nearby_mv = middle_of_three(mirrored_mv[:-2], peaks_mv, mirrored_mv[2:])
    least_mv = np.maximum(0.3 * nearby_mv, max(0.2 * strong_mv, _WEAKEST_MV))
    bumps = np.where(strength_mv > np.repeat(least_mv, np.diff(blocks)), strength_mv, 0)

    found = tops(bumps)
    # A complex that an end of the strip cuts through cannot be told from the filters' own edge.
    return np.asarray(found[(found >= samples(0.05)) & (found < len(bumps) - samples(0.05))])


def tops(bumps: Floats) -> Ints:
    """The top of each stretch that stands above the mean of the 0.75 s around it.

    This is the rule of NeuroKit2's default detector, which takes a second to import. As there, a top counts
    by its prominence: here its height with that of its lower shoulder.
    """
    above = bumps > np.maximum(uniform_filter1d(bumps, samples(0.75), mode="constant"), 0)
    around = cut(bumps[None], np.arange(0, len(bumps), 4), 2, 3)[:, 0]
    prominence = around[:, 2] + around[:, ::4].min(axis=1)
    best = np.array([start + prominence[start:stop].argmax() for start, stop in runs(above[::4])], int)
    return np.asarray(4 * best + around[best].argmax(axis=1) - 2)


def _one_for_each_beat(candidates: Ints, strength_mv: Floats, wave_mv: Floats) -> Ints:
    """Merge a P wave, a T wave, a pacing spike or the second half of a wide complex into its beat.

    Each is close to its beat and unlike it. In a tachycardia the next beat is as close, but alike.
    """
    if len(candidates) < 2:
        return candidates
    shapes = cache(lambda: outlines(wave_mv, candidates, 0.09))
    times_s, heights = (candidates / RATE_HZ).tolist(), strength_mv[candidates].tolist()
    kept = [0]
    for new in range(1, len(candidates)):
        last = kept[-1]
        gap_s, ratio = times_s[new] - times_s[last], heights[new] / heights[last]
        if not (
            gap_s < 0.18
            or (gap_s < 0.28 and shapes()[new] @ shapes()[last] < 0.5)
            or (gap_s < 0.45 and ratio < 0.45)
            or (gap_s < 0.36 and ratio > 2.2)
        ):
            kept.append(new)
        elif ratio > 1.15:
            kept[-1] = new
    return candidates[kept]
