"""What every release has stored opens in this one. If this fails, mend the code and never the fixture."""

import json
import shutil
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from ml.training.export import read_network
from service.app import create_app
from service.backend import Backend
from service.backups.restoring import restore
from service.defaults import choose_model
from service.jobs.runner import run_job
from service.models.store import load_model
from service.settings import Settings
from service.startup import prepare
from tests.service.processes import Server, bearer
from tests.service.production import as_settings

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def within(old, new):
    """`new` without the members that a later release has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: within(value, new[name]) for name, value in old.items() if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new, strict=True))
    return new


def probabilities(results):
    rows = map(json.loads, results.splitlines())
    return {(row["record"], label): value for row in rows for label, value in row["probabilities"].items()}


def test_this_release_has_a_fixture():
    assert version("ecgdx") in [folder.name for folder in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("form", [pytest.param("data folder", marks=pytest.mark.embedded), "backup"])
def test_it_opens_whole(release, form, tmp_path):
    expected, data_dir = json.loads((release / "expected.json").read_text()), tmp_path / "data"
    if form == "data folder":
        shutil.copytree(release, data_dir)
    shared = as_settings(Server.install(tmp_path) | {"ECGDX_SECRET": (release / "secret").read_text()})
    with closing(Backend(Settings(data_dir=data_dir, **shared))) as backend:
        if form == "backup":
            restore(backend, release)
        prepare(backend)
        with TestClient(create_app(backend), headers=bearer(expected["key"])) as client:
            for path, old in expected["answers"].items():
                assert within(old, client.get(path).json()) == old, path
            for path, old in expected["downloads"].items():
                assert client.get(path).text == old, path

            # The shards and the bundle still give the probabilities that they gave then.
            job = client.get(f"/v1/jobs/{expected['queued']}").json()
            if form == "backup":
                job = client.post("/v1/jobs", json={"kind": "predict", "dataset": job["dataset"]}).json()
            run_job(backend, job["id"])
            again = client.get(f"/v1/jobs/{job['id']}/results").text
        then = probabilities(expected["downloads"][expected["results"]])
        assert probabilities(again) == pytest.approx(then, abs=1e-3)
        with backend.database.read() as session:
            model = load_model(backend, choose_model(session, "starter"))
        assert model.name == "starter@1"
        assert list(read_network(model.folder, model.card).parameters())  # its weights fit, for fine-tuning
