from fastapi import Response

from service.errors import NotFound
from service.jobs.operations import get_job, kept_key
from service.routing import TheBackend, allow, answers_in, api_router

MEDIA_TYPES = {"md": "text/markdown", "csv": "text/csv", "png": "image/png"}

router = api_router("/experiments", "experiments")


@router.get(
    "/{id}/{name}",
    response_class=Response,
    responses=answers_in(*MEDIA_TYPES.values()),
    openapi_extra=allow("train"),
)
def download_experiment_file(id: str, name: str, backend: TheBackend) -> Response:
    """A table or plot that an `experiment` job's result lists under `files`."""
    with backend.database.read() as session:
        folder = kept_key(get_job(session, id), "experiment")
    if name not in (names := backend.blobs.names(folder)):
        raise NotFound("unknown_file", f"The experiment has no such file. It has: {', '.join(names)}.")
    return Response(backend.blobs.read(f"{folder}/{name}"), media_type=MEDIA_TYPES[name.rpartition(".")[2]])
