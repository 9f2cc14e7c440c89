"""A session is a cookie that stands for a key. Every call checks that key, so a session ends with it."""

import hmac
import secrets
from datetime import timedelta

from fastapi import Request
from sqlalchemy import delete
from sqlalchemy.orm import Session

from service.console.tables import ConsoleSession
from service.database import now
from service.errors import Forbidden, Unauthorized

COOKIE = "ecgdx_session"
CSRF_HEADER = "X-CSRF-Token"
LIFETIME = timedelta(hours=12)


def _derive(cookie: str, purpose: str) -> str:
    return hmac.new(cookie.encode(), purpose.encode(), "sha256").hexdigest()


def _mask(cookie: str, digest: str) -> str:
    """Its own inverse."""
    return f"{int(digest, 16) ^ int(_derive(cookie, 'mask'), 16):064x}"


def csrf_token(cookie: str) -> str:
    return _derive(cookie, "csrf")


def open_session(session: Session, key_digest: str) -> str:
    """Returns the cookie."""
    session.execute(delete(ConsoleSession).where(ConsoleSession.expires_at <= now()))
    cookie = secrets.token_urlsafe(32)
    masked = _mask(cookie, key_digest)
    session.add(ConsoleSession(id=_derive(cookie, "id"), masked_digest=masked, expires_at=now() + LIFETIME))
    return cookie


def close_session(session: Session, cookie: str) -> None:
    session.execute(delete(ConsoleSession).filter_by(id=_derive(cookie, "id")))


def session_digest(request: Request) -> str:
    """The digest of the key behind the request's cookie, if the console itself made the request."""
    cookie = request.cookies[COOKIE]
    with request.app.state.backend.database.read() as session:
        row = session.get(ConsoleSession, _derive(cookie, "id"))
    if row is None or row.expires_at <= now():
        raise Unauthorized("session_ended", "Your session has ended. Sign in again.")
    # SameSite lets the cookie come along from another port or subdomain, so it is not enough by itself.
    foreign = request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    vouched = hmac.compare_digest(request.headers.get(CSRF_HEADER, "").encode(), csrf_token(cookie).encode())
    if foreign or not (vouched or request.method == "GET"):
        raise Forbidden(
            "not_from_console",
            "This request did not come from the page that is signed in. Reload the console, or send a key.",
        )
    return _mask(cookie, row.masked_digest)
