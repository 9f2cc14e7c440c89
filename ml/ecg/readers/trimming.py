"""Calibration pulses and padding at the ends of a strip: the only stretches that are ever left out.

A pause in the heart's beating is never exactly constant in every lead, and is kept.
"""

import numpy as np

from ml.arrays import Flags, Floats
from ml.ecg.readers.gaps import MAX_GAP_S
from ml.ecg.recording import INDEPENDENT_ROWS, SHORTEST_S
from ml.errors import Notice

MIN_PADDING_S = 0.2
MIN_FILL_S = 0.02
"""For padding of all leads with one value. Recorders that repeat a sample hold each lead at its own."""
FILL_ROUNDING_MV = 0.002
POSSIBLE_PAUSE_S = 2.0

MIN_PULSE_MV = 0.4
MIN_PULSE_S = 0.04
PULSE_REACH_S = 2.0
PULSE_MARGIN_S = 0.5
"""How much of the baseline on either side belongs to a pulse."""
PULSE_NOISE_MV = 0.03
MAX_PULSES = 10


def find_signal(signal_mv: Floats, rate_hz: float) -> tuple[slice, list[Notice]]:
    """The samples to keep of `[12, samples]`, and what to tell the user about the rest."""
    samples = signal_mv.shape[1]
    ends = {"start": signal_mv, "end": signal_mv[:, ::-1]}
    found = {end: _find_start(inward, rate_hz) for end, inward in ends.items()}
    start, stop = found["start"][0], samples - found["end"][0]
    if stop - start < SHORTEST_S * rate_hz:
        # A strip that is flat, or nearly all flat, may be asystole. It must not become a short file.
        return slice(0, samples), []

    notices = []
    for end, (length, cause) in found.items():
        if length:
            message = f"{length / rate_hz:.2f} s of {cause} at the {end} was left out."
            notices.append(Notice("trimmed", message))
            # Software pads all leads with one value. Leads that each rest at their own may be a flat line.
            if length >= POSSIBLE_PAUSE_S * rate_hz and not _is_fill(ends[end][:, length // 2]):
                message = f"The constant stretch at the {end} may be a pause or detached leads. Check it."
                notices.append(Notice("possible_pause", message))
    return slice(start, stop), notices


def _find_start(signal_mv: Floats, rate_hz: float) -> tuple[int, str]:
    """How many samples at the start are not ECG, and what they are."""
    pulses = 0
    for _ in range(MAX_PULSES):
        if not (length := _through_pulse(signal_mv[:, max(0, pulses - 1) :], rate_hz)):
            break
        pulses = max(0, pulses - 1) + length
    if pulses:
        return pulses, "calibration pulse"

    padding, first_mv = _constant_length(signal_mv), signal_mv[:, 0]
    if np.isnan(first_mv).all():
        length = padding if padding > MAX_GAP_S * rate_hz else 0
    elif _is_fill(first_mv):
        length = padding if padding >= MIN_FILL_S * rate_hz else 0
    else:
        length = (
            padding - _is_signal(signal_mv[:, padding - 1 :]) if padding >= MIN_PADDING_S * rate_hz else 0
        )
    return length, "constant padding"


def _through_pulse(signal_mv: Floats, rate_hz: float) -> int:
    """The length of an opening pulse with the constant stretches on either side, or 0."""
    before = max(0, _constant_length(signal_mv) - round(2 * MIN_PULSE_S * rate_hz))
    near = signal_mv[INDEPENDENT_ROWS, before : before + round(PULSE_REACH_S * rate_hz)]
    pulse = _pulse_length(near[~np.isnan(near[:, 0])], rate_hz)
    last = before + pulse - 1
    return last + _constant_length(signal_mv[:, last:]) if pulse else 0


def _is_fill(sample_mv: Floats) -> bool:
    """Whether the leads are all at one value, or missing."""
    return not np.fmax.reduce(sample_mv) - np.fmin.reduce(sample_mv) > FILL_ROUNDING_MV


def _is_signal(signal_mv: Floats) -> bool:
    """Whether the first sample leads smoothly into the rest, as one that was repeated for padding does."""
    steps_mv = np.nan_to_num(np.abs(np.diff(signal_mv[:, :1000])))
    return bool(steps_mv.shape[1] > 1 and steps_mv[:, 0].max() <= steps_mv[:, 1:].max())


def _constant_length(signal_mv: Floats) -> int:
    """For how many samples every lead keeps its first value, or stays missing."""
    first = signal_mv[:, :1]
    for reach in (16, signal_mv.shape[1]):  # Nearly every strip changes at once.
        part = signal_mv[:, :reach]
        length = _leading(((part == first) | (np.isnan(part) & np.isnan(first))).all(axis=0))
        if length < reach:
            break
    return length


def _pulse_length(leads_mv: Floats, rate_hz: float) -> int:
    """The length of an opening stretch in which all leads trace one and the same rectangle."""
    if len(leads_mv) < 2:
        return 0
    moved = leads_mv - leads_mv[:, :1]
    together = _leading(np.ptp(moved, axis=0) <= PULSE_NOISE_MV)
    shape = moved[0, :together]
    height = np.ptp(shape) if together else 0
    shortest, margin = MIN_PULSE_S * rate_hz, round(PULSE_MARGIN_S * rate_hz)
    if height < MIN_PULSE_MV:
        # Without a baseline beside it, a pulse is known by its standard height.
        return together if together >= shortest and abs(leads_mv[:, 0] - 1).max() <= PULSE_NOISE_MV else 0
    high = np.flatnonzero(shape > shape.max() - 0.2 * height)
    low = np.flatnonzero(shape < shape.min() + 0.2 * height)
    rectangular = len(high) >= shortest and len(high) + len(low) >= 0.85 * together
    return min(together, int(high[-1]) + margin) if rectangular and high[0] <= 2 * margin else 0


def _leading(flags: Flags) -> int:
    return len(flags) if flags.all() else int(flags.argmin())
