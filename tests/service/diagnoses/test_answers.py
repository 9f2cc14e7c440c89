from xml.etree import ElementTree

import pytest

from tests.service.calls import refusal, upload_dataset

JSON, PDF, SVG, FHIR = "application/json", "application/pdf", "image/svg+xml", "application/fhir+json"


def marks(svg):
    return [one.get("data-label") for one in ElementTree.fromstring(svg) if one.get("class") == "mark"]


def test_accept_chooses_the_answer(client, recording):
    cases = {
        "": JSON,
        "text/html,application/xml;q=0.9,*/*;q=0.8": JSON,
        "Application/PDF": PDF,
        f"{PDF}, */*": PDF,
        f"{JSON};q=0.5, image/*": SVG,
        f"{FHIR}; fhirVersion=4.0, {JSON};q=.9": FHIR,
        f"{PDF};q=0, */*": JSON,
    }
    starts = {JSON: b'{"id"', PDF: b"%PDF", SVG: b"<svg", FHIR: b'{"resourceType": "Bundle"'}
    for accept, media_type in cases.items():
        response = client.post("/v1/diagnoses", files=recording, headers={"Accept": accept})
        assert response.headers["content-type"] == media_type, accept
        assert response.content.startswith(starts[media_type])


def test_a_refusal_is_a_problem_whatever_is_accepted_and_keeps_nothing(client, recording):
    def post(files, accept):
        return refusal(
            client.post("/v1/diagnoses", files=files, data={"keep": "true"}, headers={"Accept": accept})
        )

    assert post(recording, "image/png") == (406, "not_acceptable")
    assert post(recording[:1], PDF) == (422, "missing_file")
    assert client.get("/v1/diagnoses").json()["total"] == 0


def test_a_kept_diagnosis_gives_the_same_fhir_but_no_printed_report(client, recording):
    first = client.post("/v1/diagnoses", files=recording, data={"keep": "true"}, headers={"Accept": FHIR})
    location = first.headers["location"]
    assert client.get(location, headers={"Accept": FHIR}).json() == first.json()
    assert refusal(client.get(location, headers={"Accept": PDF})) == (406, "not_acceptable")


def test_the_trace_marks_each_finding_and_is_not_kept(client, recording):
    answer = client.post("/v1/diagnoses", files=recording, data={"trace": "true", "keep": "true"}).json()
    assert marks(answer.pop("trace")) == [finding["label"] for finding in answer["findings"]] != []
    assert client.get(f"/v1/diagnoses/{answer['id']}").json() == answer


@pytest.mark.parametrize("query", ["", "?model=starter"])
def test_a_stored_recording_is_drawn(client, finish, tmp_path, query):
    traces = f"/v1/datasets/{upload_dataset(client, finish, tmp_path, 2)}/traces"
    response = client.get(f"{traces}/r00001{query}")
    assert response.headers["content-type"] == SVG
    assert bool(marks(response.text)) == bool(query)
    assert refusal(client.get(f"{traces}/a/b{query}")) == (404, "unknown_recording")
