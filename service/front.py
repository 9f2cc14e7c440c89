"""The one layer around the app: it gives each request an id, a line in the log and a place in the metrics."""

import logging
import re
import time
from random import getrandbits

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.logs import log_fields, logging_as
from service.metrics import Metrics

# A proxy's id is kept if it is hexadecimal or a UUID. Free text could be a patient's.
PROXY_ID = re.compile(rb"[0-9a-fA-F-]{32,36}")
POLLED = ("/health/", "/metrics")
NO_SNIFF = (b"x-content-type-options", b"nosniff")
NO_STORE = (b"cache-control", b"no-store")

logger = logging.getLogger("service.requests")


class Front:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "client" not in scope:  # the latter is the warm-up
            return await self.app(scope, receive, send)
        started, id, status = time.perf_counter(), _request_id(scope), 500

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", id), NO_SNIFF]
                if _route(scope).startswith("/v1/"):
                    message["headers"].append(NO_STORE)
            await send(message)

        with logging_as(request=id.decode()):
            try:
                await self.app(scope, receive, answer)
            finally:
                self._record(scope["method"], _route(scope), status, time.perf_counter() - started)

    def _record(self, method: str, route: str, status: int, duration_s: float) -> None:
        fields = log_fields()
        self.metrics.count(method, route, status, str(fields.get("code", "")), duration_s)
        if status != 200 or not route.startswith(POLLED):
            fields.update(method=method, route=route, status=status, duration_ms=round(1000 * duration_s, 1))
            logger.info("%s %s %d", method, route, status)


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == b"x-request-id" and PROXY_ID.fullmatch(value):
            return bytes(value)
    return b"%032x" % getrandbits(128)


def _route(scope: Scope) -> str:
    """The pattern that matched. The path itself, like the query, may hold a patient's name."""
    return getattr(scope.get("route"), "path", "other")
