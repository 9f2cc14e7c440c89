import csv
import re

from playwright.sync_api import expect

from tests.pictures import needs_timm, picture, random_backbone, write, write_voc
from tests.service.console.browser import BROWSER_TEST
from tests.service.console.stock import MARKUP, RECORD

pytestmark = BROWSER_TEST


def create_dataset(admin, name, task):
    admin.open("/datasets").click("New dataset")
    admin.field("Name").fill(name)
    admin.field("Task").select_option(task)
    admin.click("Create")
    admin.sees("No labels yet")
    return admin.page.url.rpartition("/")[2]


def start_training(admin, name, epochs):
    admin.field("Model name").fill(name)
    admin.field("Start from").select_option("none")
    if admin.field("Preset").is_visible():
        admin.field("Preset").select_option("quick")
    admin.field("Epochs").fill(str(epochs))
    admin.click("Start the job")


def test_files_are_uploaded_labelled_and_trained_on_and_the_model_is_promoted(admin, server, stocked):
    def active_version():
        return server.client.get("/v1/models/starter").json()["version"]

    page = admin.page
    create_dataset(admin, "ward", "ecg")
    admin.choose(stocked.files)
    admin.sees("Imported 30 records, and refused 1 file.").sees(f"{MARKUP}.dcm")
    admin.tab("Labels").click("Add a label table")
    admin.field("Table").set_input_files(stocked.table)
    admin.click("Read the table")
    admin.sees("How it was read").click("Save the label set")
    admin.sees("1 label set")
    expect(page.get_by_role("row", name="Sinus bradycardia").get_by_role("cell").nth(2)).to_have_text("11")

    admin.click("Train a model")
    start_training(admin, "not a name", 2)
    admin.sees("Model name: use up to 64 letters")
    start_training(admin, "starter", 2)
    admin.click("Open starter@2")
    admin.click("Compare with version 1")
    admin.sees("They were scored on different records").page.go_back()
    assert active_version() == 1
    admin.click("Promote version 2")
    admin.sees("it can never find AF").click("Promote")
    admin.sees("starter@2 is active.").settle()
    assert active_version() == 2
    admin.tab("Versions").click("Roll back to version 1")
    admin.sees("takes the place of").click("Roll back")
    admin.sees("starter@1 is active.")
    assert active_version() == 1


def test_a_running_job_draws_its_curves_and_can_be_cancelled(admin, server, stocked):
    admin.open(f"/jobs/new?dataset={stocked.dataset}")
    start_training(admin, "endless", 1000)
    caption = admin.page.get_by_text("after epoch")
    expect(caption).not_to_have_text(caption.inner_text())
    expect(admin.page.locator(".chart polyline").first).to_have_attribute("points", re.compile(" "))
    admin.click("Cancel the job")
    admin.click("Cancel the job")
    admin.sees("Cancelled")
    assert server.client.get("/v1/models/endless").status_code == 404


def test_an_accepted_correction_reaches_a_new_label_set(admin, server, stocked):
    def labels(label_set):
        export = server.client.get(f"/v1/datasets/{stocked.dataset}/label-sets/{label_set}/export")
        return {row["record"]: row for row in csv.DictReader(export.text.lstrip("\ufeff").splitlines())}

    page, queue = admin.page, f"/audits/{stocked.jobs['audit']}"
    admin.open(f"/datasets/{stocked.dataset}").tab("Audits")
    page.get_by_role("link", name=re.compile("Review")).click()
    expect(page.get_by_role("heading", name=RECORD)).to_be_visible()
    expect(page.locator("del").first).to_contain_text("Sinus")
    expect(page.locator(".paper img")).not_to_have_js_property("naturalWidth", 0)
    page.keyboard.press("r")
    admin.sees("0 accepted · 1 rejected").open(f"{queue}?show=rejected").click("Accept")
    admin.sees("1 accepted · 0 rejected").click("Make a label set")
    admin.field("Name").fill("reviewed")
    admin.click("Save the label set")
    admin.sees("Records corrected after an audit: 1")
    before = labels(stocked.label_set)
    suggested = server.client.get(f"/v1{queue}/entries").json()["items"][0]["suggested"]
    corrected = {label: str(int(label in suggested)) for label in ("NSR", "SB", "STach", MARKUP)}
    assert before[RECORD]["SB"] == before[RECORD]["STach"] == "1"
    assert "0" in (corrected["SB"], corrected["STach"])
    assert labels("reviewed") == before | {RECORD: before[RECORD] | corrected}


def test_a_folder_of_many_files_keeps_their_paths(admin, server, tmp_path):
    names = [f"many/{'é' * 60}/long", *(f"many/{number}" for number in range(3))]
    for number, name in enumerate(names):
        write(tmp_path / f"{name}.jpg", picture(number))
    for number in range(500):
        write(tmp_path / f"many/notes/{number}.txt", "x" * number)
    dataset = create_dataset(admin, "many", "voc")
    admin.choose(tmp_path / "many", "Choose a folder")
    admin.sees("Imported 4 records")
    records = server.client.get(f"/v1/datasets/{dataset}/recordings").json()["items"]
    assert {record["name"] for record in records} == set(names)
    admin.tab("Records").field("Find by name").fill("LONG")
    expect(admin.page.locator("td button")).to_have_text(names[:1])


def test_an_experiment_shows_the_curves_of_its_running_part(admin, server, stocked):
    admin.open(f"/jobs/new?kind=experiment&dataset={stocked.dataset}").field("dost").check()
    for label, value in {"Label noise": "clean, symmetric:0.2", "Repeats": "2", "Epochs": "1000"}.items():
        admin.field(label).fill(value)
    admin.field("Preset").select_option("quick")
    admin.click("Start the job")
    expect(admin.page.get_by_role("heading", name=re.compile("seed.*after epoch"))).to_be_visible()
    call = f"/v1{admin.page.url.partition('#')[2]}"
    settings = server.client.post(f"{call}/cancel").json()["spec"]["settings"]
    assert [settings[name] for name in ("methods", "noise", "seeds")] == [
        ["bce", "dost"],
        ["clean", "symmetric:0.2"],
        [0, 1],
    ]
    expect(admin.page.locator(".heading .badge")).to_have_text("Cancelled")


@needs_timm
def test_pictures_use_the_same_pages(admin, folder, tmp_path):
    write_voc(tmp_path / "voc", train=range(12), val=range(12, 18))
    create_dataset(admin, "squares", "voc")
    admin.choose(tmp_path / "voc", "Choose a folder")
    admin.sees("blue box").click("Train a model")
    options = random_backbone(folder / "backbone")
    admin.field("Task options").fill("\n".join(f"{name} = {value}" for name, value in options.items()))
    start_training(admin, "squares", 1)
    admin.click("Open squares@1")
    admin.sees("Precision and recall").open("/diagnose").field("Model").select_option("squares@1")
    admin.choose([tmp_path / "voc/JPEGImages/000001.jpg"])
    admin.sees("All 3 labels")
    expect(admin.page.locator(".paper img")).to_have_js_property("naturalWidth", 48)
