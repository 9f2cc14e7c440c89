import neurokit2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.ecg.beats import find_beats, tops
from ml.ecg.conditioning import RATE_HZ, condition
from ml.ecg.recording import INDEPENDENT_ROWS
from tests.synthetic import synthetic_signal

BEATS_S = np.arange(0.6, 9.6, 0.9)


def found_s(signal_mv):
    return find_beats(condition(signal_mv[INDEPENDENT_ROWS], 500)).positions / RATE_HZ


def spikes(times_s, height_mv=6):
    signal_mv = np.zeros((12, 5000), np.float32)
    signal_mv[:, np.round(times_s * 500).astype(int)] = height_mv
    return signal_mv


@given(st.integers(0, 999), st.lists(st.floats(0.33, 2), min_size=28, max_size=28))
def test_each_beat_of_an_irregular_rhythm_is_found_once(seed, intervals_s):
    beats_s = np.cumsum(intervals_s)
    beats_s = beats_s[beats_s < 9.8]
    assert found_s(synthetic_signal(seed, beats_s=beats_s, qt_ms=300)) == pytest.approx(beats_s, abs=0.04)


@given(st.integers(0, 999), st.integers(30, 200))
def test_the_tops_of_the_bumps_are_those_that_neurokit2_finds(seed, heart_rate_bpm):
    conditioned = condition(synthetic_signal(seed, heart_rate_bpm=heart_rate_bpm)[INDEPENDENT_ROWS], 500)
    strength_mv = find_beats(conditioned).strength_mv
    bumps = np.pad(np.where(strength_mv > 0.4 * strength_mv.max(), strength_mv, 0), 100)
    # NeuroKit2 looks for stretches of steep slope, so it gets each bump as a burst of oscillation.
    bursts = bumps * np.resize([1, 0, -1, 0], len(bumps))
    options = {"smoothwindow": 0.02, "gradthreshweight": 1.0, "minlenweight": 0, "mindelay": 0}
    expected = neurokit2.ecg_findpeaks(bursts, RATE_HZ, **options)["ECG_R_Peaks"]
    assert tops(bumps) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("heart_rate_bpm", [25, 205, 240, 280])
def test_extreme_rates_are_neither_halved_nor_doubled(heart_rate_bpm):
    intervals_s = np.diff(found_s(synthetic_signal(heart_rate_bpm=heart_rate_bpm, pr_ms=110)))
    assert intervals_s == pytest.approx(60 / heart_rate_bpm, rel=0.1)


def test_t_waves_taller_than_the_qrs_are_not_beats():
    upright, inverted = (synthetic_signal(beats_s=BEATS_S, inverted_t=flip) for flip in (False, True))
    assert found_s(upright + 2 * (upright - inverted)) == pytest.approx(BEATS_S, abs=0.04)


def test_artefacts_in_one_lead_are_not_beats():
    signal_mv = synthetic_signal(beats_s=BEATS_S)
    signal_mv[1] += 5 * synthetic_signal(beats_s=BEATS_S + 0.45)[1]
    assert found_s(signal_mv) == pytest.approx(BEATS_S, abs=0.04)


def test_the_spikes_of_dual_chamber_pacing_are_not_beats():
    signal_mv = synthetic_signal(beats_s=BEATS_S, qrs_ms=160) + spikes(BEATS_S - 0.3) + spikes(BEATS_S - 0.08)
    assert found_s(signal_mv) == pytest.approx(BEATS_S, abs=0.1)


def test_spikes_that_do_not_capture_are_not_beats():
    signal_mv = synthetic_signal(beats_s=BEATS_S[:4], qrs_ms=160) + spikes(BEATS_S - 0.08)
    assert found_s(signal_mv) == pytest.approx(BEATS_S[:4], abs=0.1)
