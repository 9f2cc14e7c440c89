"""Short runs of the benchmarks that try to break the service. Each exits with 1 if it finds a fault."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.embedded


@pytest.mark.parametrize(
    "command",
    [
        "fuzz --count 1000",
        "api_fuzz --examples 6 --phases fuzzing --no-shrink",
        pytest.param(
            "load --seconds 10", marks=pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
        ),
    ],
)
def test_a_short_run_finds_no_fault(command, pytestconfig):
    run = subprocess.run(
        [sys.executable, "-m", *f"benchmarks.{command}".split()],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
