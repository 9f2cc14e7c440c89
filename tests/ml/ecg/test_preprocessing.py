import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.ecg.preprocessing import DEFAULT_SETTINGS, preprocess
from ml.ecg.recording import Recording
from ml.ecg.summary import WIDTH


def tone(frequency_hz, rate_hz, duration_s=10):
    return np.sin(2 * np.pi * frequency_hz * np.arange(round(duration_s * rate_hz)) / rate_hz + 1)


def through(signal, rate_hz):
    return preprocess(Recording(np.tile(signal, (12, 1)).astype("f4"), rate_hz, "test"), DEFAULT_SETTINGS)[
        0, 0, WIDTH:
    ]


@given(
    st.sampled_from([100, 128, 250, 257, 360, 500, 599.88, 1000, 8000]),
    st.floats(3, 30),
    st.floats(-300, 300),
)
def test_a_tone_in_the_band_keeps_its_height_and_phase_at_any_rate_and_offset(
    rate_hz, frequency_hz, offset_mv
):
    result = through(tone(frequency_hz, rate_hz) + offset_mv, rate_hz)
    assert abs(len(result) - 1000) <= 1
    slip_s = 0 if rate_hz % 1 == 0 else 0.0004  # a fractional rate never quite meets 100 Hz
    tolerance = 0.03 + 2 * np.pi * frequency_hz * slip_s
    np.testing.assert_allclose(result[200:800], tone(frequency_hz, 100)[200:800], atol=tolerance)


@pytest.mark.parametrize("frequency_hz", [50, 60, 90, 180])
def test_hum_and_what_would_alias_are_removed(frequency_hz):
    assert abs(through(tone(frequency_hz, 500), 500)[200:800]).max() < 0.02


@given(st.floats(0.01, 0.4))
def test_wander_is_removed_right_up_to_the_ends(frequency_hz):
    assert abs(through(tone(frequency_hz, 500), 500)).max() < 0.03
