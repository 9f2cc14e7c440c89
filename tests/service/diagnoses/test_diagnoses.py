import tempfile

import numpy as np
import pytest
from fastapi.testclient import TestClient

from ecgdx.local import load_model
from ml.ecg.recording import LEADS
from service.app import create_app
from tests.service.calls import everything_stored, refusal, wfdb_files
from tests.synthetic import synthetic_signal


def post(client, files, **fields):
    return client.post("/v1/diagnoses", files=files, data=fields)


def csv_file(signal_mv):
    rows = [LEADS, *(map("{:.1f}".format, row) for row in signal_mv.T * 1000)]
    return {"files": ("ecg.csv", "\n".join(map(",".join, rows)).encode())}


def test_the_answer_is_the_librarys_own_diagnosis(client, recording, tmp_path):
    answer = post(client, recording, reference="bed 4").json()
    offline = load_model().diagnose(tmp_path / "sent" / "ecg.hea")
    assert (answer["model"], answer["rule_set"], answer["reference"]) == (
        "starter@1",
        "cardiology@1",
        "bed 4",
    )
    assert (answer["probabilities"], answer["thresholds"]) == (offline.probabilities, offline.thresholds)
    assert [finding["label"] for finding in answer["findings"]] == [found.label for found in offline.findings]
    assert answer["measurements"]["heart_rate_bpm"] == pytest.approx(70, abs=1)
    assert (answer["recording"]["format"], answer["recording"]["duration_s"]) == ("wfdb", 10)


def test_nothing_is_stored_unless_it_is_asked_for(client, recording):
    passing = post(client, recording).json()
    assert refusal(client.get(f"/v1/diagnoses/{passing['id']}")) == (404, "unknown_diagnosis")
    kept = post(client, recording, keep="true").json()
    assert client.get(f"/v1/diagnoses/{kept['id']}").json() == kept
    assert client.get("/v1/diagnoses").json()["items"] == [kept]
    assert client.delete(f"/v1/diagnoses/{kept['id']}").status_code == 204
    assert client.get("/v1/diagnoses").json()["items"] == []


def test_no_part_of_an_upload_reaches_the_disk(client, backend, tmp_path, monkeypatch):
    files = wfdb_files(tmp_path, synthetic_signal(duration_s=100), ["Name: Jane Doe", "ID: 4711-JD"])
    post(client, files)  # fetches the bundle
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert len(files[1][1][1]) > 2**20
    assert post(client, files, keep="true").status_code == 200
    stored = everything_stored(backend)
    assert b"Jane Doe" not in stored
    assert b"4711-JD" not in stored


def test_fields_state_what_a_file_does_not(client):
    files = csv_file(synthetic_signal(rate_hz=250))
    assert "sampling_rate_hz" in post(client, files, unit="uV").json()["detail"]
    adult = post(client, files, sampling_rate_hz="250", unit="uV", sex="F", model="", age_years="").json()
    child = post(client, files, sampling_rate_hz="250", unit="uV", age_years="9").json()
    assert adult["measurements"]["heart_rate_bpm"] == pytest.approx(70, abs=1)
    assert len(child["warnings"]) == len(adult["warnings"]) + 1


def test_folders_in_the_files_names_are_ignored(client, recording):
    (_, header), (_, signal) = recording
    files = [("files", ("../exports/ecg.dat", signal[1])), ("files", ("exports\\new\\ecg.hea", header[1]))]
    assert post(client, files).json()["probabilities"] == post(client, recording).json()["probabilities"]


@pytest.mark.parametrize(
    ("fields", "status", "code", "cause"),
    [
        ({"model": "mine"}, 404, "unknown_model", "Choose from: starter"),
        ({"model": "starter@2"}, 404, "unknown_model", "no version 2"),
        ({"model": "../starter"}, 404, "unknown_model", "../starter"),
        ({"rule_set": "cardio"}, 404, "unknown_rule_set", "cardiology"),
        ({"sampling_rate_hz": "nan"}, 422, "invalid_request", "sampling_rate_hz"),
        ({"age_years": "-1"}, 422, "invalid_request", "age_years"),
        ({"sex": "1"}, 422, "invalid_request", "'female' or 'male'"),
        ({"age": "9"}, 422, "invalid_request", "age:"),
        ({"model": ["starter", "mine"]}, 422, "invalid_request", "twice"),
    ],
)
def test_a_wrong_field_is_refused(client, recording, fields, status, code, cause):
    response = post(client, recording, **fields)
    assert refusal(response) == (status, code)
    assert cause in response.json()["detail"]


def test_a_wrong_upload_is_refused(client, recording, tmp_path):
    (_, header), (_, signal) = recording
    assert refusal(client.post("/v1/diagnoses", content=header[1])) == (422, "missing_file")
    assert refusal(post(client, {"file": header})) == (422, "missing_file")
    assert refusal(post(client, [*recording, *recording])) == (422, "not_one_recording")
    assert refusal(post(client, [*recording, ("files", ("b.hea", header[1]))])) == (422, "not_one_recording")
    assert refusal(client.post("/v1/diagnoses?model=mine", files=recording)) == (422, "invalid_request")
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    assert refusal(client.post("/v1/diagnoses", content=b"?", headers=broken)) == (422, "malformed_request")
    for files, cause in [
        ({"files": header}, ".dat file"),
        ([("files", header), ("files", ("ecg.dat", signal[1][:999]))], "short"),
        ({"files": ("ecg.dcm", b"")}, "empty"),
        (wfdb_files(tmp_path, np.zeros((12, 5000))), "check the patient"),
    ]:
        response = post(client, files)
        assert refusal(response)[0] == 422
        assert cause in response.json()["detail"].lower()


def test_a_broken_rule_is_refused_with_its_place(client):
    response = client.post("/v1/rule-sets", json={"name": "mine", "text": "\n(("})
    assert refusal(response)[0] == 422
    assert (response.json()["line"], "column" in response.json()) == (2, True)


def test_a_change_made_through_one_process_applies_at_once_in_another(client, backend, recording):
    other = TestClient(create_app(backend), headers=client.headers)

    def rule_set(**fields):
        return post(other, recording, **fields).json()["rule_set"]

    assert (rule_set(), rule_set(rule_set="none")) == ("cardiology@1", "none")
    text = client.get("/v1/rule-sets/dost-2023").json()["text"]
    assert client.post("/v1/rule-sets", json={"name": "cardiology", "text": text}).status_code == 201
    assert (rule_set(), rule_set(rule_set="cardiology@2")) == ("cardiology@1", "cardiology@2")
    client.put("/v1/rule-sets/cardiology/active", json={"version": 2})
    assert (rule_set(), rule_set(rule_set="cardiology@1")) == ("cardiology@2", "cardiology@1")
    client.put("/v1/defaults/ecg", json={"rule_set": "none"})
    assert rule_set() == "none"
