import io

import numpy as np
import pandas as pd
import pytest

from ml.ecg.recording import LEADS
from ml.errors import InputError
from tests.ml.ecg.readers.writers import HEART_UV, RATE_HZ, assert_same_heart, read_file

FRAME = pd.DataFrame(HEART_UV.T, columns=LEADS)
UNNAMED = pd.DataFrame(HEART_UV.T)
CLEAN = FRAME.to_csv(index=False)
SECONDS = np.arange(len(FRAME)) / RATE_HZ
STATED = {"sampling_rate_hz": RATE_HZ, "unit": "uV"}


def read_text(text, **hints):
    return read_file(("ecg.csv", text.encode()), **hints)


def timed(heading, times, frame=FRAME):
    return frame.set_index(pd.Index(times, name=heading)).to_csv()


def savetxt(array, **options):
    buffer = io.StringIO()
    np.savetxt(buffer, array, **options)
    return buffer.getvalue()


def with_line(number, line):
    lines = CLEAN.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number:]])


LAYOUTS = {
    "index": FRAME.to_csv(),
    "decimal commas": (FRAME + 0.25).to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": (FRAME + 0.25).to_csv(index=False, decimal=","),
    "no header, decimal commas": (FRAME + 0.25).to_csv(index=False, header=False, sep=";", decimal=","),
    "dashes under the header": CLEAN.replace("\n", "\n" + "-," * 11 + "-\n", 1),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "titles and notes": "\ufeffWard 3, bed 2\n\nLead II,shown first\n" + CLEAN + "\n,,,\nEnd of export\n",
    "spacer rows": CLEAN.replace("\n", "\n,,,,,,,,,,,\n\n", 5),
    "trailing separators": CLEAN.replace("\n", ",\r\n"),
    "text column": FRAME.assign(note="ok").to_csv(index=False),
    "no header": FRAME.to_csv(index=False, header=False),
    "title, no header": "Resting ECG\n" + FRAME.to_csv(index=False, header=False),
    "numbered header": UNNAMED.to_csv(index=False),
    "numbered header and index": UNNAMED.to_csv(),
    "channel numbers": UNNAMED.add_prefix("ch").to_csv(index=False),
    "R's column names": FRAME.set_axis([f"V{n}" for n in range(1, 13)], axis=1).to_csv(index=False),
    "R's defaults": FRAME.set_axis([f"V{n}" for n in range(1, 13)], axis=1).to_csv(),
    "European names": FRAME.rename(
        columns=lambda name: name.replace("V", "C") if name[0] == "V" else name
    ).to_csv(),
    "EEG electrodes": FRAME.assign(C3=1, C4=2).to_csv(),
    "R's row names": FRAME.set_axis(FRAME.index + 1).to_csv(index_label=False),
    "a row for each lead": FRAME.T[::-1].to_csv(header=False),
    "a row for each lead, numbered": FRAME.T.to_csv(),
    "unnamed rows": savetxt(HEART_UV, delimiter=","),
    "spaces": savetxt(HEART_UV.T),
    "spaces under a commented header": savetxt(HEART_UV.T[:, ::-1], header=" ".join(LEADS[::-1])),
    "commas under a commented header": savetxt(
        HEART_UV.T[:, ::-1], header=",".join(LEADS[::-1]), delimiter=","
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    recording = read_text(LAYOUTS[layout], **STATED)
    assert_same_heart(recording)
    assert recording.warnings == ()


@pytest.mark.parametrize(
    "preamble",
    [
        "Sampling Rate (Hz): 250\nGain (digit/millivolt): 1000",
        "# fs=250 units=uV",
        "Sample rate,0.25 kHz\nUnit,µV\nFilter frequency,50 Hz\nGain,10 mm/mV",
        "Sampling interval: 4 ms\nResolution: 0.001 mV",
        "sampling_frequency: 250.0\nGain: 1000 adu/mV\nHeart rate: 72",
        "Rate: 250 Hz\n1 uV/LSB\nSensitivity: 10 mm/mV",
    ],
)
def test_rate_and_unit_in_a_preamble(preamble):
    assert_same_heart(read_text(f"{preamble}\n{CLEAN}"))


@pytest.mark.parametrize(
    ("born", "age"), [("9.3.2011", 8), ("23/02/2011", 9), ("09-Mar-2011", 8), ("03/09/2011", None)]
)
def test_age_from_dates_that_have_one_reading(born, age):
    assert read_text(f"DOB: {born}\nRecorded date: 2020/03/08\n{CLEAN}", **STATED).age_years == age


@pytest.mark.parametrize(
    ("written", "age"), [("24 months", 2), ("24 mo", 2), ("024M", 2), ("26 wks", 0.5), ("54 M", 54)]
)
def test_an_infant_is_not_taken_for_an_adult(written, age):
    assert read_text(f"Age: {written}\n{CLEAN}", **STATED).age_years == age


@pytest.mark.parametrize(
    ("line", "patient_id"),
    [
        ("Patient ID,PAT_0042", "PAT_0042"),
        ("patient_id: P_1,Age: 54", "P_1"),
        ("Patient ID:,,Age:,54", None),
        ("Patient ID,,Sex,F", None),
    ],
)
def test_patients_are_not_merged_by_a_part_of_their_line(line, patient_id):
    assert read_text(f"{line}\n{CLEAN}", **STATED).patient_id == patient_id


@pytest.mark.parametrize(
    "heading", ["{}（mV）", "{} (mV)", "{} [mV]", "{}_mV", "Lead {}/mV", "{} in millivolts"]
)
def test_units_in_headings(heading):
    assert_same_heart(read_text(timed("Time (s)", SECONDS, (FRAME / 1000).rename(columns=heading.format))))


def test_physionets_text_export():
    header = ",".join(f"'{name}'" for name in ("Elapsed time", *LEADS)) + "\n'hh:mm:ss.mmm'" + ",'uV'" * 12
    body = timed("", [f"'0:{second:06.3f}'" for second in SECONDS]).partition("\n")[2]
    assert_same_heart(read_text(f"{header}\n{body}"))


@pytest.mark.parametrize(
    ("heading", "times"),
    [
        ("time", SECONDS + 1.6e9),
        ("Time", SECONDS * 1000),
        ("time_ms", SECONDS * 1000),
        ("t [µs]", SECONDS * 1e6),
        ("seconds", SECONDS),
        ("time", np.where(np.isin(np.arange(len(SECONDS)), [0, 9]), np.nan, SECONDS)),
        ("timestamp", pd.Timestamp("2020-03-08 23:59:58") + pd.to_timedelta(SECONDS, "s")),
    ],
)
def test_rate_from_a_time_column(heading, times):
    assert_same_heart(read_text(timed(heading, times), unit="uV"))


@pytest.mark.parametrize("rate_hz", [128, 257, 360, 800, 2000, 8000])
def test_times_rounded_to_milliseconds(rate_hz):
    frame = pd.concat([FRAME] * (3 * rate_hz // 1000 + 1))
    recording = read_text(timed("time", (np.arange(len(frame)) / rate_hz).round(3), frame), unit="uV")
    assert (recording.rate_hz, recording.warnings) == (pytest.approx(rate_hz, rel=3e-4), ())


@pytest.mark.parametrize(
    "text",
    [timed("time", np.arange(len(FRAME))), FRAME.to_csv(), "Low-pass 150 Hz\nRate: 120\n" + CLEAN],
    ids=range(3),
)
def test_a_counter_or_a_filter_is_no_rate(text):
    with pytest.raises(InputError, match="Set sampling_rate_hz"):
        read_text(text, unit="uV")


@pytest.mark.parametrize(
    "text",
    [
        timed("time", np.delete(SECONDS, 5), FRAME.drop(5)),
        timed("time", np.delete(SECONDS, [5, 6, 7]), FRAME.drop([5, 6, 7])),
        FRAME.drop([5, 6, 7]).reindex(FRAME.index).to_csv(index=False),
        with_line(7, "NA,NaN,,#N/A,0,0,0,0,0,0,0,0"),
    ],
    ids=range(4),
)
def test_missing_rows_and_cells_keep_their_place(text):
    recording = read_text(text, **STATED)
    assert_same_heart(recording, within_mv=0.06)
    assert [warning.code for warning in recording.warnings] == ["missing_samples"]


REFUSED = {
    "Line 9 .* column III": with_line(9, "1,2,three,4,5,6,7,8,9,10,11,12"),
    "Line 300 .* more cells": with_line(300, "1,5," * 12),
    "Line 20 .* more cells": with_line(20, "1,5," * 12),
    "Line 400 .* text in the middle": with_line(400, ",".join(LEADS)),
    "thousands separator": FRAME.map("{:,}".format).to_csv(index=False),
    "its time column runs at 250 Hz": "fs: 500\n" + timed("time", SECONDS),
    "two different sampling rates": "fs: 500\nSample rate: 250\n" + CLEAN,
    "bare gain": "Unit: mV\nGain: 1000\n" + CLEAN,
    "also a resolution": "Unit: uV\nResolution: 4.88 uV\n" + CLEAN,
    "may not have been applied": "4.88 uV/LSB\n" + FRAME.add_suffix(" (uV)").to_csv(index=False),
    "does not rise evenly": timed("time (s)", SECONDS % 2),
    "not calibrated": FRAME.add_suffix(" (counts)").to_csv(index=False),
    "named after a lead": "record,age,AF\n" + "1,50,0\n" * 300,
    "no rows of numbers": "Permission is hereby granted\nto anyone\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(cause):
    with pytest.raises(InputError, match=cause):
        read_text(REFUSED[cause], **STATED)


BACKWARDS = FRAME[[*LEADS[:6], *LEADS[:5:-1]]]
"""The limb leads are in place, so only the names show that the chest leads are not."""


@pytest.mark.parametrize(
    "text",
    [
        BACKWARDS.add_suffix("_raw").to_csv(),
        BACKWARDS.add_prefix("Derivação ").to_csv(index=False),
        f"Order: {' '.join(BACKWARDS)}\n" + BACKWARDS.to_csv(index=False, header=False),
        savetxt(BACKWARDS.to_numpy(), header=",".join(BACKWARDS)),
    ],
    ids=range(4),
)
def test_lead_names_are_never_passed_over_for_the_standard_order(text):
    assert_same_heart(read_text(text, **STATED))


def test_a_resolution_that_agrees_with_the_unit_is_no_conflict():
    assert_same_heart(read_text("fs: 250\nUnit: uV\nResolution: 1 uV\n" + CLEAN))
