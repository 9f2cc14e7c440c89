from dataclasses import replace

import pytest

from ml.datasets.local import open_local
from ml.errors import InputError
from ml.inference.bundle import check_free
from ml.rules.language import parse
from ml.tasks import Hints
from ml.training.resuming import CheckpointFile
from ml.training.settings import TrainSettings
from tests.synthetic import write_dataset


def test_a_checkpoint_is_not_used_once_other_patients_change_the_split(tmp_path):
    table = write_dataset(tmp_path / "data", 24)
    dataset, label_set, _ = open_local(tmp_path / "data", table, "ecg", Hints(), tmp_path / "work")

    def checkpoint(size):
        patients = tuple(f"p{row // size}" for row in range(24))
        grouped = replace(label_set, patients=patients, splits=(None,) * 24)
        return CheckpointFile(tmp_path / "out", dataset, grouped, parse(""), TrainSettings(), None)

    checkpoint(1).write(b"state")
    assert (checkpoint(1).read(), checkpoint(4).read()) == (b"state", None)


def test_a_folder_that_cannot_be_made_is_refused_before_training(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be made"):
        check_free(tmp_path / "file/bundle")
