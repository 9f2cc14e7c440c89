"""Records' names, and which record an id in a table stands for."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum

_EXTENSION = re.compile(r"(?<=[^/])\.[A-Za-z][A-Za-z0-9]{1,4}$")
_LEADING_ZEROS = re.compile(r"(?<![^/])0+(?=\d+$)")
_DECIMAL_ZEROS = re.compile(r"(?<=\d)[.,]0+$")
_RESOLUTION = re.compile(r"(?<=\d)_[lh]r$")


class Miss(Enum):
    NO_MATCH = "no recording matches"
    AMBIGUOUS = "several recordings match, or another row fits this one as well"


def stem(path: str) -> str:
    """Without the extension. The last number of a dotted identifier is not one."""
    return _EXTENSION.sub("", path) if "." in path else path


def record_names(paths: Sequence[str]) -> list[str]:
    """Each path without its extension, unless that is all that tells it from another."""
    counts = Counter(map(stem, paths))
    return [stem(path) if counts[stem(path)] == 1 else path for path in paths]


def _plain(path: str) -> str:
    parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return "/".join([part for part in parts if part not in ("", ".")])


def _endings(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = path.split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _without_zeros(path: str) -> str:
    return _LEADING_ZEROS.sub("", path)


def _form(name: str, level: int) -> str | None:
    """From the strictest reading to the loosest. The last finds PTB-XL's 00123_lr by its number."""
    plain = _plain(name)
    if level < 2:
        return _without_zeros(stem(plain)) if level else plain
    return _without_zeros(plain[:-3]) if _RESOLUTION.search(plain) else None


class NameIndex:
    """Matches ids such as `00123`, `123.0` or `C:\\ecg\\123.hea` where only one record can be meant."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._indexes: dict[int, dict[str, str | Miss]] = {}

    def match(self, cells: Sequence[str]) -> list[str | Miss]:
        """Each cell's record. Of different ids that lead to one record, only the closest gets it."""
        found = {cell: self._find(cell) for cell in set(cells)}
        shared = {name for name, count in Counter(name for name, _, _ in found.values()).items() if count > 1}
        claims: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for name, identity, distance in found.values():
            if isinstance(name, str) and name in shared:
                claims[name][identity] = min(distance, claims[name].get(identity, distance))
        results: dict[str, str | Miss] = {}
        for cell, (name, identity, _) in found.items():
            rivals = claims.get(name) if isinstance(name, str) else None
            contested = rivals and any(
                other != identity and distance <= rivals[identity] for other, distance in rivals.items()
            )
            results[cell] = Miss.AMBIGUOUS if contested else name
        return [results[cell] for cell in cells]

    def _index(self, level: int) -> dict[str, str | Miss]:
        """Built when an id first needs it. Most tables need only the strictest, or none."""
        if level not in self._indexes:
            index = self._indexes[level] = {}
            for name in self._exact:
                for ending in _endings(form) if (form := _form(name, level)) is not None else ():
                    index[ending] = Miss.AMBIGUOUS if ending in index else name
        return self._indexes[level]

    def _find(self, cell: str) -> tuple[str | Miss, str, int]:
        """The record, the id in a form that its other spellings share, and how loose the match was."""
        plain = _plain(cell)
        bare = _DECIMAL_ZEROS.sub("", stem(plain))
        if cell in self._exact:
            return cell, bare, 0
        if name := self._index(0).get(plain):
            return name, bare, 0
        number = _without_zeros(bare)
        readings = [(0, plain), (0, bare), (1, number), (2, number)]
        endings = [(level, _endings(form)) for level, form in readings]
        for dropped in range(min(len(forms) for _, forms in endings)):
            for level, forms in endings:
                if name := self._index(level).get(forms[dropped]):
                    return name, bare, 3 * dropped + level
        return Miss.NO_MATCH, bare, 0
