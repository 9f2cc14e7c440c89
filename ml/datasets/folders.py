"""Walking a folder of recordings."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ml.datasets.archives import is_clutter
from ml.errors import InputError, Notice
from ml.files import FolderFiles
from ml.tasks import Task


class Siblings(FolderFiles):
    """The files of one subfolder, by their paths from the root. One that cannot be read is absent."""

    def __init__(self, root: Path, follow_links: bool, paths: Sequence[str]) -> None:
        super().__init__(root, follow_links)
        self.paths = paths

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __getitem__(self, name: str) -> bytes:
        try:
            return super().__getitem__(name)
        except InputError:
            raise KeyError(name) from None


def walk(root: Path, follow_links: bool, refused: list[tuple[str, Notice]]) -> Iterator[Siblings]:
    """Each subfolder once. What cannot be entered is added to `refused`, not passed over."""
    root, visited, pending = root.resolve(), set(), [""]
    while pending:
        folder = pending.pop()
        if (real := os.path.realpath(root / folder)) in visited:
            continue
        visited.add(real)
        paths = []
        for entry in _entries(root, folder, refused):
            path = folder + entry.name
            if path != (printable := path.encode(errors="replace").decode()):
                refused.append((printable, Notice("unreadable_name", "The name is not UTF-8. Rename it.")))
            elif entry.is_symlink() and not _may_follow(root, entry.path, follow_links):
                refused.append((path, Notice("link", "This link is broken, or leads outside the folder.")))
            elif entry.is_dir():
                # Links come last, so that a folder is named by its own path if it has one here.
                pending.insert(0 if entry.is_symlink() else len(pending), f"{path}/")
            elif entry.is_file():
                paths.append(path)
        yield Siblings(root, follow_links, paths)


def find_paths(task: Task[Any], paths: Sequence[Path]) -> tuple[list[Path], list[tuple[Path, Notice]]]:
    """The samples in the user's own files and folders, and what cannot be entered there.

    A signal file given beside its header is not a sample by itself.
    """
    stems = {Path(name).with_suffix("") for name in task.find([path.as_posix() for path in paths])}
    found, unreadable = [], []
    for path in paths:
        if path.is_dir():
            refused: list[tuple[str, Notice]] = []
            names = sorted(name for siblings in walk(path, True, refused) for name in task.find(siblings))
            unreadable += [(path / name, notice) for name, notice in refused]
            # An empty folder is passed on, to be refused by name.
            found += [path / name for name in names] if names or refused else [path]
        elif task.find([path.as_posix()]) or path.with_suffix("") not in stems:
            found.append(path)
    return found, unreadable


def _entries(root: Path, folder: str, refused: list[tuple[str, Notice]]) -> list[os.DirEntry[str]]:
    try:
        entries = [entry for entry in os.scandir(root / folder) if not is_clutter(entry.name)]
    except OSError as error:
        refused.append((folder, Notice("unreadable_file", f"The folder cannot be opened: {error.strerror}.")))
        return []
    return sorted(entries, key=lambda entry: entry.name)


def _may_follow(root: Path, link: str, anywhere: bool) -> bool:
    target = Path(os.path.realpath(link))
    return os.access(target, os.F_OK) and (anywhere or target.is_relative_to(root))
