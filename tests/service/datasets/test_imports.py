import io
import shutil
import zipfile

import pytest

from service.datasets import tasks
from service.datasets.operations import open_dataset, open_label_set, select_data
from service.jobs.runner import run_job
from tests.service.calls import everything_stored, skip_pause
from tests.synthetic import write_dataset


def stored(backend):
    return [key for key in backend.blobs.keys("") if not key.startswith("bundles/")]


def signal_bytes(backend):
    return sum(len(backend.blobs.read(key)) for key in stored(backend) if key.endswith(".shard"))


def select(backend, dataset, labelled=False):
    with backend.database.read() as session:
        return select_data(session, dataset.rpartition("/")[2], None, labelled)


def names(client, dataset):
    return [item["name"] for item in client.get(f"{dataset}/recordings").json()["items"]]


def test_an_archive_is_imported_and_only_its_signals_are_kept(client, backend, dataset, upload, wfdb):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as out:
        for _, (name, content) in wfdb("a", 1) + wfdb("b", 2):
            out.writestr(f"ward\\{name}", content)
        out.writestr("ward/bad.hea", "Jane Roe")
        out.writestr("labels.csv", "record,labels\na,AF")
    job = upload([("files", ("ward.zip", archive.getvalue()))])
    assert (job["status"], job["result"]["read"], job["result"]["label_set"]) == ("succeeded", 2, None)
    report = client.get(f"{dataset}/report").json()
    assert [item["file"] for item in report["files"]["refused"]["items"]] == ["ward/bad.hea"]
    assert report["files"]["label_tables"]["items"] == ["labels.csv"]
    assert names(client, dataset) == ["ward/a", "ward/b"]
    assert client.get(dataset).json()["recordings"] == 2
    assert b"Jane Roe" not in everything_stored(backend)


def test_a_failed_or_cancelled_import_leaves_no_file(client, backend, dataset, upload, wfdb):
    assert upload([("files", ("a.zip", b"PK broken"))])["error"]["code"] == "corrupt_archive"
    queued = client.post(f"{dataset}/files", files=wfdb("a", 1)).json()
    assert stored(backend)
    client.post(f"/v1/jobs/{queued['id']}/cancel").raise_for_status()
    assert stored(backend) == []


def test_a_header_and_its_signal_must_come_together(client, dataset, upload, wfdb):
    header, signal = wfdb("a", 1)
    assert "Send both" in upload([header])["error"]["detail"]
    assert "together with its header" in upload([signal])["error"]["detail"]
    assert upload([header, signal])["result"]["read"] == 1


def test_a_second_upload_of_a_name(client, backend, dataset, upload, wfdb):
    upload(wfdb("a", 1) + wfdb("b", 2))
    size = signal_bytes(backend)
    result = upload(wfdb("a", 1) + wfdb("b", 3))["result"]
    assert (result["read"], result["already_imported"]["items"]) == (0, ["a"])
    assert [(item["file"], item["code"]) for item in result["refused"]["items"]] == [("b.hea", "name_taken")]
    assert signal_bytes(backend) == size
    upload(wfdb("b", 3), prefix="other site")
    assert names(client, dataset) == ["a", "b", "other site/b"]


def test_an_import_that_is_retried_adds_each_record_once(client, backend, dataset, wfdb, monkeypatch):
    def lose_the_database(*arguments):
        raise ConnectionError

    job = client.post(f"{dataset}/files", files=wfdb("a", 1)).json()
    with monkeypatch.context() as patch:
        patch.setattr(tasks, "refresh_embedded", lose_the_database)
        run_job(backend, job["id"])
    assert names(client, dataset) == []
    skip_pause(backend)
    for _ in range(2):
        run_job(backend, job["id"])
    assert names(client, dataset) == ["a"]
    assert len(stored(backend)) == 1


def test_two_imports_at_once_do_not_share_a_name(client, backend, dataset, finish, wfdb, monkeypatch):
    slow = client.post(f"{dataset}/files", files=wfdb("a", 1) + wfdb("b", 2) + wfdb("c", 3))
    fast = client.post(f"{dataset}/files", files=wfdb("a", 1) + wfdb("b", 4))
    import_folder = tasks.import_folder

    def overtaken(*arguments):
        monkeypatch.undo()
        finish(fast)
        return import_folder(*arguments)

    monkeypatch.setattr(tasks, "import_folder", overtaken)
    result = finish(slow)["result"]
    assert (result["read"], result["already_imported"]["items"], result["refused"]["count"]) == (1, ["a"], 1)
    assert client.get(dataset).json()["recordings"] == 3


def test_embedded_labels_accumulate_but_a_job_keeps_what_it_saw(client, backend, dataset, upload, wfdb):
    upload(wfdb("a", 1, "164889003"), not_assessed="LVH")
    before = select(backend, dataset, labelled=True)
    upload(wfdb("b", 2, "LVH") + wfdb("unlabelled", 3))
    upload(wfdb("a", 1, "AFL"))
    now = open_label_set(backend, select(backend, dataset, labelled=True))
    assert (now.records, now.labels, now.states.tolist()) == (("a", "b"), ("AFL", "LVH"), [[1, -1], [0, 1]])
    assert [item["name"] for item in client.get(f"{dataset}/label-sets").json()["items"]] == ["embedded"]
    assert [record.name for record in open_dataset(backend, before).records] == ["a"]
    assert open_label_set(backend, before).labels == ("AF",)


