"""CPU time to read a made-up recording in each format, and to diagnose it, at 10 s and at ten times that.

python -m benchmarks.lengths
"""

import time
from functools import partial

import numpy as np

import ecgdx
from benchmarks.timing import print_header, print_row, seconds
from ml.ecg.readers import FORMATS, read
from ml.tasks import Hints
from tests.ml.ecg.readers.writers import RATE_HZ, files_in
from tests.synthetic import synthetic_signal

DURATIONS_S = (10, 100)


def cpu_ms(action):
    action()
    return f"{1000 * seconds(action, 3, time.process_time):,.1f} ms"


def reading(format, signal_mv):
    files = files_in(format, np.rint(signal_mv * 1000).astype(np.int16))
    return partial(read, next(iter(files)), files, Hints())


if __name__ == "__main__":
    signals_mv = [synthetic_signal(1, RATE_HZ, duration_s) for duration_s in DURATIONS_S]
    print_header(f"At {RATE_HZ} Hz", *(f"{duration_s} s" for duration_s in DURATIONS_S))
    for format in FORMATS:
        print_row(f"Reading `{format}`", *(cpu_ms(reading(format, signal_mv)) for signal_mv in signals_mv))
    recordings, model = [reading("wfdb", signal_mv)() for signal_mv in signals_mv], ecgdx.load_model()
    for title, step in {"`ecgdx.inspect`": ecgdx.inspect, "`model.diagnose`": model.diagnose}.items():
        print_row(title, *(cpu_ms(partial(step, recording)) for recording in recordings))
