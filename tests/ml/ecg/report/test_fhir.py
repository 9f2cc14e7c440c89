"""fhirclient checks the structure against R4. Codes and reference types are checked here."""

import json

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.fhirabstractbase import FHIRValidationError

from ml.ecg.recording import Recording
from ml.ecg.report import report
from ml.labels.vocabulary import meanings
from tests.synthetic import synthetic_signal

RECORDING = Recording(synthetic_signal(), 500, "array", patient_id="SECRET")
HL7 = "http://terminology.hl7.org/CodeSystem"
CODES = {
    "http://loinc.org": {"11524-6", "8601-7", "8867-4", "8625-6", "8633-0", "8634-8", "8636-3", "8632-2"},
    "http://snomed.info/sct": {"164889003"},
    "http://unitsofmeasure.org": {"/min", "ms", "deg", "1"},
    f"{HL7}/v2-0074": {"EC"},
    f"{HL7}/v2-0203": {"PLAC"},
    f"{HL7}/v3-ObservationInterpretation": {"AA"},
    f"{HL7}/observation-category": {"vital-signs", "procedure"},
    f"{HL7}/data-absent-reason": {"unknown"},
}
TARGETS = {("DiagnosticReport", "result"): "Observation", ("Observation", "device"): "Device"}


@pytest.fixture(params=[{}, dict.fromkeys(["findings", "alerts", "warnings"], ()) | {"reference": " "}])
def any_bundle(request, diagnosis_of):
    return json.loads(report(diagnosis_of(RECORDING, **request.param), RECORDING, "fhir"))


@pytest.fixture
def resources(diagnosis_of):
    return [
        entry["resource"] for entry in json.loads(report(diagnosis_of(RECORDING), RECORDING, "fhir"))["entry"]
    ]


def members(value, name=None):
    yield name, value
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from members(member, key)


def test_it_is_valid_r4(any_bundle):
    assert Bundle(any_bundle, strict=True).type == "collection"
    assert not [name for name, value in members(any_bundle) if value in (None, "", [], {})]
    assert "SECRET" not in json.dumps(any_bundle)
    del any_bundle["entry"][0]["resource"]["status"]
    with pytest.raises(FHIRValidationError):
        Bundle(any_bundle, strict=True)


def test_every_code_is_of_its_system(any_bundle):
    coded = [
        one for _, one in members(any_bundle) if isinstance(one, dict) and {"system", "code"} <= one.keys()
    ]
    assert all(
        one["code"] in CODES[one["system"]] for one in coded if not one["system"].startswith("urn:ecgdx")
    )
    assert {value for name, value in members(any_bundle) if name == "status"} == {"preliminary"}


def test_every_reference_leads_to_a_type_that_it_may(any_bundle):
    types = {entry["fullUrl"]: entry["resource"]["resourceType"] for entry in any_bundle["entry"]}
    assert len(types) == len(any_bundle["entry"])
    reached = set()
    for resource in (entry["resource"] for entry in any_bundle["entry"]):
        assert "performer" not in resource
        for name, value in members(resource):
            if isinstance(value, dict) and "reference" in value:
                assert types[value["reference"]] == TARGETS[resource["resourceType"], name]
                reached.add(value["reference"])
    assert [types[url] for url in types.keys() - reached] == ["DiagnosticReport"]


def test_the_report_carries_the_reference_findings_alerts_and_warnings(resources):
    diagnostic, device, *observations = resources
    assert diagnostic["code"]["coding"][0]["code"] == "11524-6"
    assert diagnostic["identifier"][0]["value"] == "order 4711"
    coded, own = diagnostic["conclusionCode"]
    assert coded["coding"] == [{"system": "http://snomed.info/sct", "code": "164889003"}]
    assert own == {"text": "My own label"}
    assert diagnostic["conclusion"].startswith("ALERT: A pause of 3.4 s")
    assert all(
        words in diagnostic["conclusion"] for words in ("V3 is flat", "ST elevation", "medical device")
    )
    assert [version["value"] for version in device["version"]] == ["starter@1", "cardiology@1"]
    notices = [one["valueString"] for one in observations if "valueString" in one]
    assert notices == ["A pause of 3.4 s at 5.1 s.", "Lead V3 is flat."]


def test_measurements_have_their_codes_and_units(resources):
    by_code = {one["code"]["coding"][0]["code"]: one for one in resources[2:]}
    values = {
        code: (q["value"], q["code"]) for code, one in by_code.items() if (q := one.get("valueQuantity"))
    }
    assert values == {
        "8867-4": (54, "/min"),
        "8633-0": (96, "ms"),
        "8634-8": (420, "ms"),
        "8636-3": (406, "ms"),
        "8632-2": (-35, "deg"),
    }
    assert "dataAbsentReason" in by_code["8625-6"]
    assert by_code["8867-4"]["category"][0]["coding"][0]["code"] == "vital-signs"


def passes_verhoeff(code):
    """The check digit of SNOMED CT's identifiers, from the dihedral group of order 10."""
    total = 0
    for place, digit in enumerate(map(int, reversed(code))):
        for _ in range(place % 8):
            digit = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)[digit]
        total = (total + (digit if total < 5 else -digit)) % 5 + 5 * ((total < 5) != (digit < 5))
    return total == 0


def test_the_starters_snomed_codes_are_well_formed_concepts(made):
    codes = {term.snomed for label in made.thresholds for term in meanings(label).values()} - {None}
    assert len(codes) > 10
    assert [code for code in codes if not (passes_verhoeff(code) and code[-3:-1] in ("00", "10"))] == []
    assert not passes_verhoeff("164889004")
