import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.ecg.preprocessing import DEFAULT_SETTINGS, preprocess
from ml.ecg.recording import Recording
from ml.ecg.summary import BEAT, BEFORE, PANELS, WIDTH, summarise
from ml.ecg.timing import find_timing
from tests.synthetic import synthetic_signal

TIME = np.arange(1000)
HEIGHTS_MV = np.linspace(0.5, 1.5, 8)[:, None]


def spikes(centres, width=1.5):
    return (HEIGHTS_MV * sum(np.exp(-(((TIME - centre) / width) ** 2) / 2) for centre in centres)).astype(
        "f4"
    )


def panels(signal_mv):
    return summarise(signal_mv, find_timing(signal_mv))[:8].reshape(8, PANELS, BEAT).transpose(1, 0, 2)


def expected(width=1.5):
    beat = spikes([BEFORE], width)[:, :BEAT]
    return beat - beat.mean(1, keepdims=True)


@given(st.floats(0, 1), st.floats(80, 120))
def test_the_typical_beat_is_the_beat_wherever_the_samples_fall(phase, interval):
    typical, odd, spread = panels(spikes(np.arange(60 + phase, 940, interval)))
    np.testing.assert_allclose(typical, expected(), atol=0.05)
    assert max(abs(odd).max(), spread.max()) < 0.1


@pytest.mark.parametrize("wide", [[450], [150, 350, 550, 750]], ids=["one", "bigeminy"])
def test_a_wide_beat_is_the_odd_one_and_not_the_typical(wide):
    narrow = sorted(set(range(50, 900, 100)) - set(wide))
    typical, odd, _ = panels(spikes(narrow) - 2 * spikes(wide, 4))
    np.testing.assert_allclose(typical, expected(), atol=0.1)
    assert np.corrcoef(odd.ravel(), (-2 * expected(4) - expected()).ravel())[0, 1] > 0.9


def test_a_later_start_hardly_changes_the_summary():
    signal_mv = synthetic_signal(rate_hz=500, duration_s=10.1)
    first, later = (
        preprocess(Recording(signal_mv[:, start : start + 5000], 500, "test"), DEFAULT_SETTINGS)[0]
        for start in (0, 3)
    )
    assert abs(first - later)[:8, WIDTH:].max() > 0.2
    assert abs(first - later)[:8, :BEAT].max() < 0.02


@pytest.mark.parametrize("beats", [[], [500], [0, 999]])
def test_a_strip_with_hardly_a_beat_gives_numbers(beats):
    signal_mv = spikes(beats) + np.zeros((8, 1000), "f4")
    assert np.isfinite(summarise(signal_mv, find_timing(signal_mv))).all()
