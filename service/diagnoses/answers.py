"""The forms that a diagnosis is answered in, and the choice between them."""

import re
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import to_json

from ml.ecg.recording import Recording
from ml.ecg.report import MEDIA_TYPES, SUFFIXES, Format, report, trace
from ml.inference.diagnosis import Diagnosis, result_fields
from ml.inference.model import Model
from ml.tasks import Sample
from service.diagnoses.schemas import DiagnosisFields
from service.errors import NotAcceptable

JSON = "application/json"


class Answer(NamedTuple):
    content: bytes
    headers: dict[str, str]


@lru_cache(maxsize=64)
def negotiate(accept: str, formats: tuple[Format, ...]) -> Format | None:
    """The format that an `Accept` header prefers, as RFC 9110 ranks them. None is JSON, which wins a tie."""
    weights = {}
    for entry in (accept.strip() or "*/*").lower().split(","):
        weight = re.search(r";\s*q=(\d?\.\d+|\d)", entry)
        weights[entry.partition(";")[0].strip()] = float(weight[1]) if weight else 1.0

    def rank(media_type: str) -> tuple[float, bool]:
        patterns = (media_type, media_type.partition("/")[0] + "/*", "*/*")
        return next((weights[name] for name in patterns if name in weights), 0), media_type in weights

    offers: dict[str, Format | None] = {JSON: None, **{MEDIA_TYPES[format]: format for format in formats}}
    best = max(offers, key=rank)
    if not rank(best)[0]:
        raise NotAcceptable("not_acceptable", f"Set `Accept` to one of: {', '.join(offers)}.")
    return offers[best]


def only_ecgs(is_ecg: bool) -> None:
    if not is_ecg:
        raise NotAcceptable("not_acceptable", f"Only an ECG has a report. For a picture, accept {JSON}.")


def write_answer(
    diagnosis: Diagnosis, sample: Sample, model: Model, format: Format | None, fields: DiagnosisFields
) -> Answer:
    headers = {"Content-Type": MEDIA_TYPES[format] if format else JSON, "Vary": "Accept"}
    if fields.keep:
        headers["Location"] = f"/v1/diagnoses/{diagnosis.id}"
    recording = sample if isinstance(sample, Recording) else None
    if format:
        only_ecgs(recording is not None)
        assert recording
        headers["Content-Disposition"] = f'inline; filename="ecg-{diagnosis.id}{SUFFIXES[format]}"'
        return Answer(report(diagnosis, recording, format), headers)
    document: object = diagnosis
    if fields.trace:
        document = {**result_fields(diagnosis), "trace": recording and trace(recording, diagnosis, model)}
    return Answer(to_json(document, inf_nan_mode="null"), headers)
