import re

import pytest
from playwright.sync_api import expect

from tests.service.console.browser import BROWSER_TEST

pytestmark = BROWSER_TEST
FIRST = "af: AF -> not (NSR or SB)\n"


@pytest.fixture
def name(server, request):
    name = request.node.name[:60]
    assert server.client.post("/v1/rule-sets", json={"name": name, "text": FIRST}).status_code == 201
    return name


def test_a_rule_is_edited_previewed_activated_and_rolled_back(admin, server, name):
    def active_text():
        return server.client.get(f"/v1/rule-sets/{name}").json()["text"]

    page, text = admin.open(f"/rules/{name}").page, FIRST + "fast: NSR -> heart_rate_bpm > 75\n"
    admin.field("Rules").fill(FIRST + "fast: NSR -> hart_rate_bpm > 75\n")
    admin.sees(re.compile("Line 2, column 14: .*Did you mean heart_rate_bpm"))
    expect(page.locator(".copy .faulty")).to_contain_text("hart_rate_bpm")
    admin.field("Rules").fill(text)
    admin.sees("No errors: 2 rules")

    impact = server.client.post("/v1/rule-sets/preview", json={"text": text, "baseline": name}).json()[
        "model"
    ]
    admin.tab("Impact").sees(f"{impact['changed']:,} of {impact['records']:,} validation records")
    removed = next(row["removed"] for row in impact["labels"] if row["label"] == "NSR")
    expect(page.get_by_role("row", name="NSR").get_by_role("cell").nth(2)).to_have_text(f"{removed:,}")
    admin.tab("Changes").sees("NSR and heart_rate_bpm <= 75")
    expect(page.locator(".diff .added")).to_have_text("+fast: NSR -> heart_rate_bpm > 75")

    admin.click("Save as version 2")
    admin.sees("Version 1 is the active one.")
    assert active_text() == FIRST
    admin.click("Activate version 2")
    admin.sees("takes the place of").click("Activate")
    admin.sees(f"{name}@2 is active.").settle()
    assert active_text() == text

    admin.tab("Versions").click("Roll back to version 1")
    admin.sees("takes the place of").field("Reason").fill("Too strict")
    admin.click("Roll back")
    admin.sees("Too strict")
    assert active_text() == FIRST


def test_the_grid_edits_the_text_by_mouse_and_by_keyboard(admin, name):
    page, editor = admin.open(f"/rules/{name}").page, admin.field("Rules")
    admin.field("Only these labels").fill("NSR, SB, LVH")
    expect(page.get_by_role("rowheader")).to_have_text(["NSR", "SB", "LVH"])
    admin.field("NSR with SB").click()
    expect(editor).to_have_value(FIRST + "NSR -> not SB\n")
    expect(admin.field("SB with NSR")).to_have_attribute("aria-selected", "true")
    for key in ("Space", "ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(editor).to_have_value(FIRST + "NSR -> not LVH\n")
    admin.settle()
    expect(admin.field("NSR with LVH")).to_be_focused()


def test_a_draft_outlasts_another_page_and_cannot_silently_undo_anothers_edit(admin, server, name):
    mine = FIRST + "LAD -> not RAD\n"
    admin.open(f"/rules/{name}").field("Rules").fill(mine)
    admin.open("/models").open(f"/rules/{name}")
    server.client.post("/v1/rule-sets", json={"name": name, "text": FIRST + "LBBB -> not RBBB\n"})
    admin.click("Save as version 2")
    admin.sees("Not saved")
    expect(admin.page.locator(".diff .removed")).to_have_text("-LBBB -> not RBBB")
    expect(admin.field("Rules")).to_have_value(mine)
    admin.click("Save as version 3")
    admin.sees(f"Saved as {name}@3")
