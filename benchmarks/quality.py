"""How often the quality checks refuse or warn on real recordings, and what they catch.

    python -m benchmarks.quality DATA

DATA holds `ptb-xl/` and `cinc/chapman/`. Faults are simulated on PTB-XL's fold 10 and on Chapman.
"""

import argparse
import csv
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from ml.ecg.examination import examine
from ml.ecg.recording import LEADS
from ml.ecg.safety import NORMAL_RANGES
from ml.errors import InputError
from ml.files import read_path
from ml.tasks import Hints, get_task
from tests import simulated
from tests.simulated import codes, examined

HARD = {"AFIB": "AF", "PACE": "paced", "LVOLT": "low voltage", "CLBBB": "LBBB", "CRBBB": "RBBB"}


def read(path):
    return read_path(get_task("ecg"), path, Hints())


def share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)} ({np.mean(outcomes):.2%})"


def real_recordings(data):
    """Each recording with its set, whether it is held out, and its PTB-XL labels."""
    with (data / "ptb-xl/labels.csv").open() as table:
        for row in csv.DictReader(table):
            path = data / f"ptb-xl/records100/{row['record'][:2]}000/{row['record']}.hea"
            labels = {
                label for key in ("superclass", "subclass", "rhythm", "form") for label in row[key].split(";")
            }
            yield read(path), "PTB-XL", row["fold"] == "10", labels
    for path in sorted(data.glob("cinc/chapman/*.hea")):
        with suppress(InputError):  # one header is corrupt as published
            yield read(path), "Chapman", True, set()


def could_be_normal(examination):
    values = examination.measurements
    in_range = all(low <= (values[name] or 0) <= high for name, (_, low, high) in NORMAL_RANGES.items())
    return in_range and not (examination.refusal or examination.alerts or quality_warnings(examination))


def quality_warnings(examination):
    return codes(examination.warnings) & {"flat_lead", "clipped_lead", "noisy_lead", "swapped_arms"}


def faults_caught(recording, index):
    signal_mv, rate_hz = recording.signal_mv, recording.rate_hz
    yield (
        "swapped arms caught",
        "swapped_arms" in codes(examined(simulated.swap_arms(signal_mv), rate_hz).warnings),
    )
    for fault in ("flat", "clipped", "noisy"):
        faulty_mv = simulated.with_fault(signal_mv, fault, LEADS[index % 12])
        yield f"one {fault} lead caught", f"{fault}_lead" in codes(examined(faulty_mv, rate_hz).warnings)
    paused_mv = simulated.with_pause(signal_mv, index % 3 * 2.5, 4, 0.01 * (index % 2), rate_hz)
    yield "4 s pause caught", "pause" in codes(examined(paused_mv, rate_hz).alerts)
    half = signal_mv.shape[1] // 2
    refusal = examined(np.vstack([signal_mv[:6, :half], signal_mv[6:, -half:]]), rate_hz).refusal
    yield "limb and chest leads from different times refused", refusal is not None


def on_real_recordings(data):
    groups, outcomes = defaultdict(list), defaultdict(list)
    for index, (recording, source, held_out, labels) in enumerate(real_recordings(data)):
        examination = examine(recording)
        fast = ["over 150 bpm"] if (examination.measurements["heart_rate_bpm"] or 0) > 150 else []
        for group in [
            source,
            *(f"{source}, {name}" for name in [*map(HARD.get, labels & HARD.keys()), *fast]),
        ]:
            groups[group].append(examination)
        if held_out:
            false_alarm = "swapped_arms" in codes(examination.warnings)
            for name, outcome in [*faults_caught(recording, index), ("swap false alarms", false_alarm)]:
                outcomes[f"{name}, {source}"].append(outcome)
            if "NORM" in labels:
                outcomes["NORM with normal measurements, no alert and no warning"].append(
                    could_be_normal(examination)
                )
            for label in labels & {"AFIB", "SR"}:
                outcomes[f"PR null in {label}"].append(examination.measurements["pr_ms"] is None)

    for group, examinations in sorted(groups.items()):
        print(
            f"{group}: refused {share([bool(e.refusal) for e in examinations])},",
            f"warned {share([bool(quality_warnings(e)) for e in examinations])}",
            dict(Counter(code for e in examinations for code in quality_warnings(e))),
            dict(Counter(e.refusal.code for e in examinations if e.refusal)),
        )
    for name, values in sorted(outcomes.items()):
        print(f"{name}: {share(values)}")


def on_simulations():
    seeds = range(1000, 1100)
    results = [
        examined(simulated.fibrillation(kind, seed)) for kind in simulated.FIBRILLATIONS for seed in seeds
    ]
    print(
        "fibrillation refused:",
        share([getattr(e.refusal, "code", "") == "no_organised_rhythm" for e in results]),
    )
    print("fibrillation refused or alerted:", share([bool(e.refusal or e.alerts) for e in results]))
    results = [
        examined(simulated.tachycardia(kind, seed, heart_rate_bpm))
        for kind in simulated.TACHYCARDIAS
        for seed, heart_rate_bpm in zip(seeds, np.linspace(125, 250, len(seeds)), strict=True)
    ]
    print(
        "tachycardia alerted:",
        share([not e.refusal and "wide_tachycardia" in codes(e.alerts) for e in results]),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    on_simulations()
    on_real_recordings(folder)
