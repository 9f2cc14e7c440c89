"""Real `ecgdx` processes."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from uuid import uuid4

import httpx2

from service.blobs import Blobs

ADMIN_KEY = "the-tests-admin-key"
ECGDX = str(Path(sys.executable).with_name("ecgdx"))


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def until(condition, timeout_s=120, pause_s=0.05):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause_s)
    return value


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Process(AbstractContextManager):
    def __init__(self, folder, *arguments, log=None, **env):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ECGDX_")}
        self.log = log or folder / f"{uuid4().hex}.log"
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [ECGDX, *arguments], cwd=folder, env={**inherited, **env}, stdout=log, stderr=log
            )

    def __exit__(self, *error):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            print(self.output)

    @property
    def output(self):
        return self.log.read_text()

    def expect(self, pattern):
        """Every match in the output, once there is one."""
        until(lambda: self.process.poll() is not None or re.search(pattern, self.output))
        matches = re.findall(pattern, self.output)
        assert matches, self.output
        return matches

    def worker_pids(self):
        return [int(pid) for pid in self.expect(r"The worker \(pid (\d+)\)")]


class Server(Process):
    """`ecgdx serve`. On Redis, its worker is a process apart, with a data folder of its own."""

    install = staticmethod(lambda folder: {})

    def __init__(self, folder, *options, **env):
        self.env = env = {"ECGDX_ADMIN_KEY": ADMIN_KEY, **self.install(folder), **env}
        apart = env.get("ECGDX_BROKER_URL", "").startswith("redis") and "--no-worker" not in options
        super().__init__(folder, "serve", "--port", "0", *options, *["--no-worker"] * apart, **env)
        self.folder, self.data_dir, self.workers = folder, folder / "ecgdx-data", []
        try:
            [self.url] = self.expect(r"serving at (\S+)")
        except BaseException:
            super().__exit__()
            raise
        if apart:
            self.add_worker()
        self.client = httpx2.Client(base_url=self.url, headers=bearer(ADMIN_KEY), timeout=60, trust_env=False)

    def __exit__(self, *error):
        self.client.close()
        with ExitStack() as workers:
            for worker in self.workers:
                workers.push(worker)
        super().__exit__()

    def add_worker(self, *options):
        """It writes to the server's log, and stops with it. It takes the folder of one that has died."""
        living = sum(worker.process.poll() is None for worker in self.workers)
        data_dir = f"worker-{living}" if "ECGDX_DATABASE_URL" in self.env else self.data_dir
        arguments = ["worker", "--data-dir", data_dir, *options]
        self.workers.append(Process(self.folder, *arguments, log=self.log, **self.env))
        return self.workers[-1]

    def stored(self):
        """The install's files, wherever they are."""
        options = json.loads(self.env.get("ECGDX_STORAGE_OPTIONS", "{}"))
        return Blobs(self.env.get("ECGDX_STORAGE_URL", str(self.data_dir / "files")), options)

    def job(self, id):
        return self.client.get(f"/v1/jobs/{id}").json()

    def wait(self, response):
        """The job that a 202 announced, once it has ended."""
        assert response.status_code == 202, response.text
        until(lambda: self.job(response.json()["id"])["finished_at"])
        return self.job(response.json()["id"])
