"""Files as readers see them: a mapping from relative path to content, with no way out of it."""

# pathlib takes longer to name a recording's files than to read them.
# ruff: noqa: PTH113, PTH117, PTH118, PTH123, PTH202

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ml.errors import InputError
from ml.tasks import TASKS, Hints, Sample, Task, get_task

MAX_FILE_BYTES = 512 * 2**20


class FolderFiles(Mapping[str, bytes]):
    """The files under a folder, read when asked for. A name or a link that leads outside it is absent.

    With `follow_links`, links lead where they like: right for a user's own files, wrong on a server.
    """

    def __init__(self, root: Path, follow_links: bool = False) -> None:
        self.root = root.resolve()
        self.follow_links = follow_links
        self._prefix = os.path.join(self.root, "")

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._locate(name) is not None

    def __getitem__(self, name: str) -> bytes:
        if (path := self._locate(name)) is None:
            raise KeyError(name)
        try:
            if os.path.getsize(path) > MAX_FILE_BYTES:
                raise InputError(
                    "file_too_large", f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB."
                )
            with open(path, "rb", buffering=0) as file:
                return file.readall()
        except OSError as error:
            raise InputError("unreadable_file", f"The file cannot be opened: {error.strerror}.") from None

    def __iter__(self) -> Iterator[str]:
        start = len(self._prefix)
        names = (path.as_posix()[start:] for path in self.root.rglob("*"))
        return (name for name in sorted(names) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _locate(self, name: str) -> str | None:
        if os.path.isabs(name) or ".." in name.replace(os.sep, "/").split("/"):
            return None
        if not os.path.isfile(path := self._prefix + name):
            return None
        return path if self.follow_links or os.path.realpath(path).startswith(self._prefix) else None


def read_path[S: Sample](task: Task[S], path: Path, hints: Hints) -> S:
    """Read one of the user's own files, with whatever it needs from its folder."""
    if not path.is_file():
        cause = f"The folder {path} holds no {task.takes}." if path.is_dir() else f"There is no file {path}."
        raise InputError("file_not_found", cause)
    return _read(task, path.name, FolderFiles(path.parent, follow_links=True), hints)


def read_one[S: Sample](task: Task[S], files: Mapping[str, bytes], hints: Hints) -> S:
    """Read the one sample that these files make up."""
    # A lone file is handed to the reader whatever its name, since the reader can say what is wrong with it.
    names = task.find(files) or list(files)
    if len(names) != 1:
        _refuse_if_foreign(task, [] if task.find(files) else names, files)
        raise InputError(
            "not_one_recording",
            f"Send the files of exactly one recording; these make {len(task.find(files))}. "
            "A WFDB recording is its .hea with its signal file. For many recordings, create a dataset.",
        )
    return _read(task, names[0], files, hints)


def foreign_task(task: Task[Any], names: Sequence[str], files: Mapping[str, bytes]) -> Task[Any] | None:
    """A task for another kind of input, if it recognises one of these files and this task does not."""
    others = [other for other in map(get_task, TASKS) if other.takes != task.takes]
    for name in names:
        with suppress(InputError, KeyError):
            content = files[name]
            for other in others:
                if other.recognises(name, content) and not task.recognises(name, content):
                    return other
    return None


def _read[S: Sample](task: Task[S], name: str, files: Mapping[str, bytes], hints: Hints) -> S:
    try:
        return task.read(name, files, hints)
    except InputError:
        _refuse_if_foreign(task, [name], files)
        raise


def _refuse_if_foreign(task: Task[Any], names: Sequence[str], files: Mapping[str, bytes]) -> None:
    if other := foreign_task(task, names, files):
        raise InputError(
            "wrong_task",
            f"This file needs a model for {other.takes}, and was given to one for {task.takes}.",
            {"task": other.name},
        ) from None
