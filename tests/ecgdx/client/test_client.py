"""The Client and the remote commands, on a real server."""

import json
import re
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import ecgdx
from ecgdx.cli import app
from ml.ecg.recording import LEADS
from ml.inference.bundle import STARTER
from tests.ecgdx.client.tour import take_tour
from tests.service.processes import ADMIN_KEY
from tests.synthetic import synthetic_signal, write_wfdb

FOR_THE_CONSOLE = ("/v1/session", "/v1/example")


def test_the_client_makes_every_call(client, server):
    made = []
    client._server.http.event_hooks["request"].append(lambda one: made.append(f"{one.method} {one.url.path}"))
    take_tour(client, server.data_dir.parent)
    calls = [
        f"{method.upper()} {path}"
        for path, operations in server.client.get("/openapi.json").json()["paths"].items()
        for method in operations
        if path.startswith("/v1") and path not in FOR_THE_CONSOLE
    ]
    patterns = [re.sub("{.*?}", "[^/]+", call) for call in calls]
    assert [pattern for pattern in patterns if not any(re.fullmatch(pattern, one) for one in made)] == []


def test_arrays_get_the_diagnosis_that_they_get_locally(client):
    signal_mv, stated = synthetic_signal(), {"sampling_rate_hz": 500, "unit": "mV", "age_years": 9}
    gapped = signal_mv.copy()
    gapped[:, 1000:1003] = np.nan
    cases = [
        (gapped.T, {}),
        (signal_mv[[1, 0, *range(6, 12)]], {"leads": ["II", "I", "V1", "V2", "V3", "V4", "V5", "V6"]}),
    ]
    for source, leads in [*cases, (ecgdx.read(signal_mv, **stated), {})]:
        there = client.diagnose(source, model="starter", rule_set="none", **leads, **stated)
        here = ecgdx.load_model(rules="none").diagnose(source, **leads, **stated)
        assert there.probabilities == pytest.approx(here.probabilities, abs=1e-4)
        assert there.warnings == here.warnings
        assert there.id in ecgdx.report(there, ecgdx.read(source, **leads, **stated), "fhir").decode()
    with pytest.raises(ecgdx.InputError, match="Send the file"):
        client.diagnose(ecgdx.read(gapped, **stated))


def test_what_is_stated_of_a_file_counts_as_it_does_locally(client, tmp_path):
    header = write_wfdb(tmp_path, "one", synthetic_signal(), 500)
    child = client.diagnose(header, age_years="9,5", sex=np.nan, sampling_rate_hz=np.nan)
    assert "child" in [warning.code for warning in child.warnings]
    with pytest.raises(ecgdx.InputError, match="A file names its own"):
        client.diagnose(header, leads=LEADS[::-1])


def test_a_list_stays_whole_while_its_items_are_deleted(client, monkeypatch):
    monkeypatch.setattr("ecgdx.client.connection._PAGE", 2)
    made = {
        client.diagnose(synthetic_signal(), sampling_rate_hz=500, unit="mV", keep=True).id for _ in range(5)
    }
    assert made <= {kept.id for kept in client.kept_diagnoses()}
    for kept in client.kept_diagnoses():
        client.delete_diagnosis(kept.id)
    assert list(client.kept_diagnoses()) == []


def test_of_a_folder_only_a_bundles_own_files_are_sent(client, tmp_path):
    sent = []
    client._server.http.event_hooks["request"].append(lambda request: sent.append(request.read()))
    (tmp_path / "patients.csv").write_text("Jane Doe")
    with pytest.raises(ecgdx.InputError, match="not a model bundle"):
        client.models.upload("from-folder", tmp_path)
    shutil.copytree(STARTER, tmp_path, dirs_exist_ok=True)
    assert client.models.upload("from-folder", tmp_path).version == 1
    assert [b"patients.csv" in body for body in sent] == [False]


def test_a_name_cannot_reach_another_call(client):
    for name in ("../keys", "..", "starter?x=1", "starter#"):
        with pytest.raises(ecgdx.ApiError) as refusal:
            client.models.get(name)
        assert refusal.value.status == 404


@pytest.fixture
def remote(server):
    def invoke(*arguments, status=0, key=ADMIN_KEY):
        env = {"ECGDX_URL": server.url, "ECGDX_KEY": key}
        result = CliRunner().invoke(app, ["remote", *map(str, arguments)], env=env)
        assert result.exit_code == status, (result.output, result.exception)
        return result

    return invoke


def test_diagnosing_a_folder_writes_a_report_of_each_and_goes_on_past_a_bad_file(remote, tmp_path):
    for ward in ("a", "b"):
        write_wfdb(tmp_path / "in" / ward, "ecg", synthetic_signal(), 500)
    (tmp_path / "in/a/bad.dcm").write_bytes(b"nothing")
    (tmp_path / "in/labels.csv").write_text("record,labels\necg,AF\n")
    result = remote(
        "diagnose", tmp_path / "in", "--report", "svg", "--out", tmp_path / "out", "--json", status=1
    )
    bad, *good = map(json.loads, result.stdout.splitlines())
    assert bad["file"].endswith("bad.dcm")
    assert bad["error"]
    for ward, answer in zip("ab", good, strict=True):
        assert answer["id"] in (tmp_path / "out" / ward / "ecg.hea.svg").read_text()
    assert "identifies one" in remote("diagnose", tmp_path / "in", "--reference", "x", status=2).output
    assert remote("diagnose", tmp_path / "in", key="wrong", status=1).exception.code == "invalid_key"


def test_keys_are_made_and_revoked_and_never_an_option(remote):
    key = remote("keys", "create", "[red]", "--role", "diagnose", "--days", 1).stdout.strip()
    assert "starter" in remote("models", "list", key=key).stdout
    assert remote("jobs", "list", key=key, status=1).exception.code == "missing_role"
    assert "[red]" in remote("keys", "list").stdout
    listed = map(json.loads, remote("keys", "list", "--json").stdout.splitlines())
    remote("keys", "revoke", next(one["id"] for one in listed if one["name"] == "[red]"))
    assert remote("models", "list", key=key, status=1).exception.code == "revoked_key"
    assert remote("models", "list", key="", status=1).exception.code == "missing_key"
    assert "No such option" in remote("models", "list", "--key", key, status=2).output


def test_the_commands_that_the_tutorial_leaves_out(remote, tmp_path):
    header = write_wfdb(tmp_path, "one", synthetic_signal(), 500)
    (tmp_path / "labels.csv").write_text("record,labels\none,NSR\n")
    assert (
        "Read 1 recordings" in remote("upload", "single", header, "--labels", tmp_path / "labels.csv").stdout
    )
    assert "single" in remote("datasets").stdout
    assert "labels" in remote("datasets", "single").stdout
    remote("jobs", "predict", "single", "--out", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("one,")
    id = json.loads(remote("evaluate", "single", "--no-wait", "--json").stdout)["id"]
    assert "Split all, 1 recordings" in remote("jobs", "wait", id).stdout
    assert id in remote("jobs", "list").stdout
    assert "info" in remote("jobs", "logs", id).stdout
    assert remote("jobs", "cancel", id, status=1).exception.code == "job_finished"
    remote("models", "download", "starter", "--out", tmp_path / "bundle.zip")
    assert "copy@1" in remote("models", "upload", "copy", tmp_path / "bundle.zip").stdout
    assert "is copy." in remote("models", "default", "copy").stdout
    assert "is dost-2023." in remote("rules", "default", "dost-2023").stdout
    assert "cardiology@1" in remote("rules", "list", "cardiology").stdout
