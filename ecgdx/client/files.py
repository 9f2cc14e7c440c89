"""The caller's own files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecgdx.client.connection import StrPath
from ml.errors import InputError


@contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError("file_not_found", f"There is no file {error.filename}.") from None
    except OSError as error:
        raise InputError("unreadable_file", f"{error.filename or 'A file'}: {error.strerror}.") from None


def read_bytes(path: StrPath) -> bytes:
    with readable():
        return Path(path).read_bytes()
