"""API keys. Each is 256 random bits, so a plain hash is enough to store."""

import hashlib
import secrets
from datetime import MAXYEAR, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ml.errors import InputError
from service.auth.schemas import IssuedKey, KeyView, NewKey
from service.auth.tables import Key
from service.backend import Backend
from service.database import now
from service.errors import Conflict, NotFound
from service.recent import outwait_readers
from service.trail.operations import record


def key_digest(key: str) -> str:
    return hashlib.sha256(key.strip().encode()).hexdigest()


def issue_key(session: Session, request: NewKey, author: str) -> IssuedKey:
    if request.expires_at and (request.expires_at <= now() or request.expires_at.year >= MAXYEAR):
        raise InputError("invalid_request", f"expires_at must lie between now and the year {MAXYEAR}.")
    secret = f"ecgdx_{secrets.token_hex(32)}"
    key = Key(**request.model_dump(), digest=key_digest(secret), author=author)
    session.add(key)
    session.flush()
    record(session, author, "key.created", key.id, **request.model_dump(mode="json"))
    return IssuedKey(**dict(KeyView.model_validate(key)), key=secret)


def issue_trial_key(session: Session) -> str:
    """A key that is safe to print: it can only diagnose, and only for an hour."""
    session.execute(delete(Key).filter_by(name="trial", author="ecgdx").where(Key.expires_at < now()))
    trial = NewKey(name="trial", roles=["diagnose"], expires_at=now() + timedelta(hours=1))
    return issue_key(session, trial, "ecgdx").key


def admin_key_ids(session: Session) -> set[str]:
    """The stored admin keys that still work. Locked, so that two admins cannot revoke each other."""
    live = select(Key).where(Key.revoked_at.is_(None), Key.expires_at.is_(None) | (Key.expires_at > now()))
    return {
        key.id for key in session.scalars(live.order_by(Key.id).with_for_update()) if "admin" in key.roles
    }


def revoke_key(backend: Backend, session: Session, id: str, author: str) -> None:
    admins = admin_key_ids(session)
    key = session.get(Key, id)
    if key is None:
        raise NotFound("unknown_key", "There is no key with this id. GET /v1/keys lists them.")
    if not backend.settings.admin_key and admins == {id}:
        raise Conflict("last_admin_key", "This is the only admin key. Create another before you revoke it.")
    if key.revoked_at is None:
        key.revoked_at = now()
        record(session, author, "key.revoked", id, name=key.name)
    outwait_readers(session)
