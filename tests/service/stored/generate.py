"""Writes this release's fixture of stored state: python -m tests.service.stored.generate

The folder is both a data folder and a backup. Once a release is out, its folder never changes again.
"""

import json
import shutil
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from fastapi.testclient import TestClient

from ml.ecg.presets import PRESETS
from service.app import create_app
from service.backend import Backend
from service.backups.saving import back_up
from service.jobs.runner import run_job
from service.settings import Settings
from service.startup import prepare
from tests.service.calls import upload_dataset, wfdb_files
from tests.service.processes import bearer
from tests.synthetic import synthetic_signal

RULES = "one-rate: SB -> not STach\n"
# The real network's layers, each a few channels wide.
NARROW = PRESETS["standard"]._replace(
    members=[
        member | {"stem": 8, "blocks": [[8, *rest] for _, *rest in member["blocks"]]}
        if "blocks" in member
        else member | {"merges": [[8, neighbours] for _, neighbours in member["merges"]], "whole": 8}
        for member in PRESETS["standard"].members
    ]
)


def fill(backend, client, scratch):
    """Something of every kind that users store. Returns what the test needs to know."""

    def post(path, **request):
        response = client.post(path, **request)
        assert response.is_success, response.text
        return response

    def finish(response):
        run_job(backend, response.json()["id"])
        job = client.get(f"/v1/jobs/{response.json()['id']}").json()
        assert job["status"] == "succeeded", job
        return job

    key = post("/v1/keys", json={"name": "Zoë", "roles": ["admin"]}).json()["key"]
    dataset = upload_dataset(client, finish, scratch, 15)
    for text in (RULES, f"# Revised\n{RULES}"):
        post("/v1/rule-sets", json={"name": "ward", "text": text})
    client.put("/v1/rule-sets/ward/active", json={"version": 2}).raise_for_status()
    job = {"dataset": dataset, "rule_set": "ward"}
    finish(post("/v1/jobs", json=job | {"kind": "train", "name": "starter", "init": "none", "epochs": 10}))
    results = finish(post("/v1/jobs", json=job | {"kind": "predict"}))["result"]["results"]
    kept = post("/v1/diagnoses", files=wfdb_files(scratch, synthetic_signal()), data={"keep": "true"}).json()
    answers = ["/v1/datasets", "/v1/keys", "/v1/jobs?status=succeeded", f"/v1/diagnoses/{kept['id']}"]
    answers += [f"/v1/datasets/{dataset}/{name}" for name in ("recordings", "label-sets")]
    answers += ["/v1/rule-sets/ward", "/v1/rule-sets/ward@1", "/v1/models/starter@1"]
    downloads = [results, f"/v1/datasets/{dataset}/label-sets/labels/export"]
    return {
        "key": key,
        "queued": post("/v1/jobs", json=job | {"kind": "predict"}).json()["id"],
        "results": results,
        "answers": {path: client.get(path).raise_for_status().json() for path in answers},
        "downloads": {path: client.get(path).raise_for_status().text for path in downloads},
    }


def main():
    folder = Path(__file__).with_name(version("ecgdx"))
    shutil.rmtree(folder, ignore_errors=True)
    # A small model that is trained here stands in for the starter, which would add megabytes.
    with TemporaryDirectory() as scratch, patch("service.startup.register_starter"):
        data_dir = Path(scratch, "data")
        with closing(Backend(Settings(data_dir=data_dir, admin_key="made-up"))) as backend:
            prepare(backend)
            client = TestClient(create_app(backend), headers=bearer("made-up"))
            with client, patch.dict(PRESETS, standard=NARROW):
                expected = fill(backend, client, Path(scratch))
            back_up(backend, folder)
        shutil.copy(data_dir / "ecgdx.db", folder)
    (folder / "expected.json").write_text(json.dumps(expected))
    print(f"Wrote {folder}: {sum(path.stat().st_size for path in folder.rglob('*')) >> 10} KiB")


if __name__ == "__main__":
    main()
