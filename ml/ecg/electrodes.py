"""Faults in how the leads were taken: swapped arm electrodes, and groups recorded one after another."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ml.arrays import Flags, Floats
from ml.ecg.conditioning import samples
from ml.ecg.delineator.network import Boundaries
from ml.ecg.median_beat import centred, middle_of_three
from ml.ecg.recording import LEADS

_GROUPS = np.array([[LEADS.index(first) + step for step in range(3)] for first in ("I", "V1", "V4")])


def arm_order_score(beat_mv: Floats, boundaries: Boundaries, has_p_wave: bool, lateral: str) -> float:
    """Positive if the arm electrodes of a median beat `[12, samples]` look right, and negative if swapped.

    A swap turns lead I over and leaves the chest leads alone, so it exactly negates each term: the sign of P
    and of QRS in I, and how QRS and T in I agree with a `lateral` chest lead. The weights are rounded from a
    logistic regression on PTB-XL's folds 1 to 9. Dextrocardia can look the same.
    """
    p_onset, p_offset, qrs_onset, qrs_offset, t_offset = (round(sample) for sample in boundaries)
    pair = beat_mv[[0, LEADS.index(lateral)]]
    qrs = _normalised(pair[:, qrs_onset : qrs_offset + 1] - pair[:, qrs_onset, None])
    t = _normalised(_above_chord(pair[:, qrs_offset : max(t_offset, qrs_offset) + 1]))
    score = (3.7 * qrs[0].sum() + 3.1 * (qrs[0] @ qrs[1])) / qrs.shape[1] + 1.8 * (t[0] @ t[1]) / t.shape[1]
    if has_p_wave:
        p = _normalised(_above_chord(pair[:, p_onset : p_offset + 1]))
        score += 3.9 * p[0].sum() / p.shape[1]
    return float(score)


def _above_chord(wave_mv: Floats) -> Floats:
    share = np.arange(wave_mv.shape[1]) / wave_mv.shape[1]
    return np.asarray(wave_mv - wave_mv[:, :1] * (1 - share) - wave_mv[:, -1:] * share)


def _normalised(wave_mv: Floats) -> Floats:
    """Of unit size, unless the wave is too small to trust."""
    return np.asarray(wave_mv / (np.sqrt(np.vecdot(wave_mv, wave_mv) / wave_mv.shape[1])[:, None] + 0.02))


def take_turns(flat: Flags) -> bool:
    """Whether nearly each lead of `flat`, `[leads, blocks]`, has a turn and is blank for much of the rest."""
    if not flat.any():
        return False
    blank = flat.mean(axis=1)
    return bool(np.count_nonzero((blank >= 0.3) & (blank < 1)) >= len(flat) - 1)


def out_of_step(sharp_mv: Floats) -> bool:
    """Whether groups of the twelve leads each show clear beats, but at different moments."""
    power = uniform_filter1d(sharp_mv[_GROUPS.T] ** 2, samples(0.1))[..., ::4]
    envelopes = np.sqrt(np.abs(middle_of_three(*power)))  # the middle lead of each group
    ranked = np.sort(envelopes)
    floors, peaks = ranked[:, ranked.shape[1] // 5], ranked[:, ranked.shape[1] * 19 // 20]
    clear = peaks > 9 * floors + 0.02
    if np.count_nonzero(clear) < 2:
        return False
    # On a log scale, so that an artefact or a large ectopic beat in one group does not hide the shared beats.
    shapes = centred(np.log(envelopes[clear] + peaks[clear, None] / 5))
    shapes /= np.sqrt(np.vecdot(shapes, shapes))[:, None]
    return bool((shapes @ shapes.T).min() < 0.35)
