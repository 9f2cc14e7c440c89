"""How much sooner two workers finish an experiment than one, at one core each. It needs `make servers`.

    python -m benchmarks.workers [--runs 8] [--epochs 20] [--records 400]

The API, PostgreSQL, Redis and SeaweedFS share those two cores. The time runs from the submission to the end
of the job, so it includes the preprocessing and the report, which only one worker can do. A run is the
same work in both experiments, so its CPU time shows how much the machine's own speed has changed.
"""

import argparse
import io
import os
from contextlib import redirect_stdout
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import print_header, print_row
from tests.service.calls import upload_dataset
from tests.service.processes import Server, until
from tests.service.production import Production

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def start_worker(server, core, request):
    """A short experiment follows, so that no timing includes loading torch."""
    pid = server.add_worker().process.pid
    for thread in Path(f"/proc/{pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})
    until(lambda: pid in [worker["pid"] for worker in server.client.get("/v1/workers").json()["items"]])
    experiment(server, request | {"epochs": 1, "seeds": list(range(2 * len(server.workers)))})


def experiment(server, request):
    """The job's own times, so that it need not be polled often, which would take from the workers' cores."""
    id = server.client.post("/v1/jobs", json=request).json()["id"]
    until(lambda: server.job(id)["finished_at"], 3600, pause_s=5)
    job = server.job(id)
    assert job["status"] == "succeeded", job["error"]
    [row] = job["result"]["rows"]
    submitted, ended = (datetime.fromisoformat(job[moment]) for moment in ("created_at", "finished_at"))
    return (ended - submitted).total_seconds(), row


def measure(folder, arguments):
    with Production() as servers, Server(folder, "--no-worker", **servers.install(), **ONE_THREAD) as server:
        importer = server.add_worker("--queues", "cpu")
        dataset = upload_dataset(server.client, server.wait, folder, arguments.records)
        request = {"kind": "experiment", "dataset": dataset, "methods": ["bce"], "epochs": arguments.epochs}
        request["seeds"] = list(range(arguments.runs))
        importer.process.terminate()
        results = []
        for core in sorted(os.sched_getaffinity(0))[:2]:
            start_worker(server, core, request)
            results.append(experiment(server, request))
        return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("runs", 8), ("epochs", 20), ("records", 400)):
        parser.add_argument(f"--{name}", type=int, default=default)
    with TemporaryDirectory() as folder:
        arguments = parser.parse_args()
        with redirect_stdout(io.StringIO()):  # a process prints its log
            (one_s, alone), (two_s, shared) = measure(Path(folder), arguments)
    assert alone["best"] == shared["best"], "the two experiments disagree"
    print_header("Workers", "The experiment", "CPU time of one run's epochs")
    for workers, seconds, row in ((1, one_s, alone), (2, two_s, shared)):
        print_row(workers, f"{seconds:.1f} s", f"{row['cpu_seconds']['mean']:.1f} s")
    print(f"{one_s / two_s:.2f} times sooner, with the same figures.")


if __name__ == "__main__":
    main()
