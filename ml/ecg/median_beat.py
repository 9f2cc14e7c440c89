"""The typical beat of a stretch: ectopic beats are left out, and noise is averaged away."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from ml.arrays import Floats, Ints
from ml.ecg.conditioning import samples

BEFORE, AFTER = samples(0.5), samples(0.84)
"""How far a beat reaches on either side of its QRS complex."""
_QRS_REACH = samples(0.09)
_MOST_SHIFT = samples(0.05)
_SHIFTED = np.arange(2 * _MOST_SHIFT + 1)[:, None] + np.arange(2 * _QRS_REACH)
"""`[shifts, samples]`: where in a beat each sample of the template falls."""


@dataclass(frozen=True)
class MedianBeat:
    wave_mv: Floats
    """`[leads, BEFORE + AFTER]`."""
    members_mv: Floats
    """`[beats, leads, BEFORE + AFTER]`: the beats that it is the median of."""
    positions: Ints
    """Where in the recording the members are."""


def cut(wave_mv: Floats, positions: Ints, before: int, after: int) -> Floats:
    """`[positions, leads, before + after]`. Past an end of the strip, the last sample is repeated."""
    index = positions[:, None] + np.arange(-before, after)
    return wave_mv.take(index, axis=1, mode="clip").transpose(1, 0, 2)


def centred(wave_mv: Floats) -> Floats:
    """Less its mean along the last axis. On short rows, a product is several times faster than `mean`."""
    count = wave_mv.shape[-1]
    return np.asarray(wave_mv - (wave_mv @ np.full(count, 1 / count, wave_mv.dtype))[..., None])


def unit_shapes(pieces_mv: Floats) -> Floats:
    """`[pieces, leads, samples]` as vectors whose dot products are correlations, averaged over the leads."""
    level_mv = centred(pieces_mv)
    energy = np.vecdot(level_mv, level_mv)
    gains = 1 / (np.sqrt(energy.sum(axis=0) / len(energy)) + 1e-6)
    gains = gains / (np.sqrt(energy @ gains**2)[:, None] + 1e-6)
    return np.asarray(np.multiply(level_mv, gains[..., None], order="C").reshape(len(gains), -1))


def outlines(wave_mv: Floats, positions: Ints, reach_s: float) -> Floats:
    """The unit shapes around these positions, blurred so that narrow complexes match without alignment."""
    pieces_mv = cut(wave_mv, positions, samples(reach_s), samples(reach_s))
    return unit_shapes(uniform_filter1d(pieces_mv, samples(0.045))[..., ::2])


def middle(values: Floats) -> Floats:
    """The median along the first axis, several times faster than `np.median` on small arrays."""
    ranked = np.sort(values, axis=0)
    return np.asarray((ranked[len(ranked) // 2] + ranked[(len(ranked) - 1) // 2]) / 2)


def middle_of_three(one: Floats, two: Floats, three: Floats) -> Floats:
    low, high = np.minimum(one, two), np.maximum(one, two)
    capped = np.minimum(high, three)
    between: Floats = np.maximum(low, capped)
    return between


def median_beat(wave_mv: Floats, beats: Ints) -> MedianBeat:
    """The median of the beats of the commonest shape, aligned by cross-correlation."""
    whole = (beats >= samples(0.3)) & (beats < wave_mv.shape[1] - samples(0.45))
    waits = np.ones_like(beats)
    if whole.any():
        waits[1:] += beats[1:] - beats[:-1]
        beats, waits = beats[whole], waits[whole]
    reach = _QRS_REACH + _MOST_SHIFT
    around = cut(wave_mv, beats, reach, reach)
    shapes = unit_shapes(around)
    # A beat counts for the time since the one before, so that in bigeminy the premature beats lose.
    typical = (np.maximum(shapes @ shapes.T, 0) ** 4 @ waits).argmax()

    template = centred(shapes[typical].reshape(len(wave_mv), -1)[:, _MOST_SHIFT:-_MOST_SHIFT])
    shifted = np.zeros((len(_SHIFTED), *around.shape[1:]), np.float32)
    shifted[np.arange(len(_SHIFTED))[:, None], :, _SHIFTED] = template.T
    aligned = beats + (shapes @ shifted.reshape(len(shifted), -1).T).argmax(axis=1) - _MOST_SHIFT

    shapes = unit_shapes(cut(wave_mv, aligned, _QRS_REACH, _QRS_REACH))
    likeness = shapes @ shapes[typical]
    runner_up = np.sort(likeness)[-2:][0]
    positions = aligned[likeness > max(0.5, runner_up - 0.15)] if runner_up > 0.5 else aligned[[typical]]
    members_mv = centred(cut(wave_mv, positions, BEFORE, AFTER))
    return MedianBeat(middle(members_mv), members_mv, positions)
