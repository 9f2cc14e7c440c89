"""Faults in the middle of uploads, imports and trainings, on both set-ups. It needs root and `make servers`.

python -m benchmarks.faults [--rounds 5] [--seed 0] [--only embedded]
"""

import argparse
import io
import random
import time
from collections import Counter
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import mkdtemp

from tests.service.faults.sites import Site
from tests.service.faults.trial import Trial
from tests.service.processes import until

EPOCHS = 200
TRAINING_ROUNDS = 2
SET_UPS = ("production", "embedded")
TARGETS = ("upload", "import", "training")
SLOW = "kill S3"
"""SeaweedFS takes long to start, so it is killed in the first round only."""
CUTTING_AN_UPLOAD = ("kill the API", "kill PostgreSQL", "fill the disk")


@contextmanager
def site_in(folder, production, **options):
    folder.mkdir()
    with (
        redirect_stdout(io.StringIO()),
        Site(folder, production, **options) as site,
    ):  # a process prints its log
        yield site


def faults_of(site, rounds, seed):
    faults = [fault for turn in range(rounds) for fault in site.faults if fault != SLOW or not turn]
    return random.Random(seed).sample(faults, len(faults))


def strike(folder, production, rounds, seed):
    with site_in(folder, production) as site:
        trial = Trial(site, EPOCHS, seed)
        for fault in faults_of(site, rounds, seed):
            trial.during_import(fault)
            if fault in CUTTING_AN_UPLOAD:
                trial.during_upload(fault)
        trial.during_training(faults_of(site, TRAINING_ROUNDS, seed))
        return trial.struck, trial.check()


def restart_s(folder):
    """From `kill -9` of an embedded service and its worker to the next epoch, on default settings."""
    with site_in(folder, False, settings={"OMP_NUM_THREADS": "1"}) as site:
        id = Trial(site, epochs=1000).train()
        until(lambda: site.job(id).metrics)
        started = time.monotonic()
        site.kill_api(site.job(id))
        site.repair()
        until(lambda: site.job(id).attempts > 1, pause_s=0.2)
        epochs = len(site.job(id).metrics)
        until(lambda: len(site.job(id).metrics) > epochs)
        return time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="how often each fault hits an import")
    parser.add_argument("--only", choices=SET_UPS)
    parser.add_argument("--seed", type=int, default=0)
    arguments, folder, total = parser.parse_args(), Path(mkdtemp(prefix="ecgdx-faults-")), Counter()
    print(f"Logs: {folder}")
    for name in [arguments.only] if arguments.only else SET_UPS:
        struck, totals = strike(folder / name, name == "production", arguments.rounds, arguments.seed)
        total += struck
        print(f"\n{name}: {struck.total()} faults, {totals['jobs']} jobs, {totals['attempts']} attempts")
        print(f"{'':18}", *(f"{target:>8}" for target in TARGETS))
        for fault in sorted({fault for fault, _ in struck}):
            print(f"{fault:18}", *(f"{struck[fault, target]:8}" for target in TARGETS), flush=True)
    print(f"\n{total.total()} faults. Every job succeeded once, with the result of an undisturbed one.")
    if arguments.only != "production":
        seconds = restart_s(folder / "restart")
        print(f"After kill -9, the embedded service was training again in {seconds:.0f} s.")
        assert seconds < 60


if __name__ == "__main__":
    main()
