"""`ecgdx diagnose` on one file, from the start of the process to its exit. The disk's cache is warm.

python -m benchmarks.cold_start FILE...
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.timing import print_header, print_row, seconds, use_default_threads
from tests.service.processes import ECGDX

RUNS = 5

if __name__ == "__main__":
    use_default_threads()
    print_header("File", f"Median of {RUNS} runs")
    for file in map(Path, sys.argv[1:]):
        run = partial(subprocess.run, [ECGDX, "diagnose", file, "--json"], check=True, capture_output=True)
        run()
        print_row(file.name, f"{seconds(run, RUNS):.2f} s")
