import re

import numpy as np
import pytest

from ml.ecg.conditioning import samples
from ml.ecg.organisation import find_fast_runs
from tests.simulated import TACHYCARDIAS, codes, examined, fibrillation, overwrite, tachycardia, with_pause
from tests.synthetic import synthetic_signal


@pytest.fixture(scope="module")
def five_minutes():
    return synthetic_signal(rate_hz=100, duration_s=300)


def times_s(examination, code):
    (message,) = (alert.message for alert in examination.alerts if alert.code == code)
    return [float(number) for number in re.findall(r"\d+\.\d", message)]


@pytest.mark.parametrize(
    ("heart", "expected"),
    [
        ({}, set()),
        ({"heart_rate_bpm": 38}, {"slow"}),
        ({"heart_rate_bpm": 42}, set()),
        ({"heart_rate_bpm": 147}, set()),
        ({"heart_rate_bpm": 154}, {"fast"}),
        ({"heart_rate_bpm": 250, "pr_ms": 110}, {"fast"}),
        ({"heart_rate_bpm": 115, "qrs_ms": 150}, set()),
        ({"heart_rate_bpm": 126, "qrs_ms": 150}, {"wide_tachycardia"}),
        ({"heart_rate_bpm": 60, "qt_ms": 460}, set()),
        ({"heart_rate_bpm": 60, "qt_ms": 530}, {"long_qt"}),
        ({"heart_rate_bpm": 50, "qt_ms": 720}, {"long_qt"}),
    ],
    ids=str,
)
def test_each_alert_starts_at_its_limit(heart, expected):
    examination = examined(synthetic_signal(**heart))
    assert codes(examination.alerts) == expected
    assert (examination.warnings, examination.refusal) == ((), None)


@pytest.mark.parametrize(("gap_s", "expected"), [(2.9, False), (3.0, True)])
def test_a_pause_is_three_seconds_or_more(gap_s, expected):
    beats_s = np.array([0.5, 1.3, 2.1, 2.9, *(2.9 + gap_s + np.arange(5) * 0.8)])
    assert ("pause" in codes(examined(synthetic_signal(beats_s=beats_s)).alerts)) == expected


@pytest.mark.parametrize("noise_mv", [0, 0.01, 0.04])
@pytest.mark.parametrize(("at_s", "expected"), [(0, [4.5, 100]), (3, [5, 102.5]), (6, [4.5, 105.5])])
def test_a_pause_is_found_anywhere_and_timed_from_the_start_of_the_file(at_s, expected, noise_mv):
    signal_mv = with_pause(synthetic_signal(beats_s=np.arange(0.5, 10)), at_s, 4, noise_mv)
    examination = examined(signal_mv, start_s=100)
    assert times_s(examination, "pause") == pytest.approx(expected, abs=0.11)
    assert (examination.warnings, examination.refusal) == ((), None)


def test_p_waves_do_not_fill_a_ventricular_standstill():
    atrial_s = np.arange(0.5, 10, 0.8)
    conducted = (atrial_s < 2.5) | (atrial_s > 8)
    p_waves_mv = 0.2 * np.exp(
        -0.5 * ((np.arange(5000)[:, None] / 500 - atrial_s[~conducted]) / 0.021) ** 2
    ).sum(1)
    examination = examined(synthetic_signal(beats_s=atrial_s[conducted]) + p_waves_mv)
    assert times_s(examination, "pause") == pytest.approx([6.4, 2.1], abs=0.11)


@pytest.mark.parametrize(("duration_s", "expected"), [(10, {"pause", "slow"}), (2.5, {"slow"})])
def test_one_beat_gives_an_alert_and_nulls(duration_s, expected):
    examination = examined(synthetic_signal(duration_s=duration_s, beats_s=[1.2]))
    assert codes(examination.alerts) == expected
    assert set(examination.measurements.values()) == {None}
    assert examination.refusal is None


