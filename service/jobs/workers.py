"""The workers that are alive, what each can take, and why a job waits."""

from collections.abc import Sequence
from datetime import timedelta
from importlib.util import find_spec

from sqlalchemy import ColumnElement, Select, and_, or_, select
from sqlalchemy.orm import Session

from ml.tasks import TASKS, get_task, has_extra
from ml.training.settings import require_training
from service.backend import Backend
from service.database import Json, now
from service.jobs.tables import Job, Worker

TRAIN = "train"


def training_extra(task: str) -> str:
    """What a worker must have installed to train on this task."""
    extra = get_task(task).extra
    return extra[0] if extra else TRAIN


def installed_extras() -> list[str]:
    installed = {training_extra(name) for name in TASKS if has_extra(get_task(name))}
    return sorted(installed) if find_spec("torch") else []


def require_local_training(backend: Backend, task: str) -> None:
    """Refuse what this install could not train. With a broker, the workers are installs of their own."""
    if not backend.settings.broker_url:
        require_training(task)


def takeable(queues: Sequence[str], extras: Sequence[str]) -> ColumnElement[bool]:
    """The jobs that a worker with these queues and extras may start now."""
    return and_(
        Job.status == "queued",
        Job.queue.in_(queues),
        or_(Job.extra.is_(None), Job.extra.in_(extras)),
        or_(Job.not_before.is_(None), Job.not_before <= now()),
    )


def live_workers() -> Select[Worker]:
    return select(Worker).where(Worker.expires_at > now()).order_by(Worker.id)


def announce(backend: Backend, worker: Worker) -> None:
    """The worker counts as alive for another lease."""
    worker.expires_at = now() + timedelta(seconds=backend.settings.lease_s)
    with backend.database.write() as session:
        session.merge(worker)


def why_waiting(session: Session, job: Job, workers: Sequence[Worker]) -> Json | None:
    """None unless something other than its turn holds the job up. `workers` are the live ones."""
    if job.status == "running" and job.claim is None:
        job = session.scalar(select(Job).filter_by(parent=job.id, status="queued").limit(1)) or job
    if job.status != "queued":
        return None
    listening = [worker for worker in workers if job.queue in worker.queues]
    if not listening:
        detail = (
            f"No worker takes jobs from the {job.queue} queue. Start `ecgdx worker --queues {job.queue}`."
        )
    elif job.extra and not any(job.extra in worker.extras for worker in listening):
        detail = (
            f"No worker on the {job.queue} queue has the `{job.extra}` extra. "
            f"Run `pip install '.[{job.extra}]'` on one, and restart it."
        )
    elif job.setback:
        return {"code": "retrying", "detail": f"{job.setback} The job will be tried again."}
    else:
        return None
    return {"code": "no_worker", "detail": detail}
