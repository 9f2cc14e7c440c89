"""What the server answers. Members that a later server adds are kept, as attributes too."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Role = Literal["diagnose", "train", "rules", "admin"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Verdict = Literal["accepted", "rejected"]


class Answer(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)


class Made(Answer):
    author: str
    created_at: datetime


class Cause(Answer):
    code: str
    detail: str


class Job(Made):
    id: str
    kind: str
    status: Status
    progress: float
    result: dict[str, Any] | None
    error: Cause | None
    waiting: Cause | None = None
    metrics: list[dict[str, Any]]
    dataset: str | None
    spec: dict[str, Any]
    finished_at: datetime | None


class Dataset(Made):
    id: str
    name: str
    task: str
    recordings: int


class Record(Answer):
    name: str
    digest: str
    measurements: dict[str, float | None]
    warnings: list[str]
    refusal: dict[str, str] | None


class LabelSet(Made):
    id: str
    name: str
    vocabulary: str
    labels: list[str]
    records: int


class NewLabelSet(LabelSet):
    report: dict[str, Any]


class Corrected(LabelSet):
    corrected: int


class AuditEntry(Answer):
    rank: int
    record: str
    score: float
    given: list[str]
    suggested: list[str]
    reason: str
    verdict: Verdict | None


class Series(Answer):
    name: str
    active_version: int
    latest_version: int


class Version(Made):
    name: str
    version: int
    reference: str
    note: str


class Model(Version):
    task: str
    card: dict[str, Any]


class RuleSet(Version):
    text: str
    active_version: int


class SavedRuleSet(RuleSet):
    remarks: list[dict[str, Any]]


class Activation(Made):
    version: int
    previous_version: int | None
    note: str


class Defaults(Answer):
    task: str
    model: str | None
    rule_set: str | None


class Caller(Answer):
    id: str
    name: str
    roles: list[Role]
    expires_at: datetime | None


class Key(Caller, Made):
    revoked_at: datetime | None


class IssuedKey(Key):
    key: str


class Event(Made):
    action: str
    subject: str


class LogLine(Answer):
    created_at: datetime
    level: str
    message: str


class Worker(Answer):
    id: str
    host: str
    queues: list[str]
    job: str | None
