"""A bundle is a folder that holds one model. Nothing in it is pickled."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic import TypeAdapter
from safetensors.numpy import load_file, save

from ml.arrays import Ints
from ml.errors import InputError
from ml.inference.card import FORMAT_VERSION, Card, Validation

STARTER = Path(__file__).with_name("starter")
CARD = "card.json"
ONNX = "model.onnx"
WEIGHTS = "weights.safetensors"
VALIDATION = "validation.safetensors"
SEEN = "seen.safetensors"
BUNDLE_FILES = (CARD, ONNX, WEIGHTS, VALIDATION, SEEN)


def read_card(folder: Path) -> Card:
    if missing := [name for name in BUNDLE_FILES if not (folder / name).is_file()]:
        raise InputError(
            "unknown_model",
            f"{folder} is not a model bundle: it has no {missing[0]}. "
            "Give the folder that training wrote, or unzip a downloaded bundle.",
        )
    try:
        fields = json.loads((folder / CARD).read_bytes())
        newer = fields["format_version"] > FORMAT_VERSION
        if not newer:
            return TypeAdapter(Card).validate_python(fields)
    except ValueError, KeyError, TypeError:
        raise InputError(
            "bad_bundle", f"The bundle's {CARD} is damaged. Download or train it again."
        ) from None
    raise InputError("bad_bundle", "The bundle was written by a newer ecgdx. Upgrade to use it.")


def write_card(folder: Path, card: Card) -> None:
    text = json.dumps(asdict(card), indent=1, ensure_ascii=False, allow_nan=False)
    (folder / CARD).write_text(text + "\n", encoding="utf-8")


def read_validation(folder: Path) -> Validation:
    arrays = load_file(folder / VALIDATION)
    return Validation(arrays.pop("probabilities"), arrays.pop("states"), arrays)


def write_validation(folder: Path, validation: Validation) -> None:
    arrays = {"probabilities": validation.probabilities, **validation.measurements}
    floats = {name: np.ascontiguousarray(values, np.float32) for name, values in arrays.items()}
    (folder / VALIDATION).write_bytes(save({**floats, "states": np.ascontiguousarray(validation.states)}))


def read_seen(folder: Path) -> Ints:
    """Fingerprints of the samples that the model, or a model that it started from, was fitted on."""
    return load_file(folder / SEEN)["fingerprints"]


def write_seen(folder: Path, fingerprints: Ints) -> None:
    (folder / SEEN).write_bytes(save({"fingerprints": np.unique(fingerprints)}))


@contextmanager
def new_bundle(out: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `out` only if the block ends well."""
    check_free(out)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent, prefix=".bundle-") as scratch:
        folder = Path(scratch, "bundle")
        folder.mkdir()
        yield folder
        if out.is_dir():  # It may be a mount point or someone's working directory, so it is not replaced.
            check_free(out)
            for file in list(folder.iterdir()):
                shutil.move(file, out)
        else:
            folder.replace(out)


def check_free(out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(
            "bundle_exists", f"{out} already exists, and a model is never overwritten. Choose a new folder."
        )
    above = next(folder for folder in out.resolve().parents if folder.exists())
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise InputError("bad_folder", f"{out} cannot be made, since {above} is not a folder to write in.")


def copy_with_thresholds(folder: Path, out: Path, thresholds: Mapping[str, float]) -> Card:
    """The same network at other operating points. Figures that depended on the old ones are dropped."""
    card = read_card(folder)
    metrics = {name: value for name, value in card.metrics.items() if name == "epochs"}
    card = replace(card, thresholds={**card.thresholds, **thresholds}, metrics=metrics)
    with new_bundle(out) as copy:
        for name in BUNDLE_FILES:
            shutil.copyfile(folder / name, copy / name)
        write_card(copy, card)
    return card
