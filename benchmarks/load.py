"""Clients diagnose without a pause, while a worker trains and an admin edits rules and promotes models.

    python -m benchmarks.load [--seconds 600] [--clients 32]

Two API processes share the clients and one install. Afterwards every distinct answer is made again, offline,
from the versions that it names. A burst of far more clients ends the run. Memory is read from /proc.
"""

import argparse
import http.client
import io
import json
import sys
import threading
import time
import zipfile
from bisect import bisect
from collections import Counter, defaultdict
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.http_diagnosis import form
from benchmarks.load_admin import Admin
from benchmarks.timing import print_header, print_row
from ml.files import read_path
from ml.inference.diagnosis import diagnose, result_fields
from ml.inference.model import Model
from ml.rules.language import parse
from ml.tasks import Hints
from tests.service.calls import upload_dataset
from tests.service.processes import Process, Server, bearer, until
from tests.synthetic import write_dataset

RECORDINGS = 12
BURST_CLIENTS = 600
FLAT_SHARE = 0.1
"""From the middle of the run to its end. Each promotion loads a model, until the cache is full."""
SETTLING_S = 120
"""A shorter run shows only how memory warms up, and is not judged by it."""
OWN_TO_EACH = ("id", "created_at", "model", "rule_set")


def send(connection, key, body, headers):
    connection.request("POST", "/v1/diagnoses", body, {**headers, **bearer(key)})
    response = connection.getresponse()
    return response, json.loads(response.read())


def connect(server):
    return closing(http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=300))


def substance(diagnosis):
    return json.dumps({name: value for name, value in diagnosis.items() if name not in OWN_TO_EACH})


class Clients:
    def __init__(self, bodies, key, done):
        self.bodies, self.key, self.done = bodies, key, done
        self.calls = []
        """Each call's start, end, status, model and rule set."""
        self.answers = defaultdict(set)

    def versions(self):
        """The models, and the rule sets, that answers have named."""
        return [{key[column] for key in list(self.answers)} for column in (1, 2)]

    def run(self, server, first):
        with connect(server) as connection:
            for turn in count(first):
                if self.done.is_set():
                    return
                start, recording = time.monotonic(), turn % len(self.bodies)
                response, answer = send(connection, self.key, *self.bodies[recording])
                versions = answer.get("model"), answer.get("rule_set")
                self.calls.append((start, time.monotonic(), response.status, *versions))
                if response.status == 200:
                    self.answers[recording, *versions].add(sys.intern(substance(answer)))


def count_wrong(answers, client, headers, folder):
    """Answers that the bundle and the rules, as the service hands them out, do not give."""

    @cache
    def model(reference):
        zipfile.ZipFile(io.BytesIO(client.get(f"/v1/models/{reference}/bundle").content)).extractall(
            folder / reference
        )
        return Model(folder / reference, reference)

    @cache
    def expected(recording, reference, rules):
        sample = read_path(model(reference).task, headers[recording], Hints())
        return substance(result_fields(diagnose(sample, model(reference), parse(rules), None)))

    text = cache(lambda reference: client.get(f"/v1/rule-sets/{reference}").json()["text"])
    return sum(
        len(given - {expected(recording, reference, text(rule_set))})
        for (recording, reference, rule_set), given in answers.items()
    )


def count_stale(calls, column, activations):
    """Answers that name a version which was not active at any moment of their call."""
    sent, answered, versions = zip(*activations, strict=True)
    return sum(
        call[column] not in versions[bisect(answered, call[0]) - 1 : bisect(sent, call[1])]
        for call in calls
        if call[2] == 200
    )


def burst(server, keys, body):
    """Each status, and whether it came with Retry-After."""
    together = threading.Barrier(BURST_CLIENTS)

    def call(number):
        with connect(server) as connection:
            connection.connect()
            together.wait(120)
            response, _ = send(connection, keys[number % len(keys)], *body)
            return response.status, bool(response.getheader("Retry-After"))

    with ThreadPoolExecutor(BURST_CLIENTS) as pool:
        return Counter(pool.map(call, range(BURST_CLIENTS)))


