"""What the printed report and the FHIR one both say."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ml.inference.diagnosis import Diagnosis, Finding

TITLE = "ECG report"
DISCLAIMER = "For research and decision support. Not a certified medical device."
NO_FINDINGS = "No findings, which does not mean normal."


class Measure(NamedTuple):
    name: str
    unit: str
    """As it is printed after a figure."""
    ucum: str
    loinc: str


MEASURES = {
    "heart_rate_bpm": Measure("Heart rate", " bpm", "/min", "8867-4"),
    "pr_ms": Measure("PR", " ms", "ms", "8625-6"),
    "qrs_ms": Measure("QRS", " ms", "ms", "8633-0"),
    "qt_ms": Measure("QT", " ms", "ms", "8634-8"),
    "qtc_ms": Measure("QTc (Fridericia)", " ms", "ms", "8636-3"),
    "qrs_axis_deg": Measure("QRS axis", "°", "deg", "8632-2"),
}


def episodes(diagnosis: Diagnosis) -> list[Finding]:
    """The findings that hold for only a part of the recording."""
    whole_s = diagnosis.recording["duration_s"] - 0.05
    return [f for f in diagnosis.findings if sum(end - start for start, end in f.spans_s or ()) < whole_s]


def when(finding: Finding) -> str:
    return ", ".join(f"{start:g}–{end:g} s" for start, end in finding.spans_s or ())
