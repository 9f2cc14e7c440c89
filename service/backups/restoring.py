"""`ecgdx restore`: into an empty database, whatever kind the backup was made from."""

import hashlib
from itertools import batched
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy import Connection, Table, delete, func, select
from sqlalchemy.orm import Session

from ml.errors import InputError
from service.backend import Backend
from service.backups import layout
from service.backups.layout import Manifest
from service.jobs.operations import end
from service.jobs.tables import UNFINISHED, Job, Staging, Worker
from service.migrate import current_revision, upgrade

NOT_IN_BACKUP = {
    "code": "not_in_backup",
    "detail": "The job had not ended when the backup was made. Submit it again, with any files.",
}


def restore(backend: Backend, folder: Path) -> Manifest:
    """The rows come last, in one transaction, so a restore that breaks off can simply be run again."""
    with backend.database.engine.connect() as connection:
        if current_revision(connection):
            raise InputError(
                "install_exists",
                "This database already holds an install, which a restore would not replace. "
                "Choose a new --data-dir or an empty database, and start the service only afterwards.",
            )
    manifest = _verify(folder)
    _adopt_secret(backend, folder, manifest)
    for name in manifest.sha256:
        if name.startswith(f"{layout.FILES}/"):
            with (folder / name).open("rb") as file:
                backend.blobs.write(name.partition("/")[2], file)
    with backend.database.write() as session:
        upgrade(session, manifest.revision)
        for table in layout.stored_tables(session.connection()):
            _fill(session.connection(), table, folder / layout.table_file(table))
        upgrade(session)
        _end_what_was_running(backend, session)
    return manifest


def _verify(folder: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json((folder / layout.MANIFEST).read_bytes())
    except OSError, ValidationError:
        raise InputError(
            "not_a_backup",
            f"{folder} has no {layout.MANIFEST} that this release can read. "
            "Name a folder that `ecgdx backup` made.",
        ) from None
    for name, expected in manifest.sha256.items():
        path = folder / name
        if not Path(name).is_absolute() and ".." not in Path(name).parts and path.is_file():
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == expected:
                    continue
        raise InputError(
            "damaged_backup", f"{path} is missing or has changed. Use another copy of the backup."
        )
    return manifest


def _adopt_secret(backend: Backend, folder: Path, manifest: Manifest) -> None:
    """With another secret, a patient's later recordings could land in another split than the earlier ones."""
    if layout.secret_check(backend.secret) == manifest.secret_check:
        return
    included = layout.SECRET in manifest.sha256
    if backend.settings.secret or not included:
        source = (
            f"the content of {folder / layout.SECRET}" if included else "the value that the old install had"
        )
        raise InputError(
            "wrong_secret", f"The backup was made with another secret. Set ECGDX_SECRET to {source}."
        )
    backend.secret = (folder / layout.SECRET).read_bytes()
    backend.secret_file.write_bytes(backend.secret)


def _fill(connection: Connection, table: Table, path: Path) -> None:
    with path.open("rb") as lines:
        for some in batched(lines, layout.ROWS_AT_ONCE, strict=False):
            connection.execute(table.insert(), [layout.load_row(table, line) for line in some])
    if connection.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        # A sequence does not notice rows that bring their own number.
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(sequence, func.max(column))))


def _end_what_was_running(backend: Backend, session: Session) -> None:
    """A backup holds no uploads and no checkpoints."""
    session.execute(delete(Worker))
    session.execute(delete(Staging))
    for job in session.scalars(select(Job).where(Job.status.in_(UNFINISHED))).all():
        end(backend, session, job, "failed", NOT_IN_BACKUP)
