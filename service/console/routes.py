"""Signing in and out."""

from fastapi import Request, Response
from pydantic import Field

from service.auth.schemas import Caller
from service.console.sessions import COOKIE, CSRF_HEADER, close_session, csrf_token, open_session
from service.errors import NotFound
from service.routing import TheBackend, allow, api_router, bearer_digest

router = api_router("/session", "console")


class SessionView(Caller):
    csrf_token: str = Field(description=f"Send it in {CSRF_HEADER} with every call but a GET.")


@router.post("", status_code=201, openapi_extra=allow())
def sign_in(request: Request, response: Response, backend: TheBackend) -> SessionView:
    """Set a cookie that stands for this key. It takes the key itself, so no session can prolong itself."""
    digest = bearer_digest(request)
    with backend.database.write() as session:
        close_session(session, request.cookies.get(COOKIE, ""))
        cookie = open_session(session, digest)
    _set_cookie(request, response, cookie)
    return _view(request, cookie)


@router.get("", openapi_extra=allow())
async def get_session(request: Request) -> SessionView:
    """The key behind the cookie."""
    if COOKIE not in request.cookies:
        raise NotFound("no_session", "This request has no session. GET /v1/keys/current describes a key.")
    return _view(request, request.cookies[COOKIE])


@router.delete("", status_code=204, openapi_extra=allow())
def sign_out(request: Request, response: Response, backend: TheBackend) -> None:
    """End the session, for every copy of its cookie."""
    with backend.database.write() as session:
        close_session(session, request.cookies.get(COOKIE, ""))
    _set_cookie(request, response, "")


def _view(request: Request, cookie: str) -> SessionView:
    return SessionView(**dict(request.state.caller), csrf_token=csrf_token(cookie))


def _set_cookie(request: Request, response: Response, cookie: str) -> None:
    """With no path, a browser sends it only under /v1, at whatever prefix a proxy has put that."""
    # Behind a proxy that ends TLS, only the browser's Origin may tell of it.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, cookie, None if cookie else 0, path=None, secure=secure, httponly=True, samesite="strict"
    )
