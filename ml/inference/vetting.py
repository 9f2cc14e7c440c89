"""Checking a bundle that someone else made. Run it as a process of its own, which a bad one may kill.

python -m ml.inference.vetting BUNDLE EXAMPLE... prints what is wrong, if anything, and exits with 0.
"""

import json
import resource
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from pydantic_core import from_json
from safetensors import safe_open

from ml.errors import InputError
from ml.files import read_path
from ml.inference.bundle import CARD, ONNX, SEEN, VALIDATION, WEIGHTS, read_card, read_seen, read_validation
from ml.inference.card import Card
from ml.inference.diagnosis import diagnose, result_fields
from ml.inference.model import Model
from ml.labels.label_set import MAX_LABELS
from ml.rules.language import parse
from ml.tasks import Hints, get_task

BASE_MEMORY_BYTES = 2 * 2**30
ENDLESS = ("Loop", "Scan", "SequenceMap")


def vet(folder: Path, examples: Sequence[Path]) -> None:
    """Raise InputError unless the bundle is whole, stands alone, and diagnoses the example of its kind."""
    card = read_card(folder)
    task = get_task(card.task)
    with _blaming(CARD):
        _check_card(card, (folder / CARD).read_bytes())
    with _blaming(ONNX):
        _check_graph(onnx.load_model_from_string((folder / ONNX).read_bytes()))
    with _blaming(WEIGHTS), safe_open(folder / WEIGHTS, "numpy") as weights:
        _require(bool(weights.keys()), "is empty")
    with _blaming(SEEN):
        _require(read_seen(folder).ndim == 1, "is not a list")
    with _blaming(VALIDATION):
        _check_validation(folder, card)
    example = next(path for path in examples if task.recognises(path.name, path.read_bytes()))
    with _blaming(ONNX, f"does not fit its {CARD}"):
        result = diagnose(read_path(task, example, Hints()), Model(folder, "upload"), parse(""), None)
        json.dumps(result_fields(result), allow_nan=False)


class _Fault(Exception):
    pass


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise _Fault(otherwise)


@contextmanager
def _blaming(name: str, fault: str = "is damaged") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, _Fault) else fault
        raise InputError("bad_bundle", f"The bundle's {name} {cause}. Download or train it again.") from None


def _check_card(card: Card, text: bytes) -> None:
    from_json(text, allow_inf_nan=False)
    _require(b"\\u0000" not in text, "holds a NUL character")
    labels = set(card.labels)
    _require(
        0 < len(labels) == len(card.labels) <= MAX_LABELS, f"must list 1 to {MAX_LABELS} labels, each once"
    )
    _require(
        labels == card.thresholds.keys() == card.calibration.keys() == card.training["positives"].keys(),
        "must give each label a threshold, a calibration and a count of positives",
    )
    _require(all(0 <= value <= 1 for value in card.thresholds.values()), "has a threshold outside 0 to 1")
    _require(card.hashes.keys() >= {"data", "labels", "rules"}, "lacks its hashes")


def _check_graph(message: Any) -> None:
    """Look at every part of the file, since tensors and nodes can be nested in many places."""
    if isinstance(message, onnx.TensorProto):
        inside = message.data_location == onnx.TensorProto.DEFAULT and not message.external_data
        _require(inside, "takes data from another file")
        return
    if isinstance(message, onnx.NodeProto):
        _require(message.domain in ("", "ai.onnx"), "uses an operator that is not standard ONNX")
        _require(message.op_type not in ENDLESS, "has a loop")
    _require(not isinstance(message, onnx.FunctionProto), "defines operators of its own")
    for field, value in message.ListFields():
        if field.message_type:
            for part in value if field.is_repeated else [value]:
                _check_graph(part)


def _check_validation(folder: Path, card: Card) -> None:
    validation = read_validation(folder)
    shape = (len(validation.states), len(card.labels))
    fits = validation.probabilities.shape == validation.states.shape == shape
    fits &= all(values.shape == shape[:1] for values in validation.measurements.values())
    _require(fits, f"does not fit the labels in its {CARD}")
    _require(bool(np.all((validation.probabilities >= 0) & (validation.probabilities <= 1))), "is damaged")


def main(folder: Path, *examples: Path) -> None:
    limit = BASE_MEMORY_BYTES + 6 * (folder / ONNX).stat().st_size
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    try:
        vet(folder, examples)
    except InputError as error:
        print(error.message)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
