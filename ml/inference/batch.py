"""Diagnosing many files or a whole dataset, and writing the results."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.util import find_spec
from itertools import batched, chain
from pathlib import Path
from typing import Any, Literal

from ml.batching import HANDFUL, handfuls, in_order
from ml.datasets.dataset import Dataset, Record
from ml.errors import InputError, Notice
from ml.files import read_path
from ml.inference.diagnosis import Diagnosis, diagnose_many, result_fields
from ml.inference.model import Model
from ml.inference.windows import Forward
from ml.rules.formula import RuleSet
from ml.tables import write_csv
from ml.tasks import MEASUREMENTS, Hints, Sample, has_extra


@dataclass(frozen=True)
class _Diagnoser:
    """All that a process needs to take its share of a batch."""

    model: Model
    rule_set: RuleSet
    rule_set_name: str | None
    device: str | None = None
    """Where torch runs the network. Without one, ONNX Runtime does."""

    def __reduce__(self) -> tuple[type[_Diagnoser], tuple[object, ...]]:
        """Without `forward`, which each process makes for itself."""
        return _Diagnoser, (self.model, self.rule_set, self.rule_set_name, self.device)

    @cached_property
    def forward(self) -> Forward:
        if self.device is None:
            return self.model.logits
        from ml.training.export import torch_forward

        return torch_forward(self.model.folder, self.model.card, self.device)

    def stored(self, part: Dataset) -> list[Diagnosis | Notice]:
        return list(self._each(part.samples()))

    def files(self, hints: Hints, paths: Sequence[Path]) -> list[Diagnosis | Notice]:
        def read(path: Path) -> Sample | Notice:
            try:
                sample: Sample = read_path(self.model.task, path, hints)
            except InputError as error:
                return error.notice
            return sample

        return list(self._each(map(read, paths)))

    def _each(self, samples: Iterable[Sample | Notice]) -> Iterator[Diagnosis | Notice]:
        for handful in handfuls(enumerate(samples)):
            read = [sample for _, sample in handful if not isinstance(sample, Notice)]
            results = diagnose_many(read, self.model, self.rule_set, self.rule_set_name, self.forward)
            yield from (sample if isinstance(sample, Notice) else next(results) for _, sample in handful)


def diagnose_paths(
    paths: Sequence[Path], hints: Hints, model: Model, rule_set: RuleSet, rule_set_name: str | None
) -> Iterator[Diagnosis | Notice]:
    """For each of the user's own files its diagnosis, or why it was refused."""
    work = partial(_Diagnoser(model, rule_set, rule_set_name).files, hints)
    with closing(
        in_order(work, batched(paths, HANDFUL, strict=False), math.ceil(len(paths) / HANDFUL))
    ) as parts:
        yield from chain.from_iterable(parts)


def diagnose_records(
    dataset: Dataset,
    records: Sequence[Record],
    model: Model,
    rule_set: RuleSet,
    rule_set_name: str | None,
    on_progress: Callable[[float], None],
) -> Iterator[Diagnosis | Notice]:
    """For each record its diagnosis, or why it was refused."""
    model.check_task(dataset.task)
    work = _Diagnoser(model, rule_set, rule_set_name, _gpu(model)).stored
    shares = (replace(dataset, records=list(run)) for run in batched(records, HANDFUL, strict=False))
    with closing(in_order(work, shares, math.ceil(len(records) / HANDFUL))) as parts:
        for done, part in enumerate(parts, 1):
            yield from part
            on_progress(min(done * HANDFUL / len(records), 1))


def diagnose_dataset(
    dataset: Dataset,
    model: Model,
    rule_set: RuleSet,
    rule_set_name: str | None,
    on_progress: Callable[[float], None],
) -> Iterator[dict[str, Any]]:
    """A diagnosis for each record, with its `record`; or, for a refused one, `record`, `error` and `code`."""
    results = diagnose_records(dataset, dataset.records, model, rule_set, rule_set_name, on_progress)
    for record, result in zip(dataset.records, results, strict=True):
        yield {"record": record.name, **result_fields(result)}


def format_results(
    rows: Iterable[dict[str, Any]], labels: Sequence[str], format: Literal["jsonl", "csv"]
) -> Iterator[str]:
    if format == "jsonl":
        return (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    header = [
        "record",
        "findings",
        "alerts",
        "warnings",
        "overruled",
        "not_assessed",
        "error",
        "model",
        "rule_set",
    ]
    header += [*MEASUREMENTS, *(f"p_{label}" for label in labels)]
    return write_csv(
        chain([header], ([cells.get(column) for column in header] for cells in map(_cells, rows)))
    )


def _cells(row: dict[str, Any]) -> dict[str, Any]:
    if "error" in row:
        return row
    lists = {"findings": "label", "overruled": "label", "alerts": "code", "warnings": "code"}
    return {
        **row,
        **{column: ";".join(entry[key] for entry in row[column]) for column, key in lists.items()},
        "not_assessed": ";".join(row["not_assessed"]),
        **row["measurements"],
        **{f"p_{label}": probability for label, probability in row["probabilities"].items()},
    }


def _gpu(model: Model) -> str | None:
    """Torch's name for the GPU, if there is one. On a CPU, ONNX Runtime is faster."""
    if not find_spec("torch") or not has_extra(model.task):
        return None
    from ml.training.device import best_device

    return "cuda" if best_device().type == "cuda" else None
