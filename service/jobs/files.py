"""Where a job's files lie, and deleting those that it no longer needs."""

import shutil
from pathlib import Path

from sqlalchemy import select

from service.backend import Backend
from service.datasets.tables import DatasetRow, RecordRow
from service.jobs.tables import Job

SCRATCH, OUTPUTS = "scratch", "outputs"


def scratch_key(job_id: str) -> str:
    """Where a job's uploads and checkpoints lie. Deleted when the job ends, however it ends."""
    return f"{SCRATCH}/{job_id}"


def output_key(job_id: str, claim: str | None = None) -> str:
    """Where one attempt writes. Kept only if that attempt is the one that succeeds."""
    return f"{OUTPUTS}/{job_id}/{claim}" if claim else f"{OUTPUTS}/{job_id}"


def owner(key: str) -> str:
    """The id of the job whose output this file is."""
    return key.split("/")[1]


def work_root(backend: Backend) -> Path:
    """Holds a folder for each running attempt, named `CLAIM-JOB`."""
    root = backend.cache_dir / "work"
    root.mkdir(parents=True, exist_ok=True)
    return root


def delete_leftovers(backend: Backend, job: Job) -> None:
    """Of a job that has ended."""
    for workdir in work_root(backend).glob(f"*-{job.id}"):
        shutil.rmtree(workdir, ignore_errors=True)
    backend.blobs.delete(scratch_key(job.id))
    if job.claim is None:
        backend.blobs.delete(output_key(job.id))
        return
    for claim in backend.blobs.names(output_key(job.id)):
        if claim != job.claim:
            backend.blobs.delete(output_key(job.id, claim))
    if job.kind == "import":
        _delete_unused_shards(backend, job)


def _delete_unused_shards(backend: Backend, job: Job) -> None:
    # Deleting a recording writes a new shard while it holds the dataset's lock, and only then names it.
    with backend.database.write() as session:
        session.get(DatasetRow, job.dataset, with_for_update=True)
        stored = backend.blobs.keys(output_key(job.id, job.claim))
        shards = select(RecordRow.shard).filter_by(dataset=job.dataset).distinct()
        unused = set(stored) - set(session.scalars(shards))
    for key in unused:
        backend.blobs.delete(key)
