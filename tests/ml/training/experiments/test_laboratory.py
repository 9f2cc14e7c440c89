import csv
import json
from dataclasses import replace
from statistics import mean, stdev

import numpy as np
import pytest

from ml.datasets.local import open_local
from ml.ecg.presets import PRESETS
from ml.errors import InputError
from ml.rules.builtin import built_in
from ml.rules.decoder import Decoder
from ml.tasks import Hints
from ml.training import loop
from ml.training.experiments import runs
from ml.training.experiments.corpus import read_corpus, write_corpus
from ml.training.experiments.grid import Experiment, Run
from ml.training.experiments.local import Laboratory
from ml.training.experiments.notation import Noise
from ml.training.hooks import Hooks
from ml.training.pipeline import plan
from tests.synthetic import write_dataset

RULES = built_in("cardiology")


@pytest.fixture(autouse=True)
def tiny_network(monkeypatch):
    tiny = {"kind": "strip", "stem": 8, "blocks": [[8, 3, 2, 1]]}
    monkeypatch.setitem(PRESETS, "standard", PRESETS["standard"]._replace(members=[tiny]))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    return open_local(folder, write_dataset(folder, 40), "ecg", Hints(), tmp_path_factory.mktemp("work"))[:2]


def prepared(dataset, label_set, folder):
    blueprint = plan("ecg", label_set.labels, None)
    write_corpus(dataset, label_set, blueprint, folder, lambda fraction: None)
    return blueprint, read_corpus(folder)


def test_an_interrupted_grid_resumes_and_its_tables_hold_the_mean_of_its_runs(data, tmp_path):
    experiment = Experiment(["cdr", "dost:zeta=0.1/1"], ["contradiction:0.5"], [0, 1], epochs=2)
    made = []

    def note(result):
        made.append(result)
        if len(made) == 2:
            raise KeyboardInterrupt

    laboratory = Laboratory(*data, RULES, tmp_path / "runs", tmp_path, 1, note)
    with pytest.raises(KeyboardInterrupt):
        laboratory.run(experiment, tmp_path)
    laboratory.run(experiment, tmp_path)
    saved = [json.loads(path.read_text()) for path in (tmp_path / "runs").iterdir()]
    assert len(made) == len(saved) == 5

    maps = [result["last"]["map"] for result in saved if result["run"]["method"] == "cdr"]
    row = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))[1]
    assert (row["method"], row["epoch"], row["violations_after_decoding"]) == ("cdr", "last", "0.0")
    assert (float(row["map"]), float(row["map_sd"])) == pytest.approx((mean(maps), stdev(maps)))
    assert "| cdr (told the noise rate) |" in (tmp_path / "table.md").read_text()
    assert {path.name for path in tmp_path.glob("*.png")} == {"contradiction.png", "learning.png"}

    # Other labels are another experiment, whatever the folder holds.
    dataset, label_set = data
    other = replace(label_set, states=label_set.states[::-1].copy())
    smaller = replace(experiment, methods=["cdr"], seeds=[0])
    Laboratory(dataset, other, RULES, tmp_path / "runs", tmp_path, 1, note).run(smaller, tmp_path)
    assert len(made) == 6


def test_a_method_that_cannot_train_is_a_failure_in_the_table(data, tmp_path):
    experiment = Experiment(["filter"], ["contradiction:0.99"], epochs=1)
    [row] = Laboratory(*data, RULES, tmp_path / "runs", tmp_path, 1).run(experiment, tmp_path)
    assert (row["best"]["map"]["mean"], "filter leaves 0" in row["error"]) == (None, True)
    assert "filter leaves 0" in (tmp_path / "table.md").read_text()


def test_only_the_test_labels_are_clean_and_only_the_two_baselines_are_told(data, tmp_path, monkeypatch):
    seen = {}

    def watched(module, name):
        function = getattr(module, name)

        def call(*arguments):
            seen[name] = arguments
            return function(*arguments)

        monkeypatch.setattr(module, name, call)

    for module, name in ((runs, "train"), (loop, "calibrate"), (runs, "overall_metrics")):
        watched(module, name)
    blueprint, corpus = prepared(*data, tmp_path)
    run, rules = Run("bce", {}, 1, "symmetric:0.9", 0, None), Decoder(RULES, blueprint.labels)
    runs.execute(Experiment(["bce"]), run, blueprint, corpus, rules, Hooks())
    _, training, validation, _, settings, _ = seen["train"]
    true = [corpus.examples.states[part] for part in corpus.parts(None, None)]
    assert (training.states != true[0]).any(1).mean() > 0.5
    assert (validation.states != true[1]).any(1).mean() > 0.5
    assert (seen["calibrate"][1] == validation.states).all()
    assert (seen["overall_metrics"][0] == true[2]).all()
    assert settings.options == {}


def test_ccmn_is_told_each_labels_flip_rates():
    truth = np.int8([[1, 0], [1, 0], [1, 1], [1, -1]])
    noisy = np.int8([[0, 1], [1, 0], [1, 1], [1, -1]])
    told = runs.true_rates("ccmn", Noise("pairflip", 0.3), truth, noisy, "ab")
    assert {name: rate for name, rate in told.items() if rate} == {
        "missing_rate.a": 0.25,
        "spurious_rate.b": 0.5,
    }
    assert runs.true_rates("cdr", Noise("natural"), truth, noisy, "ab") == {"noise_rate": 0.25}


def test_folds_test_each_record_once_and_never_divide_a_patient(data, tmp_path):
    dataset, label_set = data
    patients = np.arange(40) // 2
    _, corpus = prepared(dataset, replace(label_set, patients=tuple(map(str, patients))), tmp_path)
    folds = [corpus.parts(fold, 4) for fold in range(4)]
    assert sorted(np.concatenate([test for _, _, test in folds])) == list(range(40))
    for parts in folds:
        assert sum(len(set(patients[part])) for part in parts) == 20
    with pytest.raises(InputError, match="Use fewer folds"):
        corpus.parts(0, 20)
