"""Importing a folder: every sample in it goes into a shard, and every other file into the report."""

import math
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from ml.batching import in_order
from ml.datasets.archives import is_archive
from ml.datasets.dataset import Record, RecordList
from ml.datasets.folders import walk
from ml.datasets.names import record_names
from ml.datasets.pseudonyms import concealer
from ml.datasets.shards import Order, Origin, write_shard
from ml.errors import InputError, Notice
from ml.files import FolderFiles, foreign_task
from ml.labels.shapes import is_label_table
from ml.listing import listing
from ml.tasks import Annotation, get_task

SHARD_RECORDS = 128
UNPACKING_SHARE = 0.15
"""Of an import's progress."""

_NESTED = Notice(
    "nested_archive", "Archives inside a folder or an archive are not opened. Import it by itself."
)


@dataclass
class Imported:
    records: RecordList = field(default_factory=RecordList)
    repeats: RecordList = field(default_factory=RecordList)
    refused: list[tuple[str, Notice]] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    annotated: dict[str, Annotation] = field(default_factory=dict)
    """What the files say of records that the dataset already has, and that did not come again."""

    def report(self) -> dict[str, Any]:
        return {
            "read": len(self.records),
            "already_imported": listing(record.name for record in self.repeats),
            "refused": listing({"file": path, **asdict(notice)} for path, notice in self.refused),
            "label_tables": listing(self.tables),
            "ignored": listing(self.ignored),
        }

    def require_recordings(self, origin: Origin) -> None:
        if self.records or self.repeats or self.annotated:
            return
        if self.refused:
            cause = f"{self.refused[0][0]}: {self.refused[0][1].message}"
        else:
            cause = "No file is in a known format. A signal file must come together with its header."
        files = FolderFiles(origin.folder, origin.follow_links)
        some = self.ignored[:: len(self.ignored) // 20 + 1]
        if other := foreign_task(get_task(origin.task), some, files):
            cause += (
                f" There are {other.takes} here, which need a task such as {other.name}, not {origin.task}."
            )
        refused = self.report()["refused"]["items"][:100]
        raise InputError("no_recordings", f"No recording could be read. {cause}", {"refused": refused})


def import_folder(
    origin: Origin,
    shards: Path,
    known: Mapping[str, str],
    refused: Sequence[tuple[str, Notice]] = (),
    on_shard: Callable[[Path], None] = lambda shard: None,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Imported:
    """Write shards into a folder, and hand each to `on_shard`.

    `known` maps the names that are taken to their digests, and `refused` is what unpacking left out.
    """
    shards.mkdir(parents=True, exist_ok=True)
    imported = Imported(refused=list(refused))
    unused: set[str] = set()
    paths: list[str] = []
    for siblings in walk(origin.folder, origin.follow_links, imported.refused):
        on_progress(UNPACKING_SHARE)
        unused.update(siblings)
        paths += get_task(origin.task).find(siblings)
    paths.sort()
    conceal = concealer(origin.key, origin.folder, paths) if origin.pseudonyms else str
    names = [posixpath.join(origin.prefix, name) for name in record_names(list(map(conceal, paths)))]
    annotations = _annotations(origin, {*names, *known}, unused, imported)
    for mask in origin.not_assessed if names else ():
        mask.require_any(names)

    work = (
        Order(
            entries, {name: known[name] for _, name in entries if name in known}, shards / f"{index:06}.shard"
        )
        for index, entries in enumerate(batched(zip(paths, names, strict=True), SHARD_RECORDS, strict=False))
    )
    with closing(
        in_order(partial(write_shard, origin), work, math.ceil(len(paths) / SHARD_RECORDS))
    ) as batches:
        for done, batch in enumerate(batches, 1):
            for record in batch.records:
                imported.records.append(annotated(record, annotations.get(record.name)))
            for record in batch.repeats:
                imported.repeats.append(annotated(record, annotations.get(record.name)))
            imported.refused += batch.refused
            unused -= batch.opened
            (on_shard if batch.records else Path.unlink)(batch.shard)
            on_progress(UNPACKING_SHARE + (1 - UNPACKING_SHARE) * min(done * SHARD_RECORDS / len(paths), 1))
    _sort_leftovers(imported, unused, FolderFiles(origin.folder, origin.follow_links))
    imported.annotated = {name: annotations[name] for name in (annotations.keys() & known) - set(names)}
    imported.refused = [(conceal(path), notice) for path, notice in imported.refused]
    imported.require_recordings(origin)
    imported.tables, imported.ignored = (
        list(map(conceal, imported.tables)),
        list(map(conceal, imported.ignored)),
    )
    return imported


def annotated(record: Record, annotation: Annotation | None) -> Record:
    if annotation is None:
        return record
    not_assessed = tuple(dict.fromkeys(record.not_assessed + annotation.not_assessed))
    return record._replace(
        coded_labels=annotation.coded_labels,
        not_assessed=not_assessed,
        split=annotation.split or record.split,
    )


def _annotations(
    origin: Origin, names: Iterable[str], unused: set[str], imported: Imported
) -> dict[str, Annotation]:
    """By record name. The files that they came from leave `unused`."""
    prefix = posixpath.join(origin.prefix, "")
    records = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
    files = FolderFiles(origin.folder, origin.follow_links)
    found = get_task(origin.task).annotate(sorted(records), unused, files, origin.hints)
    unused -= found.opened
    imported.refused += found.refused
    return {prefix + name: annotation for name, annotation in found.records.items()}


def _sort_leftovers(imported: Imported, unused: Iterable[str], files: FolderFiles) -> None:
    refused = dict(imported.refused)
    for path in sorted({*unused, *refused}):
        if path.lower().endswith((".csv", ".tsv", ".xlsx", ".txt")) and _holds_labels(files, path):
            refused.pop(path, None)
            imported.tables.append(path)
        elif is_archive(path):
            refused[path] = _NESTED
        elif path not in refused or refused[path].code == "not_a_recording":
            refused.pop(path, None)
            imported.ignored.append(path)
    imported.refused = list(refused.items())


def _holds_labels(files: FolderFiles, path: str) -> bool:
    try:
        return is_label_table(files[path])
    except InputError, KeyError:
        return False
