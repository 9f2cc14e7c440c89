"""The time of a diagnosis over HTTP in each of its forms, and what reports add to the server's memory.

python -m benchmarks.reports DATA/cinc/chapman
"""

import argparse
import statistics
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ecgdx
from benchmarks.timing import peak_mb, print_header, print_row, seconds, use_default_threads
from tests.service.processes import ADMIN_KEY, Server
from tests.synthetic import splice, write_wfdb

RECORDINGS = 30


def measure(client: ecgdx.Client, pid: int, headers: list[Path], long: Path) -> None:
    print_header("Answer", "First", "Median, 10 s", "Slowest", "5 minutes", "Peak memory so far")
    for format in ("json", "fhir", "svg", "pdf"):
        ask = client.diagnose if format == "json" else partial(client.report, format=format)
        first, *times, long_s = (seconds(partial(ask, header)) for header in (*headers, long))
        figures = (f"{1000 * time:.0f} ms" for time in (first, statistics.median(times), max(times), long_s))
        print_row(format.upper(), *figures, f"{peak_mb(pid):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="WFDB recordings of 10 s at one rate")
    model = ecgdx.load_model()
    answers = model.diagnose_files(sorted(parser.parse_args().folder.rglob("*.hea"))[:RECORDINGS])
    recordings = [ecgdx.read(path) for path, answer in answers if hasattr(answer, "findings")]
    use_default_threads()
    with TemporaryDirectory() as scratch, Server(Path(scratch), "--no-worker") as server:
        *headers, long = (
            write_wfdb(Path(scratch, str(index)), "ecg", recording.signal_mv, recording.rate_hz)
            for index, recording in enumerate([*recordings, splice(*recordings[:1] * 30)])
        )
        with ecgdx.Client(server.url, ADMIN_KEY) as client:
            measure(client, server.process.pid, headers, long)
        server.log.write_text("")  # or its line for each request would be printed


if __name__ == "__main__":
    main()
