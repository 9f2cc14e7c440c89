"""An upload's files, in one temporary file.

Starlette holds each file of under 1 MB in memory, and a descriptor for each larger one. Thousands of
recordings in one request would exhaust either.
"""

import io
from collections.abc import Callable, Coroutine
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, cast

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser

from service.routing import GuardedRoute


class _Stretch(io.RawIOBase):
    """One file of the spool. The files are written one after another."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.spool, self.start, self.size, self.position = spool, 0, 0, 0

    def write(self, data: Any) -> int:
        self.start = self.spool.seek(0, io.SEEK_END) - self.size
        self.size += self.spool.write(data)
        return len(data)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.spool.seek(self.start + self.position)
        data = self.spool.read(max(min(len(buffer), self.size - self.position), 0))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position


class _Parser(MultiPartParser):
    spool: IO[bytes]

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        if upload := self._current_part.file:
            upload.file.close()
            upload.file = cast(BinaryIO, _Stretch(self.spool))


class _SpoolingRequest(Request):
    spool: IO[bytes]

    async def form(self, **limits: Any) -> FormData:  # type: ignore[override]
        if not self.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            return await super().form(**limits)
        parser = _Parser(self.headers, self.stream(), **limits)
        parser.spool = self.spool
        try:
            return await parser.parse()
        except MultiPartException as error:
            raise HTTPException(400, error.message) from None


class _Spooling(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def spooled(request: Request) -> Response:
            spooling = _SpoolingRequest(request.scope, request.receive)
            with TemporaryFile() as spooling.spool:
                return await handle(spooling)

        return spooled


class UploadRoute(GuardedRoute, _Spooling):
    """The key is checked first, and the body's limit applies."""
