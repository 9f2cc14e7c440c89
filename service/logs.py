"""The log: a JSON object a line, or plain text on a terminal. Nothing in it quotes what a user sent."""

import json
import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

# Any other library may be reading a patient's file when it speaks, so only the place is logged.
TRUSTED = {"service", "ml", "uvicorn", "celery", "kombu", "alembic"}

_fields: ContextVar[dict[str, object]] = ContextVar("fields")


@contextmanager
def logging_as(**fields: object) -> Iterator[None]:
    """Add these fields to every line of the block. A thread that the block starts does not inherit them."""
    token = _fields.set(log_fields() | fields)
    try:
        yield
    finally:
        _fields.reset(token)


def log_fields() -> dict[str, object]:
    """Those of the innermost `logging_as`. What is added to them lasts until it ends."""
    return _fields.get({})


def safe_traceback(error: BaseException) -> str:
    """Each exception of the chain with its place, and without its message, which may quote a patient."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return "\nwhich led to\n".join(
        "".join(traceback.format_tb(link.__traceback__)) + _kind(link) for link in reversed(chain)
    )


def _kind(error: BaseException) -> str:
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    return f"{name}: errno {error.errno}" if isinstance(error, OSError) and error.errno else name


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        trusted = record.name.partition(".")[0] in TRUSTED
        message = record.getMessage() if trusted else f"Text withheld, from {record.filename}:{record.lineno}"
        moment = datetime.fromtimestamp(record.created, UTC)
        error = record.exc_info and record.exc_info[1]
        if self.as_json:
            line = {
                "time": moment.isoformat(timespec="milliseconds"),
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
                **log_fields(),
            }
            return json.dumps(line | {"traceback": safe_traceback(error)} if error else line)
        ids = "".join(f" {name}={value}" for name, value in log_fields().items() if str(value) not in message)
        text = f"{moment.astimezone():%Y-%m-%d %H:%M:%S} {record.levelname} {message}{ids}"
        return f"{text}\n{safe_traceback(error)}" if error else text


def log_to_stderr() -> None:
    """The service's own events, and only the warnings of libraries."""
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_json=not sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("service").setLevel(logging.INFO)
    logging.captureWarnings(True)
    # The service has already logged each crash, with its request's id.
    logging.getLogger("uvicorn.error").addFilter(lambda record: "in ASGI application" not in str(record.msg))
