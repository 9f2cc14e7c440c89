"""Refusals with an HTTP status of their own. Any other InputError is a 422."""

from typing import ClassVar

from ml.errors import InputError


class Refusal(InputError):
    status: int
    headers: ClassVar[dict[str, str]] = {}


class Unauthorized(Refusal):
    status = 401
    headers: ClassVar = {"WWW-Authenticate": "Bearer"}


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class NotAcceptable(Refusal):
    status = 406


class RequestTimeout(Refusal):
    status = 408


class Conflict(Refusal):
    status = 409


class PreconditionFailed(Refusal):
    status = 412


class TooLarge(Refusal):
    status = 413


class TooMany(Refusal):
    status = 429
    headers: ClassVar = {"Retry-After": "1"}


class Unavailable(Refusal):
    status = 503
    headers: ClassVar = {"Retry-After": "1"}
