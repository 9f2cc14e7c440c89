"""Making label sets, and reporting on them."""

from collections.abc import Iterator
from functools import lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from ml.datasets.labelling import Labelling, for_task, label_from_files, label_from_table
from ml.datasets.report import describe_labels, describe_records
from ml.datasets.splits import split_records
from ml.labels import storage
from ml.labels.options import LabelOptions
from ml.listing import listing
from service.backend import Backend
from service.database import Json
from service.datasets.operations import (
    EMBEDDED,
    Selection,
    current_label_sets,
    get_dataset,
    get_label_set,
    open_dataset,
    open_label_set,
    read_records,
    refuse_if_busy,
    select_data,
)
from service.datasets.tables import ImportRow, LabelSetRow, RecordRow


def read_table(
    backend: Backend, dataset: str, content: bytes, options: LabelOptions
) -> tuple[Labelling, Json]:
    """Lay a table on the dataset's recordings, and report how it was read. Nothing is stored."""
    with backend.database.read() as session:
        # The rows of recordings that are still on their way would be left unmatched for good.
        refuse_if_busy(session, dataset, "import")
        selection = select_data(session, dataset, None, labelled=False)
    opened = open_dataset(backend, selection)
    labelling = label_from_table(content, opened.records, for_task(options, opened.task), backend.secret)
    return labelling, describe_labels(opened, labelling)


def add_label_set(
    session: Session, dataset: str, name: str, labelling: Labelling, author: str
) -> LabelSetRow:
    get_dataset(session, dataset, lock=True)
    label_set = labelling.label_set
    row = LabelSetRow(
        dataset=dataset,
        name=name,
        author=author,
        vocabulary=label_set.vocabulary,
        labels=list(label_set.labels),
        records=len(label_set.records),
        content=storage.dump(label_set),
        reading=labelling.reading,
    )
    session.add(row)
    session.flush()
    return row


def refresh_embedded(session: Session, dataset: str, author: str) -> LabelSetRow | None:
    """Bring `embedded` up to the records. If their codes cannot be read, the old set is still retired."""
    old = session.scalar(current_label_sets(dataset).filter_by(name=EMBEDDED))
    if old:
        old.superseded = True
    options = for_task(LabelOptions(), get_dataset(session, dataset).task)
    labelling = label_from_files(read_records(session, dataset, RecordRow.has_codes.is_(True)), options)
    if old and labelling and old.content == storage.dump(labelling.label_set):
        old.superseded = False
        return old
    return add_label_set(session, dataset, EMBEDDED, labelling, author) if labelling else None


def select_label_set(backend: Backend, dataset: str, label_set: str) -> Selection:
    with backend.database.read() as session:
        return select_data(session, dataset, label_set, labelled=True)


def export_label_set(backend: Backend, selection: Selection) -> Iterator[str]:
    label_set = open_label_set(backend, selection)
    return storage.export_csv(label_set, split_records(open_dataset(backend, selection), label_set))


def report(backend: Backend, dataset: str, label_set: str | None) -> Json:
    """The import report, on the label set that is named, or else on the newest."""
    with backend.database.read() as session:
        row = get_dataset(session, dataset)
        if label_set:
            chosen: LabelSetRow | None = get_label_set(session, dataset, label_set)
        else:
            chosen = next(reversed(session.scalars(current_label_sets(dataset)).all()), None)
    return _report(backend, dataset, row.revision, row.recordings, chosen.id if chosen else None)


@lru_cache(maxsize=4)
def _report(backend: Backend, dataset: str, revision: int, recordings: int, label_set: str | None) -> Json:
    """It reads every record, so it is kept. An import changes `revision`, and a deletion `recordings`."""
    with backend.database.read() as session:
        task = get_dataset(session, dataset).task
        imports = session.scalars(select(ImportRow).filter_by(dataset=dataset).order_by(ImportRow.job))
        files = _merge([imported.report for imported in imports])
        chosen = get_label_set(session, dataset, label_set) if label_set else None
        reading = {"id": chosen.id, "name": chosen.name, **chosen.reading} if chosen else {}
    selection = Selection(dataset=dataset, task=task, revision=revision, label_set=label_set)
    opened = open_dataset(backend, selection)
    labels = (
        describe_labels(opened, Labelling(open_label_set(backend, selection), reading)) if reading else None
    )
    return {"files": files, "recordings": describe_records(opened.records), "label_set": labels}


def _merge(reports: list[Json]) -> Json:
    lists = ("already_imported", "refused", "label_tables", "ignored")
    merged = {name: listing(item for report in reports for item in report[name]["items"]) for name in lists}
    return {"read": sum(report["read"] for report in reports), **merged}
