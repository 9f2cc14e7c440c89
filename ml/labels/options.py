"""What a user may say about a label table. The command line and the API both build these options."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from ml.errors import InputError
from ml.labels.vocabulary import VOCABULARIES, is_known
from ml.tables import decode_text, find_header, is_workbook, read_rows


def fold(spelling: str) -> str:
    """The form in which two spellings of a user's own label are the same."""
    return " ".join(unicodedata.normalize("NFC", spelling).casefold().split())


def split_list(texts: Iterable[str], separators: str = ",;") -> tuple[str, ...]:
    """The items of an option that may be repeated, or given as one list."""
    lines = "\n".join(texts).translate(dict.fromkeys(map(ord, separators), "\n")).split("\n")
    return tuple(dict.fromkeys(line.strip() for line in lines if line.strip()))


@dataclass(frozen=True)
class Mask:
    """Labels that a source does not assess, in the records under a folder or matching a pattern."""

    labels: tuple[str, ...]
    records: str = "*"

    @classmethod
    def parse(cls, text: str) -> Mask:
        """From `IRBBB,SA`, or `chapman=IRBBB,SA` for a part of the dataset."""
        records, _, labels = text.rpartition("=")
        return cls(split_list([labels]), records.strip().replace("\\", "/").strip("/") or "*")

    def covers(self, name: str) -> bool:
        pattern, path = self.records.casefold(), f"/{name.casefold()}/"
        return f"/{pattern}/" in path or fnmatchcase(path, f"*/{pattern}/*")

    def require_any(self, names: Iterable[str]) -> None:
        if not any(map(self.covers, names)):
            raise InputError(
                "unmatched_pattern",
                f"not_assessed names {self.records!r}, "
                "but no recording is in that folder or fits that pattern.",
            )


@dataclass(frozen=True)
class LabelOptions:
    columns: tuple[str, ...] = ()
    """The columns that hold labels. By default, the evident ones."""
    record_column: str | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    """From the table's spelling to labels, separated by `;`. An empty value drops the spelling."""
    not_assessed: tuple[Mask, ...] = ()
    only: tuple[str, ...] = ()
    """The labels to keep. By default, all."""
    vocabulary: str | None = None
    verbatim: bool = False
    """Whether each of the labels in the files themselves is one whole label, and not text to be split."""

    def __post_init__(self) -> None:
        if self.vocabulary not in (None, *VOCABULARIES):
            raise InputError(
                "unknown_vocabulary",
                f"There is no vocabulary {self.vocabulary!r}. Choose from: {', '.join(VOCABULARIES)}.",
            )

    @classmethod
    def parse(
        cls,
        columns: Iterable[str] | None = None,
        record_column: str | None = None,
        aliases: bytes | None = None,
        not_assessed: Iterable[str] | None = None,
        only: Iterable[str] | None = None,
        vocabulary: str | None = None,
    ) -> LabelOptions:
        """From the text of command-line options or form fields."""
        return cls(
            split_list(columns or ()),
            record_column or None,
            _read_aliases(aliases) if aliases else {},
            tuple(Mask.parse(text) for text in not_assessed or () if text.strip()),
            split_list(only or ()),
            vocabulary.strip().lower() if vocabulary else None,
        )

    @cached_property
    def _aliases(self) -> dict[str, tuple[str, ...]]:
        return {fold(spelling): split_list([labels], ";") for spelling, labels in self.aliases.items()}

    def expand(self, spelling: str) -> tuple[str, ...]:
        return self._aliases.get(fold(spelling), (spelling,))

    def understands(self, spelling: str) -> bool:
        return fold(spelling) in self._aliases or is_known(spelling)


def _read_aliases(content: bytes) -> dict[str, str]:
    """A JSON object, or a table of spellings and labels."""
    invalid = InputError(
        "invalid_aliases",
        'Give aliases as a table of two columns, spelling and label, or as JSON such as {"VHF": "AF"}.',
    )
    text = "" if is_workbook(content) else decode_text(content)
    if re.search(r"(?m)^[ \t]*\{", text):
        try:
            pairs = list(json.loads(text).items())
        except ValueError, RecursionError:
            raise invalid from None
        if not all(isinstance(labels, str) for _, labels in pairs):
            raise invalid
    else:
        rows = read_rows(content)
        if all(len(row) < 2 for row in rows):
            raise invalid
        pairs = list(_alias_pairs(rows))
    aliases: dict[str, str] = {}
    for spelling, labels in pairs:
        aliases[fold(spelling)] = ";".join(split_list([aliases.get(fold(spelling), ""), labels], ";"))
    return aliases


def _alias_pairs(rows: list[list[str]]) -> Iterator[tuple[str, str]]:
    """A spelling, then its labels. Beside a heading `label`, other named columns are notes.

    Any other header is a harmless alias.
    """
    header = list(map(fold, rows[find_header(rows)]))
    others = [column for column, name in enumerate(header) if name and name not in ("label", "labels")]
    if not others or {"label", "labels"}.isdisjoint(header):
        others = [0]
    spelling = header.index("spelling") if "spelling" in header else others[0]
    for row in rows:
        labels = (cell for column, cell in enumerate(row) if column not in (spelling, *others))
        yield "".join(row[spelling : spelling + 1]), ";".join(labels)
