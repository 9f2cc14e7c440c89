"""Schemathesis on the OpenAPI document of a real `ecgdx serve`.

    python -m benchmarks.api_fuzz [--examples 25] [--production] [--phases examples,coverage,fuzzing,stateful]

The server holds a dataset, finished jobs and a kept diagnosis, and most generated requests name them, so that
they get past the 404. No worker runs meanwhile. Other options go to `schemathesis run`.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.service.calls import upload_dataset, wfdb_files
from tests.service.processes import ADMIN_KEY, Server
from tests.service.production import Production
from tests.synthetic import synthetic_signal

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fill(folder, env):
    """Stores something of each kind, and returns its names by the parameters that take them."""
    with Server(folder, **env) as server:
        dataset = upload_dataset(server.client, server.wait, folder, 10)
        job = server.wait(server.client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset}))
        files = wfdb_files(folder, synthetic_signal())
        kept = server.client.post("/v1/diagnoses", files=files, data={"keep": "true"}).json()
        server.log.write_text("")
    models, rule_sets = ["starter", "starter@1"], ["cardiology", "dost-2023@1"]
    return {
        "": {
            "body.dataset": [dataset],
            "body.model": models,
            "body.rule_set": rule_sets,
            "body.baseline": rule_sets,
        },
        "/v1/datasets/": {"path.id": [dataset], "path.label_set": ["labels"], "path.other": ["labels"]},
        "/v1/(jobs|audits|experiments)/": {"path.id": [job["id"]]},
        "/v1/diagnoses/": {"path.id": [kept["id"]]},
        "/v1/models/": {"path.name": models[:1], "path.reference": models},
        "/v1/rule-sets/": {"path.name": rule_sets[:1], "path.reference": rule_sets},
        "/v1/defaults/": {"path.task": ["ecg", "voc"]},
    }


def configuration(names):
    """As TOML. A deletion gets no real name, or the calls after it would find nothing."""
    dictionaries, sections = [], []
    for prefix, parameters in names.items():
        scope = ["[[operations]]", f'include-path-regex = "^{prefix}"', 'exclude-method = "DELETE"']
        sections += [*scope, "[operations.parameters]"] if prefix else ["[parameters]"]
        for parameter, values in parameters.items():
            name = f"d{len(dictionaries)}"
            dictionaries.append(f"[dictionaries.{name}]\nvalues = {json.dumps(values)}")
            sections.append(f'"{parameter}" = {{ dictionary = "{name}", probability = 0.8 }}')
    return "\n".join([*dictionaries, *sections])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", default="25")
    parser.add_argument("--production", action="store_true", help="on PostgreSQL, Redis and S3")
    arguments, others = parser.parse_known_args()
    with TemporaryDirectory() as scratch, Production() if arguments.production else nullcontext() as servers:
        folder, env = Path(scratch), servers.install() if servers else {}
        (folder / "schemathesis.toml").write_text(configuration(fill(folder, env)))
        with Server(folder, "--no-worker", **env) as server:
            command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
            command += ["-H", f"Authorization: Bearer {ADMIN_KEY}", "--checks", CHECKS, "--seed", "1"]
            command += ["--max-examples", arguments.examples, "--request-timeout", "60", "--warnings", "off"]
            command += ["--suppress-health-check", "all", "--generation-database", "none", *others]
            failed = subprocess.run(command, cwd=folder).returncode
            lines = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
            server.log.write_text("")
    for line in lines:
        if "traceback" in line:
            print(line["traceback"][-1500:])
    statuses = Counter(line["status"] for line in lines if "status" in line)
    print(
        f"{statuses.total()} requests:",
        ", ".join(f"{n} x {status}" for status, n in sorted(statuses.items())),
    )
    sys.exit(failed or max(statuses) >= 500)


if __name__ == "__main__":
    main()
