"""Flat, clipped and noisy leads, judged block by block so that a short fault is not averaged away."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from ml.arrays import Flags, Floats, Ints
from ml.ecg.conditioning import Conditioned, edges, samples
from ml.ecg.median_beat import middle
from ml.ecg.recording import LIMB_FROM_I_II

_FLAT_MV = 0.03
_NOISY_MV = 0.04
_DROWNED_MV = 0.085
_SWINGING_MV = 0.35
_JUMPING_MV = 5
_CELL = samples(0.08)


@dataclass(frozen=True)
class LeadFaults:
    """Each fault is `[leads, blocks]`."""

    flat: Flags
    clipped: Flags
    noisy: Flags
    drowned: Flags
    """So noisy as to be of no use."""
    active: Flags
    """`[blocks]`: whether any lead shows a complex."""

    @property
    def unusable(self) -> Flags:
        return self.flat | self.clipped | self.drowned

    def to_avoid(self, rows: list[int]) -> Flags:
        """Which of these leads to leave out of each block. It is never all of them."""
        if not (self.flat | self.noisy).any():
            return self.flat[rows]
        # A fault rarely starts or ends with a block, so the blocks beside it are left out too.
        flat, noisy = (maximum_filter1d(flags[rows], 3) for flags in (self.flat, self.noisy))
        avoided = flat | noisy & ~(flat | noisy).all(axis=0)
        return np.asarray(avoided & ~avoided.all(axis=0))


def find_faults(signal_mv: Floats, rate_hz: float, conditioned: Conditioned) -> LeadFaults:
    blocks = edges(conditioned.wave_mv.shape[1])
    heights_mv = block_heights(conditioned.sharp_mv)
    tallest_mv = heights_mv.max(axis=0)
    active = tallest_mv > 0.15
    # A lead is flat only beside one that is not. When all are, it is the heart that may have stopped.
    flat = (heights_mv < np.minimum(_FLAT_MV, 0.025 * tallest_mv)) & active
    if flat[2:6].any():  # III, aVR, aVL or aVF is rightly small where I and II cancel in it
        flat[2:6] &= block_heights(LIMB_FROM_I_II[2:] @ conditioned.sharp_mv[:2]) > 2 * _FLAT_MV

    width = (blocks[1] - 2) // _CELL * _CELL
    wave_mv = np.array([conditioned.wave_mv[:, start : start + width + 2] for start in blocks[:-1].tolist()])
    wave_mv = wave_mv.transpose(1, 0, 2)
    noise_mv = _noise(wave_mv)
    swing_mv = np.sort(np.abs(wave_mv[..., ::4]))[..., width // 8]
    # Large, wide complexes at a fast rate never rest, so both tests allow for how far the leads swing.
    usual_mv = middle(swing_mv)
    swinging = (swing_mv > np.maximum(_SWINGING_MV, 6 * usual_mv)) & (usual_mv < 0.12)
    range_mv = np.ptp(wave_mv, axis=2)
    jumping = range_mv > _JUMPING_MV
    if jumping.any():
        jumping &= range_mv > 6 * np.maximum(middle(range_mv), middle(range_mv.T)[:, None])
    noisy = _lasting((noise_mv > np.maximum(_NOISY_MV, 0.3 * swing_mv)) | swinging) | jumping
    drowned = noisy & (
        (noise_mv > np.maximum(_DROWNED_MV, 0.5 * swing_mv)) | swinging & (swing_mv > 2 * _SWINGING_MV)
    )
    return LeadFaults(flat, _clipped(signal_mv, rate_hz, blocks) & ~flat, noisy, drowned, active)


def block_heights(wave_mv: Floats) -> Floats:
    """`[leads, blocks]`: the maximum less the minimum."""
    starts = edges(wave_mv.shape[1])[:-1]
    return np.asarray(np.maximum.reduceat(wave_mv, starts, 1) - np.minimum.reduceat(wave_mv, starts, 1))


def _noise(wave_mv: Floats) -> Floats:
    """The jitter of `[leads, blocks, samples]` in its quieter moments, which even a fast rhythm has.

    It is scaled to be about the standard deviation of white noise within the band.
    """
    slopes = wave_mv[..., 1:] - wave_mv[..., :-1]
    cells = (*wave_mv.shape[:2], -1, _CELL)
    slope, bend = slopes[..., 1:].reshape(cells), (slopes[..., 1:] - slopes[..., :-1]).reshape(cells)
    # The second term cancels the bending of any wave under 8 Hz, such as that of ventricular tachycardia.
    power = (bend * bend - 0.06 * slope * slope) @ np.ones(_CELL, np.float32)
    ranked = np.sort(np.maximum(power, 0))
    quiet, usual = ranked[..., power.shape[2] // 4], ranked[..., power.shape[2] * 3 // 5]
    # Noise is about as strong at any moment. What comes and goes is complexes with little room between them.
    noise: Floats = np.where(quiet > 0.2 * usual, 3.1 * np.sqrt(quiet / _CELL), 0)
    return noise


def _lasting(flags: Flags) -> Flags:
    """Drop a lead's flags if they are on one block of several: a twitch spoils nothing."""
    return np.asarray(flags & (flags.sum(axis=1, keepdims=True) >= min(2, flags.shape[1])))


def _clipped(signal_mv: Floats, rate_hz: float, blocks: Ints) -> Flags:
    """A clipped lead dwells at exactly its extreme, far longer than just inside it as a true peak does."""
    clipped = np.zeros((len(signal_mv), len(blocks) - 1), bool)
    starts = blocks[:-1] * signal_mv.shape[1] // blocks[-1]
    margin = round(0.2 * rate_hz)  # many recorders repeat their first or last sample
    highs, lows = signal_mv.max(axis=1), signal_mv.min(axis=1)
    for extremes in (highs, lows):
        at_extreme = signal_mv == extremes[:, None]
        held = at_extreme[:, 1:] & at_extreme[:, :-1]
        held[:, :margin] = held[:, -margin:] = False
        for row in held.any(axis=1).nonzero()[0].tolist():
            if np.count_nonzero(held[row]) < 0.02 * rate_hz:
                continue
            held_s = np.add.reduceat(held[row], starts, dtype=int) / rate_hz
            if np.convolve(held_s, np.ones(5)).max() < 0.025:
                continue
            depth_mv = np.abs(signal_mv[row] - extremes[row])
            height_mv = highs[row] - lows[row]
            inside = np.count_nonzero((depth_mv > 0) & (depth_mv < max(0.0175, 0.01 * height_mv)))
            if at_extreme[row].sum() > 2.5 * inside and depth_mv.mean() > 0.15 * height_mv:
                clipped[row] |= held_s > 0
    return clipped
