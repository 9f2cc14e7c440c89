import json
from typing import Any

from anyio import to_thread
from fastapi import Request, Response
from pydantic import TypeAdapter
from sqlalchemy import select

from ml.ecg.report import MEDIA_TYPES
from ml.ecg.report.fhir import fhir_bundle
from ml.inference.diagnosis import Diagnosis
from service.database import Json
from service.diagnoses import operations
from service.diagnoses.answers import JSON, negotiate, only_ecgs
from service.diagnoses.form import form_schema, read_form
from service.diagnoses.tables import KeptDiagnosis
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Page, Paging
from service.trail.operations import record

MAX_BODY_MIB = 256

router = api_router("/diagnoses", "diagnoses")


def _a_diagnosis(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"model": Diagnosis, "content": {media_type: {} for media_type in (JSON, *media_types)}}}


@router.post(
    "",
    responses=_a_diagnosis(*MEDIA_TYPES.values()),
    openapi_extra={**allow("diagnose", body_mib=MAX_BODY_MIB), "requestBody": form_schema()},
)
async def create_diagnosis(request: Request) -> Response:
    """Diagnose one recording. Nothing is stored unless `keep` is true.

    `Accept` chooses between JSON, the printed report as PDF or SVG, and a FHIR R4 Bundle.
    """
    format = negotiate(request.headers.get("accept", ""), tuple(MEDIA_TYPES))
    files, fields = await read_form(request)
    state = request.app.state
    answer = await to_thread.run_sync(
        operations.diagnose_files,
        state.catalog,
        files,
        fields,
        request.state.author,
        format,
        limiter=state.diagnosing,
    )
    return Response(answer.content, headers=answer.headers)


@router.get("", openapi_extra=allow("admin"))
def list_diagnoses(backend: TheBackend, paging: Paging) -> Page[Json]:
    """The kept diagnoses, newest first."""
    query = select(KeptDiagnosis).order_by(KeptDiagnosis.created_at.desc(), KeptDiagnosis.id)
    with backend.database.read() as session:
        return paging.page(session, query, lambda kept: kept.document)


@router.get("/{id}", responses=_a_diagnosis(MEDIA_TYPES["fhir"]), openapi_extra=allow("diagnose"))
def get_diagnosis(id: str, request: Request, backend: TheBackend) -> Response:
    """A kept diagnosis, as JSON or FHIR. A printed report needs the recording, which is never kept."""
    format = negotiate(request.headers.get("accept", ""), ("fhir",))
    with backend.database.read() as session:
        document = operations.get_kept(session, id).document
    if format:
        only_ecgs(bool(document["measurements"]))
        document = fhir_bundle(TypeAdapter(Diagnosis).validate_python(document))
    return Response(json.dumps(document), 200, {"Vary": "Accept"}, MEDIA_TYPES[format] if format else JSON)


@router.delete("/{id}", status_code=204, openapi_extra=allow("admin"))
def delete_diagnosis(id: str, backend: TheBackend, author: Author) -> None:
    with backend.database.write() as session:
        session.delete(operations.get_kept(session, id))
        record(session, author, "diagnosis.deleted", id)
