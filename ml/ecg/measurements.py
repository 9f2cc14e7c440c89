"""Heart rate, intervals and axis, from the median beat of about ten seconds."""

import math
from dataclasses import dataclass

import numpy as np

from ml.arrays import Flags, Floats, Ints
from ml.ecg.conditioning import RATE_HZ, Conditioned, samples
from ml.ecg.delineator.network import Boundaries, Weights, delineate
from ml.ecg.electrodes import arm_order_score
from ml.ecg.median_beat import BEFORE, MedianBeat, centred, cut, median_beat, middle, unit_shapes
from ml.ecg.recording import LEADS

WIDE_MS = 120
_MS = 1000 / RATE_HZ
_SURE = 0.6


@dataclass(frozen=True)
class Reading:
    """What one median beat shows."""

    values: dict[str, float]
    """Those of the measurements that could be made, apart from the heart rate."""
    height_mv: float
    """In the tallest lead."""
    wide: bool
    arms_swapped: bool


def heart_rate_bpm(intervals: Ints) -> float | None:
    return 60 * RATE_HZ / float(intervals.mean()) if len(intervals) else None


def read_beats(conditioned: Conditioned, positions: Ints, sound: Flags, weights: Weights) -> Reading:
    """Measure two or more beats on the leads, of all twelve, that `sound` marks."""
    first = max(0, positions[0] - samples(1))
    wave_mv = conditioned.wave_mv[:, first : positions[-1] + samples(1)]
    beat = median_beat(wave_mv[sound], positions - first)
    beat_mv = np.zeros((len(LEADS), beat.wave_mv.shape[1]), np.float32)
    beat_mv[sound] = beat.wave_mv
    boundaries, certainty, p_wave_odds = delineate(beat.wave_mv, weights)
    p_onset, _, qrs_onset, qrs_offset, t_offset = boundaries
    height_mv = float(np.ptp(beat.wave_mv[:, BEFORE - samples(0.2) : BEFORE + samples(0.2)], axis=1).max())

    qrs_ms = (qrs_offset - qrs_onset) * _MS
    # Complexes that run into each other have no onset to find, but one without steep slopes is not narrow.
    blunt = _sharpness(conditioned, beat.positions + first, sound) < 0.25
    if min(certainty.qrs_onset, certainty.qrs_offset) < _SURE or qrs_ms < (WIDE_MS if blunt else 40):
        return Reading({}, height_mv, wide=blunt or qrs_ms >= WIDE_MS, arms_swapped=False)

    values = {"qrs_ms": qrs_ms}
    intervals = np.diff(positions).astype(float)
    period = intervals[intervals < 2 * middle(intervals)].mean()  # a pause is not what QT adapts to
    if certainty.t_offset >= _SURE and qrs_offset + samples(0.06) < t_offset < qrs_onset + period:
        values["qt_ms"] = (t_offset - qrs_onset) * _MS
        if period < samples(3):
            values["qtc_ms"] = values["qt_ms"] / (period / RATE_HZ) ** (1 / 3)
    has_room = qrs_offset - p_onset < period - samples(0.08) and not (blunt and period < samples(0.5))
    if (
        has_room
        and p_wave_odds > 0
        and certainty.p_onset >= _SURE
        and _p_wave_recurs(beat, boundaries, intervals)
    ):
        values["pr_ms"] = (qrs_onset - p_onset) * _MS
    if sound[0] and sound[1]:
        values["qrs_axis_deg"] = _axis_deg(beat_mv, qrs_onset, qrs_offset)
    wide, has_p_wave = round(qrs_ms) >= WIDE_MS, "pr_ms" in values
    score = arm_order_score(beat_mv, boundaries, has_p_wave, lateral="V6" if sound[-1] else "V5")
    # A paced or ventricular complex can point any way.
    return Reading(values, height_mv, wide, arms_swapped=score < -0.5 and (has_p_wave or not wide))


def _sharpness(conditioned: Conditioned, positions: Ints, sound: Flags) -> float:
    sharp, wave = (
        centred(cut(band_mv, positions[:5], samples(0.1), samples(0.1))[:, sound]).ravel()
        for band_mv in (conditioned.sharp_mv, conditioned.wave_mv)
    )
    return math.sqrt(sharp @ sharp / (wave @ wave + 1e-8))


def _p_wave_recurs(beat: MedianBeat, boundaries: Boundaries, intervals: Floats) -> bool:
    """Whether the beats agree on the P wave. Fibrillation waves and dissociated P waves do not."""
    start = max(0, round(boundaries.p_onset) - samples(0.02))
    stop = round(min(boundaries.p_offset + samples(0.02), boundaries.qrs_onset - samples(0.01)))
    count = len(beat.positions)
    if count < 2 or stop - start < samples(0.04) or boundaries.p_offset <= boundaries.p_onset:
        return False
    ramp = np.arange(stop - start, dtype=np.float32) - (stop - start - 1) / 2
    pieces_mv = beat.members_mv[..., start:stop]
    shapes = unit_shapes(pieces_mv - (pieces_mv @ ramp / (ramp @ ramp))[..., None] * ramp)
    agreement = ((shapes @ shapes.T).sum() - count) / (count * (count - 1))
    irregular = len(intervals) > 1 and middle(np.abs(np.diff(intervals))) > 0.08 * middle(intervals)
    return bool(agreement > (0.5 if irregular else 0.25))


def _axis_deg(beat_mv: Floats, onset: float, offset: float) -> float:
    """The direction of the net QRS area in the frontal plane."""
    time = np.arange(beat_mv.shape[1], dtype=float)
    depth: Floats = np.minimum(time - onset, offset - time) + 0.5
    inside = depth.clip(0, 1)
    baseline = np.maximum(1 - np.abs(time - onset + samples(0.01)) / samples(0.025), 0) + 1e-9
    one, two = beat_mv[:2] @ (inside - baseline * inside.sum() / baseline.sum())
    return math.degrees(math.atan2((2 * two - one) / math.sqrt(3), one))


def pool(readings: list[Reading]) -> dict[str, float]:
    """The median of each measurement that at least half of a strip's readings have."""
    pooled = {}
    for name in {name for reading in readings for name in reading.values}:
        values = sorted(reading.values[name] for reading in readings if name in reading.values)
        if 2 * len(values) >= len(readings):
            pooled[name] = values[len(values) // 2]  # never a mean of two: the axis wraps round at 180
    return pooled
