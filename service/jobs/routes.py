from typing import Literal

from fastapi.responses import StreamingResponse
from sqlalchemy import select

from service.datasets.operations import get_dataset
from service.jobs import operations
from service.jobs.requests import JobRequest
from service.jobs.schemas import JobView
from service.jobs.tables import Job, Status
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Page, Paging, Text

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}

router = api_router("/jobs", "jobs")


@router.post("", status_code=202, openapi_extra=allow("train"))
def submit_job(body: JobRequest, backend: TheBackend, author: Author) -> JobView:
    with backend.database.read() as session:
        spec = body.plan(backend, session)
    with backend.database.write() as session:
        dataset = get_dataset(session, body.dataset, lock=True)  # or a deletion could miss this job
        job = operations.submit(backend, session, body.kind, spec, author, dataset.id, "gpu")
        return JobView.model_validate(job)


@router.get("", openapi_extra=allow("train"))
def list_jobs(
    backend: TheBackend,
    paging: Paging,
    status: Status | None = None,
    kind: Text | None = None,
    dataset: Text | None = None,
    parent: Text | None = None,
    parts: bool = True,
) -> Page[JobView]:
    """Newest first. `parts=false` leaves out the jobs that are a part of another."""
    wanted = {"status": status, "kind": kind, "dataset": dataset, "parent": parent}
    query = select(Job).filter_by(**{name: value for name, value in wanted.items() if value})
    query = query if parts else query.where(Job.parent.is_(None))
    with backend.database.read() as session:
        return paging.page(session, query.order_by(Job.id.desc()), JobView.model_validate)


@router.get("/{id}", openapi_extra=allow("train"))
def get_job(id: str, backend: TheBackend) -> JobView:
    with backend.database.read() as session:
        return JobView.model_validate(operations.get_job(session, id))


@router.post("/{id}/cancel", status_code=202, openapi_extra=allow("train"))
def cancel_job(id: str, backend: TheBackend) -> JobView:
    with backend.database.write() as session:
        return JobView.model_validate(operations.cancel(backend, session, id))


@router.get("/{id}/results", response_class=StreamingResponse, openapi_extra=allow("train"))
def download_results(
    id: str, backend: TheBackend, format: Literal["jsonl", "csv"] = "jsonl"
) -> StreamingResponse:
    """A `predict` job's diagnoses, one for each recording."""
    with backend.database.read() as session:
        key = f"{operations.kept_key(operations.get_job(session, id), 'predict')}/results.{format}"
    headers = {"Content-Disposition": f'attachment; filename="{id}.{format}"'}
    return StreamingResponse(backend.blobs.chunks(key), 200, headers, MEDIA_TYPES[format])
