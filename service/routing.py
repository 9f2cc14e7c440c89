"""Routers under /v1. Each of their routes says who may call it, and checks that before it reads the body."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool

from ml.errors import InputError
from service.auth.operations import key_digest
from service.auth.schemas import ROLES, Role
from service.backend import Backend
from service.console.sessions import COOKIE, session_digest
from service.errors import Unauthorized
from service.logs import log_fields

SECURITY_SCHEME = "key"


def allow(*roles: Role, body_mib: int = 1) -> dict[str, Any]:
    """A route's `openapi_extra`: a key needs one of these roles, or admin. No roles means any key."""
    allowed = [role for role in ROLES if not roles or role in (*roles, "admin")]
    return {"security": [{SECURITY_SCHEME: []}], "x-roles": allowed, "x-max-body-mib": body_mib}


def answers_in(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that gives a file in one of several formats."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        if not self.openapi_extra or "x-roles" not in self.openapi_extra:
            raise TypeError(f"{self.path} must say who may call it, with openapi_extra=allow(...)")
        roles, body_mib = self.openapi_extra["x-roles"], self.openapi_extra["x-max-body-mib"]
        handle = super().get_route_handler()
        in_url = {parameter.alias for parameter in self.dependant.query_params}

        async def guarded(request: Request) -> Response:
            state = request.app.state
            caller = request.state.caller = await state.keys.check(await _credential(request), roles)
            request.state.author, log_fields()["key"] = caller.name, caller.id
            with state.admission.admitted(request, caller.id, body_mib) as limited:
                _check_url(request, in_url)
                return await handle(limited)

        return guarded


async def _credential(request: Request) -> str:
    """The digest of the key that the request presents, itself or through a session of the console."""
    if request.headers.get("authorization", "")[:6].lower() != "bearer" and COOKIE in request.cookies:
        return await run_in_threadpool(session_digest, request)
    return bearer_digest(request)


def bearer_digest(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise Unauthorized("missing_key", "Send an API key in the header `Authorization: Bearer KEY`.")
    return key_digest(key)


def _check_url(request: Request, known: set[str]) -> None:
    query = request.scope["query_string"]
    if "\0" in request.scope["path"] or b"%00" in query:  # PostgreSQL refuses to compare such a text
        raise InputError("invalid_request", "The URL holds a NUL character. Remove it.")
    # Ignored, such an option would silently store something other than what was asked for.
    if query and request.method != "GET" and (stray := request.query_params.keys() - known):
        raise InputError(
            "invalid_request",
            f"This call takes no {min(stray)[:40]!r} in the URL. Send its options in the body.",
        )


def api_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=f"/v1{prefix}", tags=[tag], route_class=GuardedRoute)


async def _backend(request: Request) -> Backend:
    return cast(Backend, request.app.state.backend)


async def _author(request: Request) -> str:
    return cast(str, request.state.author)


TheBackend = Annotated[Backend, Depends(_backend)]
Author = Annotated[str, Depends(_author)]
"""The name of the caller's key."""
