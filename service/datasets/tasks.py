"""The import job: from staged uploads, or from a folder on the worker."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import IO

from sqlalchemy import select
from sqlalchemy.orm import Session

from ml.datasets.archives import Unpacker, relative_path
from ml.datasets.importing import UNPACKING_SHARE, import_folder
from ml.datasets.shards import Origin
from ml.errors import InputError
from ml.labels.options import Mask
from ml.listing import shorten
from ml.tasks import Hints
from service.backend import Backend
from service.database import Json
from service.datasets.label_sets import refresh_embedded
from service.datasets.operations import get_dataset
from service.datasets.records import add_records
from service.datasets.schemas import FolderImport, ImportFields
from service.datasets.tables import ImportRow, RecordRow
from service.defaults import DEFAULT_TASK
from service.errors import Forbidden
from service.jobs.context import Finish, JobContext
from service.jobs.files import scratch_key
from service.jobs.idempotency import Receipt, earlier_job, make_receipt
from service.jobs.operations import submit
from service.jobs.staging import hand_over, staging
from service.jobs.tables import Job

LISTED_ON_JOB = 100
_NAMES = "names.json"


def submit_uploads(
    backend: Backend,
    dataset: str,
    uploads: Sequence[tuple[str, IO[bytes]]],
    fields: ImportFields,
    author: str,
    idempotency_key: str | None = None,
) -> Job:
    """The files' names are staged with them, not put in the job's row, since they may name a patient."""
    spec, names = _spec(dataset, fields), json.dumps([_upload_name(name) for name, _ in uploads])
    receipt = make_receipt(
        backend, idempotency_key, author, json.dumps(spec), names, *(file for _, file in uploads)
    )
    with backend.database.read() as session:
        get_dataset(session, dataset)
        if job := earlier_job(session, receipt):
            return job
    with staging(backend) as job_id:
        # The names go first, since S3 lists no folder that holds only a half-sent file.
        backend.blobs.write(f"{scratch_key(job_id)}/{_NAMES}", names.encode())
        for index, (_, file) in enumerate(uploads):
            backend.blobs.write(f"{scratch_key(job_id)}/{index}", file)
        with backend.database.write() as session:
            hand_over(session, job_id)
            return _submit(backend, session, spec, author, receipt, job_id)


def submit_folder(
    backend: Backend, dataset: str, request: FolderImport, author: str, idempotency_key: str | None = None
) -> Job:
    allowed_path(backend, request.path)
    spec = _spec(dataset, request)
    receipt = make_receipt(backend, idempotency_key, author, json.dumps(spec))
    with backend.database.write() as session:
        return _submit(backend, session, spec, author, receipt, None)


def _upload_name(name: str) -> str:
    """Some clients send a file's whole path on their own disk."""
    try:
        return relative_path(name)
    except InputError:
        return relative_path(name.replace("\\", "/").rpartition("/")[2])


def _spec(dataset: str, fields: ImportFields) -> Json:
    return {"dataset": dataset, **fields.model_dump(include={"path", *ImportFields.model_fields})}


def _submit(
    backend: Backend, session: Session, spec: Json, author: str, receipt: Receipt | None, job_id: str | None
) -> Job:
    dataset = get_dataset(session, spec["dataset"], lock=True)
    return earlier_job(session, receipt) or submit(
        backend, session, "import", spec, author, dataset.id, id=job_id, receipt=receipt
    )


def allowed_path(backend: Backend, path: str) -> Path:
    """Checked again by the worker, whose disk and settings are its own."""
    resolved = Path(os.path.realpath(path))
    if not Path(path).is_absolute() or not any(map(resolved.is_relative_to, backend.settings.import_roots)):
        raise Forbidden(
            "path_not_allowed",
            "Give an absolute path under a folder that an admin has listed in ECGDX_IMPORT_ROOTS.",
        )
    return resolved


def run_import(context: JobContext) -> Finish:
    backend, spec = context.backend, context.spec
    with backend.database.read() as session:
        task = get_dataset(session, spec["dataset"]).task
        digests = select(RecordRow.name, RecordRow.digest).filter_by(dataset=spec["dataset"])
        known = {name: digest for name, digest in session.execute(digests.execution_options(yield_per=1000))}  # noqa: C416

    unpacker = Unpacker(context.workdir / "files", lambda done: context.progress(UNPACKING_SHARE * done))
    origin = Origin(
        task,
        _gather(context, unpacker),
        backend.secret,
        Hints(spec["sampling_rate_hz"], spec["unit"], difficult=spec["difficult"]),
        prefix=spec["prefix"] or "",
        not_assessed=tuple(map(Mask.parse, spec["not_assessed"])),
        pseudonyms=task == DEFAULT_TASK,  # a picture's annotations find it by its name
    )

    def store(shard: Path) -> None:
        with shard.open("rb") as file:
            backend.blobs.write(f"{context.output}/{shard.name}", file)
        shard.unlink()

    imported = import_folder(
        origin, context.workdir / "shards", known, unpacker.refused, store, context.progress
    )

    context.log(f"Read {len(imported.records)} new recordings, and refused {len(imported.refused)} files.")

    def finish(session: Session) -> Json:
        dataset = get_dataset(session, spec["dataset"], lock=True)
        add_records(session, dataset, imported, context.output)
        report = imported.report()
        session.add(ImportRow(job=context.id, dataset=dataset.id, report=report))
        result = {"dataset": dataset.id, "recordings": dataset.recordings, **shorten(report, LISTED_ON_JOB)}
        try:
            embedded = refresh_embedded(session, dataset.id, context.author)
        except InputError as error:
            if error.code == "unknown_label" and origin.not_assessed:
                raise
            return result | {"label_set": None, "label_set_error": asdict(error.notice)}
        return result | {"label_set": embedded and embedded.id}

    return finish


def _gather(context: JobContext, unpacker: Unpacker) -> Path:
    """The local folder that holds the job's files."""
    blobs = context.backend.blobs
    if "path" not in context.spec:
        for index, name in enumerate(json.loads(blobs.read(f"{context.scratch}/{_NAMES}"))):
            context.progress(0)
            key, copy = f"{context.scratch}/{index}", context.workdir / "upload"
            if not blobs.is_local:  # the unpacker would take a fault of the network for a damaged archive
                blobs.download(key, copy)
            with blobs.open(key) if blobs.is_local else copy.open("rb") as file:
                unpacker.add(name, file)
        return unpacker.folder
    return unpacker.open(allowed_path(context.backend, context.spec["path"]))
