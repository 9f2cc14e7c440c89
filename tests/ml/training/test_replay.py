import pytest
import torch

from ml.training import replay
from ml.training.methods import METHODS
from tests.ml.training.test_loop import examples, run

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("method", METHODS)
def test_replayed_steps_give_the_same_model(method, monkeypatch):
    training, replays, original = examples(100, 0, 12, lengths=[400]), [], replay.Graph.replay
    monkeypatch.setattr(replay.Graph, "replay", lambda *given: replays.append(1) or original(*given))
    replayed = run(method, training=training)
    assert replays
    replays.clear()
    monkeypatch.setattr(replay, "MOST_GRAPHS", 0)
    plain = run(method, training=training)
    assert not replays
    torch.testing.assert_close(replayed.network.state_dict(), plain.network.state_dict(), rtol=0, atol=0)


def test_shapes_past_the_limit_run_as_they_are():
    replayer, sizes = replay.Replayer(), range(1, replay.MOST_GRAPHS + 3)
    for value in range(3):
        totals = [float(replayer(torch.sum, torch.full([size], value, device="cuda"))) for size in sizes]
        assert totals == [size * value for size in sizes]
    assert replayer.graph(torch.sum, [torch.ones(sizes[-1], device="cuda")]) is None
