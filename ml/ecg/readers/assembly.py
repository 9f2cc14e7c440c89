"""From any reader's channels to a Recording: names, order, rate, unit, ends, gaps and computed leads."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.ecg.readers.contents import (
    MAX_DURATION_S,
    MAX_RATE_HZ,
    MIN_RATE_HZ,
    Channel,
    Contents,
    check_size,
    corrupt,
)
from ml.ecg.readers.gaps import mend_gaps
from ml.ecg.readers.leads import (
    are_numbered,
    derive_limb_leads,
    duplicate_lead,
    is_doubtful,
    lead_named,
    leads_in,
    obeys_identities,
)
from ml.ecg.readers.patients import age_years
from ml.ecg.readers.trimming import find_signal
from ml.ecg.readers.units import millivolts_per
from ml.ecg.recording import LEADS, Recording
from ml.errors import InputError, Notice
from ml.tasks import Hints

RATE_TOLERANCE = 0.002
"""Rates this close are one rate: 600 Hz is stored as 1667 µs a sample, which is 599.88 Hz."""
MAX_OFFSET_S = 1e12
MAX_MV = 1e12
"""Far beyond any wrong unit, and small enough to square in single precision."""


def assemble(contents: Contents, format: str, hints: Hints) -> Recording:
    named = _named_leads(contents.channels) or _loosely_named_leads(contents.channels)
    leads = named or _unnamed_leads(contents.channels)
    _require_rate_and_unit(list(leads.values()), hints)
    rate_hz, warnings = _rate_hz(leads, hints)
    signal_mv, notices = _signal_mv(leads, rate_hz, hints)
    warnings += notices

    kept, notices = find_signal(signal_mv, rate_hz)
    signal_mv = np.ascontiguousarray(signal_mv[:, kept])
    warnings += notices
    if np.isnan(signal_mv.min()):
        warnings += mend_gaps(signal_mv, rate_hz)
        derive_limb_leads(signal_mv)
        if np.isnan(signal_mv[:, 0]).all():
            raise corrupt("The leads hold no samples.")
    if not named and not obeys_identities(signal_mv, rate_hz):
        raise InputError(
            "unknown_leads",
            f"The twelve channels have no lead names, and are not in the order {', '.join(LEADS)}: "
            "the third to sixth do not follow from the first two. Name each channel after its lead.",
        )
    patient = contents.patient
    return Recording(
        signal_mv,
        round(rate_hz, 4),
        format,
        warnings=(*contents.warnings, *warnings),
        start_s=kept.start / rate_hz,
        age_years=age_years(patient, contents.acquired_at) if hints.age_years is None else hints.age_years,
        sex=hints.sex or patient.sex,
        coded_labels=contents.coded_labels,
        patient_id=(patient.id or "").strip() or None,
        acquired_at=contents.acquired_at,
    )


def _named_leads(channels: Sequence[Channel]) -> dict[str, Channel]:
    leads: dict[str, Channel] = {}
    if len(channels) == len(LEADS) and are_numbered([channel.name for channel in channels]):
        return leads
    for channel in sorted(channels, key=lambda channel: is_doubtful(channel.name)):
        lead = lead_named(channel.name[:100]) if channel.name else None
        if lead and lead not in leads:
            leads[lead] = channel
        elif lead and is_doubtful(channel.name) == is_doubtful(leads[lead].name):
            raise duplicate_lead(lead)
    return leads


def _loosely_named_leads(channels: Sequence[Channel]) -> dict[str, Channel]:
    """From names such as `V1_raw`, if between them they hold each of the twelve leads once."""
    found = [(lead, channel) for channel in channels for lead in leads_in((channel.name or "")[:100])[:1]]
    return dict(found) if sorted(lead for lead, _ in found) == sorted(LEADS) else {}


def _unnamed_leads(channels: Sequence[Channel]) -> dict[str, Channel]:
    if len(channels) != len(LEADS):
        raise InputError(
            "unknown_leads",
            f"None of the file's {len(channels)} channels is named after a standard lead. "
            f"Name them, or send exactly twelve in the order {', '.join(LEADS)}.",
        )
    return dict(zip(LEADS, channels, strict=True))


def _require_rate_and_unit(channels: list[Channel], hints: Hints) -> None:
    """Ask for both at once if both are lacking."""
    wanted = {}
    if hints.sampling_rate_hz is None and any(channel.rate_hz is None for channel in channels):
        wanted["sampling_rate_hz"] = "sampling rate"
    if not hints.unit and any(not channel.unit for channel in channels):
        wanted["unit"] = "unit (uV, mV or V)"
    if wanted:
        raise InputError(
            "missing_rate" if "sampling_rate_hz" in wanted else "missing_unit",
            f"The file does not state its {' or its '.join(wanted.values())}. Set {' and '.join(wanted)}.",
            {"fields": list(wanted)},
        )


def _rate_hz(leads: dict[str, Channel], hints: Hints) -> tuple[float, list[Notice]]:
    stated = hints.sampling_rate_hz
    rates = {lead: stated if channel.rate_hz is None else channel.rate_hz for lead, channel in leads.items()}
    rate_hz = float(next(iter(rates.values())) or 0)
    if not MIN_RATE_HZ * (1 - RATE_TOLERANCE) <= rate_hz <= MAX_RATE_HZ * (1 + RATE_TOLERANCE):
        raise InputError(
            "unsupported_rate",
            f"sampling_rate_hz is {rate_hz:g}, but must be from {MIN_RATE_HZ} to {MAX_RATE_HZ}.",
        )
    if others := [lead for lead, rate in rates.items() if rate != rate_hz]:
        raise InputError(
            "mixed_rates",
            f"Leads {', '.join(others)} are not at {rate_hz:g} Hz like the rest. Export all at one rate.",
        )
    if stated is None or math.isclose(stated, rate_hz, rel_tol=RATE_TOLERANCE):
        return rate_hz, []
    message = f"sampling_rate_hz was set to {stated:g}, but the file states {rate_hz:g} Hz, which was used."
    return rate_hz, [Notice("hint_ignored", message)]


def _signal_mv(
    leads: dict[str, Channel], rate_hz: float, hints: Hints
) -> tuple[NDArray[np.float32], list[Notice]]:
    """`[12, samples]`, NaN wherever the file has no sample."""
    if not all(abs(channel.start_s) < MAX_OFFSET_S for channel in leads.values()):
        raise corrupt("A lead's start time is impossible.")
    first_s = min(channel.start_s for channel in leads.values())
    starts = {lead: round((channel.start_s - first_s) * rate_hz) for lead, channel in leads.items()}
    samples = max(starts[lead] + len(channel.values) for lead, channel in leads.items())
    if not samples:
        raise corrupt("The leads hold no samples.")
    check_size(samples * len(LEADS))
    if samples > MAX_DURATION_S * rate_hz:
        raise InputError(
            "recording_too_long",
            f"The recording is over the limit of {MAX_DURATION_S // 60} minutes. Split it.",
        )
    stated = millivolts_per(hints.unit) if hints.unit else None
    if hints.unit and stated is None:
        raise InputError("unknown_unit", f"unit must be uV, mV or V, not {hints.unit[:20]!r}.")

    signal_mv = np.full((len(LEADS), samples), np.nan, dtype=np.float32)
    notices = []
    for lead, channel in leads.items():
        scale = millivolts_per(channel.unit) if channel.unit else stated
        if scale is None:
            raise InputError(
                "unknown_unit", f"Lead {lead} is not calibrated in uV, mV or V. Export it as a voltage."
            )
        if stated not in (None, scale):
            message = f"unit was set to {hints.unit}, but the file states its own unit, which was used."
            notices = [Notice("hint_ignored", message)]
        row = signal_mv[LEADS.index(lead), starts[lead] :]
        np.multiply(channel.values, scale, out=row[: len(channel.values)])
    if np.fmax.reduce(np.abs(signal_mv), axis=None) > MAX_MV:
        raise corrupt("The leads hold infinite or absurdly large values.")
    return signal_mv, notices
