"""Finding datasets and label sets, and opening them as they were when a job was submitted."""

from collections.abc import Iterator

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from ml.datasets.dataset import Dataset, Record, RecordList
from ml.errors import InputError
from ml.labels import storage
from ml.labels.label_set import LabelSet
from service.backend import Backend
from service.datasets.tables import DatasetRow, LabelSetRow, RecordRow
from service.errors import Conflict, NotFound
from service.jobs.tables import UNFINISHED, Job

EMBEDDED = "embedded"


class Selection(BaseModel):
    """A dataset's records and one of its label sets, fixed at one moment."""

    dataset: str
    task: str
    revision: int
    label_set: str | None


def get_dataset(session: Session, id: str, lock: bool = False) -> DatasetRow:
    row = session.get(DatasetRow, id, with_for_update=lock or None)
    if row is None:
        raise NotFound("unknown_dataset", "There is no dataset with this id. GET /v1/datasets lists them.")
    return row


def current_label_sets(dataset: str) -> Select[LabelSetRow]:
    return select(LabelSetRow).filter_by(dataset=dataset, superseded=False).order_by(LabelSetRow.id)


def get_label_set(session: Session, dataset: str, reference: str) -> LabelSetRow:
    """By its id, or by its name if only one current label set has it."""
    get_dataset(session, dataset)
    row = session.get(LabelSetRow, reference)
    if row and row.dataset == dataset:
        return row
    named = session.scalars(current_label_sets(dataset).filter_by(name=reference)).all()
    if not named:
        raise NotFound(
            "unknown_label_set",
            f"The dataset has no such label set. GET /v1/datasets/{dataset}/label-sets lists them.",
        )
    return _only(list(named))


def _only(rows: list[LabelSetRow]) -> LabelSetRow:
    if len(rows) > 1:
        choices = ", ".join(f"{row.id} ({row.name})" for row in rows[:10])
        raise InputError("ambiguous_label_set", f"Set label_set to the id of one of these: {choices}.")
    return rows[0]


def select_data(session: Session, dataset: str, label_set: str | None, labelled: bool) -> Selection:
    row = get_dataset(session, dataset)
    if not row.recordings:
        refuse_if_busy(session, dataset, "import")
        raise InputError(
            "empty_dataset", f"The dataset is empty. POST files to /v1/datasets/{dataset}/files."
        )
    if label_set:
        label_set = get_label_set(session, dataset, label_set).id
    elif labelled:
        rows = list(session.scalars(current_label_sets(dataset)))
        if not rows:
            raise InputError(
                "no_label_set",
                f"The dataset has no labels. POST a table to /v1/datasets/{dataset}/label-sets.",
            )
        label_set = _only(rows).id
    return Selection(dataset=dataset, task=row.task, revision=row.revision, label_set=label_set)


def refuse_if_busy(session: Session, dataset: str, kind: str | None = None) -> None:
    jobs = select(Job).where(Job.dataset == dataset, Job.status.in_(UNFINISHED))
    if job := session.scalar((jobs.filter_by(kind=kind) if kind else jobs).limit(1)):
        raise Conflict(
            "dataset_in_use",
            f"The {job.kind} job {job.id} on this dataset is {job.status}. Wait, or cancel it.",
        )


def read_records(session: Session, dataset: str, *conditions: ColumnElement[bool]) -> Iterator[Record]:
    """In the order of their shards."""
    query = select(RecordRow.entry).where(RecordRow.dataset == dataset, *conditions).order_by(RecordRow.id)
    return map(Record.from_json, session.scalars(query.execution_options(yield_per=1000)))


def open_dataset(backend: Backend, selection: Selection) -> Dataset:
    with backend.database.read() as session:
        records = RecordList(
            read_records(session, selection.dataset, RecordRow.revision <= selection.revision)
        )
    return Dataset(selection.task, records, backend.blobs.fs, backend.blobs.root)


def open_label_set(backend: Backend, selection: Selection) -> LabelSet:
    """Without the rows of recordings that have been deleted."""
    with backend.database.read() as session:
        row = get_label_set(session, selection.dataset, selection.label_set or EMBEDDED)
        names = select(RecordRow.name).where(
            RecordRow.dataset == selection.dataset, RecordRow.revision <= selection.revision
        )
        return storage.load(row.content).restrict(set(session.scalars(names)))
