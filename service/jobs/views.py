"""A job as callers see it."""

from collections.abc import Callable

from sqlalchemy.orm import Session

from service.backend import Backend
from service.jobs.operations import clean_up, get_job
from service.jobs.schemas import JobError, JobView
from service.jobs.tables import Job
from service.jobs.workers import live_workers, why_waiting


def job_viewer(session: Session) -> Callable[[Job], JobView]:
    workers = session.scalars(live_workers()).all()

    def view(job: Job) -> JobView:
        waiting = why_waiting(session, job, workers)
        return JobView.model_validate(job).model_copy(update={"waiting": waiting and JobError(**waiting)})

    return view


def view_job(backend: Backend, id: str) -> JobView:
    with backend.database.read() as session:
        job = get_job(session, id)
        view = job_viewer(session)(job)
    if job.finished_at and not job.cleaned:
        clean_up(backend, job)  # whoever learns that an import has ended may rely on its upload being gone
    return view
