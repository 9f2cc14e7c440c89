"""The OpenAPI document has an example and the errors of every call."""

import json
import re
from pathlib import Path

import pytest
from jsonschema_rs import Draft202012Validator

from service.reference.examples import FILE
from tests.service.calls import refusal

pytestmark = pytest.mark.embedded
ROOT = Path(__file__).parents[2]
NOT_OVER_HTTP = {"backend.py", "migrate.py", "server.py", "settings.py", "worker.py", "backups", "files.py"}


@pytest.fixture
def document(client):
    return client.get("/openapi.json").json()


@pytest.fixture
def calls(document):
    paths = document["paths"].items()
    return {
        f"{method.upper()} {path}": one for path, operations in paths for method, one in operations.items()
    }


def codes(operation, status):
    return operation["responses"].get(str(status), {}).get("x-codes", [])


def test_every_call_has_an_example_that_fits_its_schemas(document, calls):
    recorded = json.loads(FILE.read_bytes()).keys() - {"problem"}
    assert recorded == calls.keys(), "Add the call to the tour, and run python -m scripts.record_examples."
    for call, operation in calls.items():
        assert "curl" in operation["description"], call
        [success] = (answer for status, answer in operation["responses"].items() if status.startswith("2"))
        for part in (success, operation.get("requestBody", {})):
            if media := part.get("content", {}).get("application/json"):
                validator = Draft202012Validator(media["schema"] | {"components": document["components"]})
                assert [fault.message for fault in validator.iter_errors(media["example"])] == [], call


def test_the_listed_codes_are_those_that_the_source_raises(calls):
    listed = {code for one in calls.values() for status in one["responses"] for code in codes(one, status)}
    files = [
        path
        for top in ("service", "ml")
        for path in (ROOT / top).rglob("*.py")
        if "reference" not in path.parts
    ]
    source = "".join(path.read_text() for path in files)
    assert {code for code in listed if f'"{code}"' not in source} <= {"unknown_model", "unknown_rule_set"}
    served = "".join(
        path.read_text() for path in files if NOT_OVER_HTTP.isdisjoint(path.relative_to(ROOT).parts)
    )
    refusals = "NotFound|Conflict|Forbidden|Unauthorized|PreconditionFailed|NotAcceptable|TooMany|Unavailable"
    assert set(re.findall(rf'(?:{refusals})\(\s*"(\w+)"', served)) - listed == set()


def test_what_each_call_really_refuses_is_listed(client, calls, key_with):
    callers = ({"Authorization": ""}, key_with("diagnose"), {})
    for call, operation in calls.items():
        method, path = re.sub("{.*?}", "1", call).split()
        for headers in callers:
            response = client.request(method, path, headers=headers)
            client.cookies.clear()
            if response.is_error:
                status, code = refusal(response)
                assert code in codes(operation, status), call
