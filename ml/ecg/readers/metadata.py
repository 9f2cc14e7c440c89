"""What a table's preamble, or the other members of a JSON object or .npz file, say about the samples."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ml.ecg.readers.contents import Patient
from ml.ecg.readers.leads import leads_in
from ml.ecg.readers.patients import parse_age, parse_sex, parse_time
from ml.ecg.readers.units import millivolts_per, seconds_per
from ml.errors import InputError
from ml.tables import parse_number

_NUMBER = r"(?P<number>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
_VOLTS = r"(?P<unit>(?:[muµμn]|milli|micro|nano)?v(?:olts?)?)\b"
_TIME_UNIT = r"(?P<unit>(?:[muµμ]|milli|micro)?s(?:ec(?:ond)?s?)?)\b"
_STEP = r"(?:lsb|bit|digit|count|step|adu|unit)s?"
_TO = r"[^\w\n.,-]*"
# A bare "rate" may be the heart's.
_RATE = r"(?:\b(?:sampl(?:e|ing) ?(?:rate|freq(?:uency)?)|fs|sfreq|abtastrate)|^[# ]*rate(?=.*hz))"
# A lone M is months only in DICOM's form, 024M. Elsewhere it may be the sex.
_AGE = r"\d{3}[mwd]\b|[\d.]+ ?(?:month|week|day|(?:mo|wk)s?\b)?"
_NEXT_FIELD = r"(?:age|sex|gender|name|patient|dob|date)[ :=]"
"""What follows a field that was left blank, on a line that has several."""
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y")


@dataclass(frozen=True, repr=False)
class Metadata:
    rate_hz: float | None
    unit: str | None
    scale: float
    """What a stored number is multiplied by to be in `unit`."""
    leads: list[str]
    """Those of the line that names the most, in its order."""
    patient: Patient
    acquired_at: datetime | None


def read_metadata(lines: Iterable[str]) -> Metadata:
    """From lines such as `Sampling rate (Hz): 500`, `unit uV`, `Gain: 200/mV` and `Age 54`."""
    written = "\n".join(line[:500] for line in lines)
    text = written.replace("_", " ")
    unit, scale = _calibration(text)
    born = _written_time(text, r"date of birth|birth ?date|dob")
    patient = Patient(
        id=_field(written, r"(?:\w+_)?patient[ _]?id", rf"(?!{_NEXT_FIELD})[^\s,;]+"),
        age_years=parse_age(_field(text, r"age(?:\W*years?)?", _AGE)),
        birth_date=born.date() if born else None,
        sex=parse_sex(_field(text, r"sex|gender", r"\w+")),
    )
    acquired_at = _written_time(
        text, r"acquired at|(?:acquisition|recorded|recording) (?:date ?time|date|time)"
    )
    leads = max(map(leads_in, text.split("\n")), key=len)
    return Metadata(_rate_hz(text), unit, scale, leads, patient, acquired_at)


def unclear_scale() -> InputError:
    return InputError(
        "conflicting_unit",
        "The file gives its numbers a unit, and also a resolution or gain that may or may not have been "
        "applied. Remove the unit if they are the recorder's steps, and otherwise the resolution or gain.",
    )


def _written_time(text: str, name: str) -> datetime | None:
    """None if it can be read in two ways, as 03/09/1961 can."""
    stamp = _field(text, name, r"(?:\w+[-/., ]+){2}\d+(?:[T ]\d\d?:\d\d(?::\d\d)?)?") or ""
    stamp = re.sub(r"(?<=\d)T", " ", stamp)
    times = {parse_time(stamp, day, f"{day} %H:%M", f"{day} %H:%M:%S") for day in _DAYS} - {None}
    return times.pop() if len(times) == 1 else None


def _rate_hz(text: str) -> float | None:
    pattern = rf"{_RATE}{_TO}(?:in )?(?:(?P<before>k)?hz{_TO})?{_NUMBER} ?(?P<after>khz)?"
    rates = {
        _number(match) * (1000 if match["before"] or match["after"] else 1) for match in _find(text, pattern)
    }
    period = r"\bsampl(?:e|ing) ?(?:interval|period)"
    for match in _find(
        text, rf"{period}{_TO}{_NUMBER} ?{_TIME_UNIT}", rf"{period}{_TO}{_TIME_UNIT}{_TO}{_NUMBER}"
    ):
        rates.add(round(1 / ((_number(match) or 1) * (seconds_per(match["unit"]) or 1)), 4))
    if rates and max(rates) > 1.01 * min(rates):
        raise InputError("conflicting_rate", "The file states two different sampling rates. Remove one.")
    return max(rates, default=None)


def _calibration(text: str) -> tuple[str | None, float]:
    per_volt = rf"(?:{_STEP})? ?(?:/|per) ?{_VOLTS}"
    for match in _find(text, rf"\bgain{_TO}{_NUMBER} ?{per_volt}", rf"\bgain{_TO}{per_volt}{_TO}{_NUMBER}"):
        if _number(match):
            return match["unit"], 1 / _number(match)
    units = {
        millivolts_per(match["unit"]): match["unit"]
        for match in _find(text, rf"\b(?:units?|einheit){_TO}{_VOLTS}")
    }
    size = r"\b(?:resolution|sensitivity|scale|lsb)"
    per_step = rf"{_VOLTS}(?: ?(?:/|per) ?{_STEP}|(?! ?/))"
    for match in _find(
        text,
        rf"{_NUMBER} ?{_VOLTS} ?(?:/|per) ?{_STEP}",
        rf"(?:{size}|\bunits?){_TO}{_NUMBER} ?{per_step}",
        rf"{size}{_TO}{per_step}{_TO}{_NUMBER}",
    ):
        if units.keys() - {_number(match) * (millivolts_per(match["unit"]) or 0)}:
            raise unclear_scale()
        return match["unit"], _number(match)
    if len(units) > 1:
        raise InputError("conflicting_unit", "The file states two different units. Remove one.")
    if units and any(_number(match) != 1 for match in _find(text, rf"\b(?:gain|scale){_TO}{_NUMBER}\s*$")):
        raise InputError(
            "conflicting_unit",
            "The file states a unit and a bare gain, which may or may not have been applied. "
            "Remove the gain, or write it as in 'Gain: 200/mV'.",
        )
    return next(iter(units.values()), None), 1


def _find(text: str, *patterns: str) -> list[re.Match[str]]:
    return [
        match for pattern in patterns for match in re.finditer(pattern, text, re.IGNORECASE | re.MULTILINE)
    ]


def _field(text: str, name: str, value: str) -> str | None:
    matches = _find(text, rf"\b(?:{name})\b[ :=)\]]+({value})")
    return matches[0][1] if matches else None


def _number(match: re.Match[str]) -> float:
    return parse_number(match["number"]) or 0
