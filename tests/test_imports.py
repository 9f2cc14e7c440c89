"""What each way of using ecgdx loads when it runs. import-linter checks what the source could load."""

import subprocess
import sys

import pytest

DIAGNOSE = """
from pydicom.data import get_testdata_file
from ecgdx.cli import app
app(["diagnose", get_testdata_file("waveform_ecg.dcm", download=False)], standalone_mode=False)
"""
TRAIN_FROM_ARRAYS = "import ml.training.loop, ml.ecg.task, ml.ecg.learner"


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (DIAGNOSE, {"service", "torch", "fastapi", "sqlalchemy", "celery", "httpx2", "reportlab"}),
        ("import ecgdx", {"service", "httpx2", "pydantic", "reportlab", "scipy", "onnxruntime"}),
        (
            TRAIN_FROM_ARRAYS,
            {"service", "fastapi", "pydantic", "wfdb", "pydicom", "neurokit2", "onnxruntime"},
        ),
    ],
    ids=["diagnose", "import", "train from arrays"],
)
def test_nothing_needless_is_loaded(code, absent):
    script = f"{code}\nimport sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "ml.tasks" in loaded
    assert not absent & set(loaded)
