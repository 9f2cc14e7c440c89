"""Submitting jobs, waiting on them and fetching what they made."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from ecgdx.client.answers import AuditEntry, Corrected, Job, LogLine, Status, Verdict, Worker
from ecgdx.client.connection import Connection, StrPath, given, route
from ecgdx.client.errors import JobFailed

Kind = Literal["train", "predict", "evaluate", "compare", "experiment", "audit"]

_FIRST_POLL_S, _LONGEST_POLL_S = 0.05, 2


@dataclass(frozen=True)
class Jobs:
    _server: Connection

    def submit(self, kind: Kind, dataset: str, **fields: Any) -> Job:
        """`fields` are those of POST /v1/jobs. However often the request is repeated, it makes one job."""
        body = given(kind=kind, dataset=dataset, **fields)
        return start(self._server, route("/jobs"), uuid4().hex, json=body)

    def train(
        self,
        dataset: str,
        name: str,
        *,
        label_set: str | None = None,
        method: str | None = None,
        options: Mapping[str, float] | None = None,
        rule_set: str | None = None,
        init: str | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        **fields: Any,
    ) -> Job:
        fields |= {"label_set": label_set, "method": method, "options": options and dict(options)}
        return self.submit(
            "train", dataset, name=name, rule_set=rule_set, init=init, epochs=epochs, seed=seed, **fields
        )

    def get(self, id: str) -> Job:
        return Job.model_validate(self._server.get(route("/jobs/{}", id)))

    def list(
        self, status: Status | None = None, kind: str | None = None, dataset: str | None = None
    ) -> Iterator[Job]:
        return self._server.items(Job, route("/jobs"), status=status, kind=kind, dataset=dataset)

    def wait(
        self, job: Job | str, on_progress: Callable[[Job], None] | None = None, timeout_s: float | None = None
    ) -> Job:
        """The job once it has succeeded. Raises JobFailed, or TimeoutError, which leaves it running."""
        id = job if isinstance(job, str) else job.id
        began, poll_s = time.monotonic(), _FIRST_POLL_S
        while True:
            job = self.get(id)
            if on_progress:
                on_progress(job)
            if job.status == "succeeded":
                return job
            if job.status in ("failed", "cancelled"):
                code, detail = (job.error.code, job.error.detail) if job.error else ("cancelled", "")
                failure = JobFailed(code, f"The {job.kind} job {id} ended as {job.status}. {detail}".strip())
                failure.job = job
                raise failure
            left_s = poll_s if timeout_s is None else began + timeout_s - time.monotonic()
            if left_s <= 0:
                raise TimeoutError(f"The job {id} is still {job.status} after {timeout_s:g} s.")
            time.sleep(min(poll_s, left_s))
            poll_s = min(1.3 * poll_s, _LONGEST_POLL_S)

    def cancel(self, id: str) -> Job:
        return self._server.change(Job, "POST", route("/jobs/{}/cancel", id))

    def logs(self, id: str) -> Iterator[LogLine]:
        return self._server.items(LogLine, route("/jobs/{}/logs", id))

    def workers(self) -> Iterator[Worker]:
        return self._server.items(Worker, route("/workers"))

    def download_results(self, id: str, to: StrPath, format: Literal["jsonl", "csv"] = "jsonl") -> Path:
        """A `predict` job's diagnoses."""
        return self._server.download(route("/jobs/{}/results", id), to, format=format)

    def download_experiment_file(self, id: str, name: str, to: StrPath) -> Path:
        return self._server.download(route("/experiments/{}/{}", id, name), to)


@dataclass(frozen=True)
class Audits:
    """Each `id` is that of an `audit` job that has succeeded."""

    _server: Connection

    def entries(self, id: str, show: Verdict | Literal["all", "undecided"] = "all") -> Iterator[AuditEntry]:
        return self._server.items(AuditEntry, route("/audits/{}/entries", id), show=show)

    def judge(self, id: str, rank: int, verdict: Verdict | None) -> None:
        self._server.send("PUT", route("/audits/{}/verdicts/{}", id, rank), True, json={"verdict": verdict})

    def accept(
        self,
        id: str,
        name: str,
        records: Sequence[str] | Literal["all", "accepted"] | None = None,
        top: int | None = None,
    ) -> Corrected:
        """A new label set, with the corrections of these records or of the first `top` entries."""
        path = route("/audits/{}/accept", id)
        return self._server.change(Corrected, "POST", path, name=name, records=records, top=top)

    def export(self, id: str, to: StrPath) -> Path:
        return self._server.download(route("/audits/{}/export", id), to)


def start(server: Connection, path: str, key: str, **request: Any) -> Job:
    """A request that makes a job. The server answers a repeat of its key with the same job."""
    return Job.model_validate(
        server.send("POST", path, True, headers={"Idempotency-Key": key}, **request).json()
    )
