"""Keyed hashes in the place of those files' and folders' names that say who the patient is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from ml.datasets.clues import looks_personal, patient_words, words
from ml.datasets.identity import keyed, plain_number
from ml.datasets.names import stem

MAX_DEPTH = 12
"""How many of an id's last folders count."""
_LOOSE = len("anon-") + 12
PSEUDONYM = re.compile(r"anon-[0-9a-f]{16}")


def pseudonym(key: bytes, name: str) -> str:
    """All but its last four digits are the same for `00123` and `123.0`, and in any letter case."""
    name = unicodedata.normalize("NFC", name)
    loose = plain_number(name.casefold())
    return f"anon-{keyed(key, f'file {loose}')[:12]}{keyed(key, f'file {name}')[:4]}"


def concealer(key: bytes, folder: Path, paths: Iterable[str]) -> Callable[[str], str]:
    """How to store the paths of one import. A word that gives away one file's patient is hidden in all."""
    telling: set[str] = set()
    for path in paths:
        if inside := patient_words(folder / path):
            telling |= inside & words(stem(path))

    @lru_cache(maxsize=1024)
    def conceal(name: str) -> str:
        personal = looks_personal(name) or (telling and not telling.isdisjoint(words(name)))
        return pseudonym(key, name) if personal else name

    return lambda path: _each_name(path, conceal)


class Respeller:
    """From ids as a user knows them to ids with the pseudonyms that these records have."""

    def __init__(self, key: bytes, records: Iterable[str]) -> None:
        self._key, self._records = key, set(records)
        self._stored: defaultdict[str, set[str]] = defaultdict(set)
        for name in PSEUDONYM.findall("/".join(self._records)):
            self._stored[name[:_LOOSE]].add(name)

    def __call__(self, ids: Sequence[str]) -> Sequence[str]:
        return list(map(self._respell, ids)) if self._stored else ids

    def _respell(self, id: str) -> str:
        if stem(id) in self._records:
            return id
        names = id.replace("\\", "/").split("/")[-MAX_DEPTH:]
        as_if_bare = "/".join(map(self._as_stored, names))  # `doe.jane` has no extension
        return _each_name(as_if_bare, self._as_stored)

    def _as_stored(self, name: str) -> str:
        exact = pseudonym(self._key, name)
        alike = self._stored.get(exact[:_LOOSE], set())
        return next(iter(alike)) if len(alike) == 1 else exact if exact in alike else name


def _each_name(path: str, change: Callable[[str], str]) -> str:
    """The extension stays, unless it may be the end of a name such as `Jane.Doe`."""
    bare = stem(path)
    extension = path[len(bare) :]
    if extension[1:].istitle():
        bare, extension = path, ""
    return "/".join(map(change, bare.split("/"))) + extension
