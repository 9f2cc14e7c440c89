"""Datasets, their recordings and their label sets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, Unpack
from uuid import uuid4

from ecgdx.client.answers import Dataset, Job, LabelSet, NewLabelSet, Record
from ecgdx.client.batches import divide
from ecgdx.client.connection import Connection, Json, StrPath, given, route
from ecgdx.client.files import read_bytes, readable
from ecgdx.client.jobs import start
from ecgdx.client.uploads import Upload
from ml.tasks import Difficult, get_task


class ImportFields(TypedDict, total=False):
    sampling_rate_hz: float | None
    unit: str | None
    prefix: str | None
    not_assessed: Sequence[str] | None
    difficult: Difficult


class TableFields(TypedDict, total=False):
    name: str | None
    label_column: list[str] | None
    record_column: str | None
    aliases: StrPath | None
    not_assessed: list[str] | None
    only: list[str] | None
    vocabulary: str | None


@dataclass(frozen=True)
class Datasets:
    _server: Connection

    def create(self, name: str, task: str = "ecg") -> Dataset:
        return self._server.change(Dataset, "POST", route("/datasets"), name=name, task=task)

    def get(self, id: str) -> Dataset:
        return Dataset.model_validate(self._server.get(route("/datasets/{}", id)))

    def delete(self, id: str) -> None:
        self._server.send("DELETE", route("/datasets/{}", id))

    def upload(
        self,
        id: str,
        source: StrPath,
        on_progress: Callable[[float], None] = lambda fraction: None,
        batch_mib: float = 64,
        **fields: Unpack[ImportFields],
    ) -> list[Job]:
        """Send a folder, an archive or a file, and wait until it is imported. Returns each batch's job.

        After a break, the same call sends only the batches that the server lacks.
        """
        task = get_task(self.get(id).task)
        form = given(**fields) | {"not_assessed": [*(fields.get("not_assessed") or ())]}
        with readable():
            batches = divide(Path(source), task, round(batch_mib * 2**20))
            return Upload(self._server, id, batches, form, on_progress).run()

    def import_folder(self, id: str, path: str, **fields: Unpack[ImportFields]) -> Job:
        """Import from the worker's own disk."""
        body = given(path=path, **fields)
        return start(self._server, route("/datasets/{}/folders", id), uuid4().hex, json=body)

    def report(self, id: str, label_set: str | None = None) -> Json:
        return dict(self._server.get(route("/datasets/{}/report", id), label_set=label_set))

    def recordings(self, id: str) -> Iterator[Record]:
        return self._server.items(Record, route("/datasets/{}/recordings", id))

    def look_up(self, id: str, files: Sequence[str]) -> list[Json]:
        """What these files' records are called. A name that identifies a patient is not kept."""
        return [*self._server.ask(route("/datasets/{}/recordings/lookup", id), files=files)]

    def trace(self, id: str, record: str, model: str | None = None, label: str | None = None) -> bytes:
        """SVG, or JPEG for a picture."""
        path = route("/datasets/{}/traces/{}", id, record)
        return self._server.send("GET", path, params=given(model=model, label=label)).content

    def delete_recording(self, id: str, record: str) -> None:
        self._server.send("DELETE", route("/datasets/{}/recordings/{}", id, record))

    def add_labels(self, id: str, table: StrPath, **fields: Unpack[TableFields]) -> NewLabelSet:
        response = self._server.send("POST", route("/datasets/{}/label-sets", id), **_form(table, fields))
        return NewLabelSet.model_validate(response.json())

    def try_labels(self, id: str, table: StrPath, **fields: Unpack[TableFields]) -> Json:
        """How the table would be read. Nothing is stored."""
        path = route("/datasets/{}/label-sets/dry-run", id)
        return dict(self._server.send("POST", path, True, **_form(table, fields)).json())

    def label_sets(self, id: str) -> Iterator[LabelSet]:
        return self._server.items(LabelSet, route("/datasets/{}/label-sets", id))

    def label_set(self, id: str, label_set: str) -> LabelSet:
        return LabelSet.model_validate(self._server.get(route("/datasets/{}/label-sets/{}", id, label_set)))

    def export_labels(self, id: str, label_set: str, to: StrPath) -> Path:
        return self._server.download(route("/datasets/{}/label-sets/{}/export", id, label_set), to)

    def compare_labels(self, id: str, first: str, second: str) -> Json:
        return dict(self._server.get(route("/datasets/{}/label-sets/{}/compare/{}", id, first, second)))

    def list(self) -> Iterator[Dataset]:
        return self._server.items(Dataset, route("/datasets"))


def _form(table: StrPath, fields: TableFields) -> dict[str, Any]:
    data = given(**fields)
    paths = given(file=table, aliases=data.pop("aliases", None))
    return {
        "data": data,
        "files": {field: (field + Path(path).suffix, read_bytes(path)) for field, path in paths.items()},
    }
