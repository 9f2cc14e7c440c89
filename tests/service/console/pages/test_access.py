import pytest
from playwright.sync_api import expect

from tests.service.console.browser import BROWSER_TEST, Visitor
from tests.service.processes import ADMIN_KEY

pytestmark = BROWSER_TEST


def test_a_new_key_signs_in_with_its_roles_until_it_is_revoked(admin, browser, server):
    admin.open("/keys").click("New key")
    admin.field("Name").fill("Ward 7")
    admin.click("Create")
    key = admin.sees("never shown again").field("Key").input_value()
    admin.click("Done")

    ward = Visitor(browser, server.url).sign_in(key)
    assert ward.page.get_by_role("navigation").get_by_role("link").all_inner_texts() == [
        "Diagnose",
        "Rules",
        "Models",
    ]
    assert key not in str(ward.context.storage_state())
    assert ward.page.evaluate("document.cookie") == ""
    ward.open("/keys").sees("It needs a key with the role admin.")
    expect(ward.open("/rules").field("Rules")).not_to_be_editable()
    assert ward.open("/models/starter").page.locator(".heading :is(button, .button)").all_inner_texts() in (
        [],
        ["Compare"],
    )

    admin.click("Revoke Ward 7")
    admin.click("Revoke")
    admin.sees("The key Ward 7 is revoked.").open("/trail").sees("Key revoked")
    ward.open("/diagnose").sees("This API key was revoked.")
    expect(ward.field("API key")).to_be_focused()
    assert ward.faults == []


@pytest.mark.parametrize("role", ["train", "rules"])
def test_no_page_of_a_role_asks_for_what_the_role_may_not_have(visitor, server, stocked, role):
    key = server.client.post("/v1/keys", json={"name": role, "roles": [role]}).json()["key"]
    refused = []
    visitor.page.on("response", lambda response: response.status == 403 and refused.append(response.url))
    visitor.sign_in(key)
    for place in ("/rules/marked", f"/datasets/{stocked.dataset}", "/models/marked@2"):
        for tab in visitor.open(place).page.get_by_role("tab").all_inner_texts():
            visitor.tab(tab)
    assert refused == []
    assert visitor.button("Promote version 2").count() == (2 if role == "train" else 0)


def test_the_keyboard_alone_signs_in_diagnoses_and_signs_out(visitor, server):
    page, keyboard = visitor.page, visitor.page.keyboard

    def press(name, key="Tab"):
        for _ in range(30):
            keyboard.press(key)
            if page.evaluate("document.activeElement.textContent") == name:
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return keyboard.press("Enter")
        pytest.fail(f"{key} never reaches {name}")

    page.goto(server.url)
    for key, answer in [("wrong", "knows no such API key"), (f" {ADMIN_KEY} ", "Drop a recording")]:
        expect(visitor.field("API key")).to_be_focused()
        keyboard.press("Control+a")
        keyboard.insert_text(key)
        keyboard.press("Enter")
        visitor.sees(answer)
    press("Try the example")
    visitor.sees("Findings")
    press("Keys", "Shift+Tab")
    expect(page.get_by_role("heading", name="Keys")).to_be_focused()
    press("New key")
    expect(visitor.field("Name")).to_be_focused()
    keyboard.press("Escape")
    expect(visitor.button("New key")).to_be_focused()
    press("Rules", "Shift+Tab")
    expect(page.get_by_role("heading", name="Rules")).to_be_focused()
    press("Exclusions")
    keyboard.press("ArrowLeft")
    expect(page.get_by_role("tab", name="Versions")).to_have_attribute("aria-selected", "true")
    press("Sign out", "Shift+Tab")
    visitor.sees("API key").page.reload()
    visitor.sees("API key")


def test_the_api_reference_draws_itself_from_this_host_alone(visitor, server):
    visitor.page.goto(f"{server.url}/docs")
    visitor.sees("/v1/diagnoses")
