"""Where each entry of an audit lies in its file, so that a page of them costs no more than that page."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from sqlalchemy import select

from ml.arrays import Flags, Ints
from ml.audit.corrections import load_entries
from ml.audit.entries import Entry
from service.backend import Backend
from service.datasets.tables import RecordRow


@dataclass(frozen=True)
class Index:
    backend: Backend
    key: str
    ends: Ints
    """By rank, where each line ends. The first is 0."""
    corrects: Flags
    """By rank."""
    ranks: Ints
    """Of the entries whose recordings have not been deleted."""

    def entries(self, ranks: Iterable[int]) -> Iterator[Entry]:
        with self.backend.blobs.open(self.key) as file:
            for rank in ranks:
                start, end = self.ends[rank - 1 : rank + 1].tolist()
                file.seek(start)
                yield from load_entries(file.read(end - start))


@lru_cache(maxsize=16)
def index_entries(backend: Backend, key: str, dataset: str, revision: int, state: tuple[int, int]) -> Index:
    """`revision` is the one that was audited. `state` changes whenever a recording is deleted."""
    records = select(RecordRow.name).where(RecordRow.dataset == dataset, RecordRow.revision <= revision)
    with backend.database.read() as session:
        names = set(session.connection().scalars(records))
    sizes, corrects, kept = [0], [False], [False]
    for line in backend.blobs.read(key).splitlines(keepends=True):
        [entry] = load_entries(line)
        sizes.append(len(line))
        corrects.append(entry.corrects)
        kept.append(entry.record in names)
    return Index(backend, key, np.cumsum(sizes), np.array(corrects), np.flatnonzero(kept))
