"""The short form of benchmarks/faults.py: each fault once."""

import os

import pytest

from tests.service.faults.sites import Site
from tests.service.faults.trial import Trial
from tests.service.production import PROGRAMS

pytestmark = pytest.mark.embedded  # it sets up its own servers


def test_no_fault_loses_a_job_or_changes_its_result(tmp_path, lacking):
    if os.geteuid() or not PROGRAMS.exists():
        lacking("it needs `make servers`, and root to mount a disk to fill")
    with Site(tmp_path, production=True) as site:
        trial = Trial(site, epochs=50)
        trial.during_upload("kill the API")
        for fault in ("fill the disk", "pause the worker", "kill Redis"):
            trial.during_import(fault)
        trial.during_training(["kill the worker", "kill PostgreSQL", "deliver twice"])
        totals = trial.check()
    assert totals["attempts"] > totals["jobs"]
