"""Dividing a folder into parts that the server can import one by one."""

import hashlib
import posixpath
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from ml.datasets.archives import is_archive, is_clutter
from ml.datasets.folders import walk
from ml.errors import InputError, Notice
from ml.tables import decode_text
from ml.tasks import Task

_MOST_SAMPLES = 5000
_MOST_HEADER_BYTES = 2**20


@dataclass(frozen=True)
class Batch:
    root: Path
    paths: Sequence[str]

    @property
    def size(self) -> int:
        return sum((self.root / path).stat().st_size for path in self.paths)

    @property
    def is_archive(self) -> bool:
        return len(self.paths) == 1 and is_archive(self.paths[0])

    def digest(self) -> str:
        """It changes when a file does."""
        stamps = [
            (path, (stat := (self.root / path).stat()).st_size, stat.st_mtime_ns) for path in self.paths
        ]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()

    @contextmanager
    def packed(self) -> Iterator[tuple[str, IO[bytes]]]:
        """One archive and its name. The same files give the same bytes, as an Idempotency-Key requires."""
        if self.is_archive:
            with (self.root / self.paths[0]).open("rb") as file:
                yield self.paths[0], file
            return
        with TemporaryFile() as file:
            with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                for path in self.paths:
                    archive.write(self.root / path, path)
            yield "batch.zip", file


def divide(source: Path, task: Task[Any], batch_bytes: int) -> list[Batch]:
    """An archive goes whole. Annotations and other files go last, when their samples have all arrived."""
    if source.is_file():
        return [Batch(source.parent, list(files_of(source)))]
    if not source.is_dir():
        raise InputError("file_not_found", f"There is no file or folder {source}.")
    entries = sorted(entry for entry in source.iterdir() if not is_clutter(entry.name))
    if entries and all(is_archive(entry.name) and entry.is_file() for entry in entries):
        return [Batch(source, [entry.name]) for entry in entries]

    unreadable: list[tuple[str, Notice]] = []
    groups: list[list[str]] = []
    others: dict[str, None] = {}
    for siblings in walk(source, True, unreadable):
        others |= dict.fromkeys(siblings)
        by_stem = _by_stem(siblings)
        groups += [list(_with_companions(source, path, by_stem)) for path in task.find(siblings)]
    if unreadable:
        raise InputError(unreadable[0][1].code, f"{source / unreadable[0][0]}: {unreadable[0][1].message}")
    if not others:
        raise InputError("no_recordings", f"The folder {source} is empty.")

    parts: list[dict[str, None]] = [{}]
    size = samples = 0
    for group in sorted(groups):
        if (size >= batch_bytes or samples >= _MOST_SAMPLES) and group[0] not in parts[-1]:
            parts.append({})
            size = samples = 0
        parts[-1] |= dict.fromkeys(group)
        size, samples = size + Batch(source, group).size, samples + 1
        for path in group:
            others.pop(path, None)
    parts[-1] |= others
    return [Batch(source, list(part)) for part in parts]


def files_of(path: Path) -> Iterable[str]:
    """The names of the files that make one recording: this one, and for a WFDB header those that it needs."""
    if path.suffix.lower() != ".hea":
        return [path.name]
    named = _named_in(path)
    if named and all(_is_wfdb(name) and path.with_name(name).is_file() for name in named):
        return [path.name, *named]  # without listing a folder that may hold a hundred thousand
    # Not every file of its stem: a note or a scan beside the recording is not for the server.
    signals = (entry.name for entry in path.parent.iterdir() if _is_wfdb(entry.name))
    return _with_companions(path.parent, path.name, _by_stem(signals))


def _is_wfdb(name: str) -> bool:
    return name.lower().endswith((".hea", ".dat", ".mat"))


def _named_in(header: Path) -> set[str]:
    """A header's signal files or segments, which start each of its lines after the first."""
    with header.open("rb") as file:
        lines = map(str.split, decode_text(file.read(_MOST_HEADER_BYTES)).splitlines())
    names = [words[0] for words in lines if words and not words[0].startswith("#")][1:]
    return {posixpath.basename(name.replace("\\", "/")) for name in names}


def _by_stem(paths: Iterable[str]) -> Mapping[str, list[str]]:
    by_stem = defaultdict(list)
    for path in paths:
        by_stem[_stem(path)].append(path)
    return by_stem


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()


def _with_companions(root: Path, first: str, by_stem: Mapping[str, list[str]]) -> dict[str, None]:
    """The files of the same stem, and those that a header among them names."""
    found, pending = {first: None}, [first]
    while pending:
        path = pending.pop()
        stems = [_stem(path)]
        if path.lower().endswith(".hea"):
            with suppress(InputError):  # The server says what is wrong with it.
                stems += map(_stem, sorted(_named_in(root / path)))
        new = dict.fromkeys(other for stem in stems for other in by_stem.get(stem, ()) if other not in found)
        found |= new
        pending += new
    return found
