"""A patient is planted in every kind of input, and then looked for in everything that the service leaves."""

import gzip
import io
import re
import sqlite3
import zipfile
from contextlib import closing

import pytest

from ml.ecg.readers import FORMATS
from ml.ecg.recording import LEADS
from tests.ml.ecg.readers.writers import HEART_UV, NAME, PATIENT_ID, WRITERS, files_in, read_file
from tests.service.calls import everything_stored
from tests.service.processes import Server

PATIENT = [NAME, PATIENT_ID, "19610309", "1961-03-09", "03-09-1961", "09-MAR-1961"]
DETAILS = f"{NAME},{PATIENT_ID},1961-03-09"
WATCHER = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        line = f"{event} {arguments}"
    elif event == "import" and arguments[0] == "onnxruntime":
        line = f"onnxruntime with ORT_DISABLE_TELEMETRY={os.environ.get('ORT_DISABLE_TELEMETRY')}"
    elif "serve" in sys.argv and (
        (event == "open" and arguments[0] == os.environ["TMPDIR"])
        or (event.startswith("tempfile.") and str(arguments[0]).startswith(os.environ["TMPDIR"]))
    ):
        line = "a temporary file in the system's folder"
    else:
        return
    with open(os.environ["WATCHED"], "a") as log:
        print(line, file=log)

sys.addaudithook(watch)
"""


def traces(content):
    """The patient's details in these bytes, in any letter case, also as UTF-16."""
    text = content.replace(b"\0", b"").lower()
    return [detail for detail in PATIENT if detail.lower().encode() in text]


