"""Every route of the app, whether or not the OpenAPI document shows it, and who may call it."""

import re

from fastapi.routing import iter_route_contexts

from service.auth.schemas import ROLES
from tests.service.calls import refusal
from tests.service.processes import bearer

ANY = set(ROLES)
# These need no key, so they must show nothing that is stored.
OPEN = [
    r"GET /health/(live|ready)",
    r"GET /(docs|openapi\.json|static-offline-docs)?",
    r"GET /console/.*",
]
# The first pattern that matches a call gives the roles, beside admin, that may make it.
WHO_MAY = [
    (r"GET /metrics|GET /v1/keys/current", ANY),
    (r"GET /v1/(capabilities|example)|\w+ /v1/session", ANY),
    (r"POST /v1/diagnoses|GET /v1/diagnoses/{id}", {"diagnose"}),
    (r"\w+ /v1/(diagnoses|keys|audit-trail).*|PUT /v1/defaults/.*", set()),
    (r"DELETE /v1/datasets/{id}(/recordings/.*)?", set()),
    (r"\w+ /v1/(jobs|workers|experiments|audits).*", {"train"}),
    (r"POST /v1/models|GET /v1/models/{reference}/bundle|PUT /v1/models/{name}/active", {"train"}),
    (r"GET /v1/(models|defaults|rule-sets).*", ANY),
    (r"\w+ /v1/(rule-sets|models).*", {"rules"}),
    (r"GET /v1/datasets.*", {"train", "rules"}),
    (r"\w+ /v1/datasets.*", {"train"}),
]


def guarded_calls(app):
    calls = [
        f"{method} {route.path}"
        for route in iter_route_contexts(app.routes)
        for method in (route.methods or {"GET"}) - {"HEAD"}
    ]
    return [call for call in calls if not any(re.fullmatch(pattern, call) for pattern in OPEN)]


def send(client, call, headers):
    method, path = call.split()
    return client.request(method, re.sub(r"{[\w:]+}", "nothing", path), headers=headers)


def test_the_walk_reaches_every_documented_call(client):
    paths = client.get("/openapi.json").json()["paths"]
    documented = {f"{method.upper()} {path}" for path in paths if "/v1/" in path for method in paths[path]}
    assert len(documented) > 40
    assert documented <= {call.replace(":path}", "}") for call in guarded_calls(client.app)}


def test_no_route_answers_without_a_working_key(client):
    revoked = client.post("/v1/keys", json={"name": "gone", "roles": ["admin"]}).json()
    client.delete(f"/v1/keys/{revoked['id']}")
    attempts = {
        "missing_key": {"Authorization": ""},
        "invalid_key": bearer("wrong"),
        "revoked_key": bearer(revoked["key"]),
    }
    for call in guarded_calls(client.app):
        for code, headers in attempts.items():
            response = send(client, call, headers)
            assert response.status_code == 401, call
            assert refusal(response) == (401, code), call


def test_each_route_admits_exactly_its_roles(client, key_with):
    keys = {role: key_with(role) for role in ROLES}
    expected, admitted = {}, {}
    for call in guarded_calls(client.app):
        statuses = {role: send(client, call, keys[role]).status_code for role in ROLES}
        admitted[call] = {role for role, status in statuses.items() if status not in (401, 403)}
        listed = (roles | {"admin"} for pattern, roles in WHO_MAY if re.fullmatch(pattern, call))
        expected[call] = next(listed, "a line in WHO_MAY")
    assert admitted == expected
