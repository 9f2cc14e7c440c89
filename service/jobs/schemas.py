from datetime import datetime
from typing import Any

from pydantic import ConfigDict, Field

from service.jobs.tables import Level, Status
from service.schemas import View


class JobError(View):
    model_config = ConfigDict(extra="allow")

    code: str
    detail: str


class JobView(View):
    id: str
    kind: str
    status: Status
    progress: float = Field(description="From 0 to 1.")
    result: dict[str, Any] | None
    error: JobError | None
    waiting: JobError | None = Field(None, description="Why it cannot start: `no_worker` or `retrying`.")
    metrics: list[dict[str, Any]] = Field(description="One entry for each finished epoch.")
    dataset: str | None
    parent: str | None = Field(description="The experiment, audit or prediction that this job is a part of.")
    spec: dict[str, Any]
    queue: str
    author: str
    attempts: int
    cancel_requested: bool
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class LogLineView(View):
    created_at: datetime
    level: Level
    message: str


class WorkerView(View):
    id: str
    host: str
    pid: int
    queues: list[str]
    extras: list[str] = Field(description="Which of `train` and `images` it has installed.")
    started_at: datetime
    job: str | None = Field(None, description="The job that it is running.")
