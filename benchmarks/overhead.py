"""What the key check, the limits, the log line and the metrics add to a request.

    python -m benchmarks.overhead 2>/tmp/overhead.log

An empty route is called in this process, with all of them and with none. The log goes to standard error.
"""

import asyncio
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Request, Response

from service.app import create_app
from service.auth.operations import issue_key
from service.auth.schemas import NewKey
from service.backend import Backend
from service.logs import log_to_stderr
from service.routing import allow, api_router
from service.settings import Settings
from service.startup import prepare

CALLS = 1000
TURNS = 7


async def empty(request: Request) -> Response:
    await request.body()
    return Response()


def app_with(backend, router, **options):
    router.add_api_route("", empty, methods=["POST"], **options)
    app = create_app(backend)
    app.router.routes.clear()
    app.include_router(router)
    return app


async def cpu_us(app, key):
    async def receive():
        return {"type": "http.request", "body": b"{}"}

    async def send(message):
        assert message.get("status", 200) == 200

    headers = [(b"authorization", f"Bearer {key}".encode()), (b"content-length", b"2")]
    scope = {"type": "http", "method": "POST", "path": "/v1/empty", "query_string": b"", "client": None}
    start = time.process_time()
    for _ in range(CALLS):
        await app({**scope, "headers": headers}, receive, send)
    return (time.process_time() - start) / CALLS * 1e6


async def main():
    log_to_stderr()
    with (
        TemporaryDirectory() as folder,
        closing(Backend(Settings(data_dir=Path(folder), max_requests_per_s=10**6))) as backend,
    ):
        prepare(backend)
        with backend.database.write() as session:
            key = issue_key(session, NewKey(name="ward", roles=["diagnose"]), "benchmark").key
        guarded = app_with(backend, api_router("/empty", "empty"), openapi_extra=allow("diagnose"))
        bare = app_with(backend, APIRouter(prefix="/v1/empty"))
        bare.middleware_stack = bare.build_middleware_stack().app
        turns = [[await cpu_us(app, key) for app in (guarded, bare)] for _ in range(TURNS)]
    with_us, without_us = map(median, zip(*turns, strict=True))
    print(f"They add {with_us - without_us:.0f} µs of CPU to the {without_us:.0f} µs of an empty request")


if __name__ == "__main__":
    asyncio.run(main())
