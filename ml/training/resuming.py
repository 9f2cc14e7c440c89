"""Where a run with no server keeps its checkpoint."""

from hashlib import sha256
from pathlib import Path

from ml.datasets.dataset import Dataset
from ml.datasets.provenance import hashes
from ml.datasets.splits import split_records
from ml.inference.model import Model
from ml.labels.label_set import LabelSet
from ml.rules.formula import RuleSet
from ml.training.settings import TrainSettings


class CheckpointFile:
    """A hidden file beside the bundle to be. Only a run with the very same inputs reads it."""

    def __init__(
        self,
        out: Path,
        dataset: Dataset,
        label_set: LabelSet,
        rule_set: RuleSet,
        settings: TrainSettings,
        init: Model | None,
    ) -> None:
        self._path = out.resolve().with_name(f".{out.resolve().name}.checkpoint")
        data = hashes(dataset, label_set, rule_set), split_records(dataset, label_set)
        self._run = sha256(repr((data, settings, init and init.card)).encode()).digest()

    def read(self) -> bytes | None:
        content = self._path.read_bytes() if self._path.exists() else b""
        return content.removeprefix(self._run) if content.startswith(self._run) else None

    def write(self, content: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        partial = self._path.with_suffix(".partial")
        partial.write_bytes(self._run + content)
        partial.replace(self._path)

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)
