"""Files that are stored before their job is submitted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from service.backend import Backend
from service.database import may_have_committed, new_id, now
from service.jobs.files import scratch_key
from service.jobs.tables import Staging
from service.repeating import repeating


@contextmanager
def staging(backend: Backend) -> Iterator[str]:
    """The id of a job to be. Its scratch files last while the block does, and longer once it is submitted."""
    job_id = new_id()

    def renew() -> None:
        with backend.database.write() as session:
            session.execute(update(Staging).filter_by(job=job_id).values(heartbeat_at=now()))

    with backend.database.write() as session:
        session.add(Staging(job=job_id))
    try:
        with repeating("heartbeat of an upload", renew, backend.settings.lease_s / 4):
            yield job_id
    except BaseException as error:
        if not may_have_committed(error):
            with suppress(Exception):  # then the sweeper does it
                backend.blobs.delete(scratch_key(job_id))
        raise


def hand_over(session: Session, job_id: str) -> None:
    """In the transaction that submits the job."""
    if not session.scalar(delete(Staging).filter_by(job=job_id).returning(Staging.job)):
        raise TimeoutError("The upload stalled for longer than a lease, and the sweeper has deleted it.")
