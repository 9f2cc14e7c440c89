"""A Celery worker that runs one job at a time. `ecgdx serve` starts its own as `python -m service.worker`."""

import logging
import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from sqlalchemy import delete, select

from ml.errors import InputError
from service.backend import Backend
from service.broker import QUEUES, TASK
from service.database import new_id, now
from service.jobs.files import work_root
from service.jobs.operations import retry
from service.jobs.runner import run_job
from service.jobs.sweeper import sweeping
from service.jobs.tables import Job, Worker
from service.jobs.workers import announce, installed_extras, takeable
from service.logs import log_to_stderr
from service.migrate import require_migrated
from service.repeating import repeating
from service.settings import Settings, load_settings

GRACE_S = 10
LOOK_EVERY_S = 2

logger = logging.getLogger("service.worker")


class Shift:
    """One worker, from its start to its stop."""

    def __init__(self, backend: Backend, queues: Sequence[str]) -> None:
        self.backend = backend
        self.row = Worker(id=new_id(), host=socket.gethostname(), pid=os.getpid(), started_at=now())
        self.row.queues, self.row.extras = list(queues), installed_extras()
        self.stopping, self._busy = threading.Event(), threading.Lock()

    def show_life(self) -> None:
        if not self.stopping.is_set():
            announce(self.backend, self.row)
            (self.backend.cache_dir / "worker-alive").touch()  # for a container's health check
            self.backend.broker.prune()

    def work(self) -> None:
        """Run jobs until none waits. Imports go first: they are short, and hold patients' files."""
        with self._busy:
            while not self.stopping.is_set():
                waiting = select(Job.id).where(takeable(self.row.queues, self.row.extras))
                with self.backend.database.read() as session:
                    job_id = session.scalar(waiting.order_by(Job.queue != "cpu", Job.id).limit(1))
                if job_id is None:
                    return
                run_job(self.backend, job_id, self.stopping, self.row)

    def stop(self) -> None:
        """A job that does not reach its next step in time is handed back all the same."""
        self.stopping.set()
        self._busy.acquire(timeout=GRACE_S)
        with self.backend.database.write() as session:
            held = session.scalars(select(Job).filter_by(worker=self.row.id).with_for_update()).all()
            workdirs = [work_root(self.backend) / f"{job.claim}-{job.id}" for job in held]
            for job in held:
                retry(self.backend, session, job, None)
            session.execute(delete(Worker).filter_by(id=self.row.id))
        for workdir in workdirs:
            shutil.rmtree(workdir, ignore_errors=True)


def run_worker(settings: Settings, queues: Sequence[str]) -> NoReturn:
    """Work until SIGTERM or Ctrl-C, then put the running job back on its queue and exit."""
    if not set(queues) <= set(QUEUES):
        raise InputError("unknown_queue", f"The queues are {' and '.join(QUEUES)}, not {','.join(queues)!r}.")
    log_to_stderr()
    backend = Backend(settings)
    backend.reach()
    require_migrated(backend.database)
    shift = Shift(backend, queues)
    shift.show_life()

    def answer(job_id: str) -> None:
        try:
            shift.work()
        except Exception as error:  # Celery would log its message
            logger.warning("Could not look for job %s", job_id, exc_info=error)

    backend.broker.celery.set_default()  # where the pool looks for the task
    backend.broker.celery.task(answer, name=TASK, shared=False)
    # The solo pool forks nothing, which CUDA needs, and takes no message while it runs a job.
    controller = backend.broker.celery.WorkController(
        pool_cls="solo",
        concurrency=1,
        queues=list(queues),
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    consumer = threading.Thread(target=controller.start, name="consumer", daemon=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        sweeping(backend),
        repeating("worker's heartbeat", shift.show_life, min(settings.lease_s / 4, 5)),
        # This finds the jobs whose message was lost, and all of them while the broker is down.
        repeating("search for jobs", shift.work, min(settings.lease_s / 4, LOOK_EVERY_S)),
    ):
        status = 1
        try:
            consumer.start()
            logger.info("The worker (pid %d) takes jobs from: %s", os.getpid(), ", ".join(queues))
            consumer.join()
        except KeyboardInterrupt:
            status = 0
        finally:
            with suppress(BaseException):  # a second signal, or no database: the lease runs out instead
                shift.stop()
            # Python's own exit would race the threads that are still in native code.
            os._exit(status)


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the pipe closes when the parent dies, however it dies
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    run_worker(load_settings(), QUEUES)
