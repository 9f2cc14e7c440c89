import numpy as np
import pytest

from ml.datasets.local import open_local
from ml.ecg.evidence import find_evidence
from ml.ecg.learner import EcgLearner
from ml.ecg.summary import WIDTH
from ml.errors import InputError
from ml.inference.diagnosis import diagnose
from ml.inference.model import Model
from ml.rules.language import parse
from ml.tasks import Hints, get_task
from ml.training.hooks import Hooks
from ml.training.pipeline import train_bundle
from ml.training.settings import TrainSettings
from tests.synthetic import write_dataset


@pytest.mark.parametrize(
    ("options", "message"), [({"preset": "fast"}, "quick, standard"), ({"a": 1}, "preset")]
)
def test_a_wrong_option_names_the_right_ones(options, message):
    with pytest.raises(InputError, match=message):
        get_task("ecg").configure(options, inherited=False)


def test_a_short_strip_is_repeated_and_its_summary_is_not():
    short, long = (np.arange(WIDTH + samples, dtype="f4")[None, None] for samples in (3, 7))
    batch = EcgLearner({}).collate([short, long], np.random.default_rng(0))
    assert batch[0, 0].tolist() == [*range(WIDTH), *(WIDTH + np.array([0, 1, 2, 0, 1, 2, 0]))]


def test_a_quick_model_diagnoses_and_does_not_claim_to_know_where(tmp_path):
    table = write_dataset(tmp_path / "data", 80, 0)
    dataset, label_set, _ = open_local(table.parent, table, "ecg", Hints(), tmp_path / "work")
    settings, out = TrainSettings("bce", task_options={"preset": "quick"}), tmp_path / "quick"
    card = train_bundle(dataset, label_set, parse(""), settings, out, tmp_path / "work", None, Hooks())
    assert card.metrics["val"]["macro_auc"] > 0.9
    model, sample = Model(out, "quick"), next(dataset.samples())
    evidence = find_evidence(diagnose(sample, model, parse(""), None), sample, model)
    assert evidence
    assert not any(one.drivers_s for one in evidence)
