"""POST /v1/diagnoses on a real `ecgdx serve`, beside the stack that a user would assemble instead.

    python -m benchmarks.http_diagnosis DATA/cinc/chapman [--peer-python PYTHON]

The folder holds WFDB recordings. benchmarks/peer.py says what the peer's Python needs. The servers take
turns, so that a slow minute of the machine costs them alike.
"""

import argparse
import http.client
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import numpy as np

from benchmarks.timing import peak_mb, peer_command, print_header, print_row, seconds, use_default_threads
from tests.service.processes import Server, bearer

CLIENTS = 4
TURNS = 5


@dataclass
class Target:
    name: str
    pid: int
    address: str
    path: str = "/v1/diagnoses"
    key: str = "none"
    times_ms: list[float] = field(default_factory=list)
    loaded_s: float = 0

    def send(self, bodies):
        """The milliseconds that each successful request took, sent in turn on one connection."""
        times_ms = []
        with closing(http.client.HTTPConnection(self.address)) as connection:
            for body, headers in bodies:
                start = time.perf_counter()
                connection.request("POST", self.path, body, {**headers, **bearer(self.key)})
                response = connection.getresponse()
                response.read()
                if response.status == 200:
                    times_ms.append(1000 * (time.perf_counter() - start))
                else:
                    connection.close()
        return times_ms

    def take_turn(self, bodies):
        self.send(bodies[:2])
        self.times_ms += self.send(bodies)
        shares = [bodies[client::CLIENTS] for client in range(CLIENTS)]
        with ThreadPoolExecutor(CLIENTS) as pool:
            self.loaded_s += seconds(lambda: list(pool.map(self.send, shares)))


def form(header):
    files = [("files", (path.name, path.read_bytes())) for path in header.parent.glob(f"{header.stem}.*")]
    request = httpx2.Request("POST", "http://x", files=files)
    return request.read(), {"Content-Type": request.headers["Content-Type"]}


def start_ours(stack):
    server = stack.enter_context(Server(Path(stack.enter_context(TemporaryDirectory())), "--no-worker"))
    stack.callback(server.log.write_text, "")  # or its line for each request would be printed
    key = server.client.post("/v1/keys", json={"name": "benchmark", "roles": ["diagnose"]}).json()["key"]
    return Target("ecgdx", server.process.pid, server.url.removeprefix("http://"), key=key)


def start_peers(stack, python):
    peer = stack.enter_context(subprocess.Popen(peer_command(python), stdout=subprocess.PIPE, text=True))
    stack.callback(peer.terminate)
    address = f"127.0.0.1:{next(int(line) for line in peer.stdout if line.strip().isdigit())}"
    return [
        Target("The peer", peer.pid, address),
        Target("The peer, measuring nothing", peer.pid, address, "/v1/diagnoses?measure=false"),
    ]


def report(targets):
    print_header("Server", "Answered", "Median", "99th percentile", "Requests a second", "Peak memory")
    for target in targets:
        times = (f"{ms:.1f} ms" for ms in np.percentile(target.times_ms, [50, 99]))
        rate = f"{len(target.times_ms) / target.loaded_s:.0f}"
        print_row(target.name, len(target.times_ms), *times, rate, f"{peak_mb(target.pid):.0f} MB")
    ours, *peers = targets
    for peer in peers:
        latency = np.median(peer.times_ms) / np.median(ours.times_ms)
        rate = len(ours.times_ms) / ours.loaded_s / (len(peer.times_ms) / peer.loaded_s)
        print(f"{peer.name}: ecgdx is {latency:.1f}x as fast in latency and {rate:.1f}x in requests a second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python")
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    bodies = [form(header) for header in sorted(arguments.folder.rglob("*.hea"))[: arguments.count]]
    use_default_threads()
    with ExitStack() as stack:
        targets = [start_ours(stack)]
        if arguments.peer_python:
            targets += start_peers(stack, arguments.peer_python)
        for turn in range(TURNS):
            for target in targets:
                target.take_turn(bodies[turn::TURNS])
        report(targets)


if __name__ == "__main__":
    main()
