"""A diagnosis for people and for hospital systems: SVG, PDF and FHIR. Each is imported on first use."""

import json
from typing import TYPE_CHECKING, Literal

from ml.ecg.recording import Recording
from ml.ecg.report.wording import TITLE
from ml.errors import InputError

if TYPE_CHECKING:
    from ml.inference.diagnosis import Diagnosis
    from ml.inference.model import Model

Format = Literal["pdf", "svg", "fhir"]
MEDIA_TYPES: dict[Format, str] = {
    "pdf": "application/pdf",
    "svg": "image/svg+xml",
    "fhir": "application/fhir+json",
}
SUFFIXES: dict[Format, str] = {"pdf": ".pdf", "svg": ".svg", "fhir": ".fhir.json"}


def check_format(format: str) -> None:
    if format not in MEDIA_TYPES:
        raise InputError("unknown_format", f"A report is one of {', '.join(MEDIA_TYPES)}, not {format!r}.")


def report(diagnosis: Diagnosis, recording: Recording, format: Format = "pdf") -> bytes:
    """The printed report, or a FHIR R4 Bundle as JSON. `recording` is the one that was diagnosed."""
    check_format(format)
    if not isinstance(recording, Recording):
        raise InputError("no_report", "A report is made of an ECG recording, as `ecgdx.read` returns it.")
    # A Client sends a recording or an array as a NumPy file, so the format may differ.
    if recording.describe() | {"format": None} != diagnosis.recording | {"format": None}:
        raise InputError("wrong_recording", "This diagnosis was made of another recording.")
    if format == "fhir":
        from ml.ecg.report.fhir import fhir_bundle

        return json.dumps(fhir_bundle(diagnosis)).encode()

    from ml.ecg.report.pages import lay_out
    from ml.ecg.report.pdf import write_pdf
    from ml.ecg.report.svg import write_pages

    pages = lay_out(diagnosis, recording)
    title = f"{TITLE} {diagnosis.reference or diagnosis.id}"
    return write_pdf(pages, title) if format == "pdf" else write_pages(pages, title).encode()


def trace(recording: Recording, diagnosis: Diagnosis, model: Model, shown: str | None = None) -> str:
    """The trace alone as SVG, with what drove each finding marked."""
    from ml.ecg.evidence import find_evidence
    from ml.ecg.report.screen import trace_svg

    return trace_svg(recording, find_evidence(diagnosis, recording, model), shown)
