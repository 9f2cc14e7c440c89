"""A batch gives what single diagnoses give, however it is shared out."""

import pickle

import numpy as np
import pytest

import ecgdx
from ml import batching
from ml.datasets.local import open_local
from ml.errors import Notice
from ml.inference import batch
from ml.inference.bundle import STARTER
from ml.tasks import Hints
from tests.synthetic import synthetic_signal, write_dataset, write_wfdb

COUNT = 7


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    write_dataset(folder, COUNT)
    write_wfdb(folder, "r00002_flat", np.zeros((12, 1000)), 100)
    (folder / "r00004_broken.hea").write_text("broken")
    return folder


@pytest.fixture(scope="module")
def model():
    return ecgdx.load_model()


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    monkeypatch.setattr(batch, "HANDFUL", 3)
    monkeypatch.setattr(batching, "HANDFUL", 2)


def assert_as_alone(result, model, path):
    if isinstance(result, Notice):
        with pytest.raises(ecgdx.InputError) as refusal:
            model.diagnose(path)
        assert result == refusal.value.notice
        return
    alone = model.diagnose(path)
    assert result.probabilities == pytest.approx(alone.probabilities, abs=1e-4)
    assert [finding.label for finding in result.findings] == [finding.label for finding in alone.findings]
    assert (result.measurements, result.model, result.rule_set) == (
        alone.measurements,
        alone.model,
        alone.rule_set,
    )


@pytest.mark.parametrize("per_process_s", [1e6, 1e-6], ids=["in this process", "in two"])
def test_files_come_in_order_with_refusals_in_their_places(folder, model, monkeypatch, per_process_s):
    monkeypatch.setattr(batching, "WORK_PER_PROCESS_S", per_process_s)
    results = list(model.diagnose_files([folder]))
    assert [path for path, _ in results] == sorted(folder.glob("*.hea"))
    assert sum(isinstance(result, Notice) for _, result in results) == 2
    for path, result in results:
        assert_as_alone(result, model, path)


@pytest.mark.parametrize(
    ("per_process_s", "device"),
    [(1e-6, None), (1e6, "cpu")],
    ids=["in two processes", "in torch, as on a GPU"],
)
def test_stored_records_give_what_their_files_give(
    folder, model, tmp_path, monkeypatch, per_process_s, device
):
    dataset, _, _ = open_local(folder, None, "ecg", Hints(), tmp_path)
    monkeypatch.setattr(batching, "WORK_PER_PROCESS_S", per_process_s)
    monkeypatch.setattr(batch, "_gpu", lambda model: device)
    progress = []
    results = batch.diagnose_records(
        dataset, dataset.records, model.model, model.rule_set, model.rule_set_name, progress.append
    )
    for record, result in zip(dataset.records, results, strict=True):
        assert_as_alone(result, model, folder / f"{record.name}.hea")
    assert progress == [3 / 8, 6 / 8, 1]


def test_a_folder_is_walked_as_an_import_walks_it(model, tmp_path):
    for place in ("elsewhere", "in/.Trash"):
        write_wfdb(tmp_path / place, "ecg", synthetic_signal(), 500)
    (tmp_path / "in/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/unmounted").symlink_to(tmp_path / "gone")
    results = dict(model.diagnose_files(tmp_path / "in"))
    assert results.pop(tmp_path / "in/unmounted").code == "link"
    assert list(results) == [tmp_path / "in/linked/ecg.hea"]


def test_other_processes_find_the_bundle_after_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(STARTER.parent)
    loaded = ecgdx.load_model(f"./{STARTER.name}").model
    monkeypatch.chdir(tmp_path)
    assert pickle.loads(pickle.dumps(loaded)).card == loaded.card


def test_a_handful_ends_once_it_is_too_large(model, folder, monkeypatch):
    recording = ecgdx.read(folder / "r00000.hea")
    monkeypatch.setattr(batching, "HANDFUL", 64)
    monkeypatch.setattr(batching, "HANDFUL_BYTES", 2.5 * 12 * 1000 * 4)
    assert list(map(len, batching.handfuls(enumerate([recording] * 7)))) == [3, 3, 1]
