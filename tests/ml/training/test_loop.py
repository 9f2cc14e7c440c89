import numpy as np
import pytest
import torch

from ml.ecg.summary import WIDTH
from ml.errors import InputError
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.tasks import get_task
from ml.training.blueprint import Blueprint
from ml.training.examples import Examples, cache_inputs
from ml.training.hooks import Hooks
from ml.training.loop import train
from ml.training.methods import METHODS
from ml.training.settings import TrainSettings

LABELS = ("up", "down", "never")
TASK = get_task("ecg")
MEMBERS = [{"kind": kind, "stem": 8, "blocks": [[8, 3, 2, 1]]} for kind in ("strip", "beat")]
BLUEPRINT = Blueprint(TASK, LABELS, TASK.preprocessing, {"members": MEMBERS})
RULES = Decoder(parse("up -> not down"), LABELS)


def examples(count, seed, contradictions=0, lengths=(250, 300)):
    """Noise of mixed lengths, shifted up or down."""
    random = np.random.default_rng(seed)
    up = np.arange(count) % 2
    inputs = [
        (random.normal(size=(1, 11, WIDTH + random.choice(lengths))) + 2 * sign - 1).astype("f4")
        for sign in up
    ]
    states = np.column_stack([up, 1 - up, 0 * up]).astype(np.int8)
    states[:contradictions, :2] = 1
    return Examples(inputs, states)


def run(method, epochs=4, seed=0, training=None, **hooks):
    settings = TrainSettings(method, dict.fromkeys(METHODS[method].rates, 0.1), epochs=epochs, seed=seed)
    return train(BLUEPRINT, training or examples(96, 0, 12), examples(20, 1), RULES, settings, Hooks(**hooks))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_and_resumes_to_the_same_model(method):
    checkpoints, epochs, progress = [], [], []
    whole = run(
        method, save_checkpoint=checkpoints.append, on_epoch=epochs.append, on_progress=progress.append
    )
    assert [epoch["epoch"] for epoch in epochs] == [1, 2, 3, 4]
    assert epochs[-1]["val_macro_auc"] > 0.95  # `never` has no positives, and is left out of the mean
    assert progress == sorted(progress)

    later = []
    resumed = run(method, checkpoint=checkpoints[1], on_epoch=later.append)
    assert [epoch["loss"] for epoch in later] == [epoch["loss"] for epoch in epochs[2:]]
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0)


def test_robust_never_keeps_an_epoch_of_its_warm_up(monkeypatch):
    monkeypatch.setattr("ml.training.loop.merit", lambda epoch: -epoch["epoch"])
    assert (run("bce").best_epoch, run("robust").best_epoch) == (1, 2)


def test_data_kept_on_the_device_gives_the_same_model(monkeypatch):
    training = examples(96, 0, lengths=[400])
    copied = run("bce", 2, training=training)
    monkeypatch.setattr("ml.training.feeding.room_bytes", lambda device: 2**30)
    monkeypatch.setattr("ml.training.feeding.COPIED_AT_ONCE", 40)
    monkeypatch.setattr(type(BLUEPRINT.learner), "collate", None)
    resident = run("bce", 2, training=training)
    torch.testing.assert_close(resident.network.state_dict(), copied.network.state_dict(), rtol=0, atol=0)


def test_each_member_learns_by_itself_and_the_model_is_their_mean():
    network, test = run("bce").network, examples(20, 2, lengths=[300])
    inputs = torch.from_numpy(np.concatenate(test.inputs))
    own = [member(inputs).logits for member in network.members]
    for logits in own:
        assert logits[1::2, 0].min() > logits[::2, 0].max()
    torch.testing.assert_close(network(inputs).logits, (own[0] + own[1]) / 2)


def test_seeds_give_different_models():
    assert run("bce", 1, seed=1).history[0]["loss"] != run("bce", 1, seed=2).history[0]["loss"]


def test_filter_gets_as_many_steps_as_bce():
    steps = {"bce": [], "filter": []}
    for method, progress in steps.items():
        run(method, 1, training=examples(96, 0, contradictions=60), on_progress=progress.append)
    assert steps["filter"] == steps["bce"]


def test_filter_says_when_it_leaves_nothing():
    with pytest.raises(InputError, match="filter leaves 0 recordings"):
        run("filter", training=examples(8, 0, contradictions=8))


def test_a_loss_that_is_not_finite_stops_the_run():
    training = examples(8, 0)
    training.inputs[0][:] = np.inf
    with pytest.raises(InputError, match="stopped being a number"):
        run("bce", training=training)


def test_the_cache_returns_what_it_was_given(tmp_path):
    inputs = examples(5, 0).inputs
    for cached, original in zip(cache_inputs(inputs, tmp_path / "cache"), inputs, strict=True):
        np.testing.assert_array_equal(cached, original)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "magic"}, "Choose from: bce"),
        ({"method": "dost", "options": {"delta": 1}}, "It has: zeta"),
        ({"method": "dost", "options": {"zeta": float("nan")}}, "zero or more"),
        ({"method": "cdr"}, "must be told"),
        ({"method": "cdr", "options": {"noise_rate": 1}}, "below 1"),
        ({"epochs": 0}, "epochs must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_name_their_cause(settings, message):
    with pytest.raises(InputError, match=message):
        TrainSettings(**settings)