def resident_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) * 1024 / 1e6


def measure(stack, folder, seconds, client_count):
    servers = [stack.enter_context(Server(folder, "--no-worker")) for _ in range(2)]
    worker = stack.enter_context(Process(folder, "worker"))
    for process in (*servers, worker):
        stack.callback(process.log.write_text, "")  # or its line for each request would be printed
    client, done = servers[0].client, threading.Event()
    admin = Admin(client, upload_dataset(client, servers[0].wait, folder, 120), done)
    until(lambda: servers[0].job(admin.job)["status"] == "running")
    headers = sorted(write_dataset(folder / "sent", RECORDINGS, 1, 500).parent.glob("*.hea"))
    keys = [
        client.post("/v1/keys", json={"name": "ward", "roles": ["diagnose"]}).json()["key"] for _ in range(3)
    ]
    clients, memory_mb = Clients(list(map(form, headers)), keys[0], done), []
    with ThreadPoolExecutor(client_count + 1) as pool:
        tasks = [pool.submit(clients.run, servers[number % 2], number) for number in range(client_count)]
        tasks.append(pool.submit(admin.run, min(seconds / 8, 5)))
        for _ in range(100):
            if wait(tasks, seconds / 100, FIRST_EXCEPTION).done:
                break
            memory_mb.append(max(map(resident_mb, servers)))
        # On a busy machine, a short run could end before the clients have met the admin's changes.
        deadline = time.monotonic() + SETTLING_S
        while min(map(len, clients.versions())) < 2 and time.monotonic() < deadline:
            time.sleep(0.2)
        done.set()
        for task in tasks:
            task.result()
    client.post(f"/v1/jobs/{admin.job}/cancel")
    overload = burst(servers[0], keys, clients.bodies[0])
    return admin, clients, count_wrong(clients.answers, client, headers, folder), memory_mb, overload


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=32)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        admin, clients, wrong, memory_mb, overload = measure(
            stack, Path(folder), arguments.seconds, arguments.clients
        )
    statuses = Counter(call[2] for call in clients.calls)
    stale = count_stale(clients.calls, 3, admin.models) + count_stale(clients.calls, 4, admin.rule_sets)
    models, rule_sets = clients.versions()
    distinct = len(set().union(*clients.answers.values()))
    times_ms = np.percentile([1000 * (end - start) for start, end, *_ in clients.calls], [50, 99])
    fifths = np.median(np.reshape(memory_mb, (5, -1)), axis=1)
    turned_away = {(429, True), (503, True)}
    rows = [
        ("Answers by status", dict(statuses), set(statuses) == {200}),
        (
            "Models and rule sets that they named",
            f"{len(models)} and {len(rule_sets)}",
            min(len(models), len(rule_sets)) > 1,
        ),
        ("Trained models promoted", admin.trained, True),
        ("Distinct answers", distinct, distinct > RECORDINGS),
        ("Answers that their versions do not give", wrong, not wrong),
        ("Answers from a version that was not active", stale, not stale),
        ("Median and 99th percentile", "{:.0f} and {:.0f} ms".format(*times_ms), True),
        (
            "MB of the larger API process, by fifths",
            fifths.round().tolist(),
            arguments.seconds < SETTLING_S or fifths[-1] <= fifths[2] * (1 + FLAT_SHARE),
        ),
        (
            f"{BURST_CLIENTS} clients at once, by status and Retry-After",
            dict(overload),
            overload.keys() & turned_away and overload.keys() <= {(200, False), *turned_away},
        ),
    ]
    print_header("Figure", "Measured", "")
    for name, value, passed in rows:
        print_row(name, value, "" if passed else "FAILED")
    sys.exit(not all(passed for *_, passed in rows))


if __name__ == "__main__":
    main()
