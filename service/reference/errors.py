"""The errors that each call may answer with, for the OpenAPI document."""

from collections import defaultdict
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from service.auth.schemas import ROLES
from service.problems import MEDIA_TYPE

Errors = Mapping[int, str]
"""For each status, its codes with spaces between."""

_WITH_A_KEY: Errors = {
    401: "missing_key invalid_key revoked_key expired_key session_ended",
    422: "invalid_request",
    429: "too_many_requests",
    503: "overloaded database_unavailable",
}
_WITH_A_BODY: Errors = {400: "malformed_request", 408: "body_timeout", 413: "body_too_large"}
_CHANGING: Errors = {403: "not_from_console", 409: "conflict", 507: "disk_full"}
_RULES = "rule_syntax rules_too_large"
_CHECKED_RULES = f"{_RULES} rules_unsatisfiable unknown_label"
_TABLE = (
    "empty_table ragged_table table_too_large no_label_column ambiguous_label_column unknown_column "
    "invalid_label_value invalid_aliases unknown_vocabulary"
)
_DATA = "empty_dataset no_label_set ambiguous_label_set"

_BY_CALL: Mapping[str, Errors] = {
    "GET /health/ready": {503: "database_unavailable stopping"},
    "POST /v1/diagnoses": {
        404: "unknown_model unknown_rule_set",
        406: "not_acceptable",
        422: "no_organised_rhythm missing_file not_one_recording not_a_recording corrupt_file "
        "unsupported_format unknown_leads wrong_task",
    },
    "/v1/diagnoses/{id}": {404: "unknown_diagnosis"},
    "GET /v1/diagnoses/{id}": {406: "not_acceptable"},
    "/v1/datasets/{id}": {404: "unknown_dataset"},
    "DELETE /v1/datasets/{id}": {409: "dataset_in_use"},
    "/v1/datasets/{id}/files": {422: "idempotency_key_reused unsafe_path"},
    "/v1/datasets/{id}/folders": {403: "path_not_allowed", 422: "idempotency_key_reused"},
    "/v1/datasets/{id}/report": {404: "unknown_label_set"},
    "/v1/datasets/{id}/recordings/{name}": {404: "unknown_recording"},
    "/v1/datasets/{id}/traces": {404: "unknown_recording unknown_model unknown_rule_set", 422: "wrong_task"},
    "POST /v1/datasets/{id}/label-sets": {409: "dataset_in_use", 422: f"empty_dataset {_TABLE}"},
    "/v1/datasets/{id}/label-sets/{label_set}": {404: "unknown_label_set", 422: "ambiguous_label_set"},
    "POST /v1/jobs$": {
        404: "unknown_dataset unknown_label_set unknown_model unknown_rule_set",
        409: "dataset_in_use",
        422: f"{_DATA} unknown_method bad_option no_binding_rules training_not_installed wrong_task "
        "same_model idempotency_key_reused",
    },
    "POST /v1/datasets$": {422: "unknown_task"},
    "/v1/jobs/{id}": {404: "unknown_job"},
    "/v1/jobs/{id}/cancel": {409: "job_finished"},
    "/v1/jobs/{id}/results": {404: "no_results", 409: "job_not_succeeded"},
    "/v1/experiments": {404: "unknown_job no_results unknown_file", 409: "job_not_succeeded"},
    "/v1/audits": {404: "unknown_job no_results", 409: "job_not_succeeded"},
    "/v1/audits/{id}/verdicts": {404: "unknown_entry", 422: "no_correction"},
    "POST /v1/models$": {422: "bad_bundle bundle_too_large wrong_task"},
    "/v1/models/{": {404: "unknown_model"},
    "/v1/models/{reference}/curves": {404: "unknown_label"},
    "/v1/models/{reference}/operating-points": {
        404: "unknown_rule_set",
        422: "unknown_label bad_operating_point sensitivity_unreachable",
    },
    "/v1/defaults/{task}": {
        404: "unknown_model unknown_rule_set",
        422: "unknown_task wrong_task no_default_model",
    },
    "/v1/rule-sets/{": {404: "unknown_rule_set"},
    "POST /v1/rule-sets$": {412: "rule_set_changed", 422: _CHECKED_RULES},
    "/v1/rule-sets/{name}/active": {412: "rule_set_changed"},
    "/v1/rule-sets/check": {422: _CHECKED_RULES},
    "/v1/rule-sets/diff": {404: "unknown_rule_set", 422: _RULES},
    "/v1/rule-sets/exclusions": {422: f"{_RULES} not_a_plain_exclusion"},
    "/v1/rule-sets/preview": {
        404: "unknown_rule_set unknown_model unknown_dataset unknown_label_set",
        422: f"{_CHECKED_RULES} {_DATA}",
    },
    "/v1/rule-sets/suggest": {404: "unknown_dataset unknown_label_set", 422: _DATA},
    "/v1/keys/{id}": {404: "unknown_key", 409: "last_admin_key"},
    "GET /v1/session": {404: "no_session"},
}
"""An entry applies to each call that begins so, with or without its method. `$` marks a path's end."""


def error_responses(method: str, path: str, operation: Mapping[str, Any]) -> dict[str, Any]:
    call = f"{method} {path}$"
    groups = [errors for start, errors in _BY_CALL.items() if call.startswith((start, f"{method} {start}"))]
    if roles := operation.get("x-roles"):
        groups += [_WITH_A_KEY, {} if len(roles) == len(ROLES) else {403: "missing_role"}]
    groups += [_WITH_A_BODY] * ("requestBody" in operation) + [_CHANGING] * (method != "GET")
    codes: defaultdict[int, list[str]] = defaultdict(list)
    for errors in groups:
        for status, names in errors.items():
            codes[status] += names.split()
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    responses = {
        str(status): _response(status, codes[status]) | {"content": content} for status in sorted(codes)
    }
    return responses | {"default": {"description": "Any other problem.", "content": content}}


def _response(status: int, codes: list[str]) -> dict[str, Any]:
    more = ", or another cause in the input" if status == 422 else ""
    response = {
        "description": f"{HTTPStatus(status).phrase}: `{'`, `'.join(codes)}`{more}.",
        "x-codes": codes,
    }
    wait = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
    return {**response, "headers": wait} if status in (429, 503) else response
