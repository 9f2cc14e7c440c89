"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict
from sqlalchemy.exc import DBAPIError, IntegrityError, SQLAlchemyError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ml.errors import InputError
from service.blobs import is_disk_full, is_unreachable
from service.database import is_down
from service.errors import Refusal
from service.logs import log_fields

MEDIA_TYPE = "application/problem+json"
MAX_FAULTS = 10

logger = logging.getLogger(__name__)


class Problem(BaseModel):
    """Some codes add members, such as the `line` and `column` of a broken rule."""

    model_config = ConfigDict(extra="allow")

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str


def problem(
    status: int,
    code: str,
    detail: str,
    members: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    log_fields()["code"] = code
    # A message may quote what the user sent, and JSON can carry half of a surrogate pair.
    detail = detail.encode(errors="replace").decode()
    standard = {"title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
    body = Problem.model_validate({**(members or {}), **standard})
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def _describe(fault: Mapping[str, Any], body: object) -> dict[str, str]:
    """The field as the caller wrote it. Its value is left out: it may be a patient's."""
    path, message = fault["loc"][1:] or fault["loc"], fault["msg"]
    if fault["type"] == "union_tag_not_found":
        path, message = ["kind"], "Field required"
    elif fault["type"] == "union_tag_invalid":
        path, message = ["kind"], f"Input should be one of {fault['ctx']['expected_tags']}"
    elif isinstance(body, dict) and path[0] == body.get("kind"):  # Pydantic puts a job's kind first
        path = path[1:] or ["body"]
    return {"field": ".".join(map(str, path)), "message": message.removeprefix("Value error, ").rstrip(".")}


def answer_errors(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    async def refused(request: Request, error: InputError) -> Response:
        status, headers = (error.status, error.headers) if isinstance(error, Refusal) else (422, None)
        return problem(status, error.code, error.message, error.details, headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = [_describe(fault, error.body) for fault in error.errors()[:MAX_FAULTS]]
        detail = "; ".join(f"{fault['field']}: {fault['message']}" for fault in faults) + "."
        if isinstance(error.body, bytes):
            detail = "The body must be JSON, sent with the header `Content-Type: application/json`."
        elif error.errors()[0]["type"] == "json_invalid":
            detail = f"The body is not valid JSON at character {faults[0]['field']}."
        return problem(422, "invalid_request", detail, {"errors": faults})

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        code, detail = {
            404: ("not_found", "There is no such path. /docs lists every call."),
            405: ("method_not_allowed", f"This path does not take {request.method}. /docs lists every call."),
        }.get(error.status_code, ("malformed_request", error.detail))
        if isinstance(error.__cause__, Refusal):  # FastAPI wraps whatever is raised while it reads a body
            return await refused(request, error.__cause__)
        if isinstance(error.__cause__, OSError):
            return await crashed(request, error.__cause__)
        return problem(error.status_code, code, detail, headers=error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        return problem(400, "malformed_request", "The request ended before its body did.")

    @app.exception_handler(IntegrityError)
    async def raced(request: Request, error: IntegrityError) -> Response:
        logger.warning("A constraint refused a write", exc_info=error)
        return problem(409, "conflict", "Another request changed the same thing. Send this one again.")

    @app.exception_handler(DBAPIError)
    @app.exception_handler(PoolTimeout)
    async def unavailable(request: Request, error: SQLAlchemyError) -> Response:
        if is_disk_full(error) or not is_down(error):
            return await crashed(request, error)
        logger.error("The database failed: %s", getattr(error, "orig", error))
        detail = "The database is busy or cannot be reached. Try again shortly."
        return problem(503, "database_unavailable", detail, headers={"Retry-After": "5"})

    @app.exception_handler(Exception)
    async def crashed(request: Request, error: Exception) -> Response:
        logger.error("The request broke", exc_info=error)
        if is_disk_full(error):
            return problem(507, "disk_full", "The server's disk is full. Free some space and try again.")
        if is_down(error) or is_unreachable(error):
            detail = "The database or the file store cannot be reached. Try again shortly."
            return problem(503, "storage_unavailable", detail, headers={"Retry-After": "5"})
        return problem(
            500, "internal_error", "The service failed. Its log has the cause, under this X-Request-ID."
        )
