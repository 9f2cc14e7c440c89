"""Named columns of numbers, as tables and arrays hold them: units in their names, and the time column."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml.arrays import Floats, Ints
from ml.ecg.readers.contents import MAX_RATE_HZ, MIN_RATE_HZ, Channel, Contents, check_size
from ml.ecg.readers.leads import are_numbered, lead_named
from ml.ecg.readers.metadata import Metadata, unclear_scale
from ml.ecg.readers.units import millivolts_per, seconds_per
from ml.ecg.recording import LEADS
from ml.errors import InputError

_NAME_AND_UNIT = re.compile(r"(.*?)\s*[(\[](.*)[)\]]|(.*?)(?: in |[\s_/,]+)(\w+)")
_TIME = re.compile(r"t|(elapsed[ _]?)?time(stamp)?s?|elapsed|zeit|temps|tiempo|tempo", re.IGNORECASE)
_TIME_ROUNDING_S = 0.0011


def split_unit(heading: str) -> tuple[str, str | None]:
    """`II (mV)`, `V1_uV` or `Time [s]` as a name and a unit."""
    heading = unicodedata.normalize("NFKC", heading[:100]).strip("#'\" ")
    if not lead_named(heading) and (match := _NAME_AND_UNIT.fullmatch(heading)):
        if match[2] is not None:
            return match[1].strip("'"), match[2].strip("'")
        if millivolts_per(match[4]) or seconds_per(match[4]):
            return match[3], match[4]
    return ("time", heading) if seconds_per(heading) else (heading, None)


def is_lead(heading: str) -> bool:
    return lead_named(split_unit(heading)[0]) is not None


def is_time(heading: str) -> bool:
    return _TIME.fullmatch(split_unit(heading)[0]) is not None


def to_contents(headings: Sequence[str], columns: Sequence[Floats], stated: Metadata) -> Contents:
    """`stated` is what the file says apart from its columns."""
    rate_hz = stated.rate_hz
    clock = next((index for index, heading in enumerate(headings) if is_time(heading)), None)
    if (
        clock is None
        and len(columns) == len(LEADS) + 1
        and (are_numbered(headings) or not any(map(is_lead, headings)))
    ):
        clock = 0 if (np.diff(columns[0]) > 0).all() else None
    places = None
    if (
        clock is not None
        and (seconds := _seconds(columns[clock], split_unit(headings[clock])[1])) is not None
    ):
        timed_hz, places = _rate_and_places(seconds)
        if rate_hz and abs(timed_hz / rate_hz - 1) > 0.01:
            raise InputError(
                "conflicting_rate",
                f"The file states {rate_hz:g} Hz, but its time column runs at {timed_hz:g} Hz. Correct one.",
            )
        rate_hz = rate_hz or timed_hz

    channels = []
    for index, (heading, values) in enumerate(zip(headings, columns, strict=True)):
        if index == clock:
            continue
        if places is not None:
            check_size(float(places[-1]) * len(columns))
            spread = np.full(places[-1] + 1, np.nan)
            spread[places] = values
            values = spread
        name, own_unit = split_unit(heading)
        if own_unit and stated.scale != 1:
            raise unclear_scale()
        channels.append(Channel(name, values * stated.scale, own_unit or stated.unit, rate_hz))
    if len(stated.leads) == len(channels) and (are_numbered(headings) or not any(map(is_lead, headings))):
        channels = [replace(channel, name=lead) for channel, lead in zip(channels, stated.leads, strict=True)]
    return Contents(channels, stated.patient, stated.acquired_at)


def _seconds(times: Floats, unit: str | None) -> Floats | None:
    """The time column in seconds, or None if it does not tell the rate."""
    rows = np.flatnonzero(np.isfinite(times))
    if len(rows) < max(2, 0.9 * len(times)) or times[rows[0]] == times[rows[-1]]:
        return None
    known = times[rows] - times[rows[0]]
    # A row without a time lies between its neighbours, or one step beyond them at an end.
    line = (np.arange(len(times)) - rows[0]) * known[-1] / (rows[-1] - rows[0])
    times = line + np.interp(np.arange(len(times)), rows, known - line[rows])
    times -= times[0]
    if unit and ":" not in unit:  # Clock times arrive in seconds.
        scale = seconds_per(unit)
    else:
        # Only one of seconds and milliseconds can give a possible rate. Steps of 1 may just count samples.
        step = times[-1] / (len(times) - 1)
        possible = [s for s in (1, 1e-3) if 0.9 / MAX_RATE_HZ <= step * s <= 1.1 / MIN_RATE_HZ]
        scale = possible[0] if possible and abs(np.median(np.diff(times)) - 1) > 1e-6 else None
    return None if scale is None else times * scale


def _rate_and_places(seconds: Floats) -> tuple[float, Ints | None]:
    """The rate, and each row's sample number if some rows are missing."""
    steps = np.diff(seconds)
    mean_step = seconds[-1] / len(steps)
    even = abs(seconds - mean_step * np.arange(len(seconds))).max() <= max(mean_step, _TIME_ROUNDING_S)
    usual_step = np.median(steps)
    if usual_step > 0:
        counts = np.rint(steps / usual_step)
        on_grid = counts.min() >= 1 and abs(steps / usual_step - counts).max() < 0.4
        # Times rounded to a millisecond skip one now and then, but evenly and often.
        if on_grid and counts.max() > 1 and (not even or counts.mean() < 1.01):
            places = np.concatenate([[0], counts.cumsum()]).astype(np.int64)
            return _tidy(int(places[-1]), seconds[-1]), places
    if not even or mean_step <= 0:
        raise InputError(
            "irregular_time",
            f"The time column does not rise evenly, near sample {abs(steps - usual_step).argmax() + 1}. "
            "Export one stretch at one rate.",
        )
    return _tidy(len(steps), seconds[-1]), None


def _tidy(steps: int, duration_s: float) -> float:
    """A whole rate where the rounding of the times explains the difference."""
    rate_hz = float(steps / duration_s)
    return (
        round(rate_hz)
        if abs(rate_hz - round(rate_hz)) <= rate_hz * _TIME_ROUNDING_S / duration_s
        else rate_hz
    )