def test_free_text_in_one_header_costs_only_its_labels(client, dataset, upload, wfdb):
    upload(wfdb("a", 1, "AF") + wfdb("b", 2, "x" * 200))
    assert client.get(f"{dataset}/label-sets/embedded").json()["labels"] == ["AF"]


def test_a_slip_in_not_assessed_fails_the_import(client, dataset, upload, wfdb):
    assert upload(wfdb("a", 1, "AF"), not_assessed="IRBB")["error"]["code"] == "unknown_label"
    assert upload(wfdb("a", 1, "AF"), not_assessed="x=AF")["error"]["code"] == "unmatched_pattern"
    assert names(client, dataset) == []


def test_a_folder_under_an_allowed_root(client, dataset, finish, tmp_path):
    folder = write_dataset(tmp_path / "imports/set", 2).parent
    write_dataset(tmp_path / "private", 3)
    for suffix in ("hea", "dat"):
        (folder / f"r00002.{suffix}").symlink_to(tmp_path / f"private/r00002.{suffix}")
    result = finish(client.post(f"{dataset}/folders", json={"path": str(folder)}))["result"]
    assert result["read"] == 2
    assert [item["code"] for item in result["refused"]["items"]] == ["link", "link"]
    archive = shutil.make_archive(tmp_path / "imports/more", "gztar", tmp_path / "private")
    assert finish(client.post(f"{dataset}/folders", json={"path": archive}))["result"]["read"] == 1
    assert (folder / "r00000.hea").exists()


@pytest.mark.parametrize(
    "path", ["{}/private", "{}/imports/../private", "{}/imports/link", "{}/imports2", "imports"]
)
def test_a_folder_elsewhere_is_forbidden(client, dataset, tmp_path, path):
    (tmp_path / "private").mkdir()
    (tmp_path / "imports/link").symlink_to(tmp_path / "private")
    response = client.post(f"{dataset}/folders", json={"path": path.format(tmp_path)})
    assert (response.status_code, response.json()["code"]) == (403, "path_not_allowed")


def test_deleting_a_recording_removes_its_signal_and_its_labels(client, backend, dataset, upload, wfdb):
    upload(wfdb("a", 1, "AF") + wfdb("b", 2, "SB") + wfdb("c", 3, "AF"), prefix="x")
    client.post(f"{dataset}/label-sets", files={"file": b"record,labels\na,LVH\nb,\nc,"}).raise_for_status()
    before = open_dataset(backend, select(backend, dataset))
    signals = [sample.signal_mv.tobytes() for sample in before.samples()]
    assert client.delete(f"{dataset}/recordings/x/b").status_code == 204
    after = open_dataset(backend, select(backend, dataset))
    assert [sample.signal_mv.tobytes() for sample in after.samples()] == [signals[0], signals[2]]
    assert not any(signals[1] in backend.blobs.read(key) for key in stored(backend))
    assert client.get(f"{dataset}/label-sets/embedded").json()["labels"] == ["AF"]
    assert "x/b" not in client.get(f"{dataset}/label-sets/labels/export").text
    assert client.delete(f"{dataset}/recordings/x/b").status_code == 404


def test_deleting_a_dataset_waits_for_its_jobs_and_removes_its_files(
    client, backend, dataset, upload, finish, wfdb
):
    upload(wfdb("a", 1, "AF"))
    waiting = client.post(f"{dataset}/files", files=wfdb("b", 2))
    assert client.delete(dataset).status_code == client.delete(f"{dataset}/recordings/a").status_code == 409
    finish(waiting)
    assert client.delete(dataset).status_code == 204
    assert stored(backend) == []
    assert client.get(dataset).status_code == 404
    assert client.get("/v1/datasets").json()["total"] == 0


def test_requests_that_cannot_be_served(client, dataset, wfdb, key_with):
    for response, status in [
        (client.post("/v1/datasets", json={"name": "a", "task": "eeg"}), 422),
        (client.post("/v1/datasets/nothing/files", files=wfdb("a", 1)), 404),
        (client.post(f"{dataset}/files", data={"unit": "mV"}), 422),
        (client.post(f"{dataset}/files", files=wfdb("a", 1), data={"prefix": "../up"}), 422),
        (client.post(f"{dataset}/files", files=wfdb("a", 1), data={"rate": "500"}), 422),
        (client.post(f"{dataset}/files", files=wfdb("a", 1), headers=key_with("diagnose")), 403),
        (client.delete(dataset, headers=key_with("train")), 403),
    ]:
        assert response.status_code == status, response.text


@pytest.mark.parametrize(("count", "status"), [(1200, 202), (5001, 400)])
def test_the_limit_on_files_in_one_upload(client, dataset, count, status):
    files = [("files", (f"{index}.dat", b"")) for index in range(count)]
    assert client.post(f"{dataset}/files", files=files).status_code == status
