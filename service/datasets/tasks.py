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
from service.jobs.operations import scratch_key, staging, submit
from service.jobs.tables import Job

LISTED_ON_JOB = 100
_NAMES = "names.json"


def submit_uploads(
    backend: Backend,
    dataset: str,
    uploads: Sequence[tuple[str, IO[bytes]]],
    fields: ImportFields,
    author: str,
) -> Job:
    """The files' names are staged with them, not put in the job's row, since they may name a patient."""
    with backend.database.read() as session:
        get_dataset(session, dataset)
    names = [_upload_name(name) for name, _ in uploads]
    with staging(backend) as job_id:
        for index, (_, file) in enumerate(uploads):
            backend.blobs.write(f"{scratch_key(job_id)}/{index}", file)
        backend.blobs.write(f"{scratch_key(job_id)}/{_NAMES}", json.dumps(names).encode())
        return _submit(backend, dataset, fields, author, job_id)


def submit_folder(backend: Backend, dataset: str, request: FolderImport, author: str) -> Job:
    allowed_path(backend, request.path)
    return _submit(backend, dataset, request, author, None)


def _upload_name(name: str) -> str:
    """Some clients send a file's whole path on their own disk."""
    try:
        return relative_path(name)
    except InputError:
        return relative_path(name.replace("\\", "/").rpartition("/")[2])


def _submit(backend: Backend, dataset: str, fields: ImportFields, author: str, job_id: str | None) -> Job:
    spec = {"dataset": dataset, **fields.model_dump(include={"path", *ImportFields.model_fields})}
    with backend.database.write() as session:
        get_dataset(session, dataset, lock=True)
        return submit(backend, session, "import", spec, author, dataset=dataset, id=job_id)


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
            with blobs.open(f"{context.scratch}/{index}") as file:
                unpacker.add(name, file)
        return unpacker.folder
    return unpacker.open(allowed_path(context.backend, context.spec["path"]))
