"""How much one API process takes on. What is past a limit is refused at once, and never queued."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fastapi import Request
from starlette.types import Message

from service.errors import RequestTimeout, TooLarge, TooMany, Unavailable
from service.settings import Settings

MIB = 2**20
MEMORY_MIB = 512
"""For the bodies being read or worked on. The first MiB of each is free, so small calls always pass."""
BODY_PAUSE_S = 60
SHORT_FIELDS = 16 * 2**10
"""Bytes of a form's text field, where the call's own limit is too large to bound them in memory."""


class Admission:
    """Used only on the event loop, so it needs no lock."""

    def __init__(self, settings: Settings) -> None:
        self.rate, self.capacity = settings.max_requests_per_s, settings.max_requests_in_flight
        self.in_flight = 0
        self._in_flight_by_key: Counter[str] = Counter()
        self._buckets: dict[str, tuple[float, float]] = {}
        self._held_bytes = 0

    @contextmanager
    def admitted(self, request: Request, key: str, body_mib: int) -> Iterator[Request]:
        """A place for the request while the block lasts, and the request with its body limited."""
        self._take_turn(key)
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            if size > MIB and body_mib <= MEMORY_MIB:  # a call that takes more streams to the disk
                self._held_bytes += size - held
                held = size
                if self._held_bytes > MEMORY_MIB * MIB:
                    raise Unavailable("overloaded", "The service is busy with other large files. Try again.")

        self.in_flight += 1
        self._in_flight_by_key[key] += 1
        try:
            yield limited(request, body_mib, hold)
        finally:
            self.in_flight -= 1
            self._in_flight_by_key[key] -= 1
            self._held_bytes -= held

    def _take_turn(self, key: str) -> None:
        # One key gets half of the places, so that an admin can still get in to revoke it.
        if self._in_flight_by_key[key] >= self.capacity // 2:
            raise TooMany(
                "too_many_requests", f"A key may have {self.capacity // 2} requests open. Send fewer at once."
            )
        if self.in_flight >= self.capacity:
            raise Unavailable("overloaded", "The service has all the requests that it can take. Try again.")
        moment = time.monotonic()
        tokens, filled = self._buckets.get(key, (self.rate, moment))
        tokens = min(tokens + (moment - filled) * self.rate, self.rate)
        if tokens < 1:
            raise TooMany("too_many_requests", f"A key may send {self.rate} requests a second. Slow down.")
        self._buckets[key] = tokens - 1, moment


def limited(request: Request, body_mib: int, on_size: Callable[[int], None] = lambda size: None) -> Request:
    """The request, whose body is refused as soon as it is too large or stops arriving."""
    # FastAPI's own limit answers in plain text, whatever the exception handlers say.
    received = 0

    def check(size: int) -> None:
        if size > body_mib * MIB:
            raise TooLarge("body_too_large", f"The request is over this call's limit of {body_mib} MiB.")

    async def receive() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(BODY_PAUSE_S):
                message = await request.receive()
        except TimeoutError:
            raise RequestTimeout(
                "body_timeout", f"No more of the body came for {BODY_PAUSE_S} s. Send the request again."
            ) from None
        received += len(message.get("body", b""))
        check(received)
        on_size(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)
