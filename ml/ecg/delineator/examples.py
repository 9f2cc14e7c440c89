"""Training beats for the delineator.

LUDB is small and mostly at rest, so its beats are stretched, rescaled and repeated at other rates to stand
for long QT, AV block, wide complexes and tachycardia.
"""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats
from ml.ecg.beats import find_beats
from ml.ecg.conditioning import RATE_HZ, condition, samples
from ml.ecg.delineator.ludb import Annotated
from ml.ecg.median_beat import AFTER, BEFORE, median_beat, middle
from ml.ecg.recording import INDEPENDENT_ROWS

_TIME = np.arange(BEFORE + AFTER, dtype=float)


@dataclass(frozen=True)
class Example:
    members_mv: Floats
    boundaries: Floats
    """In samples of the beat. Those of the P wave are NaN if there is none."""


def make_example(annotated: Annotated) -> Example:
    conditioned = condition(annotated.recording.signal_mv, annotated.recording.rate_hz)
    beat = median_beat(conditioned.wave_mv, find_beats(conditioned.leads(INDEPENDENT_ROWS)).positions)
    marked = annotated.boundaries_s * RATE_HZ
    distance = np.abs(marked[:, 2:4].mean(axis=1)[:, None] - beat.positions)
    relative = (marked - beat.positions[distance.argmin(axis=1), None])[distance.min(axis=1) < samples(0.1)]
    boundaries = [np.nanmedian(mark) if np.isfinite(mark).mean() >= 0.5 else np.nan for mark in relative.T]
    return Example(beat.members_mv, np.array(boundaries) + BEFORE)


def vary(example: Example, random: np.random.Generator) -> tuple[Floats, Floats]:
    """A new beat `[leads, samples]` and its boundaries."""
    beat = middle(example.members_mv[random.integers(len(example.members_mv), size=random.integers(1, 8))])
    beat = beat / np.ptp(beat, axis=1, keepdims=True)
    marks = example.boundaries
    has_p = not np.isnan(marks[0])
    if not has_p:
        marks = np.concatenate([marks[2] - [32, 12], marks[2:]])
    lengths = np.maximum(np.diff(marks), 1) * np.exp(random.normal(0, [0.1, 0.3, 0.1, 0.12]))
    if random.random() < 0.15:
        lengths[1] += random.uniform(0, samples(0.18))
    if random.random() < 0.15:
        lengths[3] = min(lengths[3] * random.uniform(1.1, 2.2), samples(0.8) - lengths[2])

    if random.random() < 0.1:
        lengths[2] = max(lengths[2], random.uniform(samples(0.11), samples(0.18)))

    period = None
    if random.random() < 0.45:
        period = samples(np.exp(random.uniform(np.log(0.22), np.log(1.1))))
        if random.random() < 0.25:
            lengths[2] = random.uniform(lengths[2], max(lengths[2], min(samples(0.19), 0.55 * period)))
        elif random.random() < 0.25:
            lengths[2] = random.uniform(samples(0.045), samples(0.08))
        qt = min(random.uniform(0.34, 0.5) * np.sqrt(period * RATE_HZ), 0.95 * period)
        lengths[3] = max(qt - lengths[2], samples(0.1))
        lengths[:2] *= min(1, 0.4 * period / lengths[:2].sum())
        p_gain = np.exp(random.normal(0, 0.4))
        has_p = has_p and random.random() > (0.6 if period < samples(0.4) else 0.2)
        beat = _isolate(beat, marks, p_gain * has_p, np.exp(random.normal(-0.1, 0.5)))

    moved = np.concatenate([[0], np.cumsum(lengths)])
    share = (BEFORE - marks[2]) / (marks[3] - marks[2])
    if lengths[2] > samples(0.12) and random.random() < 0.5:  # any part of a wide complex can be its steepest
        share = random.uniform(0, 0.85)
    moved += BEFORE - moved[2] - share * lengths[2] + random.normal(0, 2.5)
    source = np.interp(
        _TIME, [moved[0] - 999, *moved, moved[4] + 999], [marks[0] - 999, *marks, marks[4] + 999]
    )
    beat = _sample(beat, source)
    if lengths[2] > samples(0.12) and random.random() < 0.25:
        beat = beat + _pacing_spike(moved[2] - random.uniform(0, 4), len(beat), random)
    if random.random() < 0.04:
        beat = beat + _pacing_spike(moved[0] - random.uniform(0, 4), len(beat), random)
    if period:
        beat = np.sum([_sample(beat, _TIME + turn * period) for turn in range(-4, 5)], axis=0)
    if lengths[2] < 0.8 * (marks[3] - marks[2]):  # squeezing a complex takes it outside the band
        beat = condition(beat, RATE_HZ).wave_mv
    if not has_p:
        moved[:2] = np.nan
    return _disturb(beat, random), moved


def _pacing_spike(position: float, leads: int, random: np.random.Generator) -> Floats:
    """An impulse as conditioning leaves it."""
    time_s = (_TIME - position) / RATE_HZ
    shape = np.sinc(69 * time_s) * np.exp(-((time_s / 0.07) ** 2))
    return np.asarray(random.normal(0, random.uniform(0.1, 1), (leads, 1)) * shape)


def _sample(beat: Floats, positions: Floats) -> Floats:
    left = np.floor(positions).astype(int)
    low, high = beat.take(left, axis=1, mode="clip"), beat.take(left + 1, axis=1, mode="clip")
    return np.asarray(low + (high - low) * (positions - left))


def _isolate(beat: Floats, marks: Floats, p_gain: float, t_gain: float) -> Floats:
    """The beat on a zero baseline and without its neighbours, with its P and T waves rescaled."""
    p_onset, _, qrs_onset, qrs_offset, t_offset = marks
    anchors = np.array([p_onset - 2, qrs_onset - 2, t_offset + 3])
    baseline = _sample(_sample(beat, anchors), np.interp(_TIME, anchors, [0, 1, 2]))
    knots = [p_onset - 6, p_onset - 2, qrs_onset - 5, qrs_onset - 2, qrs_offset, qrs_offset + 10]
    gain = np.interp(
        _TIME, [*knots, t_offset + 3, t_offset + 12], [0, p_gain, p_gain, 1, 1, t_gain, t_gain, 0]
    )
    return np.asarray((beat - baseline) * gain)


def _disturb(beat: Floats, random: np.random.Generator) -> Floats:
    leads = len(beat)
    beat = beat + random.normal(0, random.uniform(0, 0.1), (leads, leads)) @ beat
    for spacing, most in ((3, 0.012), (12, 0.012), (90, 0.04)):
        noise = random.normal(0, most * random.random() ** 2, (leads, len(_TIME) // spacing + 2))
        beat = beat + _sample(noise, _TIME / spacing)
    return np.asarray(beat)
