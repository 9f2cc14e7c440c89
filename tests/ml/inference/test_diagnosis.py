"""Where an admin's rules meet the safeguards. The network's answers are given, and the rest is real."""

import numpy as np
import pytest
from scipy.special import logit

from ml.ecg.recording import Recording
from ml.inference.diagnosis import diagnose_many
from ml.inference.model import open_model
from ml.rules.language import parse
from tests.synthetic import synthetic_signal


@pytest.fixture(scope="module")
def diagnose():
    model, recording = open_model(), Recording(synthetic_signal(), 500, "test")

    def run(rules, **probabilities):
        logits = logit([probabilities.get(label, 0.001) for label in model.labels])
        [diagnosis] = diagnose_many(
            [recording], model, parse(rules), None, lambda inputs: np.tile(logits, (len(inputs), 1))
        )
        return {finding.label for finding in diagnosis.findings}, diagnosis

    return run


def test_a_rhythm_that_a_rule_adds_silences_no_alert_and_no_measurement(diagnose):
    found, diagnosis = diagnose("exactly one of (NSR, SB, STach, AF)", AF=0.05)
    assert found == {"AF"}
    assert [alert.code for alert in diagnosis.alerts] == ["unknown_rhythm"]
    assert diagnosis.measurements["pr_ms"] is not None


@pytest.mark.parametrize(
    ("gain", "code"),
    [
        (0, "no_organised_rhythm"),
        (1e-3, "impossible_amplitude"),
        (1e8, "impossible_amplitude"),
        (1e11, "impossible_amplitude"),
        (np.nan, "missing_leads"),
    ],
)
def test_an_unfit_recording_is_refused_though_the_network_runs_before_that_is_known(gain, code):
    model, recording = open_model(), Recording(synthetic_signal() * np.float32(gain), 500, "test")
    [refusal] = diagnose_many([recording], model, parse(""), None, model.logits)
    assert refusal.code == code


def test_a_rule_that_swaps_one_rhythm_for_another_raises_no_alert(diagnose):
    found, diagnosis = diagnose("heart_rate_bpm < 100 -> not STach\nSTach or NSR", STach=0.9)
    assert (found, diagnosis.alerts) == ({"NSR"}, [])


def test_what_is_withheld_for_added_pacing_is_listed_as_not_assessed(diagnose):
    found, diagnosis = diagnose("STD -> PR or LBBB", NSR=0.9, STD=0.99, MI=0.9, PR=0.1)
    assert found == {"NSR"}
    assert {"Infarction", "ST-T changes"} <= set(diagnosis.not_assessed)
