"""`ecgdx backup`. The service may go on running."""

import hashlib
import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, func, select

from ml.errors import InputError
from service.backend import Backend
from service.backups import layout
from service.backups.layout import Manifest
from service.database import now
from service.datasets.tables import RecordRow
from service.jobs.files import output_key
from service.jobs.tables import UNFINISHED, Job
from service.migrate import current_revision
from service.models.tables import ModelVersion


def back_up(backend: Backend, folder: Path) -> Manifest:
    """`folder` appears whole or not at all, and only this user can read it."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("backup_exists", f"{folder} is in use. Name a new folder for each backup.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
            draft = Path(scratch, "backup")
            draft.mkdir(mode=0o700)
            manifest = _copy(backend, draft)
            _write(draft / layout.MANIFEST, [manifest.model_dump_json(indent=1).encode()])
            draft.rename(folder)
    except OSError as error:
        raise InputError("backup_failed", f"No backup was made in {folder}: {error}.") from None
    return manifest


def _copy(backend: Backend, folder: Path) -> Manifest:
    sha256 = {}

    def keep(name: str, content: Iterable[bytes]) -> None:
        sha256[name] = _write(folder / name, content)

    with backend.database.snapshot() as connection:
        revision = current_revision(connection)
        if revision is None:
            raise InputError(
                "nothing_to_back_up", "There is no install here. Check --data-dir or ECGDX_DATABASE_URL."
            )
        for table in layout.stored_tables(connection):
            rows = (
                table.select().order_by(*table.primary_key).execution_options(yield_per=layout.ROWS_AT_ONCE)
            )
            keep(layout.table_file(table), map(layout.dump_row, connection.execute(rows).mappings()))
        unfinished = connection.scalar(select(func.count()).where(Job.status.in_(UNFINISHED))) or 0
        keys = _named_files(backend, connection)
    # Files never change, and are stored before a row names them. They can only have been deleted since.
    for key in sorted(keys):
        try:
            keep(f"{layout.FILES}/{key}", backend.blobs.chunks(key))
        except FileNotFoundError:
            raise _missing(key) from None
    if not backend.settings.secret:
        keep(layout.SECRET, [backend.secret])
    return Manifest(
        release=version("ecgdx"),
        revision=revision,
        created_at=now(),
        secret_check=layout.secret_check(backend.secret),
        unfinished_jobs=unfinished,
        sha256=sha256,
    )


def _named_files(backend: Backend, connection: Connection) -> set[str]:
    """Never an upload, which may name its patient."""
    keys = set(connection.scalars(select(RecordRow.shard).distinct()))
    for bundle in connection.scalars(select(ModelVersion.bundle)):
        if not (files := backend.blobs.keys(bundle)):
            raise _missing(bundle)
        keys.update(files)
    kept = select(Job.id, Job.claim).where(Job.status == "succeeded", Job.claim.is_not(None))
    for id, claim in connection.execute(kept.where(Job.kind != "import", Job.parent.is_(None))):
        keys.update(backend.blobs.keys(output_key(id, claim)))
    return keys


def _missing(key: str) -> InputError:
    return InputError(
        "missing_file",
        f"No backup was made, because {key} is not in storage. If it has just been deleted, run this again.",
    )


def _write(path: Path, content: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for chunk in content:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()
