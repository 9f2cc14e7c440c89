"""Reading keys and active versions without a query for each request, and still never too late.

A process trusts what it read for FRESH_S. Whoever changes such a row waits as long after the commit before
it answers. So once a revocation or a promotion has been answered, it holds in every process.
"""

import time
from collections.abc import Callable, Hashable

from anyio import CapacityLimiter, to_thread
from sqlalchemy.orm import Session

from service.database import after_commit

FRESH_S = 0.05


class Recent[K: Hashable, V]:
    """What `read` raises is not kept, so unknown keys take no memory and a new one works at once."""

    def __init__(self, read: Callable[[K], V]) -> None:
        self._read = read
        self._entries: dict[K, tuple[float, V]] = {}
        self._threads = CapacityLimiter(4)  # its own, or slow calls could hold up every key check

    def get(self, key: K) -> V:
        return (self._fresh(key) or self._refresh(key))[1]

    async def aget(self, key: K) -> V:
        return (self._fresh(key) or await to_thread.run_sync(self._refresh, key, limiter=self._threads))[1]

    def _fresh(self, key: K) -> tuple[float, V] | None:
        entry = self._entries.get(key)
        return entry if entry and time.monotonic() < entry[0] else None

    def _refresh(self, key: K) -> tuple[float, V]:
        expires = time.monotonic() + FRESH_S  # from before the read, which a commit may overtake
        entry = self._entries[key] = expires, self._read(key)
        return entry


def outwait_readers(session: Session) -> None:
    after_commit(session, lambda: time.sleep(FRESH_S))
