"""A diagnosis as a FHIR R4 Bundle: a DiagnosticReport, its Observations, and the model as a Device."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid5

from ml.ecg.report.wording import DISCLAIMER, MEASURES, NO_FINDINGS, episodes, when

if TYPE_CHECKING:
    from ml.inference.diagnosis import Diagnosis, Finding

Json = dict[str, Any]

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
UCUM = "http://unitsofmeasure.org"
HL7 = "http://terminology.hl7.org/CodeSystem"
OWN = "urn:ecgdx"

_UNKNOWN = {
    "extension": [
        {"url": "http://hl7.org/fhir/StructureDefinition/data-absent-reason", "valueCode": "unknown"}
    ]
}
# FHIR requires both of a heart rate. Neither is kept here, so the receiver fills them in.
_COMMON = {"status": "preliminary", "subject": _UNKNOWN, "_effectiveDateTime": _UNKNOWN}


def fhir_bundle(diagnosis: Diagnosis) -> Json:
    """The same diagnosis always gives the same Bundle."""

    def url(index: int) -> str:
        return uuid5(UUID(diagnosis.id), str(index)).urn

    common = {**_COMMON, "issued": diagnosis.created_at}
    observations = [
        {"resourceType": "Observation", **common, "device": {"reference": url(1)}, **observation}
        for observation in _observations(diagnosis)
    ]
    own_id = {"system": "urn:ietf:rfc:3986", "value": UUID(diagnosis.id).urn}
    reference = (diagnosis.reference or "").strip()
    placed = {"type": _concept(f"{HL7}/v2-0203", "PLAC"), "value": reference}
    report = {
        "resourceType": "DiagnosticReport",
        **common,
        "identifier": [placed, own_id] if reference else [own_id],
        "category": [_concept(f"{HL7}/v2-0074", "EC")],
        "code": _concept(LOINC, "11524-6", "EKG study"),
        "result": [{"reference": url(2 + index)} for index in range(len(observations))],
        "conclusion": "\n".join(_conclusion(diagnosis)),
    }
    if diagnosis.findings:  # FHIR allows no empty list
        report["conclusionCode"] = [_finding_concept(finding) for finding in diagnosis.findings]
    resources = (report, _device(diagnosis), *observations)
    return {
        "resourceType": "Bundle",
        "id": diagnosis.id,
        "identifier": own_id,
        "type": "collection",
        "timestamp": diagnosis.created_at,
        "entry": [{"fullUrl": url(index), "resource": resource} for index, resource in enumerate(resources)],
    }


def _concept(system: str, code: str, text: str | None = None) -> Json:
    """With no `display`, which a validator would hold against its own edition of the code system."""
    return {"coding": [{"system": system, "code": code}], **({"text": text} if text else {})}


def _finding_concept(finding: Finding) -> Json:
    return _concept(SNOMED, finding.snomed, finding.name) if finding.snomed else {"text": finding.name}


def _device(diagnosis: Diagnosis) -> Json:
    versions = {"model": diagnosis.model, "rule set": diagnosis.rule_set or "none"}
    return {
        "resourceType": "Device",
        "deviceName": [{"name": f"ecgdx {diagnosis.model}", "type": "model-name"}],
        "type": {"text": "ECG classification software"},
        "version": [{"type": {"text": name}, "value": value} for name, value in versions.items()],
        "note": [{"text": DISCLAIMER}],
    }


def _observations(diagnosis: Diagnosis) -> Iterator[Json]:
    for alert in diagnosis.alerts:
        yield {
            "code": _concept(f"{OWN}:alert", alert.code, "Alert"),
            "valueString": alert.message,
            "interpretation": [_concept(f"{HL7}/v3-ObservationInterpretation", "AA", "Critical abnormal")],
        }
    for finding in diagnosis.findings:
        figures = {"probability": finding.probability, "threshold": diagnosis.thresholds[finding.label]}
        yield {
            "code": _concept(LOINC, "8601-7", "EKG impression"),
            "valueCodeableConcept": _finding_concept(finding),
            "component": [
                {"code": _concept(f"{OWN}:figure", name), "valueQuantity": _quantity(round(value, 4), "1")}
                for name, value in figures.items()
            ],
            "note": [{"text": f"Present at {when(finding)} of the recording."}],
        }
    for key, measure in MEASURES.items():
        value = diagnosis.measurements[key]
        category = "vital-signs" if key == "heart_rate_bpm" else "procedure"
        absent = {
            "dataAbsentReason": _concept(f"{HL7}/data-absent-reason", "unknown", "Could not be measured")
        }
        yield {
            "category": [_concept(f"{HL7}/observation-category", category)],
            "code": _concept(LOINC, measure.loinc, measure.name),
            **(absent if value is None else {"valueQuantity": _quantity(value, measure.ucum)}),
        }
    for warning in diagnosis.warnings:
        yield {"code": _concept(f"{OWN}:warning", warning.code, "Warning"), "valueString": warning.message}


def _quantity(value: float, unit: str) -> Json:
    return {"value": value, "unit": unit, "system": UCUM, "code": unit}


def _conclusion(diagnosis: Diagnosis) -> Iterator[str]:
    """Everything that a reader must know, since many systems show nothing else of a report."""
    yield from (f"ALERT: {alert.message}" for alert in diagnosis.alerts)
    passing = episodes(diagnosis)
    for finding in diagnosis.findings:
        yield f"{finding.name} ({when(finding)})." if finding in passing else f"{finding.name}."
    if not diagnosis.findings:
        yield NO_FINDINGS
    yield from (f"Warning: {warning.message}" for warning in diagnosis.warnings)
    yield from (f"Overruled: {change.explanation}" for change in diagnosis.overruled)
    if diagnosis.not_assessed:
        yield f"Not assessed: {'; '.join(diagnosis.not_assessed)}."
    yield f"Made by the model {diagnosis.model}, and not reviewed by a clinician. {DISCLAIMER}"
