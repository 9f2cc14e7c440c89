"""Submitting, ending and cleaning up after jobs."""

import logging
from datetime import timedelta
from functools import partial

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from service.backend import Backend
from service.broker import Queue
from service.database import Json, after_commit, new_id, now
from service.datasets.operations import refuse_if_busy
from service.errors import Conflict, NotFound
from service.jobs.context import Delegation
from service.jobs.faults import Fault
from service.jobs.files import delete_leftovers, output_key
from service.jobs.idempotency import Receipt
from service.jobs.tables import UNFINISHED, Job, Level, LogLine, Status

MAX_OUTAGES = 10

logger = logging.getLogger(__name__)


def note(session: Session, job: Job, message: str, level: Level = "info") -> None:
    """Add a line to the job's own log."""
    session.add(LogLine(job=job.id, level=level, message=message.replace("\0", "")))


def submit(
    backend: Backend,
    session: Session,
    kind: str,
    spec: Json,
    author: str,
    dataset: str | None = None,
    queue: Queue = "cpu",
    id: str | None = None,
    extra: str | None = None,
    receipt: Receipt | None = None,
) -> Job:
    job = Job(
        id=id or new_id(), kind=kind, spec=spec, author=author, dataset=dataset, queue=queue, extra=extra
    )
    if receipt:
        job.idempotency_key, job.request_digest = receipt.key, receipt.request
    session.add(job)
    session.flush()
    note(session, job, f"Queued on {queue}.")
    after_commit(session, partial(logger.info, "Job %s (%s) is queued", job.id, kind))
    after_commit(session, partial(backend.broker.ring, job.id, queue))
    return job


def get_job(session: Session, id: str, lock: bool = False) -> Job:
    job = session.get(Job, id, with_for_update=lock or None)
    if job is None:
        raise NotFound("unknown_job", "There is no job with this id. GET /v1/jobs lists them.")
    return job


def kept_key(job: Job, kind: str) -> str:
    """Where the files of a job of this kind are."""
    if job.kind != kind:
        raise NotFound("no_results", f"This call is for {kind} jobs. See this {job.kind} job's `result`.")
    if job.status != "succeeded":
        raise Conflict(
            "job_not_succeeded", f"A job has results once it has succeeded. This one is {job.status}."
        )
    if job.claim is None:
        raise NotFound("no_results", "The results were deleted with their dataset.")
    return output_key(job.id, job.claim)


def cancel(backend: Backend, session: Session, id: str) -> Job:
    """End a queued job now. A running one stops when its worker next looks at the flag."""
    job = get_job(session, id, lock=True)
    if job.status not in (*UNFINISHED, "cancelled"):
        raise Conflict("job_finished", f"This job has already {job.status}, so it cannot be cancelled.")
    job.cancel_requested = True
    if job.status == "queued":
        end(backend, session, job, "cancelled")
    _cancel_parts(backend, session, job)
    return job


def delegate(backend: Backend, session: Session, job: Job, delegation: Delegation) -> None:
    job.claim, job.heartbeat_at, job.worker, job.crashes, job.outages = None, None, None, 0, 0
    job.spec = {"parts": len(delegation.parts)} | job.spec
    note(session, job, f"Split into {len(delegation.parts)} parts, each a job of its own.")
    for part in delegation.parts:
        spec = {**job.spec, "parent": job.id, "part": part}
        row = submit(backend, session, delegation.kind, spec, job.author, job.dataset, "gpu", extra=job.extra)
        row.parent = job.id


def finished_parts(backend: Backend, job_id: str) -> list[Job]:
    with backend.database.read() as session:
        return list(session.scalars(select(Job).filter_by(parent=job_id, status="succeeded")))


def _cancel_parts(backend: Backend, session: Session, job: Job) -> None:
    parts = select(Job).where(Job.parent == job.id, Job.status.in_(UNFINISHED), ~Job.cancel_requested)
    for part in session.scalars(parts.with_for_update()).all():
        cancel(backend, session, part.id)


