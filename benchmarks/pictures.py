"""Predicting pictures: one at a time in Python, and folders on the command line.

    python -m benchmarks.pictures BUNDLE DATA/voc/VOC2007/JPEGImages [COUNT...]

BUNDLE is any model for pictures. docs/images.md says how to train one.
"""

import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ecgdx
from benchmarks.timing import print_header, print_row, seconds, use_default_threads
from tests.service.processes import ECGDX

SINGLES = 20

if __name__ == "__main__":
    bundle, folder, *counts = sys.argv[1:]
    pictures, model = sorted(Path(folder).glob("*.jpg")), ecgdx.load_model(bundle)
    use_default_threads()
    print_header("Work", "Time")
    each_s = statistics.median(seconds(partial(model.diagnose, path)) for path in pictures[:SINGLES])
    print_row(f"`model.diagnose`, median of {SINGLES}", f"{1000 * each_s:.0f} ms")
    for count in map(int, counts or (100, 1000)):
        with TemporaryDirectory() as scratch:
            for path in pictures[:count]:
                shutil.copy(path, scratch)
            command = [ECGDX, "diagnose", scratch, "--model", bundle, "--json"]
            took_s = seconds(partial(subprocess.run, command, check=True, capture_output=True))
        print_row(f"`ecgdx diagnose` on {count:,}", f"{took_s:.1f} s")
