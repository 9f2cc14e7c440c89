"""Repairs what a killed process leaves behind. Any number of sweepers may run at once."""

import logging
import shutil
from contextlib import AbstractContextManager
from datetime import timedelta
from functools import partial

from sqlalchemy import delete, select

from service.backend import Backend
from service.database import is_id, now
from service.jobs.faults import WORKER_LOST
from service.jobs.files import SCRATCH, scratch_key, work_root
from service.jobs.operations import clean_up, retry
from service.jobs.tables import UNFINISHED, Job, Staging, Worker
from service.repeating import repeating

logger = logging.getLogger(__name__)


def sweeping(backend: Backend) -> AbstractContextManager[None]:
    return repeating("sweeper", partial(sweep, backend), min(backend.settings.lease_s / 4, 5))


def sweep(backend: Backend) -> None:
    """Every step is tried, since on a full disk it is the later ones that make room for the first."""
    failures = []
    for step in (_expire_leases, _delete_stale_workdirs, _clean_up_ended_jobs, _delete_unowned_scratch):
        try:
            step(backend)
        except Exception as error:
            failures.append(error)
    if failures:
        raise failures[0]


def _expire_leases(backend: Backend) -> None:
    deadline = now() - timedelta(seconds=backend.settings.lease_s)
    quiet = select(Job).where(Job.status == "running", Job.heartbeat_at < deadline)
    with backend.database.write() as session:
        for job in session.scalars(quiet.with_for_update(skip_locked=True)).all():
            retry(backend, session, job, WORKER_LOST)
            logger.warning("Job %s lost its worker and is now %s", job.id, job.status)
    # Apart, because these wait for a row that a paused process has locked.
    with backend.database.write() as session:
        session.execute(delete(Staging).where(Staging.heartbeat_at < deadline))
        session.execute(delete(Worker).where(Worker.expires_at < deadline))


def _clean_up_ended_jobs(backend: Backend) -> None:
    with backend.database.read() as session:
        jobs = session.scalars(select(Job).where(~Job.cleaned, Job.status.not_in(UNFINISHED))).all()
    for job in jobs:
        clean_up(backend, job)


def _delete_unowned_scratch(backend: Backend) -> None:
    """The uploads of an API process that died, and what a paused worker wrote after its job had ended."""
    # In this order, because files follow their staging, and a job's row replaces that.
    stored = set(filter(is_id, backend.blobs.names(SCRATCH)))
    with backend.database.read() as session:
        owned = set(session.scalars(select(Staging.job)))
        owned.update(session.scalars(select(Job.id).where(Job.status.in_(UNFINISHED))))
    for id in stored - owned:
        backend.blobs.delete(scratch_key(id))


def _delete_stale_workdirs(backend: Backend) -> None:
    # Listed before the claims are read, because a folder is made only after its claim is committed.
    workdirs = list(work_root(backend).iterdir())
    with backend.database.read() as session:
        claims = set(session.scalars(select(Job.claim).where(Job.status == "running")))
    for workdir in workdirs:
        claim = workdir.name.partition("-")[0]
        if is_id(claim) and claim not in claims:
            shutil.rmtree(workdir, ignore_errors=True)
