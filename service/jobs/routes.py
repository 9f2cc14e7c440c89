import json
from itertools import chain
from typing import Literal

from fastapi.responses import StreamingResponse
from sqlalchemy import select

from service.datasets.operations import get_dataset
from service.jobs import operations
from service.jobs.idempotency import IdempotencyKey, earlier_job, make_receipt
from service.jobs.kinds import TRAINING_KINDS
from service.jobs.requests import JobRequest
from service.jobs.schemas import JobView, LogLineView, WorkerView
from service.jobs.tables import Job, LogLine, Status, Worker
from service.jobs.views import job_viewer, view_job
from service.jobs.workers import live_workers, training_extra
from service.routing import Author, TheBackend, allow, answers_in, api_router
from service.schemas import Page, Paging, Text

MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv"}

router = api_router("/jobs", "jobs")
workers_router = api_router("/workers", "jobs")


@router.post("", status_code=202, openapi_extra=allow("train"))
def submit_job(
    body: JobRequest, backend: TheBackend, author: Author, idempotency_key: IdempotencyKey = None
) -> JobView:
    receipt = make_receipt(backend, idempotency_key, author, json.dumps(body.model_dump(), sort_keys=True))
    with backend.database.read() as session:
        job = earlier_job(session, receipt)
        spec = {} if job else body.plan(backend, session)
    if job is None:
        extra = training_extra(spec["data"]["task"]) if body.kind in TRAINING_KINDS else None
        with backend.database.write() as session:
            dataset = get_dataset(session, body.dataset, lock=True)  # or a deletion could miss this job
            job = earlier_job(session, receipt) or operations.submit(
                backend, session, body.kind, spec, author, dataset.id, "gpu", extra=extra, receipt=receipt
            )
    return view_job(backend, job.id)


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
        return paging.page(session, query.order_by(Job.id.desc()), job_viewer(session))


@router.get("/{id}", openapi_extra=allow("train"))
def get_job(id: str, backend: TheBackend) -> JobView:
    return view_job(backend, id)


@router.get("/{id}/logs", openapi_extra=allow("train"))
def get_job_log(id: str, backend: TheBackend, paging: Paging) -> Page[LogLineView]:
    """Its attempts, epochs and faults, oldest first."""
    with backend.database.read() as session:
        lines = select(LogLine).filter_by(job=operations.get_job(session, id).id).order_by(LogLine.id)
        return paging.page(session, lines, LogLineView.model_validate)


@router.post("/{id}/cancel", status_code=202, openapi_extra=allow("train"))
def cancel_job(id: str, backend: TheBackend) -> JobView:
    with backend.database.write() as session:
        return JobView.model_validate(operations.cancel(backend, session, id))


@router.get(
    "/{id}/results",
    response_class=StreamingResponse,
    responses=answers_in(*MEDIA_TYPES.values()),
    openapi_extra=allow("train"),
)
def download_results(
    id: str, backend: TheBackend, format: Literal["jsonl", "csv"] = "jsonl"
) -> StreamingResponse:
    """A `predict` job's diagnoses, one for each recording."""
    with backend.database.read() as session:
        key = f"{operations.kept_key(operations.get_job(session, id), 'predict')}/results.{format}"
    headers = {"Content-Disposition": f'attachment; filename="{id}.{format}"'}
    chunks = backend.blobs.chunks(key)
    first = next(chunks, b"")  # before answering, while a failure can still be told
    return StreamingResponse(chain([first], chunks), 200, headers, MEDIA_TYPES[format])


@workers_router.get("", openapi_extra=allow("train"))
def list_workers(backend: TheBackend, paging: Paging) -> Page[WorkerView]:
    """Those that have shown a sign of life within the last lease."""
    with backend.database.read() as session:
        jobs = dict(session.execute(select(Job.worker, Job.id).filter_by(status="running")).all())

        def view(worker: Worker) -> WorkerView:
            return WorkerView.model_validate(worker).model_copy(update={"job": jobs.get(worker.id)})

        return paging.page(session, live_workers(), view)