@pytest.mark.parametrize("kind", TACHYCARDIAS)
@pytest.mark.parametrize("heart_rate_bpm", [135, 180, 240])
def test_ventricular_tachycardia_is_an_alert_and_not_noise(kind, heart_rate_bpm):
    examination = examined(tachycardia(kind, 0, heart_rate_bpm))
    assert "wide_tachycardia" in codes(examination.alerts)
    assert examination.measurements["heart_rate_bpm"] == pytest.approx(heart_rate_bpm, abs=2)
    assert (examination.warnings, examination.refusal) == ((), None)


@pytest.mark.parametrize("sinus_bpm", [70, 115])
def test_four_seconds_of_ventricular_tachycardia_in_ten_are_found(sinus_bpm):
    run_mv = tachycardia("biphasic", 0, 160, duration_s=4)
    examination = examined(overwrite(synthetic_signal(heart_rate_bpm=sinus_bpm), run_mv, 3))
    assert "wide_tachycardia" in codes(examination.alerts)


@pytest.mark.parametrize("at_s", [0, 123.4, 290])
@pytest.mark.parametrize(
    ("code", "episode"),
    [
        ("slow", lambda: synthetic_signal(rate_hz=100, heart_rate_bpm=34)),
        ("fast", lambda: synthetic_signal(rate_hz=100, heart_rate_bpm=165)),
        ("wide_tachycardia", lambda: tachycardia("sawtooth", 0, 140, 100)),
        ("no_organised_rhythm", lambda: fibrillation("three sources", 0, 100)),
    ],
)
def test_ten_seconds_in_five_minutes_are_not_averaged_away(five_minutes, code, episode, at_s):
    examination = examined(overwrite(five_minutes, episode(), at_s, 100), 100)
    assert codes(examination.alerts) == {code}
    assert times_s(examination, code) == pytest.approx([at_s, at_s + 10], abs=2.5)
    assert examination.measurements["qrs_ms"] == pytest.approx(90, abs=10)


def test_five_normal_minutes_raise_nothing(five_minutes):
    examination = examined(five_minutes, 100)
    assert (examination.alerts, examination.warnings, examination.refusal) == ((), (), None)


def test_many_pauses_make_one_short_alert_that_leads_with_the_longest():
    examination = examined(
        synthetic_signal(rate_hz=100, duration_s=60, beats_s=[*range(1, 42, 4), 50, 54, 58]), 100
    )
    assert times_s(examination, "pause")[:2] == pytest.approx([9, 41], abs=0.11)
    assert examination.alerts[0].message.endswith("and 10 more.")


@pytest.mark.parametrize("at_s", [0, 4, 8])
def test_a_run_too_short_for_an_alert_gets_a_warning_with_its_time(at_s):
    run_mv = 0.4 * tachycardia("sinusoid", 0, duration_s=2)
    (warning,) = examined(overwrite(synthetic_signal(), run_mv, at_s)).warnings
    assert warning.code == "burst"
    times = [float(number) for number in re.findall(r"\d+\.\d", warning.message)]
    assert times == pytest.approx([at_s, at_s + 2], abs=1)


@pytest.mark.parametrize(
    ("intervals_s", "expected_s"),
    [
        ([1, 1, 0.4, 0.4, 0.4, 1, 1], [(2, 3.2)]),
        ([1, 1, 0.4, 0.4, 1, 1], []),
        ([1, 1, 0.3, 0.45, 0.35, 1, 1], []),
        ([0.55, 0.55, 0.45, 0.45, 0.45, 0.55, 0.55], []),
    ],
)
def test_a_fast_run_is_four_steady_beats_in_a_slower_strip(intervals_s, expected_s):
    positions = np.array([samples(time_s) for time_s in np.cumsum([0, *intervals_s])])
    assert find_fast_runs(positions) == [(samples(start), samples(stop)) for start, stop in expected_s]
