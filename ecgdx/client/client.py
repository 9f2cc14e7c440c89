"""The Client itself, with the calls on diagnoses."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack, cast

import numpy as np
from pydantic import TypeAdapter

from ecgdx.client.answers import Answer
from ecgdx.client.batches import files_of
from ecgdx.client.connection import Connection, Json, given, route
from ecgdx.client.datasets import Datasets
from ecgdx.client.files import read_bytes, readable
from ecgdx.client.jobs import Audits, Jobs
from ecgdx.client.keys import Keys
from ecgdx.client.versions import Models, RuleSets
from ecgdx.local import Source, Stated, as_hints, read
from ml.ecg.recording import LEADS
from ml.ecg.report import MEDIA_TYPES, Format, check_format
from ml.errors import InputError

if TYPE_CHECKING:
    from ml.inference.diagnosis import Diagnosis

DEFAULT_URL = "http://127.0.0.1:8000"


class DiagnosisFields(Stated, total=False):
    model: str | None
    rule_set: str | None
    reference: str | None
    keep: bool


class Client:
    """A server's API. Threads may share it.

    `url` and `key` default to ECGDX_URL and ECGDX_KEY. A busy or restarting server is asked again for up to
    `retry_for_s`, but never where that could do something twice.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout_s: float = 300,
        retry_for_s: float = 60,
    ) -> None:
        key = (key or os.environ.get("ECGDX_KEY", "")).strip()
        if not key:
            raise InputError(
                "missing_key", "Set ECGDX_KEY to an API key. `ecgdx serve` prints the first one."
            )
        url = url or os.environ.get("ECGDX_URL") or DEFAULT_URL
        self._server = server = Connection(url.strip(), key, timeout_s, retry_for_s)
        self.datasets, self.jobs, self.audits = Datasets(server), Jobs(server), Audits(server)
        self.models, self.rule_sets, self.keys = Models(server), RuleSets(server), Keys(server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.http.close()

    def diagnose(
        self, source: Source, *, leads: Sequence[str] | None = None, **fields: Unpack[DiagnosisFields]
    ) -> Diagnosis:
        """Takes and returns what a local model's `diagnose` does."""
        return _adapter().validate_json(self._post(source, leads, fields, "application/json"))

    def report(
        self,
        source: Source,
        format: Format = "pdf",
        *,
        leads: Sequence[str] | None = None,
        **fields: Unpack[DiagnosisFields],
    ) -> bytes:
        """Diagnose, and return the printed report or the FHIR Bundle."""
        check_format(format)
        return self._post(source, leads, fields, MEDIA_TYPES[format])

    def kept_diagnosis(self, id: str) -> Diagnosis:
        return _adapter().validate_json(self._server.send("GET", route("/diagnoses/{}", id)).content)

    def kept_diagnoses(self) -> Iterator[Diagnosis]:
        return (
            _adapter().validate_python(dict(kept)) for kept in self._server.items(Answer, route("/diagnoses"))
        )

    def delete_diagnosis(self, id: str) -> None:
        self._server.send("DELETE", route("/diagnoses/{}", id))

    def capabilities(self) -> Json:
        """The tasks and methods that the server knows."""
        return dict(self._server.get(route("/capabilities")))

    def _post(
        self, source: Source, leads: Sequence[str] | None, fields: DiagnosisFields, accept: str
    ) -> bytes:
        stated = cast(Stated, {name: fields.get(name) for name in Stated.__annotations__})
        hints = as_hints(stated)
        data = given(**{**fields, **{name: getattr(hints, name) for name in stated}})
        if isinstance(source, str | os.PathLike) and leads is None:
            path = Path(source)
            with readable():
                files = {name: read_bytes(path.with_name(name)) for name in files_of(path)}
        else:
            arrays, facts = _as_arrays(source, leads, stated)
            np.savez(packed := BytesIO(), allow_pickle=False, **arrays)
            files, data = {"recording.npz": packed.getvalue()}, data | facts
        return self._server.send(
            "POST",
            route("/diagnoses"),
            not fields.get("keep"),
            files=[("files", item) for item in files.items()],
            data=data,
            headers={"Accept": accept},
        ).content


def _as_arrays(source: Source, leads: Sequence[str] | None, stated: Stated) -> tuple[Json, Json]:
    """The members of a NumPy file, and the fields that it needs beyond those stated."""
    recording = read(source, leads=leads, **stated)
    if type(source) is np.ndarray:
        return given(signal=source, leads=leads), {}
    # Reading has mended it, so the server would miss the fault and could call it normal.
    if recording.warnings:
        raise InputError(
            "not_the_original", f"{recording.warnings[0].message} Send the file or the plain array."
        )
    arrays = {lead: mv for lead, mv in zip(LEADS, recording.signal_mv, strict=True) if not np.isnan(mv[0])}
    return arrays, given(
        sampling_rate_hz=recording.rate_hz, unit="mV", age_years=recording.age_years, sex=recording.sex
    )


@cache
def _adapter() -> TypeAdapter[Diagnosis]:
    from ml.inference.diagnosis import Diagnosis

    return TypeAdapter(Diagnosis)
