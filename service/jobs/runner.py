"""One attempt at one job: claim its row, keep a heartbeat, and write the outcome if the claim still holds."""

import logging
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy import func, literal, select, update
from sqlalchemy.orm import Session

from service.backend import Backend
from service.broker import QUEUES
from service.database import UtcDateTime, after_commit, is_down, new_id, now
from service.jobs.context import Delegation, Interrupted, JobContext
from service.jobs.faults import explain
from service.jobs.files import output_key, scratch_key, work_root
from service.jobs.kinds import get_handler
from service.jobs.operations import delegate, end, note, retry
from service.jobs.tables import Job, Worker
from service.jobs.workers import installed_extras, takeable
from service.logs import logging_as, safe_traceback
from service.repeating import repeating

HEARTBEAT_S = 0.5

logger = logging.getLogger(__name__)


def run_job(
    backend: Backend, job_id: str, stopping: threading.Event | None = None, worker: Worker | None = None
) -> None:
    """Does nothing unless the job is queued, so a message may be delivered any number of times."""
    stopping = stopping or threading.Event()
    job = None if stopping.is_set() else _claim(backend, job_id, worker)
    if job is None:
        return
    with logging_as(job=job.id):
        logger.info("Job %s (%s) started", job.id, job.kind)
        workdir = work_root(backend) / f"{job.claim}-{job.id}"
        scratch, output = scratch_key(job.id), output_key(job.id, job.claim)
        context = JobContext(
            backend, job.id, job.spec, job.author, scratch, output, workdir, list(job.metrics), job.progress
        )
        try:
            _attempt(job, context, stopping)
        except (Exception, Interrupted) as error:
            while not _settle(job, context, error) and not stopping.wait(HEARTBEAT_S):
                pass


def _claim(backend: Backend, job_id: str, worker: Worker | None) -> Job | None:
    """Of two updates at once, PostgreSQL makes the second wait and then checks its condition anew."""
    fits = takeable(worker.queues, worker.extras) if worker else takeable(QUEUES, installed_extras())
    claim = (
        update(Job)
        .where(Job.id == job_id, fits)
        .values(status="running", claim=new_id(), attempts=Job.attempts + 1, heartbeat_at=now())
        .values(worker=worker and worker.id, setback=None)
        .values(started_at=func.coalesce(Job.started_at, literal(now(), UtcDateTime)))
        .returning(Job)
    )
    with backend.database.write() as session:
        if job := session.scalar(claim):
            where = f" on {worker.host} (pid {worker.pid})" if worker else ""
            note(session, job, f"Attempt {job.attempts} started{where}.")
        return job


def _attempt(job: Job, context: JobContext, stopping: threading.Event) -> None:
    backend = context.backend
    with _workdir(context), repeating("heartbeat", partial(_beat, job, context, stopping), HEARTBEAT_S):
        finish = get_handler(job.kind)(context)
    with backend.database.write() as session:
        row = _held(session, job)
        if row is None or row.cancel_requested:
            raise Interrupted
        _report(session, row, context)
        if isinstance(finish, Delegation):
            delegate(backend, session, row, finish)
        else:
            row.result, row.progress = finish(session), 1.0
            end(backend, session, row, "succeeded")
    logger.info("Job %s %s", job.id, "waits for its parts" if row.status == "running" else "succeeded")


@contextmanager
def _workdir(context: JobContext) -> Iterator[None]:
    context.workdir.mkdir(mode=0o700)
    try:
        yield
    finally:
        shutil.rmtree(context.workdir, ignore_errors=True)


def _held(session: Session, job: Job) -> Job | None:
    """The job's row, locked, if this attempt is still the one that is running."""
    return session.scalar(
        select(Job).filter_by(id=job.id, claim=job.claim, status="running").with_for_update()
    )


def _beat(job: Job, context: JobContext, stopping: threading.Event) -> None:
    context.interrupted |= stopping.is_set()
    with context.backend.database.write() as session:
        if row := _held(session, job):
            row.heartbeat_at = now()
            _report(session, row, context)
        context.interrupted |= row is None or row.cancel_requested


def _report(session: Session, row: Job, context: JobContext) -> None:
    row.progress = context.fraction
    if len(context.metrics) > len(row.metrics):
        row.metrics, row.crashes, row.outages = list(context.metrics), 0, 0
    for line in list(context.unlogged):
        note(session, row, line)
        after_commit(session, partial(context.unlogged.remove, line))


def _settle(job: Job, context: JobContext, error: Exception | Interrupted) -> bool:
    """Record why the attempt broke off. False while the database is down."""
    backend, fault = context.backend, None if isinstance(error, Interrupted) else explain(error)
    try:
        with backend.database.write() as session:
            if row := _held(session, job):
                _report(session, row, context)
                if fault and fault.code == "internal_error":
                    note(session, row, safe_traceback(error), "error")
                retry(backend, session, row, fault)
            # It may be this very attempt that succeeded, if only the answer to its commit was lost.
            kept = session.scalar(select(Job.claim).filter_by(id=job.id)) == job.claim
    except Exception as failure:
        if is_down(failure):
            return False
        raise
    if row and fault and fault.details is None:  # without its claim, an attempt loses its folder too
        logger.error("Job %s broke", job.id, exc_info=error)
    logger.info("Job %s is %s", job.id, f"now {row.status}" if row else "no longer this worker's")
    if not kept:
        backend.blobs.delete(context.output)
    return True
