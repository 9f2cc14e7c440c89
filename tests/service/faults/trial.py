"""Imports and trainings, faults in the middle of them, and what must hold afterwards."""

import hashlib
import io
import random
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx2
from sqlalchemy import select

from service.datasets.operations import read_records
from service.jobs.files import output_key
from service.jobs.tables import Job, LogLine, Staging
from service.models.tables import ModelVersion
from tests.service.processes import until
from tests.synthetic import write_dataset

PATIENT = b"Wilhelmina Quackenbush"
RECORDS = 60
PATIENCE_S = 300


class Trial:
    """`struck` counts the faults by what they hit. One that came too late to hit anything is tried again."""

    def __init__(self, site, epochs, seed=0):
        self.site, self.epochs, self.random = site, epochs, random.Random(seed)
        self.struck, self.imports, self.trainings = Counter(), [], []
        self.archive, table = _made_up_files()
        self.dataset = self._new_dataset()
        self.imports.append(self._finish(self._upload(self.dataset)).id)
        self._call(f"/v1/datasets/{self.dataset}/label-sets", files={"file": ("t.csv", table)})

    def during_upload(self, fault):
        """The request is cut off at some point, and the client sends it again."""
        with ThreadPoolExecutor() as pool:
            upload = pool.submit(self._upload, self._new_dataset())
            until(lambda: upload.done() or self._is_staging(), pause_s=0.002)
            self._strike(fault, None, None if upload.done() else "upload")
            self.imports.append(self._finish(upload.result()).id)

    def during_import(self, fault):
        job = None
        while not job:
            self.imports.append(self._upload(self._new_dataset()))
            if job := self._catch(self.imports[-1], lambda job: True, 0.2):
                self._strike(fault, job, "import")
            self._finish(self.imports[-1])

    def during_training(self, faults):
        """Each fault waits for a newly finished epoch, so that it meets a run in full swing."""
        faults = list(faults)
        while faults:
            self.trainings.append(self.train())
            epochs, before = 0, len(faults)
            while faults:
                job = self._catch(self.trainings[-1], lambda job, seen=epochs: len(job.metrics) > seen, 0.2)
                if not job:
                    break
                self._strike(faults.pop(), job, "training")
                epochs = len(self.site.job(job.id).metrics)
            self._finish(self.trainings[-1])
            assert len(faults) < before, "the training is too short to be struck"

    def check(self):
        """Fails unless every job gave what an undisturbed one gives, once, and left nothing else."""
        backend = self.site.backend
        for _ in range(3):  # on an overloaded machine, even this one can miss its lease
            self.trainings.append(self.train())
            if unbroken := self._finish(self.trainings[-1]).attempts == 1:
                break
        assert unbroken, "no training ran undisturbed"
        with backend.database.read() as session:
            jobs = {job.id: job for job in session.scalars(select(Job))}
            ends = Counter(session.scalars(select(LogLine.job).filter_by(message="Succeeded.")))
            models = session.scalars(select(ModelVersion).where(ModelVersion.job.is_not(None))).all()
            imported = [list(read_records(session, jobs[id].dataset)) for id in self.imports]
        acknowledged = [*self.imports, *self.trainings]
        assert {id: job.status for id, job in jobs.items()} == dict.fromkeys(acknowledged, "succeeded")
        assert ends == Counter(acknowledged), "a job finished twice"
        assert sorted(model.job for model in models) == sorted(self.trainings)
        assert {len(records) for records in imported} == {RECORDS}
        assert len({self._signals(records) for records in imported}) == 1, "an import differs"
        weights = {backend.blobs.read(f"{model.bundle}/weights.safetensors") for model in models}
        assert len(weights) == 1, "a resumed training differs"
        for id in self.trainings:
            assert [entry["epoch"] for entry in jobs[id].metrics] == list(range(1, self.epochs + 1))

        kept = (*(f"{output_key(job.id, job.claim)}/" for job in jobs.values()), "bundles/")
        until(lambda: all(key.startswith(kept) for key in backend.blobs.keys("")), 30, pause_s=1)
        until(lambda: not list(self.site.disk.glob("*/cache/work/*")), 30)
        assert [path for path, content in self.site.raw_bytes() if PATIENT in content] == []
        return {"jobs": len(jobs), "attempts": sum(job.attempts for job in jobs.values())}

    def _signals(self, records):
        shards = {key: self.site.backend.blobs.read(key) for key in {record.shard for record in records}}
        pieces = (
            own.name.encode() + shards[own.shard][own.offset : own.offset + own.size] for own in records
        )
        return hashlib.sha256(b"".join(pieces)).digest()

    def _strike(self, fault, job, target):
        self.site.faults[fault](job)
        self.site.repair()
        if target:
            self.struck[fault, target] += 1

    def _is_staging(self):
        with self.site.backend.database.read() as session:
            return session.scalar(select(Staging.job))

    def _catch(self, id, ready, within_s):
        """The job while it runs, a random moment after it is `ready`. None if it has ended by then."""

        def due():
            job = self.site.job(id)
            return job.finished_at or (job.status == "running" and ready(job))

        until(due, PATIENCE_S)
        time.sleep(self.random.uniform(0, within_s))
        job = self.site.job(id)
        return (
            None if job.finished_at else job if job.status == "running" else self._catch(id, ready, within_s)
        )

    def _finish(self, id):
        until(lambda: self.site.job(id).finished_at, PATIENCE_S, pause_s=0.2)
        job = self.site.job(id)
        assert job.status == "succeeded", (job.id, job.error)
        return job

    def _call(self, path, **request):
        """As a careful client would: the same request with the same key, until there is a real answer."""
        headers = {"Idempotency-Key": uuid4().hex}

        def send():
            with suppress(httpx2.TransportError, RuntimeError):  # the latter from a client that was closed
                response = self.site.api.client.post(path, headers=headers, **request)
                if response.status_code not in (503, 507):
                    assert response.is_success, response.text
                    return response.json()["id"]
            return None

        return until(send, PATIENCE_S, pause_s=0.5)

    def _new_dataset(self):
        return self._call("/v1/datasets", json={"name": "made-up", "task": "ecg"})

    def _upload(self, dataset):
        return self._call(f"/v1/datasets/{dataset}/files", files={"files": ("set.zip", self.archive)})

    def train(self):
        request = {"kind": "train", "dataset": self.dataset, "name": "tried", "init": "none"}
        return self._call(
            "/v1/jobs", json=request | {"epochs": self.epochs, "task_options": {"preset": "quick"}}
        )


def _made_up_files():
    """An uncompressed archive in which every header names a patient, and a label table for a part of it."""
    archive = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(archive, "w") as packed:
        table = write_dataset(folder, RECORDS).read_bytes()
        for path in sorted(Path(folder).glob("r*")):
            comment = b"# Name: " + PATIENT + b"\n" if path.suffix == ".hea" else b""
            packed.writestr(path.name, path.read_bytes() + comment)
    return archive.getvalue(), b"".join(table.splitlines(keepends=True)[:21])
