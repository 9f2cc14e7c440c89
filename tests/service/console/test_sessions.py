from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from service.auth.operations import key_digest
from service.console import sessions
from service.console.sessions import COOKIE, CSRF_HEADER
from service.console.tables import ConsoleSession
from tests.service.calls import refusal
from tests.service.processes import ADMIN_KEY, bearer

DRAFT = {"name": "mine", "text": "AF -> not NSR"}


@pytest.fixture
def sign_in(client):
    """A client that has the cookie and the token, and no key."""

    def open_session(key=ADMIN_KEY):
        browser = TestClient(client.app)
        response = browser.post("/v1/session", headers=bearer(key))
        assert response.status_code == 201, response.text
        browser.headers[CSRF_HEADER] = response.json()["csrf_token"]
        return browser

    return open_session


def test_a_session_has_its_keys_name_and_roles_until_the_key_is_revoked(client, sign_in):
    key = client.post("/v1/keys", json={"name": "Ada", "roles": ["rules"]}).json()
    browser = sign_in(key["key"])
    assert browser.get("/v1/session").json()["roles"] == ["rules"]
    assert browser.post("/v1/rule-sets", json=DRAFT).json()["author"] == "Ada"
    assert refusal(browser.get("/v1/keys")) == (403, "missing_role")
    client.delete(f"/v1/keys/{key['id']}")
    assert refusal(browser.get("/v1/rule-sets")) == (401, "revoked_key")


def test_the_cookie_is_out_of_reach_of_scripts_and_other_sites(client):
    def attributes(**headers):
        return set(client.post("/v1/session", headers=headers).headers["set-cookie"].split("; ")[1:])

    assert attributes() == {"HttpOnly", "SameSite=strict"}
    assert attributes(origin="https://ecg.example") == {"HttpOnly", "SameSite=strict", "Secure"}


def test_neither_the_cookie_nor_the_database_gives_the_key_away(backend, sign_in):
    cookie = sign_in().cookies[COOKIE]
    with backend.database.read() as session:
        [row] = session.execute(select(*ConsoleSession.__table__.columns)).all()
    assert cookie not in str(row)
    assert not any(secret in f"{row}{cookie}" for secret in (ADMIN_KEY, key_digest(ADMIN_KEY)))


def test_a_change_needs_this_sessions_token_and_the_consoles_origin(sign_in):
    browser, other = sign_in(), sign_in()
    refused = [{CSRF_HEADER: ""}, {CSRF_HEADER: other.headers[CSRF_HEADER]}, {"Sec-Fetch-Site": "same-site"}]
    for headers in refused:
        assert refusal(browser.post("/v1/rule-sets", json=DRAFT, headers=headers)) == (
            403,
            "not_from_console",
        )
    assert refusal(browser.get("/v1/keys", headers={"Sec-Fetch-Site": "same-site"}))[0] == 403
    assert refusal(browser.get("/v1/rule-sets/mine", headers={CSRF_HEADER: ""})) == (404, "unknown_rule_set")


def test_signing_out_ends_every_copy_of_the_cookie(client, sign_in):
    browser, other = sign_in(), sign_in()
    copy = TestClient(client.app, cookies={COOKIE: browser.cookies[COOKIE]})
    assert copy.get("/v1/models").status_code == 200
    assert browser.delete("/v1/session").status_code == 204
    assert refusal(browser.get("/v1/models")) == (401, "missing_key")
    assert refusal(copy.get("/v1/models")) == (401, "session_ended")
    assert other.get("/v1/models").status_code == 200


def test_a_session_expires_and_cannot_prolong_itself(backend, sign_in, monkeypatch):
    browser = sign_in()
    assert refusal(browser.post("/v1/session")) == (401, "missing_key")
    later = sessions.now() + timedelta(hours=12, seconds=1)
    monkeypatch.setattr(sessions, "now", lambda: later)
    assert refusal(browser.get("/v1/models")) == (401, "session_ended")
    sign_in()
    with backend.database.read() as session:
        assert len(session.scalars(select(ConsoleSession)).all()) == 1


def test_a_key_outranks_a_cookie(sign_in, key_with):
    assert refusal(sign_in().get("/v1/keys", headers=key_with("diagnose"))) == (403, "missing_role")
