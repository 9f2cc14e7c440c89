"""What a job's handler is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy.orm import Session

from service.backend import Backend
from service.database import Json

Finish = Callable[[Session], Json]
"""A handler's only write to the database: it stores what the job made, and returns the job's `result`.

It runs in the transaction that marks the job as succeeded, and only if the worker still holds its claim.
"""


@dataclass(frozen=True)
class Delegation:
    """In place of a Finish: queue these parts, free the worker, and call the handler again when they succeed.

    Each part's spec is its parent's, with `parent` and `part` added. The parent's has `parts`, their total.
    """

    kind: str
    parts: Sequence[object]


class Interrupted(BaseException):
    """The job was cancelled, the claim was lost or the worker is stopping. No handler may catch it."""


@dataclass
class JobContext:
    backend: Backend
    id: str
    spec: Json
    author: str
    scratch: str
    """The key of the files that last as long as the job, over all its attempts."""
    output: str
    """The key under which to store what should be kept. Deleted unless this attempt succeeds."""
    workdir: Path
    """An empty local folder, removed when the handler returns."""
    metrics: list[Json]
    fraction: float = 0.0
    interrupted: bool = False
    unlogged: list[str] = field(default_factory=list)

    def log(self, message: str) -> None:
        """A line for the job's log, which the next heartbeat stores. It must name no patient."""
        self.unlogged.append(message)

    def progress(self, fraction: float) -> None:
        """Cheap, and the only place where a job can be stopped: call it often."""
        if self.interrupted:
            raise Interrupted
        self.fraction = max(self.fraction, min(float(fraction), 1.0))


Handler = Callable[[JobContext], Finish | Delegation]