def named_files(damaged):
    """A recording in each format, with names that give the patient away in different ways."""
    files = {}
    names = [f"{NAME.lower()}_{{}}", f"{PATIENT_ID}_{{}}", f"{NAME.upper()}/ecg{{}}", "ecg{}_19610309"]
    for number, format in enumerate(FORMATS):
        stem = names[number % 4].format(number + 20 * damaged)
        for name, content in files_in(format).items():
            extension = name[name.index(".") :]
            if extension == ".hea":
                content = content.replace(b"ecg", stem.encode())
            files[stem + extension] = content[: len(content) * 2 // 3 + 1] if damaged else content
    return files


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """A real server, after the patient has passed through it. It is stopped without a chance to tidy up."""
    folder = tmp_path_factory.mktemp("privacy")
    watcher = tmp_path_factory.mktemp("watcher")
    (watcher / "sitecustomize.py").write_text(WATCHER)
    (folder / "tmp").mkdir()
    env = {"TMPDIR": folder / "tmp", "HOME": folder, "PYTHONPATH": watcher, "WATCHED": watcher / "seen"}
    with Server(folder, **{name: str(path) for name, path in env.items()}) as server:
        answers = []
        server.client.event_hooks["response"] = [lambda response: answers.append(response.read())]
        send_for_diagnosis(server.client)
        server.dataset = send_for_import(server)
        server.report = send_labels(server)
        server.wait(server.client.post("/v1/jobs", json={"kind": "predict", "dataset": server.dataset}))
        for path in ("recordings", "report", "label-sets/labels/export"):
            assert server.client.get(f"/v1/datasets/{server.dataset}/{path}").status_code == 200
        server.client.get(f"/v1/datasets/{NAME}/recordings", params={"patient": PATIENT_ID})
        server.client.get(f"/{NAME}", headers={"X-Request-ID": PATIENT_ID})
        server.answers, server.folder, server.watched = answers, folder, (watcher / "seen").read_text()
        server.process.kill()
    return server


def send_for_diagnosis(client):
    for damaged in (False, True):
        files = named_files(damaged)
        for name in (name for name in files if not name.endswith(".dat")):
            parts = [("files", (own, files[own])) for own in {name, name.replace(".hea", ".dat")}]
            response = client.post("/v1/diagnoses", files=parts, data={"keep": "true"})
            assert response.status_code in ((200, 422) if damaged else (200,)), response.text


def send_for_import(server):
    dataset = server.client.post("/v1/datasets", json={"name": "ward"}).json()["id"]

    def upload(name, content):
        return server.wait(
            server.client.post(f"/v1/datasets/{dataset}/files", files={"files": (name, content)})
        )

    others = {
        f"{NAME} letter.pdf": b"%PDF" + bytes(2**21),
        f"{NAME}.csv": f"record,labels\n{NAME},AF".encode(),
    }
    job = upload(f"{NAME}.zip", zipped(named_files(False) | named_files(True) | others))
    assert job["result"]["read"] >= len(FORMATS)
    assert job["result"]["refused"]["count"] >= len(FORMATS) - 2
    for name, content in [
        (f"Anna {NAME}.zip", b"PK, but cut short"),
        ("outside.zip", zipped({f"../Anna {NAME}.xml": b"<"})),
        (f"{NAME}.xml", files_in("muse")["muse.xml"][:400]),
    ]:
        assert upload(name, content)["status"] == "failed"
    return dataset


def send_labels(server):
    names = [name for name in named_files(False) if not name.endswith(".dat")]
    rows = "".join(f"{name},{DETAILS},AF\n" for name in [*names, f"{NAME.lower()}_absent.xml"])
    url = f"/v1/datasets/{server.dataset}/label-sets"
    for table in [
        rows,
        f"record,AF,SB\n{names[0]},1,0\n{names[1]},{NAME},0\n{names[2]},0,1\n",
        f"record,labels,split\n{names[0]},AF,{NAME}\n",
        f"record,labels\n{names[0]},AF,{DETAILS}\n",
        f'record,labels\n"{DETAILS}\n{names[0]},AF\n',
    ]:
        assert server.client.post(url, files={"file": (f"{NAME}.csv", table)}).status_code == 422, table
    table = f"Patients such as {NAME}\nfile,name,patient_id,dob,labels\n{rows}"
    return server.client.post(url, files={"file": (f"{NAME}.csv", table)}).json()["report"]


def test_the_search_would_find_the_patient_in_each_file():
    compressed = ("numpy", "xlsx")
    assert all(traces(b"".join(files_in(format).values())) for format in FORMATS if format not in compressed)


@pytest.mark.embedded
def test_no_file_or_log_has_the_patient(visit):
    files = [path for path in visit.folder.rglob("*") if path.is_file()]
    assert {".db", ".shard", ".log", ".jsonl"} <= {path.suffix for path in files}
    found = {path: traces(bytes(path) + path.read_bytes()) for path in files}
    assert {path: details for path, details in found.items() if details} == {}


@pytest.mark.embedded
def test_nor_do_the_compressed_label_sets(visit):
    with closing(sqlite3.connect(visit.data_dir / "ecgdx.db")) as database:
        [[content]] = database.execute("SELECT content FROM label_sets WHERE name = 'labels'")
    assert traces(gzip.decompress(content)) == []


@pytest.mark.embedded
def test_nor_does_any_answer(visit):
    assert len(visit.answers) > 40
    assert [answer for answer in visit.answers if traces(answer)] == []


@pytest.mark.embedded
def test_the_table_still_finds_each_recording_and_its_patient(visit):
    assert visit.report["records"] == len(FORMATS)
    assert visit.report["patients"] == 1
    assert visit.report["rows_without_recording"]["count"] == 1


@pytest.mark.embedded
def test_nothing_contacts_a_host_or_uses_the_systems_temporary_folder(visit):
    assert set(visit.watched.splitlines()) == {"onnxruntime with ORT_DISABLE_TELEMETRY=1"}


def test_a_files_own_name_leads_to_its_record(client, finish, backend):
    dataset = client.post("/v1/datasets", json={"name": "ward"}).json()["id"]
    files = [("files", (name, files_in("dicom")["ecg.dcm"])) for name in (f"{NAME}.dcm", "plain.dcm")]
    finish(client.post(f"/v1/datasets/{dataset}/files", files=[*files, ("files", ("Jane Doe.dcm", b"?"))]))
    again = finish(client.post(f"/v1/datasets/{dataset}/files", files=files))["result"]
    assert (again["read"], again["already_imported"]["count"]) == (0, 2)

    assert traces(everything_stored(backend)) == []

    names = {"files": [f"{NAME}.dcm", "plain", "Jane Doe.dcm"]}
    hidden, plain, refused = client.post(f"/v1/datasets/{dataset}/recordings/lookup", json=names).json()
    assert re.fullmatch("anon-[0-9a-f]{16}", hidden["record"])
    assert (plain["record"], refused["record"]) == ("plain", None)
    report = client.get(f"/v1/datasets/{dataset}/report").json()["files"]
    assert report["refused"]["items"][0]["file"] == f"{refused['pseudonym']}.dcm"
    assert client.delete(f"/v1/datasets/{dataset}/recordings/{hidden['record']}").status_code == 204


def test_deleting_removes_the_signal_and_then_every_file(client, finish, backend):
    def stored():
        return {key: backend.blobs.read(key) for key in backend.blobs.keys("")}

    def has(steps):
        signal_mv = read_file(WRITERS["dicom"](steps, LEADS)).signal_mv
        return any(signal_mv[1].tobytes() in content for content in stored().values())

    before, hearts = stored(), {"first": HEART_UV, "second": 2 * HEART_UV}
    dataset = client.post("/v1/datasets", json={"name": "ward"}).json()["id"]
    files = [
        ("files", (f"{name}.dcm", files_in("dicom", steps)["ecg.dcm"])) for name, steps in hearts.items()
    ]
    finish(client.post(f"/v1/datasets/{dataset}/files", files=files))
    assert finish(client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset}))["result"]
    assert list(map(has, hearts.values())) == [True, True]
    assert client.delete(f"/v1/datasets/{dataset}/recordings/first").status_code == 204
    assert list(map(has, hearts.values())) == [False, True]
    assert client.delete(f"/v1/datasets/{dataset}").status_code == 204
    assert stored() == before
