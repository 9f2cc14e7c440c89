"""Showing a stored recording."""

from contextlib import suppress
from io import BytesIO
from typing import Annotated

from fastapi import Query, Request, Response

from ml.datasets.dataset import Dataset, Record
from ml.ecg.recording import Recording
from ml.ecg.report import MEDIA_TYPES, trace
from ml.errors import InputError
from ml.inference.diagnosis import diagnose
from service.datasets.operations import get_dataset
from service.datasets.records import get_record
from service.routing import TheBackend, allow, answers_in, api_router

SVG, JPEG = MEDIA_TYPES["svg"], "image/jpeg"

router = api_router("/datasets", "datasets")


@router.get(
    "/{id}/traces/{name:path}",
    response_class=Response,
    responses=answers_in(SVG, JPEG),
    openapi_extra=allow("train", "rules"),
)
def get_trace(
    id: str,
    name: str,
    request: Request,
    backend: TheBackend,
    model: Annotated[str | None, Query(description="Mark what drove this model's findings.")] = None,
    rule_set: Annotated[str | None, Query(description="The rules that those findings obey.")] = None,
    label: Annotated[str | None, Query(description="The finding whose mark is visible.")] = None,
) -> Response:
    """A recording on ECG paper, even one that is unfit to diagnose. Of a dataset of pictures, the picture."""
    from ml.ecg.report.screen import trace_svg

    with backend.database.read() as session:
        task, record = get_dataset(session, id).task, Record.from_json(get_record(session, id, name).entry)
    [sample] = Dataset(task, [record], backend.blobs.fs, backend.blobs.root).samples()
    if not isinstance(sample, Recording):
        sample.pixels.save(picture := BytesIO(), "JPEG", quality=90)
        return Response(picture.getvalue(), media_type=JPEG)
    if model:
        loaded, rules, version = request.app.state.catalog.choose(model, rule_set)
        loaded.check_task(task)
        with suppress(InputError):  # An unfit recording has no findings to mark.
            return Response(
                trace(sample, diagnose(sample, loaded, rules, version), loaded, label), media_type=SVG
            )
    return Response(trace_svg(sample), media_type=SVG)
