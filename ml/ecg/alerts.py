"""What needs attention now, from the beats and measurements alone, whatever a model says."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ml.arrays import Flags, Ints, runs
from ml.ecg.conditioning import RATE_HZ, edges, samples
from ml.errors import Notice
from ml.tasks import Measurements

SLOW_BPM = 40
FAST_BPM = 150
WIDE_FAST_BPM = 120
PAUSE_S = 3
LONG_QTC_MS = 500
CHECK_THE_PATIENT = "It may be ventricular fibrillation, asystole or detached leads: check the patient."

_SHORT_STRIP_S = 12.5
_MOST_LISTED = 3
Stretch = tuple[int, int]
"""A start and a stop, in samples."""


@dataclass(frozen=True)
class Rhythm:
    positions: Ints
    """The organised beats."""
    chaotic: Flags
    """`[samples]`: where there is activity but no organised beat."""
    start_s: float

    @property
    def intervals(self) -> Ints:
        """Between beats, apart from those on either side of a chaotic stretch."""
        chaos_before = self.chaotic.nonzero()[0].searchsorted(self.positions, side="right")
        return np.asarray((self.positions[1:] - self.positions[:-1])[chaos_before[1:] == chaos_before[:-1]])

    def within(self, start: int, stop: int) -> Ints:
        return self.positions[slice(*self.positions.searchsorted([start, stop]))]


def when(stretches: Sequence[Stretch], start_s: float) -> str:
    """Such as "from 4.0 to 8.5 s and from 20.0 to 31.0 s", in the file's own time."""
    listed = [
        f"from {start_s + start / RATE_HZ:.1f} to {start_s + stop / RATE_HZ:.1f} s"
        for start, stop in stretches[:_MOST_LISTED]
    ]
    return " and ".join(listed) + _more(len(stretches))


def find_alerts(
    rhythm: Rhythm, measurements: Measurements, wide: bool, is_wide: Callable[[Ints], bool]
) -> Iterator[Notice]:
    """`wide` is whether the strip's typical complex is, and `is_wide` tells the same of some of its beats."""
    if chaotic := runs(rhythm.chaotic):
        where = when(chaotic, rhythm.start_s)
        yield Notice("no_organised_rhythm", f"There are no organised beats {where}. {CHECK_THE_PATIENT}")
    yield from _pauses(rhythm)
    rate_bpm = measurements["heart_rate_bpm"]
    if rate_bpm is None:
        yield Notice(
            "slow", f"There are too few beats to measure the rate, which may be under {SLOW_BPM} bpm."
        )
        return

    # Any irregular rhythm near a limit crosses it now and then. In a short strip, where the rate hides
    # little, an episode must therefore differ from it by a quarter.
    short = len(rhythm.chaotic) <= samples(_SHORT_STRIP_S)
    usual_low, usual_high = (rate_bpm / 1.25, rate_bpm * 1.25) if short else (math.inf, 0)

    if rate_bpm < SLOW_BPM:
        yield Notice("slow", f"The heart rate is {rate_bpm:g} bpm, under {SLOW_BPM}.")
    elif slow := _episodes(rhythm, min(SLOW_BPM, usual_low), faster=False):
        yield Notice("slow", f"The heart rate is under {SLOW_BPM} bpm {when(slow, rhythm.start_s)}.")

    if rate_bpm > FAST_BPM:
        yield Notice("fast", f"The heart rate is {rate_bpm:g} bpm, over {FAST_BPM}.")
    elif fast := _episodes(rhythm, max(FAST_BPM, usual_high), faster=True):
        yield Notice("fast", f"The heart rate is over {FAST_BPM} bpm {when(fast, rhythm.start_s)}.")

    advice = "It may be ventricular tachycardia: check the patient."
    wide_limit_bpm = max(WIDE_FAST_BPM, usual_high) if wide else WIDE_FAST_BPM
    if wide and rate_bpm > WIDE_FAST_BPM:
        yield Notice("wide_tachycardia", f"The QRS is wide at {rate_bpm:g} bpm. {advice}")
    elif found := _wide_parts(rhythm, _episodes(rhythm, wide_limit_bpm, faster=True), is_wide):
        where = when(found, rhythm.start_s)
        yield Notice("wide_tachycardia", f"The QRS is wide at over {WIDE_FAST_BPM} bpm {where}. {advice}")

    if (qtc_ms := measurements["qtc_ms"]) is not None and qtc_ms >= LONG_QTC_MS:
        yield Notice("long_qt", f"QTc (Fridericia) is {qtc_ms:g} ms; {LONG_QTC_MS} or more is long.")


def _more(count: int) -> str:
    return f", and {count - _MOST_LISTED} more" if count > _MOST_LISTED else ""


def _pauses(rhythm: Rhythm) -> Iterator[Notice]:
    quiet = ~rhythm.chaotic
    quiet[rhythm.positions] = False
    # A beat's position is good to about 10 ms, and a pause of exactly the limit must count.
    pauses = [(start, stop) for start, stop in runs(quiet) if stop - start >= samples(PAUSE_S - 0.02)]
    if pauses:
        pauses.sort(key=lambda pause: pause[0] - pause[1])
        listed = [
            f"{(stop - start) / RATE_HZ:.1f} s at {rhythm.start_s + start / RATE_HZ:.1f} s"
            for start, stop in pauses[:_MOST_LISTED]
        ]
        yield Notice("pause", f"A pause of {' and of '.join(listed)}{_more(len(pauses))}.")


def _episodes(rhythm: Rhythm, limit_bpm: float, faster: bool) -> list[Stretch]:
    """Where the rate over a few seconds is past the limit."""
    length, positions = len(rhythm.chaotic), rhythm.positions

    def is_past(beats: Ints | int, spans: Ints) -> Flags:
        rates_bpm = np.rint(60 * RATE_HZ * beats / spans)
        return np.asarray(rates_bpm > limit_bpm if faster else rates_bpm < limit_bpm)

    if not is_past(1, positions[1:] - positions[:-1]).any():
        return []
    lasts = np.searchsorted(positions, positions + samples(3 if faster else 6))
    firsts = np.flatnonzero(lasts < len(positions))
    starts, stops = positions[firsts], positions[lasts[firsts]]
    past = is_past(lasts[firsts] - firsts, stops - starts)
    inside = np.zeros(length, bool)
    for start, stop in zip(starts[past], stops[past], strict=True):
        inside[start : stop + 1] |= not rhythm.chaotic[start:stop].any()
    return runs(inside)


def _wide_parts(rhythm: Rhythm, episodes: list[Stretch], is_wide: Callable[[Ints], bool]) -> list[Stretch]:
    wide = np.zeros(len(rhythm.chaotic), bool)
    for start, stop in episodes:
        for first, last in pairwise(start + edges(stop - start, 4)):
            positions = rhythm.within(first, last)
            wide[first:last] = len(positions) > 2 and is_wide(positions)
    return runs(wide)
