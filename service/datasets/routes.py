from typing import Annotated

from fastapi import Form, Query, Response
from sqlalchemy import select

from ml.labels.comparison import compare
from ml.listing import shorten
from ml.tables import MAX_TABLE_BYTES
from ml.tasks import get_task
from service.database import Json
from service.datasets import label_sets, operations, records, tasks
from service.datasets.schemas import (
    DatasetView,
    FolderImport,
    LabelSetView,
    LabelTable,
    NewDataset,
    NewLabelSetView,
    RecordingView,
    Uploads,
)
from service.datasets.spooling import UploadRoute
from service.datasets.tables import DatasetRow, RecordRow
from service.jobs.idempotency import IdempotencyKey
from service.jobs.schemas import JobView
from service.jobs.views import view_job
from service.limits import SHORT_FIELDS
from service.routing import Author, TheBackend, allow, api_router
from service.schemas import Page, Paging, Text

MAX_UPLOAD_MIB = 64 * 1024
MAX_UPLOAD_FILES = 5000
LISTED = 100

READ = allow("train", "rules")
WRITE = allow("train")
WRITE_TABLE = allow("train", body_mib=(MAX_TABLE_BYTES >> 20) + 1)

Listed = Annotated[
    int, Query(ge=0, description="How many items of each list to show. Counts are always whole.")
]
TableForm = Annotated[LabelTable, Form(media_type="multipart/form-data")]

router = api_router("/datasets", "datasets")


@router.post("", status_code=201, openapi_extra=WRITE)
def create_dataset(body: NewDataset, backend: TheBackend, author: Author) -> DatasetView:
    get_task(body.task)
    with backend.database.write() as session:
        row = DatasetRow(name=body.name, task=body.task, author=author)
        session.add(row)
    return DatasetView.model_validate(row)


@router.get("", openapi_extra=READ)
def list_datasets(backend: TheBackend, paging: Paging) -> Page[DatasetView]:
    """Newest first."""
    with backend.database.read() as session:
        return paging.page(
            session, select(DatasetRow).order_by(DatasetRow.id.desc()), DatasetView.model_validate
        )


@router.get("/{id}", openapi_extra=READ)
def get_dataset(id: str, backend: TheBackend) -> DatasetView:
    with backend.database.read() as session:
        return DatasetView.model_validate(operations.get_dataset(session, id))


@router.delete("/{id}", status_code=204, openapi_extra=allow("admin"))
def delete_dataset(id: str, backend: TheBackend, author: Author) -> None:
    """Delete it with its signals, label sets and predictions. Models that were trained on it stay."""
    with backend.database.write() as session:
        records.delete_dataset(backend, session, id, author)


def upload_files(
    id: str,
    form: Annotated[Uploads, Form(media_type="multipart/form-data")],
    backend: TheBackend,
    author: Author,
    idempotency_key: IdempotencyKey = None,
) -> JobView:
    """Import recordings, or archives of them. The upload is deleted when its job ends."""
    uploads = [(upload.filename or "recording", upload.file) for upload in form.files]
    return view_job(backend, tasks.submit_uploads(backend, id, uploads, form, author, idempotency_key).id)


router.add_api_route(
    "/{id}/files",
    upload_files,
    methods=["POST"],
    status_code=202,
    form_limits={"max_files": MAX_UPLOAD_FILES, "max_part_size": SHORT_FIELDS},
    openapi_extra=allow("train", body_mib=MAX_UPLOAD_MIB),
    route_class_override=UploadRoute,
)


@router.post("/{id}/folders", status_code=202, openapi_extra=WRITE)
def import_folder(
    id: str, body: FolderImport, backend: TheBackend, author: Author, idempotency_key: IdempotencyKey = None
) -> JobView:
    """Import a folder or an archive that lies on the worker's disk. It is only read."""
    return view_job(backend, tasks.submit_folder(backend, id, body, author, idempotency_key).id)


@router.get("/{id}/report", openapi_extra=READ)
def get_report(id: str, backend: TheBackend, label_set: str | None = None, limit: Listed = LISTED) -> Json:
    """What was read and refused, duplicate signals, and the counts of a label set (by default the newest)."""
    return shorten(label_sets.report(backend, id, label_set), limit)


@router.get("/{id}/recordings", openapi_extra=READ)
def list_recordings(
    id: str, backend: TheBackend, paging: Paging, search: Text | None = None
) -> Page[RecordingView]:
    """By name. With `search`, only those whose names contain it."""
    query = select(RecordRow).filter_by(dataset=id).order_by(RecordRow.name)
    query = query.where(RecordRow.name.icontains(search, autoescape=True)) if search else query
    with backend.database.read() as session:
        operations.get_dataset(session, id)
        return paging.page(session, query, lambda row: RecordingView.model_validate(row.entry))


@router.delete("/{id}/recordings/{name:path}", status_code=204, openapi_extra=allow("admin"))
def delete_recording(id: str, name: str, backend: TheBackend, author: Author) -> None:
    """Delete a recording's signal and measurements. Label sets no longer apply to it."""
    with backend.database.write() as session:
        records.delete_record(backend, session, id, name, author)


@router.post("/{id}/label-sets", status_code=201, openapi_extra=WRITE_TABLE)
def create_label_set(id: str, form: TableForm, backend: TheBackend, author: Author) -> NewLabelSetView:
    labelling, report = label_sets.read_table(backend, id, form.content(), form.options())
    with backend.database.write() as session:
        view = LabelSetView.model_validate(
            label_sets.add_label_set(session, id, form.name, labelling, author)
        )
    return NewLabelSetView(**dict(view), report=shorten(report, LISTED))


@router.post("/{id}/label-sets/dry-run", openapi_extra=WRITE_TABLE)
def try_label_set(id: str, form: TableForm, backend: TheBackend, limit: Listed = LISTED) -> Json:
    """How a table's columns, labels and rows would be read. Nothing is stored."""
    return shorten(label_sets.read_table(backend, id, form.content(), form.options())[1], limit)


@router.get("/{id}/label-sets", openapi_extra=READ)
def list_label_sets(id: str, backend: TheBackend, paging: Paging) -> Page[LabelSetView]:
    with backend.database.read() as session:
        operations.get_dataset(session, id)
        return paging.page(session, operations.current_label_sets(id), LabelSetView.model_validate)


@router.get("/{id}/label-sets/{label_set}", openapi_extra=READ)
def get_label_set(id: str, label_set: str, backend: TheBackend) -> LabelSetView:
    """Here and in jobs, a label set goes by its id, or by its name if no other has it."""
    with backend.database.read() as session:
        return LabelSetView.model_validate(operations.get_label_set(session, id, label_set))


@router.get("/{id}/label-sets/{label_set}/export", response_class=Response, openapi_extra=READ)
def export_label_set(id: str, label_set: str, backend: TheBackend) -> Response:
    """CSV with each record's split and a 0/1/? column for each label. It can be uploaded again."""
    selection = label_sets.select_label_set(backend, id, label_set)
    headers = {"Content-Disposition": f'attachment; filename="labels-{selection.label_set}.csv"'}
    return Response("".join(label_sets.export_label_set(backend, selection)), 200, headers, "text/csv")


@router.get("/{id}/label-sets/{label_set}/compare/{other}", openapi_extra=READ)
def compare_label_sets(
    id: str, label_set: str, other: str, backend: TheBackend, limit: Listed = LISTED
) -> Json:
    """Agreement for each label, and the records on which the two differ."""
    first, second = (
        operations.open_label_set(backend, label_sets.select_label_set(backend, id, reference))
        for reference in (label_set, other)
    )
    return shorten(compare(first, second), limit)
