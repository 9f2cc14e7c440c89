import numpy as np
import pytest

from ml.ecg.recording import INDEPENDENT_ROWS
from ml.ecg.timing import find_timing
from tests.synthetic import synthetic_signal


def channels(**heart):
    return find_timing(synthetic_signal(rate_hz=100, **heart)[INDEPENDENT_ROWS]).channels()


@pytest.mark.parametrize("rate_bpm", [30, 58, 62, 100, 180])
def test_the_first_channel_is_the_rate(rate_bpm):
    assert 60 / 0.8 / np.exp(channels(heart_rate_bpm=rate_bpm)[0, 0] / 2) == pytest.approx(rate_bpm, rel=0.03)


def test_a_premature_beat_shows_where_it_is():
    early = channels(beats_s=[0.5, 1.5, 2.5, 3.5, 4.1, 5.5, 6.5, 7.5, 8.5, 9.5])
    assert early[1, [200, 380, 480, 700]] == pytest.approx(np.tanh(4 * np.log([1, 0.6, 1.4, 1])), abs=0.05)
    assert early[2, 0] > channels(heart_rate_bpm=60)[2, 0] + 0.5


def test_a_flat_strip_gives_numbers():
    assert np.isfinite(find_timing(np.zeros((8, 1000), np.float32)).channels()).all()
