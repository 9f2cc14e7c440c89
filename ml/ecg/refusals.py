"""The reasons that a recording is unfit to diagnose. Each function gives its refusal, or None."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ml.arrays import Flags
from ml.ecg.alerts import CHECK_THE_PATIENT, Rhythm
from ml.ecg.beats import find_beats
from ml.ecg.conditioning import Conditioned
from ml.ecg.electrodes import out_of_step, take_turns
from ml.ecg.measurements import Reading
from ml.ecg.median_beat import middle
from ml.ecg.organisation import organised_beats
from ml.ecg.quality import LeadFaults, block_heights
from ml.ecg.recording import INDEPENDENT_LEADS, INDEPENDENT_ROWS, LEADS, SHORTEST_S, Recording
from ml.errors import Notice

_TALLEST_MV = 8
"""For the median lead. One lead alone can be taller."""
_TINY_MV = 0.03
_SMALLEST_QRS_MV = 0.22
"""In the tallest lead. Anything smaller cannot be told from a P wave."""
_INDEPENDENT = np.isin(LEADS, INDEPENDENT_LEADS)


def leads_are(flags: Flags) -> str:
    """Such as "Lead V3 is" or "Leads I, V1 and V2 are"."""
    *others, last = compress(LEADS, flags)
    return f"Leads {', '.join(others)} and {last} are" if others else f"Lead {last} is"


def unworkable(recording: Recording) -> Notice | None:
    """Too incomplete or too short to filter, or so large that arithmetic on it would overflow."""
    if missing := recording.missing_leads:
        needs = "A diagnosis needs I, II and V1 to V6."
        return Notice("missing_leads", f"{leads_are(np.isin(LEADS, missing))} missing. {needs}")
    if recording.signal_mv.shape[1] < int(SHORTEST_S * recording.rate_hz):
        needs = f"A diagnosis needs {SHORTEST_S} s or more."
        return Notice("too_short", f"The recording lasts {recording.duration_s:.3g} s. {needs}")
    largest_mv = max(float(recording.signal_mv.max()), -float(recording.signal_mv.min()))
    return _impossible_amplitude(largest_mv, "large") if largest_mv > 1e9 else None


def wrong_scale(conditioned: Conditioned) -> Notice | None:
    heights_mv = block_heights(conditioned.wave_mv)[INDEPENDENT_ROWS]
    if (typical_mv := float(middle(middle(heights_mv)))) > _TALLEST_MV:
        return _impossible_amplitude(typical_mv, "large")
    if 1e-9 < (tallest_mv := float(heights_mv.max())) < _TINY_MV:
        # Volts read as millivolts still hold beats. Asystole does not, however much it is magnified.
        small = conditioned.leads(INDEPENDENT_ROWS)
        large = Conditioned(*(band / tallest_mv for band in (small.wave_mv, small.sharp_mv, small.spiky_mv)))
        positions, chaotic = organised_beats(large.wave_mv, find_beats(large))
        if len(positions) > 1 and not chaotic.any():
            return _impossible_amplitude(tallest_mv, "small")
    return None


def _impossible_amplitude(height_mv: float, size: str) -> Notice:
    return Notice(
        "impossible_amplitude",
        f"The waves are about {height_mv:.2g} mV high, too {size} for a heart. "
        "The unit or gain is probably wrong: correct it in the file or, if the file states none, set `unit`.",
    )


def not_simultaneous(conditioned: Conditioned, faults: LeadFaults, has_burst: bool) -> Notice | None:
    """A burst that is larger in one group of leads puts them out of step too, and is no fault of the file."""
    if take_turns(faults.flat[INDEPENDENT_ROWS]) or (not has_burst and out_of_step(conditioned.sharp_mv)):
        return Notice(
            "sequential_leads",
            "The limb leads (I to aVF), V1 to V3 and V4 to V6 do not all show the same beats, as when groups "
            "are recorded one after another. Export all twelve leads recorded at the same time.",
        )
    return None


def no_rhythm(rhythm: Rhythm, readings: Sequence[Reading], faults: LeadFaults) -> Notice | None:
    if not len(rhythm.positions) or rhythm.chaotic.mean() >= 0.5:
        message = f"There are no organised beats. {CHECK_THE_PATIENT}"
    elif readings and max(reading.height_mv for reading in readings) < _SMALLEST_QRS_MV:
        message = (
            f"There are no organised beats, only waves under {_SMALLEST_QRS_MV} mV, such as P waves alone. "
            f"{CHECK_THE_PATIENT} Then check the file's unit and gain."
        )
    else:
        return None
    if (unusable := faults.unusable.mean(axis=1) >= 0.5).any():
        message += f" {leads_are(unusable)} flat, clipped or noisy."
    return Notice("no_organised_rhythm", message)


def unusable_leads(faults: LeadFaults, alerts: Sequence[Notice]) -> Notice | None:
    """Two or more independent leads at once, for half of the time that any lead shows anything.

    A refusal replaces the diagnosis, so it carries the alerts that the other leads gave.
    """
    unusable = faults.unusable & _INDEPENDENT[:, None]
    spoilt = unusable.sum(axis=0) >= 2
    if 2 * spoilt.sum() < faults.active.sum() or not spoilt.any():
        return None
    return Notice(
        "unusable_leads",
        f"{leads_are(unusable[:, spoilt].max(axis=1))} flat, clipped or too noisy. A diagnosis needs all but "
        "one of I, II and V1 to V6: check the electrodes and record again."
        + "".join(f" {alert.message}" for alert in alerts),
    )
