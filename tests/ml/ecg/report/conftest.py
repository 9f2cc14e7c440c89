from dataclasses import replace

import pytest

import ecgdx
from ml.errors import Notice
from ml.inference.diagnosis import Finding
from ml.rules.decoder import Overruled
from tests.synthetic import synthetic_signal


@pytest.fixture(scope="session")
def made():
    return ecgdx.load_model().diagnose(synthetic_signal(), sampling_rate_hz=500, unit="mV")


@pytest.fixture(scope="session")
def diagnosis_of(made):
    """A diagnosis with something in every part, whatever the starter finds."""

    def diagnosis(recording, **changes):
        whole = [(recording.start_s, recording.start_s + recording.duration_s)]
        parts = {
            "reference": "order 4711",
            "findings": [
                Finding("AF", "Atrial fibrillation", "164889003", 0.97, whole),
                Finding("mine", "My own label", None, 0.61, whole),
            ],
            "thresholds": {"AF": 0.41, "mine": 0.52},
            "overruled": [Overruled("SB", 0.58, "removed", ("sinus",), "Sinus bradycardia is ruled out.")],
            "alerts": [Notice("pause", "A pause of 3.4 s at 5.1 s.")],
            "warnings": [Notice("flat_lead", "Lead V3 is flat.")],
            "not_assessed": ["ST elevation"],
            "measurements": dict(zip(made.measurements, (54, None, 96, 420, 406, -35), strict=True)),
            "recording": recording.describe(),
        }
        return replace(made, **parts | changes)

    return diagnosis
