"""An install made of real processes, and the faults that can befall it."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

from service.backend import Backend
from service.broker import TASK
from service.jobs.tables import Job
from service.jobs.workers import live_workers
from service.settings import Settings
from tests.service.processes import Process, Server, until
from tests.service.production import Production, as_settings

LEASE_S = 5
FULL_S = 2
# So that no run of bad luck makes a job give up, which would hide whether it could have gone on.
SETTINGS = {"ECGDX_LEASE_S": str(LEASE_S), "ECGDX_MAX_ATTEMPTS": "50", "OMP_NUM_THREADS": "1"}


@contextmanager
def small_disk():
    """A file system in memory that is safe to fill. Only root can make one."""
    with tempfile.TemporaryDirectory(prefix="ecgdx-disk-") as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m,mode=755", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Site(AbstractContextManager):
    """Embedded, it is one `ecgdx serve`. In production it is an API, two workers and three servers.

    The small disk holds every process's data folder, and the data of PostgreSQL and Redis.
    """

    def __init__(self, folder, production, settings=SETTINGS):
        self.folder, self.production, self.env = folder, production, dict(settings)
        self.faults = {
            "kill the worker": self.kill_worker,
            "kill the API": self.kill_api,
            "pause the worker": self.pause_worker,
            "fill the disk": self.fill_disk,
            "deliver twice": self.deliver_twice,
        }
        if production:
            for name, daemon in (("PostgreSQL", "postgres"), ("Redis", "redis"), ("S3", "s3")):
                self.faults[f"kill {name}"] = lambda job, daemon=daemon: self.kill_daemon(daemon)

    def __enter__(self):
        with ExitStack() as stack:
            self.disk = stack.enter_context(small_disk())
            self.servers = stack.enter_context(Production(self.disk)) if self.production else None
            shared = self.servers.install() if self.servers else {}
            self.env |= shared
            self.workers = {}
            stack.callback(self._stop)
            self._start_api()
            own = self.folder / "observer" if shared else self.disk / "api"
            self.backend = stack.enter_context(
                closing(Backend(Settings(data_dir=own, **as_settings(shared))))
            )
            self.repair()
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self.stack.close()

    def _start_api(self):
        options = ["--data-dir", self.disk / "api", *["--no-worker"] * self.production]
        self.api = Server(self.folder, *options, **self.env)

    def _stop(self):
        with ExitStack() as stack:
            for process in filter(None, [getattr(self, "api", None), *self.workers.values()]):
                stack.push(process)

    def repair(self):
        """Start whatever has died, as a container engine would."""
        for daemon in self.servers.daemons.values() if self.servers else ():
            if daemon.process.poll() is not None:
                daemon.start()
            daemon.wait()
        if self.api.process.poll() is not None:
            self.api.client.close()
            self._start_api()
        for name in ("first", "second") if self.production else ():
            if name not in self.workers or self.workers[name].process.poll() is not None:
                self.workers[name] = Process(
                    self.folder, "worker", "--data-dir", self.disk / name, **self.env
                )

    def job(self, id):
        with self.backend.database.read() as session:
            return session.get(Job, id)

    def _worker_pid(self, job):
        """Of the worker that runs the job. With no job, of any worker."""

        def find():
            with self.backend.database.read() as session:
                pids = [row.pid for row in session.scalars(live_workers()) if not job or row.id == job.worker]
            return next((pid for pid in reversed(pids) if Path("/proc", str(pid)).exists()), None)

        return until(find)

    def kill_worker(self, job):
        pid = self._worker_pid(job)
        os.kill(pid, signal.SIGKILL)
        for worker in self.workers.values():
            if worker.process.pid == pid:
                worker.process.wait()

    def kill_api(self, job):
        """Embedded, its worker goes with it, as in a power cut."""
        pids = [] if self.production else [self._worker_pid(job)]
        for pid in (self.api.process.pid, *pids):
            os.kill(pid, signal.SIGKILL)
        self.api.process.wait()

    def pause_worker(self, job):
        pid = self._worker_pid(job)
        os.kill(pid, signal.SIGSTOP)
        time.sleep(1.5 * LEASE_S)
        os.kill(pid, signal.SIGCONT)

    def fill_disk(self, job):
        """Whatever a process frees meanwhile is taken too."""
        ballast, deadline = self.disk / "ballast", None
        with ballast.open("wb") as file:
            while deadline is None or time.monotonic() < deadline:
                if free := shutil.disk_usage(self.disk).free:
                    with suppress(OSError):  # another process took some of it first
                        os.posix_fallocate(file.fileno(), ballast.stat().st_size, max(free // 2, 1))
                else:
                    deadline = deadline or time.monotonic() + FULL_S
                    time.sleep(0.02)
        ballast.unlink()

    def deliver_twice(self, job):
        for _ in range(2):
            self.backend.broker.celery.send_task(TASK, args=[job.id], queue=job.queue, retry=True)

    def kill_daemon(self, name):
        self.servers.daemons[name].kill()
        time.sleep(1)

    def raw_bytes(self):
        """Every file of every process, the servers' own included."""
        for root in (self.disk, self.folder, *([self.servers.folder] if self.servers else [])):
            for path in root.rglob("*"):
                with suppress(FileNotFoundError):
                    if path.is_file():
                        yield path, path.read_bytes()
