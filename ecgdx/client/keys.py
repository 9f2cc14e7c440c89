"""Keys, and the trail of what they changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from ecgdx.client.answers import Caller, Event, IssuedKey, Key, Role
from ecgdx.client.connection import Connection, route


@dataclass(frozen=True)
class Keys:
    _server: Connection

    def create(self, name: str, roles: Sequence[Role], expires_at: datetime | None = None) -> IssuedKey:
        """Its `key` is never shown again. A time without a zone is local."""
        expiry = expires_at and expires_at.astimezone().isoformat()
        return self._server.change(
            IssuedKey, "POST", route("/keys"), name=name, roles=roles, expires_at=expiry
        )

    def current(self) -> Caller:
        return Caller.model_validate(self._server.get(route("/keys/current")))

    def list(self) -> Iterator[Key]:
        return self._server.items(Key, route("/keys"))

    def revoke(self, id: str) -> None:
        self._server.send("DELETE", route("/keys/{}", id))

    def trail(
        self, action: str | None = None, subject: str | None = None, author: str | None = None
    ) -> Iterator[Event]:
        return self._server.items(Event, route("/audit-trail"), action=action, subject=subject, author=author)
