"""PostgreSQL, Redis and SeaweedFS as real processes on 127.0.0.1. `make servers` installs them."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import AbstractContextManager, ExitStack, suppress
from itertools import count
from pathlib import Path

from service.blobs import Blobs
from tests.service.processes import alive, until

PROGRAMS = Path(os.environ.get("ECGDX_TEST_SERVERS") or Path(sys.prefix, "servers"), "bin")
HOST = "127.0.0.1"
# PostgreSQL refuses to run as root.
USER = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}


def free_ports(number):
    """Below the range that the system hands to clients, which could take one while its server restarts."""
    with ExitStack() as held:
        ports = []
        while len(ports) < number:
            with suppress(OSError):
                listener = held.enter_context(
                    socket.create_server((HOST, 10_000 + secrets.randbelow(22_000)))
                )
                ports.append(listener.getsockname()[1])
        return ports


class Daemon:
    def __init__(self, command, log, answers, env=None):
        self.command, self.log, self.answers, self.env = command, log, answers, env or {}
        self.process = None

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [PROGRAMS / self.command[0], *map(str, self.command[1:])],
                cwd=self.log.parent,
                env=self.env,
                stdout=log,
                stderr=log,
                **USER,
            )

    def wait(self):
        def answers():
            assert self.process.poll() is None, self.log.read_text()[-3000:]
            with suppress(Exception):
                self.answers()
                return True

        until(answers)

    def kill(self):
        """With its children, as when its machine fails. Each of PostgreSQL's is in a session of its own."""
        if self.process is None or self.process.poll() is not None:
            return
        self.process.send_signal(signal.SIGSTOP)
        listing = ["ps", "-o", "pid=", "--ppid", str(self.process.pid)]
        children = [int(pid) for pid in subprocess.run(listing, capture_output=True).stdout.split()]
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        until(lambda: not any(map(alive, children)))
        self.process.kill()
        self.process.wait()


class Production(AbstractContextManager):
    """`disk` is where PostgreSQL and Redis keep their data. It must be open to every user."""

    def __init__(self, disk=None):
        self.folder = Path(tempfile.mkdtemp(prefix="ecgdx-servers-"))
        self.disk = disk or self.folder
        self.password, self.numbers = secrets.token_hex(16), count(1)
        for folder in (self.disk / "postgres", self.disk / "redis", self.folder / "s3", self.folder):
            folder.mkdir(exist_ok=True)
            if USER:
                shutil.chown(folder, **USER)
        postgres, redis, *self.s3_ports = free_ports(10)
        self.database_url = f"postgresql://ecgdx:{self.password}@{HOST}:{postgres}/postgres"
        self.broker_url = f"redis://:{self.password}@{HOST}:{redis}"
        self.storage_options = {
            "key": "ecgdx",
            "secret": self.password,
            "endpoint_url": f"http://{HOST}:{self.s3_ports[0]}",
        }
        self.daemons = {
            "s3": self._s3(self.s3_ports),
            "postgres": self._postgres(postgres),
            "redis": self._redis(redis),
        }

    def __enter__(self):
        try:
            self.daemons["s3"].start()
            self._initdb()
            self.daemons["postgres"].start()
            self.daemons["redis"].start()
            for daemon in self.daemons.values():
                daemon.wait()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        # Asked to quit, PostgreSQL frees its shared memory.
        if (postgres := self.daemons["postgres"].process) and postgres.poll() is None:
            postgres.send_signal(signal.SIGQUIT)
            postgres.wait(30)
        for daemon in self.daemons.values():
            daemon.kill()
        for port in self.s3_ports:  # no option moves these
            for path in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                path.unlink()
        shutil.rmtree(self.folder)

    def install(self):
        """The variables of a new, empty install: its own schema, Redis database and prefix in the bucket."""
        number = next(self.numbers)
        self._sql(f"CREATE SCHEMA install{number}")
        return {
            "ECGDX_DATABASE_URL": f"{self.database_url}?options=-csearch_path%3Dinstall{number}",
            "ECGDX_BROKER_URL": f"{self.broker_url}/{number}",
            "ECGDX_STORAGE_URL": f"s3://ecgdx/install{number}",
            "ECGDX_STORAGE_OPTIONS": json.dumps(self.storage_options),
            "ECGDX_SECRET": "the same on every machine",
        }

    def _sql(self, statement):
        import psycopg

        with psycopg.connect(self.database_url, autocommit=True) as connection:
            connection.execute(statement)

    def _initdb(self):
        (self.folder / "password").write_text(self.password)
        options = ["-U", "ecgdx", "-A", "password", "--pwfile", "password", "-E", "UTF8", "--no-locale", "-N"]
        command = [PROGRAMS / "initdb", *options, self.disk / "postgres"]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **USER)

    def _postgres(self, port):
        # Only a power cut loses what is written and not synced.
        options = ["-h", HOST, "-p", port, "-k", "", "-c", "fsync=off", "-c", "shared_buffers=32MB"]
        command = ["postgres", "-D", self.disk / "postgres", *options]
        return Daemon(command, self.folder / "postgres.log", lambda: self._sql("SELECT 1"))

    def _redis(self, port):
        import redis

        def ping():
            with redis.Redis.from_url(self.broker_url) as client:
                client.ping()

        options = ["--requirepass", self.password, "--save", "", "--databases", 2000]
        command = ["redis-server", "--bind", HOST, "--port", port, "--dir", self.disk / "redis", *options]
        return Daemon(command, self.folder / "redis.log", ping)

    def _s3(self, ports):
        def store():
            socket.create_connection((HOST, ports[0])).close()
            blobs = Blobs("s3://ecgdx", self.storage_options)
            blobs.prepare()
            for _ in range(2):  # a new SeaweedFS holds up its second write for 15 s
                blobs.write("probe", b"probe")
            assert blobs.read("probe") == b"probe"

        names = [
            f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
        ]
        command = [
            *("weed", "server", "-s3", f"-dir={self.folder / 's3'}", f"-ip={HOST}", f"-ip.bind={HOST}"),
            *(f"{name}={port}" for name, port in zip(names, ports, strict=True)),
            *(f"-{part}.localSocket={self.folder / part}.sock" for part in ("s3", "filer")),
            *("-master.telemetry=false", "-s3.port.iceberg=0", "-s3.encryptVolumeData"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=100", "-master.electionTimeout=200ms"),
        ]
        keys = {"AWS_ACCESS_KEY_ID": "ecgdx", "AWS_SECRET_ACCESS_KEY": self.password}
        return Daemon(command, self.folder / "s3.log", store, keys | {"AWS_EC2_METADATA_DISABLED": "true"})


def as_settings(env):
    """The arguments of `Settings` for these variables."""
    fields = {name.removeprefix("ECGDX_").lower(): value for name, value in env.items()}
    return fields | {"storage_options": json.loads(fields.get("storage_options", "{}"))}
