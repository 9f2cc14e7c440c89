import json
import re

import numpy as np
from playwright.sync_api import expect

from tests.service.console.browser import BROWSER_TEST
from tests.simulated import fibrillation
from tests.synthetic import synthetic_signal, write_wfdb

pytestmark = BROWSER_TEST


def files(folder, name, signal_mv):
    header = write_wfdb(folder, name, signal_mv, 500)
    return [header, header.with_suffix(".dat")]


def downloaded(visitor, button):
    with visitor.page.expect_download() as download:
        visitor.click(button)
    return download.value.path().read_bytes()


def test_a_file_gives_its_alerts_first_then_its_trace_findings_and_reports(admin, server, tmp_path):
    signal_mv = synthetic_signal(beats_s=np.array([0.5, 1.4, 2.3, 3.2, 7.2, 8.1, 9.0]))
    signal_mv[8] = 0
    chosen = files(tmp_path, "pause", signal_mv)
    expected = server.client.post(
        "/v1/diagnoses", files=[("files", (f.name, f.read_bytes())) for f in chosen]
    ).json()
    admin.choose(chosen)
    page = admin.page
    alarm, trace = page.get_by_role("alert"), page.locator(".paper svg")
    expect(alarm.get_by_role("listitem")).to_have_text([alert["message"] for alert in expected["alerts"]])
    assert "pause" in alarm.inner_text().lower()
    assert alarm.bounding_box()["y"] < trace.bounding_box()["y"]
    for text in [expected["warnings"][0]["message"], *expected["not_assessed"]]:
        admin.sees(text)
    expect(page.locator(".finding .name")).to_contain_text([found["name"] for found in expected["findings"]])
    expect(page.locator(".tiles dd").first).to_have_text(
        f"{expected['measurements']['heart_rate_bpm']:.0f}bpm"
    )
    assert json.loads(downloaded(admin, "JSON"))["alerts"] == expected["alerts"]
    assert downloaded(admin, "PDF").startswith(b"%PDF")
    assert json.loads(downloaded(admin, "FHIR"))["resourceType"] == "Bundle"


def test_a_finding_marks_its_stretches_and_a_rule_says_what_it_overruled(admin, server):
    page = admin.page
    admin.click("Try the example")
    first = page.locator("button.finding").first
    label = first.get_attribute("value")
    shown = (
        "marks => marks.filter(mark => getComputedStyle(mark).opacity > 0).map(mark => mark.dataset.label)"
    )
    assert page.locator(".mark").evaluate_all(shown) == [label]
    first.click()
    assert page.locator(".mark").evaluate_all(shown) == []

    rules = {"name": "strict", "text": f"only-when-racing: {label} -> heart_rate_bpm > 250"}
    assert server.client.post("/v1/rule-sets", json=rules).status_code == 201
    admin.open("/diagnose").field("Rule set").select_option("strict@1")
    admin.click("Try the example")
    admin.sees(re.compile(f"{label}.* was removed.*only-when-racing"))
    expect(page.locator(f"button.finding[value={label}]")).to_have_count(0)


def test_nothing_of_one_recording_stays_for_the_next(admin, tmp_path):
    page = admin.page
    page.get_by_text("Age, sex").click()
    admin.field("Age (years)").fill("9")
    admin.choose(files(tmp_path, "child", synthetic_signal()))
    admin.sees("9 years")
    admin.choose(files(tmp_path, "chaos", fibrillation("three sources", 0)))
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile("Check the patient.*ventricular fibrillation")
    )
    expect(admin.field("Age (years)")).to_have_value("")
    expect(page.locator(".paper, .finding")).to_have_count(0)


def test_a_dropped_file_is_diagnosed_or_refused_with_its_cause(admin, tmp_path):
    def drop(paths):
        transfer = admin.page.evaluate_handle(
            """files => {
                const transfer = new DataTransfer();
                for (const [name, data] of files) transfer.items.add(new File([new Uint8Array(data)], name));
                return transfer;
            }""",
            [(path.name, list(path.read_bytes())) for path in paths],
        )
        admin.page.dispatch_event("main", "drop", {"dataTransfer": transfer})

    header = write_wfdb(tmp_path, "dropped", synthetic_signal(rate_hz=100), 100)
    drop([header])
    expect(admin.page.get_by_role("alert")).to_contain_text("Send both")
    drop([header, header.with_suffix(".dat")])
    admin.sees("10 s at 100 Hz")
