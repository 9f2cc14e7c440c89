from typing import Any

from anyio import to_thread
from fastapi import Request, Response
from sqlalchemy import select

from ml.inference.diagnosis import Diagnosis
from service.database import Json
from service.diagnoses import operations
from service.diagnoses.form import form_schema, read_form
from service.diagnoses.tables import KeptDiagnosis
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Page, Paging
from service.trail.operations import record

MAX_BODY_MIB = 256
A_DIAGNOSIS: dict[int | str, dict[str, Any]] = {200: {"model": Diagnosis}}

router = api_router("/diagnoses", "diagnoses")


@router.post(
    "",
    responses=A_DIAGNOSIS,
    openapi_extra={**allow("diagnose", body_mib=MAX_BODY_MIB), "requestBody": form_schema()},
)
async def create_diagnosis(request: Request) -> Response:
    """Diagnose one recording. Nothing is stored unless `keep` is true."""
    files, fields = await read_form(request)
    state = request.app.state
    answer = await to_thread.run_sync(
        operations.diagnose_files,
        state.catalog,
        files,
        fields,
        request.state.author,
        limiter=state.diagnosing,
    )
    return Response(answer, media_type="application/json")


@router.get("", openapi_extra=allow("admin"))
def list_diagnoses(backend: TheBackend, paging: Paging) -> Page[Json]:
    """The kept diagnoses, newest first."""
    query = select(KeptDiagnosis).order_by(KeptDiagnosis.created_at.desc(), KeptDiagnosis.id)
    with backend.database.read() as session:
        return paging.page(session, query, lambda kept: kept.document)


@router.get("/{id}", responses=A_DIAGNOSIS, response_model=None, openapi_extra=allow("diagnose"))
def get_diagnosis(id: str, backend: TheBackend) -> Json:
    with backend.database.read() as session:
        return operations.get_kept(session, id).document


@router.delete("/{id}", status_code=204, openapi_extra=allow("admin"))
def delete_diagnosis(id: str, backend: TheBackend, author: Author) -> None:
    with backend.database.write() as session:
        session.delete(operations.get_kept(session, id))
        record(session, author, "diagnosis.deleted", id)