def _review_parts(backend: Backend, session: Session, job: Job) -> None:
    """After a part has ended. One that did not succeed stops the rest, and the last wakes or ends `job`."""
    if job.status != "running" or job.claim:
        return
    tally = select(Job.status, func.count()).filter_by(parent=job.id).group_by(Job.status)
    counts = dict(session.execute(tally).all())
    job.progress = max(job.progress, counts.get("succeeded", 0) / (job.spec["parts"] + 1))
    if counts.keys() & UNFINISHED:
        if counts.keys() & {"failed", "cancelled"}:
            _cancel_parts(backend, session, job)
    elif "failed" in counts:
        error = session.scalar(select(Job.error).filter_by(parent=job.id, status="failed").limit(1))
        end(backend, session, job, "failed", error)
    elif job.cancel_requested or "cancelled" in counts:
        end(backend, session, job, "cancelled")
    else:
        job.status = "queued"
        after_commit(session, partial(backend.broker.ring, job.id, job.queue))


def end(backend: Backend, session: Session, job: Job, status: Status, error: Json | None = None) -> None:
    job.status, job.error, job.finished_at, job.worker = status, error, now(), None
    if status != "succeeded":
        job.claim = None
    if error:
        note(session, job, f"Failed. {error['detail']}", "error")
    else:
        note(session, job, f"{status.capitalize()}.")
    after_commit(session, partial(clean_up, backend, job))


def retry(backend: Backend, session: Session, job: Job, fault: Fault | None) -> None:
    """Queue a job again, or fail it if that is of no use. An orderly stop has no fault."""
    if job.cancel_requested:
        end(backend, session, job, "cancelled")
    elif fault is None:
        job.status, job.claim, job.worker = "queued", None, None
        note(session, job, "Handed back by a worker that is stopping.")
        after_commit(session, partial(backend.broker.ring, job.id, job.queue))
    elif (pause_s := _count(backend, job, fault)) is None:
        end(backend, session, job, "failed", fault.error)
    else:
        job.status, job.claim, job.worker = "queued", None, None
        job.setback, job.not_before = fault.cause, now() + timedelta(seconds=pause_s)
        note(session, job, f"{fault.cause} Queued again.", "warning")


def _count(backend: Backend, job: Job, fault: Fault) -> float | None:
    """The seconds until the next attempt, if there is to be one."""
    lease_s = backend.settings.lease_s
    if fault.retry == "outage":  # no fault of the job's, so it gets time for a server to be repaired
        job.outages += 1
        return lease_s * 2.0 ** (job.outages - 4) if job.outages < MAX_OUTAGES else None
    job.crashes += 1
    if fault.retry == "never" or job.crashes >= backend.settings.max_attempts:
        return None
    return lease_s / 2 if fault.retry == "disk" else 0


def clean_up(backend: Backend, job: Job) -> None:
    """Delete what an ended job no longer needs. The sweeper repeats this until it is marked as done."""
    try:
        delete_leftovers(backend, job)
        with backend.database.write() as session:
            if job.parent:
                _review_parts(backend, session, get_job(session, job.parent, lock=True))
            session.execute(update(Job).filter_by(id=job.id, claim=job.claim).values(cleaned=True))
    except Exception as error:
        logger.warning("Job %s is not cleaned up yet", job.id, exc_info=error)


def clean_up_again(backend: Backend, session: Session, job: Job) -> None:
    """After the commit. The sweeper does it if this process dies first."""
    job.cleaned = False
    after_commit(session, partial(clean_up, backend, job))


def discard_outputs(backend: Backend, session: Session, dataset: str) -> None:
    """For a dataset that is being deleted: drop its shards and predictions. Its models stay."""
    refuse_if_busy(session, dataset)
    for job in session.scalars(select(Job).where(Job.dataset == dataset)):
        if job.kind != "train":
            job.claim = None  # so no attempt's output is kept
            clean_up_again(backend, session, job)
