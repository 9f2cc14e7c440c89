from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey, Integer, String
from sqlalchemy.orm import Mapped, mapped_column

from service.database import Base, Json, now

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Level = Literal["info", "warning", "error"]
UNFINISHED = ("queued", "running")


class Job(Base):
    __tablename__ = "jobs"

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    queue: Mapped[str]
    extra: Mapped[str | None]
    """What a worker must have installed to take it."""
    dataset: Mapped[str | None] = mapped_column(index=True)
    """Not a foreign key: a job's record outlives its dataset."""
    parent: Mapped[str | None] = mapped_column(index=True)
    """The job that this one is a part of. While it waits for its parts, it is running but has no claim."""
    spec: Mapped[Json]
    """What to do, with every name resolved to a version when the job was submitted."""
    author: Mapped[str]
    status: Mapped[Status] = mapped_column(String, default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    metrics: Mapped[list[Json]] = mapped_column(default=list)
    result: Mapped[Json | None]
    error: Mapped[Json | None]
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    attempts: Mapped[int] = mapped_column(default=0)
    crashes: Mapped[int] = mapped_column(default=0)
    outages: Mapped[int] = mapped_column(default=0)
    """Both count the attempts that broke off since the last finished epoch, so a long run outlives many."""
    setback: Mapped[str | None]
    """Why the last attempt broke off, until the next one starts."""
    not_before: Mapped[datetime | None]
    worker: Mapped[str | None] = mapped_column(index=True)
    """The worker that is running it."""
    idempotency_key: Mapped[str | None] = mapped_column(unique=True)
    request_digest: Mapped[str | None]
    claim: Mapped[str | None]
    """Names the one attempt that may write and, once the job has succeeded, the attempt that did."""
    cleaned: Mapped[bool] = mapped_column(default=False, index=True)
    """Whether the job has ended and its leftover files are gone."""
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    heartbeat_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class LogLine(Base):
    __tablename__ = "job_logs"

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    job: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    level: Mapped[Level] = mapped_column(String)
    message: Mapped[str]


class Staging(Base):
    """An upload that is being stored for a job to be."""

    __tablename__ = "stagings"

    job: Mapped[str] = mapped_column(primary_key=True)
    heartbeat_at: Mapped[datetime] = mapped_column(default=now)


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    pid: Mapped[int]
    queues: Mapped[list[str]]
    extras: Mapped[list[str]]
    started_at: Mapped[datetime]
    expires_at: Mapped[datetime]
