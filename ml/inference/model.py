"""A bundle, loaded and ready to answer."""

from functools import lru_cache, partial
from os import PathLike
from pathlib import Path

import numpy as np

from ml.arrays import Floats
from ml.errors import InputError
from ml.inference.bundle import ONNX, STARTER, read_card
from ml.inference.runtime import open_session
from ml.rules.decoder import Decoder
from ml.tasks import check_same_input, get_task


class Model:
    """Safe to share between threads."""

    def __init__(self, folder: Path, name: str, threads: int = 1) -> None:
        self.folder = folder.absolute()
        self.name = name
        self.card = read_card(folder)
        self.task = get_task(self.card.task)
        self.labels = self.card.labels
        self.thresholds = np.array([self.card.thresholds[label] for label in self.labels])
        self.learned = frozenset(label for label, count in self.card.training["positives"].items() if count)
        names = {term.label: term.name for term in self.card.terms}
        # Not a method: in a cycle, a model would keep its session until the rare full garbage collection.
        self.decoder = lru_cache(maxsize=16)(partial(Decoder, labels=self.labels, names=names))
        try:
            self._session = open_session((folder / ONNX).read_bytes(), threads)
        except Exception:  # ONNX Runtime's errors share no other base class
            raise InputError(
                "bad_bundle", f"The bundle's {ONNX} is damaged. Download or train it again."
            ) from None

    def __reduce__(self) -> tuple[type[Model], tuple[Path, str]]:
        """Another process opens the bundle itself."""
        return Model, (self.folder, self.name)

    def check_task(self, task: str) -> None:
        check_same_input(self.name, self.card.task, task)

    def logits(self, inputs: Floats) -> Floats:
        """`[batch, labels]`, calibrated."""
        logits: Floats = self._session.run(["logits"], {"inputs": inputs})[0]
        return logits

    def activation(self, inputs: Floats) -> Floats:
        """`[batch, labels, positions]`: where the evidence for each label lies."""
        activation: Floats = self._session.run(["activation"], {"inputs": inputs})[0]
        return activation


def open_model(source: str | PathLike[str] = "starter", threads: int = 1) -> Model:
    """`starter`, or the folder of a bundle."""
    if source in ("starter", "starter@1"):
        return Model(STARTER, "starter@1", threads)
    return Model(Path(source), Path(source).resolve().name, threads)
