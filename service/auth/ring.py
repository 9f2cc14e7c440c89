"""Who is calling, and whether they may."""

import hmac
from collections.abc import Collection

from sqlalchemy import bindparam, select

from service.auth.operations import key_digest
from service.auth.schemas import Caller
from service.auth.tables import Key
from service.backend import Backend
from service.database import now
from service.errors import Forbidden, Unauthorized
from service.recent import Recent

FROM_SETTINGS = Caller(id="ECGDX_ADMIN_KEY", name="admin", roles=["admin"], expires_at=None)
BY_DIGEST = select(Key.id, Key.name, Key.roles, Key.expires_at, Key.revoked_at).where(
    Key.digest == bindparam("digest")
)


class KeyRing:
    def __init__(self, backend: Backend) -> None:
        admin_key = backend.settings.admin_key
        self._admin_digest = admin_key and key_digest(admin_key.get_secret_value())
        self._engine = backend.database.engine
        self._stored = Recent(self._read)

    async def check(self, digest: str, roles: Collection[str]) -> Caller:
        """The key with this digest, if it still works and has one of these roles."""
        if self._admin_digest and hmac.compare_digest(digest, self._admin_digest):
            return FROM_SETTINGS
        caller = await self._stored.aget(digest)
        if caller.expires_at and caller.expires_at <= now():
            raise Unauthorized("expired_key", "This API key has expired. Ask an admin for a new one.")
        if not any(role in roles for role in caller.roles):
            raise Forbidden(
                "missing_role",
                f"This call needs the role {' or '.join(roles)}, and this key has {', '.join(caller.roles)}.",
            )
        return caller

    def _read(self, digest: str) -> Caller:
        with self._engine.connect() as connection:
            key = connection.execute(BY_DIGEST, {"digest": digest}).first()
        if key is None:
            raise Unauthorized("invalid_key", "This service knows no such API key. Ask an admin for one.")
        if key.revoked_at:
            raise Unauthorized("revoked_key", "This API key was revoked. Ask an admin for a new one.")
        return Caller.model_validate(key)
