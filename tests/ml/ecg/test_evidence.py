from dataclasses import replace

import numpy as np

import ecgdx
from ml.ecg.evidence import find_evidence, strongest
from ml.inference.diagnosis import Finding
from tests.synthetic import synthetic_signal


def test_the_strongest_stretches_are_those_nearer_the_peak_than_the_mean():
    assert strongest(np.array([0, 0, 8, 10, 0, 5, 0, 0, 7, 0.0]), (20, 30)) == [(22, 24), (28, 29)]
    assert strongest(np.eye(100)[50], (0, 10)) == [(4.8, 5.3)]
    assert strongest(np.ones(10), (0, 10)) == []


def test_drivers_lie_within_the_findings_own_spans():
    loaded = ecgdx.load_model()
    recording = ecgdx.read(synthetic_signal(0, 100, 37), sampling_rate_hz=100, unit="mV")
    findings = [Finding("NSR", "", None, 0.9, [(10, 20), (30, 37)])]
    diagnosis = replace(loaded.diagnose(recording), findings=findings, overruled=[])
    [evidence] = find_evidence(diagnosis, recording, loaded.model)
    assert any(end <= 20 for _, end in evidence.drivers_s)
    assert all(10 <= start < end <= 20 or 30 <= start < end <= 37 for start, end in evidence.drivers_s)
    assert sum(end - start for start, end in evidence.drivers_s) < 17
