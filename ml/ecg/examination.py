"""All that is known of a recording before a model sees it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ml.arrays import Ints, runs
from ml.ecg import refusals
from ml.ecg.alerts import Rhythm, Stretch, find_alerts, when
from ml.ecg.beats import find_beats
from ml.ecg.conditioning import Conditioned, condition, edges
from ml.ecg.delineator.network import Weights, shipped_weights
from ml.ecg.measurements import Reading, heart_rate_bpm, pool, read_beats
from ml.ecg.organisation import find_bursts, find_fast_runs, organised_beats
from ml.ecg.quality import LeadFaults, find_faults
from ml.ecg.recording import INDEPENDENT_ROWS, Recording
from ml.errors import Notice
from ml.tasks import MEASUREMENTS, Examination

_READING_S = 10


def examine(recording: Recording, weights: Weights | None = None) -> Examination:
    """Measurements, warnings, alerts and, if the recording is unfit to diagnose, the reason.

    `weights` replace the shipped delineator's, to cross-validate it.
    """
    unmeasured: dict[str, float | None] = dict.fromkeys(MEASUREMENTS)
    if refusal := refusals.unworkable(recording):
        return Examination(unmeasured, recording.warnings, refusal=refusal)
    signal_mv, rate_hz = recording.signal_mv, recording.rate_hz
    conditioned = condition(signal_mv, rate_hz)
    if refusal := refusals.wrong_scale(conditioned):
        return Examination(unmeasured, recording.warnings, refusal=refusal)

    faults = find_faults(signal_mv, rate_hz, conditioned)
    warnings = [*recording.warnings, *_lead_warnings(faults, conditioned, recording.start_s)]
    rhythm = _find_rhythm(conditioned, faults, recording.start_s)
    bursts = find_bursts(conditioned.wave_mv[INDEPENDENT_ROWS], rhythm.positions)
    if refusal := refusals.not_simultaneous(conditioned, faults, bool(bursts)):
        return Examination(unmeasured, recording.warnings, refusal=refusal)
    blocks = edges(len(rhythm.chaotic))
    faulty = faults.flat | faults.noisy

    def read(positions: Ints) -> Reading:
        first, last = np.searchsorted(blocks, positions[[0, -1]], side="right")
        sound = faulty[:, first - 1 : last].mean(axis=1) < 0.5
        return read_beats(conditioned, positions, sound | ~sound.any(), weights or shipped_weights())

    parts = [rhythm.within(*part) for part in pairwise(edges(len(rhythm.chaotic), _READING_S))]
    readings = [read(positions) for positions in parts if len(positions) > 1]
    if refusal := refusals.no_rhythm(rhythm, readings, faults):
        return Examination(unmeasured, tuple(warnings), refusal=refusal)

    values = pool(readings) | {"heart_rate_bpm": heart_rate_bpm(rhythm.intervals)}
    measurements = unmeasured | {name: round(value) for name, value in values.items() if value is not None}
    if _most([reading.arms_swapped for reading in readings]):
        message = "The arm electrodes are likely swapped, or the heart is on the right. Check them."
        warnings.append(Notice("swapped_arms", message))
    wide = _most([reading.wide for reading in readings])
    alerts = tuple(find_alerts(rhythm, measurements, wide, lambda positions: read(positions).wide))
    warnings += _short_runs(bursts, rhythm, {alert.code for alert in alerts})
    return Examination(measurements, tuple(warnings), alerts, refusals.unusable_leads(faults, alerts))


def _short_runs(bursts: list[Stretch], rhythm: Rhythm, alerts: set[str]) -> Iterator[Notice]:
    """What is too short for an alert, and that no alert explains."""
    if alerts & {"no_organised_rhythm", "wide_tachycardia"}:
        return
    if bursts:
        yield Notice(
            "burst",
            f"The leads swing without rest {when(bursts, rhythm.start_s)}. "
            "It may be a run of ventricular tachycardia or fibrillation, or movement: read the trace.",
        )
    elif "fast" not in alerts and (fast := find_fast_runs(rhythm.positions)):
        yield Notice(
            "fast_run",
            f"There is a run of fast beats {when(fast, rhythm.start_s)}. "
            "It may be ventricular or supraventricular tachycardia: read the trace.",
        )


def _most(votes: list[bool]) -> bool:
    return 2 * sum(votes) >= max(1, len(votes))


def _find_rhythm(conditioned: Conditioned, faults: LeadFaults, start_s: float) -> Rhythm:
    independent = conditioned.leads(INDEPENDENT_ROWS)
    beats = find_beats(independent, faults.to_avoid(INDEPENDENT_ROWS))
    return Rhythm(*organised_beats(independent.wave_mv, beats), start_s)


def _lead_warnings(faults: LeadFaults, conditioned: Conditioned, start_s: float) -> Iterator[Notice]:
    blocks = edges(conditioned.wave_mv.shape[1]).tolist()
    for fault, flags in {"flat": faults.flat, "clipped": faults.clipped, "noisy": faults.noisy}.items():
        if flags.any():
            anywhere = flags.max(axis=0)
            stretches = [(blocks[first], blocks[last]) for first, last in runs(anywhere)]
            where = "" if anywhere.all() else f" {when(stretches, start_s)}"
            yield Notice(f"{fault}_lead", f"{refusals.leads_are(flags.max(axis=1))} {fault}{where}.")
