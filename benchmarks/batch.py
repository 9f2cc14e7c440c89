"""A large batch through the command line and as a job, beside the peer.

    python -m benchmarks.batch DATA/cinc/chapman --peer-python PYTHON [--count 20000]

The folder's WFDB recordings are repeated until there are enough. The job's dataset takes 240 kB of scratch
space for each. Our times are whole, from start-up to the last line written. The peer gets all cores, is timed
without its start-up on a sample, before and after us, and is scaled from the faster of the two.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import peer_command, print_header, print_row, seconds, use_default_threads
from tests.service.processes import ECGDX, Server, until


def repeat(source, scratch, count):
    """A folder of `count` recordings, as hard links to one copy of each file."""
    originals = shutil.copytree(source, scratch / "originals", copy_function=shutil.copyfile)
    recordings = [list(path.parent.glob(f"{path.stem}.*")) for path in sorted(originals.rglob("*.hea"))]
    for index, files in zip(range(count), itertools.cycle(recordings)):
        folder = scratch / "recordings" / f"{index // len(recordings):03}"
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            os.link(file, folder / file.name)
    return scratch / "recordings"


def peer_seconds(python, folder, sample):
    """For each recording."""
    headers = sorted(folder.rglob("*.hea"))[:sample]
    done = subprocess.run([*peer_command(python), *headers], stdout=subprocess.PIPE, text=True, check=True)
    return float(done.stdout.split()[-1]) / len(headers)


def command_line(folder, scratch):
    with (scratch / "results.jsonl").open("w+") as out:
        wall_s = seconds(lambda: subprocess.run([ECGDX, "diagnose", folder, "--json"], stdout=out))
        out.seek(0)
        return sum("findings" in json.loads(line) for line in out), wall_s


def run_job(server, path, body):
    """The job's result and seconds, from its submission."""
    job = server.client.post(path, json=body).raise_for_status().json()
    wall_s = seconds(lambda: until(lambda: job.update(server.job(job["id"])) or job["finished_at"], 3600))
    assert job["status"] == "succeeded", job["error"]
    return job["result"], wall_s


def as_a_job(folder, scratch):
    with Server(scratch, ECGDX_IMPORT_ROOTS=str(folder)) as server:
        dataset = server.client.post("/v1/datasets", json={"name": "batch"}).json()["id"]
        _, import_s = run_job(server, f"/v1/datasets/{dataset}/folders", {"path": str(folder)})
        result, wall_s = run_job(server, "/v1/jobs", {"kind": "predict", "dataset": dataset})
        server.log.write_text("")  # or it would be printed
    print(f"Importing the job's dataset took {import_s:.0f} s, which is not counted.")
    return result["records"] - sum(result["refused"].values()), wall_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--peer-sample", type=int, default=192)
    arguments = parser.parse_args()
    use_default_threads()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folder = repeat(arguments.folder, scratch, arguments.count)
        peer = (arguments.peer_python, folder, arguments.peer_sample)
        before_s = peer_seconds(*peer)
        ours = {
            "`ecgdx diagnose`": command_line(folder, scratch),
            "A `predict` job": as_a_job(folder, scratch),
        }
        peer_s = arguments.count * min(before_s, peer_seconds(*peer))
    print_header(f"{arguments.count:,} recordings", "Diagnosed", "Time", "Times the peer's speed")
    for way, (diagnosed, wall_s) in ours.items():
        print_row(way, f"{diagnosed:,}", f"{wall_s:.0f} s", f"{peer_s / wall_s:.1f}")
    print_row(f"The peer, scaled from {arguments.peer_sample}", "", f"{peer_s:.0f} s", 1)


if __name__ == "__main__":
    main()
