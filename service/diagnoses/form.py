"""Reading the form of POST /v1/diagnoses. FastAPI's own reading would put a file of over 1 MB on disk."""

import sys
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.formparsers import MultiPartException, MultiPartParser

from ml.errors import InputError
from service.diagnoses.schemas import DiagnosisFields

MAX_FILES = 200
HOW = "Send the recording as multipart/form-data in the field `files`, as `curl -F files=@ecg.dcm` does."


class _InMemory(MultiPartParser):
    spool_max_size = sys.maxsize


def form_schema() -> dict[str, Any]:
    """The form, as OpenAPI states a request's body."""
    fields = DiagnosisFields.model_json_schema()["properties"]
    files = {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": "One recording. A WFDB `.hea` comes with its signal file.",
    }
    # Without a default of its own, the /docs page would send the word "string" for each field.
    optional = {name: {**field, "default": field["default"] or ""} for name, field in fields.items()}
    schema = {
        "type": "object",
        "required": ["files"],
        "properties": {"files": files, **optional, "keep": fields["keep"], "trace": fields["trace"]},
    }
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}


async def read_form(request: Request) -> tuple[dict[str, bytes], DiagnosisFields]:
    """Each file by its name, without any folder, and the other fields. An empty field counts as left out."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InputError("missing_file", HOW)
    try:
        form = await _InMemory(request.headers, request.stream(), max_files=MAX_FILES).parse()
    except MultiPartException as error:
        raise InputError("malformed_request", f"The form cannot be read. {error.message}") from None
    files: dict[str, bytes] = {}
    fields = {}
    try:
        for field, value in form.multi_items():
            if field in fields:
                raise InputError("invalid_request", f"The field {field[:40]!r} is given twice.")
            if field != "files":
                fields[field] = value
            elif not isinstance(value, str):
                name = (value.filename or "recording").replace("\\", "/").rpartition("/")[2]
                if name in files:
                    raise InputError("not_one_recording", "Two files have the same name. Send one recording.")
                files[name] = await value.read()
    finally:
        await form.close()
    if not files:
        raise InputError("missing_file", HOW)
    try:
        return files, DiagnosisFields.model_validate({name: value for name, value in fields.items() if value})
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
