import subprocess
import sys

SCRIPT = """
import os, signal, ecgdx
from tests.synthetic import synthetic_signal

model, signal_mv = ecgdx.load_model(), synthetic_signal()
before = model.diagnose(signal_mv, sampling_rate_hz=500, unit="mV").probabilities
if child := os.fork():
    raise SystemExit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
signal.alarm(60)
assert model.diagnose(signal_mv, sampling_rate_hz=500, unit="mV").probabilities == before
del model
"""


def test_a_forked_process_can_use_a_loaded_model_and_free_it(pytestconfig):
    run = subprocess.run([sys.executable, "-c", SCRIPT], cwd=pytestconfig.rootpath, capture_output=True)
    assert run.returncode == 0, run.stderr
