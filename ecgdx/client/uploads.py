"""Uploading a folder in batches, so that a break costs one batch and not the whole."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from ecgdx.client.answers import Job
from ecgdx.client.batches import Batch
from ecgdx.client.connection import Connection, Json, route
from ecgdx.client.errors import ApiError, JobFailed
from ecgdx.client.jobs import Jobs, start
from ml.labels.options import Mask

_SENDING_SHARE = 0.5


class Journal:
    """Which job each batch of an unfinished upload became. It holds no key and no file's name."""

    def __init__(self, *upload: object) -> None:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.path = cache / "ecgdx" / "uploads" / hashlib.sha256(repr(upload).encode()).hexdigest()
        self.notes: dict[str, str] = {}
        with suppress(OSError):
            self.notes = dict(re.findall(r"(\S+) (\w+);", self.path.read_text()))

    def note(self, name: str, value: str) -> str:
        self.notes[name] = value
        # Without a journal the upload starts again, and the server passes over what it has.
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                file.write(f"\n{name} {value};")
        return value

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()


class _Watched:
    """A file that tells how much of it has been read."""

    def __init__(self, file: IO[bytes], on_read: Callable[[float], None]) -> None:
        self.file, self.on_read, self.size = file, on_read, file.seek(0, os.SEEK_END)

    def read(self, size: int = -1) -> bytes:
        self.on_read(self.file.tell() / max(self.size, 1))
        return self.file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)


class Upload:
    def __init__(
        self,
        server: Connection,
        dataset: str,
        batches: Sequence[Batch],
        fields: Json,
        on_progress: Callable[[float], None],
    ) -> None:
        self.server, self.dataset, self.batches, self.fields = server, dataset, batches, fields
        self.jobs, self.on_progress = Jobs(server), on_progress
        self.journal = Journal(server.url, dataset, str(batches[0].root.resolve()), sorted(fields.items()))
        self.sizes = [batch.size + 1 for batch in batches]
        self.done, self.total = [0.0] * len(batches), sum(self.sizes)

    def run(self) -> list[Job]:
        """Each batch's import job, once it has ended."""
        *earlier, last = range(len(self.batches))
        started = [self._send(index) for index in earlier]
        ended = [self._wait(index, job) for index, job in enumerate(started)]
        # Annotations are in the last, and bind only to samples that have been imported.
        ended.append(self._wait(last, self._send(last), any(job.result for job in ended)))
        self.journal.discard()
        return ended

    def _send(self, index: int) -> Job:
        batch = self.batches[index]
        digest = batch.digest()
        key = self.journal.notes.get(f"key:{digest}")
        if id := self.journal.notes.get(f"job:{digest}"):
            with suppress(ApiError):
                if (job := self.jobs.get(id)).status not in ("failed", "cancelled"):
                    self._advance(index, _SENDING_SHARE)
                    return job
            key = None
        # Noted first, in case the server takes the batch and this process dies before the answer.
        key = key or self.journal.note(f"key:{digest}", uuid4().hex)
        with batch.packed() as (name, file):
            watched = _Watched(file, lambda sent: self._advance(index, _SENDING_SHARE * sent))
            path = route("/datasets/{}/files", self.dataset)
            job = start(
                self.server, path, key, files={"files": (name, watched)}, data=self._fields_for(batch)
            )
        self.journal.note(f"job:{digest}", job.id)
        return job

    def _fields_for(self, batch: Batch) -> Json:
        """The server refuses a `not_assessed` folder that is not in the batch, though it be in another."""

        def covers(text: str, some: Batch) -> bool:
            mask, prefix = Mask.parse(text), self.fields.get("prefix", "")
            return any(mask.covers(posixpath.join(prefix, path)) for path in some.paths)

        masks = [
            text
            for text in self.fields["not_assessed"]
            if covers(text, batch) or not any(covers(text, other) for other in self.batches)
        ]
        return self.fields | {"not_assessed": masks}

    def _wait(self, index: int, job: Job, may_be_empty: bool = True) -> Job:
        try:
            job = self.jobs.wait(
                job, lambda now: self._advance(index, _SENDING_SHARE + (1 - _SENDING_SHARE) * now.progress)
            )
        except JobFailed as failure:
            # Bad files do not fail an upload, even where they fill a batch.
            if failure.code != "no_recordings" or not may_be_empty:
                raise
            job = failure.job
        self._advance(index, 1)
        return job

    def _advance(self, index: int, share: float) -> None:
        self.done[index] = max(self.done[index], share * self.sizes[index])
        self.on_progress(sum(self.done) / self.total)
