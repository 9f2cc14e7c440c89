"""What the speed benchmarks share."""

import os
import statistics
import time
from pathlib import Path


def use_default_threads():
    """Ours and the peer both start as a user's would, whatever limits this shell has set."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.pop(name, None)


def peer_command(python):
    return [python, "-P", "-W", "ignore", Path(__file__).with_name("peer.py")]


def seconds(action, repeats=1, clock=time.perf_counter):
    """The median time of `action()`."""
    times = []
    for _ in range(repeats):
        start = clock()
        action()
        times.append(clock() - start)
    return statistics.median(times)


def peak_mb(pid):
    """Read from /proc, so this needs Linux."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def print_header(*columns):
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
