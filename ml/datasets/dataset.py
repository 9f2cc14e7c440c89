"""Records, and the samples that shards hold for them.

A shard is its samples' payloads, one after another. A record says where its own lies.
"""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from ml.errors import InputError, Notice
from ml.labels.label_set import Split
from ml.tasks import Measurements, Sex, get_task

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem


class Record(NamedTuple):
    name: str
    """The file's relative path, without its extension."""
    digest: str
    shard: str
    offset: int
    size: int
    measurements: Measurements
    patient: str | None = None
    """A keyed hash of the id in the file."""
    visits: tuple[str, ...] = ()
    """Keyed hashes of that id with the time of acquisition: to the second, the minute and the day."""
    age_years: float | None = None
    sex: Sex | None = None
    refusal: Notice | None = None
    """Why the sample is unfit. Training skips it, and prediction reports it."""
    warnings: tuple[str, ...] = ()
    """The codes of the examination's warnings."""
    coded_labels: tuple[str, ...] | None = None
    not_assessed: tuple[str, ...] = ()
    """The labels that the source of `coded_labels` does not assess."""
    split: Split | None = None
    """What that source says."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"refusal": self.refusal and vars(self.refusal)}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Record:
        fields: dict[str, Any] = dict(entry, refusal=entry["refusal"] and Notice(**entry["refusal"]))
        for name in ("visits", "warnings", "coded_labels", "not_assessed"):
            if fields.get(name) is not None:
                fields[name] = tuple(fields[name])
        return cls(**fields)


_READ_AT_ONCE = 1000


class RecordList(Sequence[Record]):
    """A list of records in a temporary file, so that each costs eight bytes of memory.

    The file has no name, so nothing is unpickled but what this list wrote.
    """

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("q", [0])
        for record in records:
            self.append(record)

    def append(self, record: Record) -> None:
        self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(tuple(record))))

    def __len__(self) -> int:
        return len(self._ends) - 1

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = range(len(self))[index]
        return next(self._read(position, 1))

    def __iter__(self) -> Iterator[Record]:
        for position in range(0, len(self), _READ_AT_ONCE):
            yield from self._read(position, _READ_AT_ONCE)

    def _read(self, position: int, count: int) -> Iterator[Record]:
        ends = self._ends[position : position + count + 1]
        self._file.flush()
        content = os.pread(self._file.fileno(), ends[-1] - ends[0], ends[0])
        for start, end in pairwise(ends):
            yield Record._make(pickle.loads(content[start - ends[0] : end - ends[0]]))


@dataclass(frozen=True, eq=False)
class Dataset:
    task: str
    records: Sequence[Record]
    filesystem: AbstractFileSystem
    folder: str
    """Where the shards lie in `filesystem`."""

    def named(self, names: Sequence[str]) -> list[Record]:
        """The records with these names, in this order."""
        wanted = set(names)
        found = {record.name: record for record in self.records if record.name in wanted}
        return [found[name] for name in names]

    def samples(self, records: Iterable[Record] | None = None) -> Iterator[Any]:
        """One sample at a time, in the order given. The dataset's own order is the fastest."""
        task = get_task(self.task)
        for shard, run in groupby(self.records if records is None else records, lambda record: record.shard):
            try:
                with self.filesystem.open(f"{self.folder}/{shard}", "rb") as file:
                    for record in run:
                        file.seek(record.offset)
                        yield task.decode(file.read(record.size))
            except FileNotFoundError:
                raise InputError(
                    "missing_shard", "Some of the dataset's files are gone from storage. Import them again."
                ) from None
