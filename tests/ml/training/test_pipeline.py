"""From files to a bundle, and what the bundle then answers."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit

from ml.datasets.local import open_local
from ml.ecg.summary import WIDTH
from ml.errors import InputError
from ml.evaluation.evaluate import evaluate
from ml.inference.batch import diagnose_dataset, format_results
from ml.inference.bundle import BUNDLE_FILES, ONNX, read_card, read_validation
from ml.inference.model import Model, open_model
from ml.inference.runtime import open_session
from ml.rules.builtin import built_in
from ml.rules.language import parse
from ml.tasks import Hints
from ml.training.export import torch_forward
from ml.training.hooks import Hooks
from ml.training.pipeline import train_bundle
from ml.training.settings import TrainSettings
from tests.synthetic import write_dataset

RULES = built_in("cardiology")
pytestmark = pytest.mark.xdist_group("pipeline")  # so that each model is trained once


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    dataset, label_set, _ = open_local(
        folder, write_dataset(folder, 90), "ecg", Hints(), tmp_path_factory.mktemp("work")
    )
    return dataset, label_set


@pytest.fixture(scope="module", params=["bce", "ccmln"])
def model(request, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train_bundle(
        *data, RULES, TrainSettings(request.param, epochs=8), folder / "mine", folder / "work", None, Hooks()
    )
    return Model(folder / "mine", "mine")


def test_the_bundle_is_whole_and_the_model_has_learned(model):
    assert {path.name for path in model.folder.iterdir()} == set(BUNDLE_FILES)
    assert model.card.metrics["test"]["macro_auc"] > 0.9
    assert (
        model.card.metrics["test"]["seen_in_training"],
        model.card.metrics["val"]["seen_in_training"],
    ) == (0, 18)
    assert model.card.training["labels_without_rules"] == ["TInv"]
    assert b"site-packages" not in (model.folder / ONNX).read_bytes()


@pytest.mark.parametrize(("batch", "samples"), [(1, 1000), (3, 250), (2, 1237)])
def test_onnx_agrees_with_torch_at_any_batch_and_length(model, batch, samples):
    inputs = np.random.default_rng(0).normal(0, 0.3, (batch, 11, WIDTH + samples)).astype(np.float32)
    probabilities, activation = open_session((model.folder / ONNX).read_bytes()).run(
        ["probabilities", "activation"], {"inputs": inputs}
    )
    expected = expit(torch_forward(model.folder, model.card, torch.device("cpu"))(inputs))
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)
    assert activation.shape == (batch, 4, -(-samples // 16))


def test_a_batch_gives_the_stored_validation_predictions_in_either_format(model, data):
    dataset, label_set = data
    rows = list(diagnose_dataset(dataset, model, RULES, "cardiology@1", lambda fraction: None))
    lines = [json.loads(line) for line in format_results(rows, model.labels, "jsonl")]
    table = list(csv.DictReader(io.StringIO("".join(format_results(rows, model.labels, "csv")))))
    assert [float(row["p_SB"]) for row in table] == [line["probabilities"]["SB"] for line in lines]
    by_name = {line["record"]: list(line["probabilities"].values()) for line in lines}
    names = [name for name, split in zip(label_set.records, label_set.splits, strict=True) if split == "val"]
    np.testing.assert_allclose(
        [by_name[name] for name in names], read_validation(model.folder).probabilities, atol=1e-4
    )


def test_fine_tuning_starts_from_what_the_parent_knows(data, tmp_path):
    dataset, label_set = data
    own = replace(label_set.terms[-1], label="mine", snomed=None)
    label_set = replace(label_set, terms=(*label_set.terms[:-1], own))
    card = train_bundle(
        dataset, label_set, RULES, TrainSettings(epochs=1), tmp_path / "b", tmp_path, open_model(), Hooks()
    )
    assert (card.parent, card.labels[-1]) == ("starter@1", "mine")
    assert card.metrics["test"]["labels"]["SB"]["auc"] > 0.95
    with pytest.raises(InputError, match="has none of these labels"):
        evaluate(
            dataset,
            replace(label_set, terms=(own,), states=label_set.states[:, -1:]),
            open_model(),
            RULES,
            None,
            print,
        )


def test_a_run_that_is_stopped_while_it_writes_leaves_nothing(data, tmp_path):
    def stop(fraction):
        if fraction > 0.91:
            raise KeyboardInterrupt

    settings = TrainSettings(epochs=1, task_options={"preset": "quick"})
    with pytest.raises(KeyboardInterrupt):
        train_bundle(*data, RULES, settings, tmp_path / "out/b", tmp_path, None, Hooks(stop))
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("method", ["dost", "filter"])
def test_methods_that_need_rules_refuse_ones_that_do_not_bind(data, tmp_path, method):
    with pytest.raises(InputError, match="no rule of this rule set binds"):
        train_bundle(
            *data, parse("LAD -> not RAD"), TrainSettings(method), tmp_path / "b", tmp_path, None, Hooks()
        )


def test_a_model_is_never_overwritten(model, data, tmp_path):
    with pytest.raises(InputError, match="already exists"):
        train_bundle(*data, RULES, TrainSettings(), model.folder, tmp_path, None, Hooks())
    assert read_card(model.folder) == model.card
