"""From files' own names to their records, whose names may be pseudonyms."""

import posixpath

from pydantic import Field
from sqlalchemy import select

from ml.datasets.names import NameIndex, stem
from ml.datasets.pseudonyms import Respeller, pseudonym
from service.datasets.operations import get_dataset
from service.datasets.tables import RecordRow
from service.routing import TheBackend, allow, api_router
from service.schemas import Body, Note, View

router = api_router("/datasets", "datasets")


class FileNames(Body):
    files: list[Note] = Field(max_length=100_000, examples=[["ward 3/Doe_Jane.xml"]])


class FoundRecord(View):
    record: str | None = Field(description="Null unless exactly one recording matches.")
    pseudonym: str = Field(description="What stands for the file's name in reports, if it is hidden.")


@router.post("/{id}/recordings/lookup", openapi_extra=allow("train", body_mib=16))
def look_up_recordings(id: str, body: FileNames, backend: TheBackend) -> list[FoundRecord]:
    """For each name, in order, the recording that a label table would match with it. Nothing is stored."""
    with backend.database.read() as session:
        get_dataset(session, id)
        names = session.scalars(select(RecordRow.name).filter_by(dataset=id)).all()
    matches = NameIndex(names).match(Respeller(backend.secret, names)(body.files))
    return [
        FoundRecord(
            record=match if isinstance(match, str) else None,
            pseudonym=pseudonym(backend.secret, stem(posixpath.basename(file.replace("\\", "/")))),
        )
        for file, match in zip(body.files, matches, strict=True)
    ]
