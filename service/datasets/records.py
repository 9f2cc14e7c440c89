"""Adding records to a dataset, and deleting them with their signals."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import batched

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from ml.datasets.dataset import Record, RecordList
from ml.datasets.importing import Imported, annotated
from ml.datasets.shards import name_taken
from ml.errors import InputError
from service.backend import Backend
from service.database import Json, after_rollback, new_id
from service.datasets.label_sets import refresh_embedded
from service.datasets.operations import get_dataset, refuse_if_busy
from service.datasets.tables import DatasetRow, RecordRow
from service.errors import NotFound
from service.jobs.files import owner
from service.jobs.operations import clean_up_again, discard_outputs, get_job
from service.trail.operations import record as record_event

_ROWS_AT_ONCE = 500


def _columns(record: Record) -> Json:
    if any("\0" in code for code in record.coded_labels or ()):
        # PostgreSQL can read no member of JSON that holds a NUL. In a label it counts as a space anyway.
        codes = tuple(code.replace("\0", " ") for code in record.coded_labels or ())
        record = record._replace(coded_labels=codes)
    return {
        "name": record.name,
        "digest": record.digest,
        "shard": record.shard,
        "has_codes": record.coded_labels is not None,
        "entry": record.to_json(),
    }


def _update(row: RecordRow, /, **changes: object) -> None:
    for name, value in _columns(Record.from_json(row.entry | changes)).items():
        setattr(row, name, value)


def _rows(session: Session, dataset: str, names: Sequence[str]) -> dict[str, RecordRow]:
    query = select(RecordRow).where(RecordRow.dataset == dataset, RecordRow.name.in_(names))
    return {row.name: row for row in session.scalars(query)}


def _with_rows(
    session: Session, dataset: str, records: Sequence[Record]
) -> Iterator[list[tuple[Record, RecordRow | None]]]:
    """Some records at a time, each with the row that has its name."""
    for some in batched(records, _ROWS_AT_ONCE, strict=False):
        rows = _rows(session, dataset, [record.name for record in some])
        yield [(record, rows.get(record.name)) for record in some]


def add_records(session: Session, dataset: DatasetRow, imported: Imported, shards_key: str) -> None:
    """Call with the dataset locked. Names that another import took meanwhile leave `imported.records`."""
    dataset.revision += 1
    added = RecordList()
    for pairs in _with_rows(session, dataset.id, imported.records):
        new = []
        for record, row in pairs:
            if row is None:
                added.append(record)
                new.append(_columns(record._replace(shard=f"{shards_key}/{record.shard}")))
            elif row.digest == record.digest:
                imported.repeats.append(record)
            else:
                imported.refused.append((record.name, name_taken(record.name)))
        if new:
            session.execute(insert(RecordRow).values(dataset=dataset.id, revision=dataset.revision), new)
    imported.records = added
    dataset.recordings += len(added)
    # A file that comes again may have had its header's codes corrected.
    for pairs in _with_rows(session, dataset.id, imported.repeats):
        for record, row in pairs:
            if row and record.coded_labels is not None:
                not_assessed = record.not_assessed or row.entry["not_assessed"]
                split = record.split or row.entry["split"]
                _update(row, coded_labels=record.coded_labels, not_assessed=not_assessed, split=split)
    for late in batched(imported.annotated, _ROWS_AT_ONCE, strict=False):
        for name, stored in _rows(session, dataset.id, late).items():
            _update(stored, **annotated(Record.from_json(stored.entry), imported.annotated[name]).to_json())


def get_record(session: Session, dataset_id: str, name: str) -> RecordRow:
    row = session.scalar(select(RecordRow).filter_by(dataset=dataset_id, name=name))
    if row is None:
        raise NotFound(
            "unknown_recording",
            "The dataset has no recording of this name. "
            f"GET /v1/datasets/{dataset_id}/recordings lists them.",
        )
    return row


def delete_record(backend: Backend, session: Session, dataset_id: str, name: str, author: str) -> None:
    """Its shard is written again without it."""
    dataset = get_dataset(session, dataset_id, lock=True)
    row = get_record(session, dataset_id, name)
    refuse_if_busy(session, dataset_id)
    session.delete(row)
    record_event(session, author, "recording.deleted", dataset_id, digest=row.digest)
    dataset.recordings -= 1
    if others := session.scalars(select(RecordRow).filter_by(shard=row.shard).order_by(RecordRow.id)).all():
        key = f"{posixpath.dirname(row.shard)}/{new_id()}.shard"
        after_rollback(session, partial(backend.blobs.delete, key))
        with backend.blobs.open(row.shard) as old, backend.blobs.create(key) as new:
            for other in others:
                old.seek(other.entry["offset"])
                _update(other, shard=key, offset=new.tell())
                new.write(old.read(other.entry["size"]))
    clean_up_again(backend, session, get_job(session, owner(row.shard)))  # which deletes the old shard
    if row.has_codes:
        with suppress(InputError):  # The import that brought unreadable codes has said so.
            refresh_embedded(session, dataset_id, author)


def delete_dataset(backend: Backend, session: Session, id: str, author: str) -> None:
    dataset = get_dataset(session, id, lock=True)
    record_event(session, author, "dataset.deleted", id, name=dataset.name, recordings=dataset.recordings)
    discard_outputs(backend, session, id)
    session.execute(delete(DatasetRow).filter_by(id=id))
