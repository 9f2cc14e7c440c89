"""A request that is sent again with the same `Idempotency-Key` gets the job that it made the first time."""

import hashlib
import hmac
from dataclasses import dataclass
from io import BufferedReader
from typing import IO, Annotated, cast

from fastapi import Header
from sqlalchemy import select
from sqlalchemy.orm import Session

from ml.errors import InputError
from service.backend import Backend
from service.database import lock
from service.jobs.tables import Job

IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="Any text that is new for each job, such as a UUID. A repeat gets the first one's job.",
    ),
]


@dataclass(frozen=True)
class Receipt:
    """Keyed hashes, since either may hold a patient's name."""

    key: str
    request: str


def make_receipt(backend: Backend, key: str | None, author: str, *request: str | IO[bytes]) -> Receipt | None:
    def digest(*parts: str | IO[bytes]) -> str:
        return hmac.new(backend.secret, b"".join(map(_hash, parts)), "sha256").hexdigest()

    return Receipt(digest(author, key), digest(*request)) if key else None


def _hash(part: str | IO[bytes]) -> bytes:
    if isinstance(part, str):
        return hashlib.sha256(part.encode(errors="surrogatepass")).digest()
    digest = hashlib.file_digest(cast(BufferedReader, part), "sha256").digest()
    part.seek(0)
    return digest


def earlier_job(session: Session, receipt: Receipt | None) -> Job | None:
    """In a write transaction, a request with the same key waits until that has ended."""
    if receipt is None:
        return None
    lock(session, receipt.key)
    job = session.scalar(select(Job).filter_by(idempotency_key=receipt.key))
    if job and job.request_digest != receipt.request:
        raise InputError(
            "idempotency_key_reused",
            f"This Idempotency-Key made job {job.id}, from another request. Use a new key for each job.",
        )
    return job
