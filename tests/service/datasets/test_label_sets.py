import pytest

from ml.errors import InputError
from service.datasets.operations import select_data


@pytest.fixture
def post(client, dataset, upload, wfdb):
    upload(wfdb("a", 1, "AF") + wfdb("b", 2, "SB") + wfdb("c", 3, "SB"))
    return lambda table, path="", **fields: client.post(
        f"{dataset}/label-sets{path}", files={"file": ("labels.csv", table.encode())}, data=fields
    )


def test_a_table_becomes_a_label_set_with_a_report(client, dataset, post):
    response = post("record,patient_id,labels\na,MRN-77,AF\nb,MRN-77,\nz,MRN-78,SB")
    assert response.status_code == 201
    made = response.json()
    assert (made["labels"], made["records"]) == (["AF"], 2)
    assert made["report"]["recordings_without_labels"]["items"] == ["c"]
    report = client.get(f"{dataset}/report", params={"limit": 0}).json()["label_set"]
    assert (report["id"], report["patients"]) == (made["id"], 1)
    assert report["rows_without_recording"] == {"count": 1, "items": []}
    assert "MRN" not in response.text


def test_the_report_follows_deletions_imports_and_new_label_sets(client, dataset, post, upload, wfdb):
    def counts():
        report = client.get(f"{dataset}/report").json()
        return report["recordings"]["count"], report["label_set"]["records"]

    assert counts() == (3, 3)
    client.delete(f"{dataset}/recordings/a").raise_for_status()
    assert counts() == (2, 2)
    upload(wfdb("d", 4))
    assert counts() == (3, 2)
    post("record,labels\nb,AF").raise_for_status()
    assert counts() == (3, 1)


def test_a_dry_run_takes_the_options_and_stores_nothing(client, dataset, post):
    table = "Nr,rhythm,form\na,VHF,LVH\nb,SR,"
    assert post(table, "/dry-run", record_column="Nr").json()["columns"] == ["rhythm", "form"]
    options = {"record_column": "Nr", "label_column": ["rhythm", "form"], "not_assessed": "b=LVH"}
    report = post(table, "/dry-run", aliases='{"vhf": "AF"}', **options).json()
    assert report["spellings"] == {"VHF": ["AF"], "SR": ["NSR"], "LVH": ["LVH"]}
    assert report["labels"]["LVH"]["not_assessed"] == 1
    files = {"file": table.encode(), "aliases": b"VHF,AFL"}
    assert "AFL" in client.post(f"{dataset}/label-sets/dry-run", files=files, data=options).json()["labels"]
    assert client.get(f"{dataset}/label-sets").json()["total"] == 1


def test_export_and_compare(client, dataset, post):
    made = post("record,split,AF,SB\na,test,1,?\nb,val,1,0\nc,train,0,1").json()["id"]
    exported = client.get(f"{dataset}/label-sets/{made}/export")
    assert exported.headers["content-type"].startswith("text/csv")
    assert exported.text.split() == [
        "record,patient_id,split,AF,SB",
        "a,,test,1,?",
        "b,,val,1,0",
        "c,,train,0,1",
    ]
    comparison = client.get(f"{dataset}/label-sets/embedded/compare/{made}").json()
    assert comparison["disagreements"]["items"] == [
        {"record": "b", "only_first": ["SB"], "only_second": ["AF"]}
    ]


def test_a_job_must_choose_among_several_label_sets(backend, dataset, post):
    made = post("record,labels\na,AF", name="second opinion").json()
    with backend.database.read() as session:
        with pytest.raises(InputError, match=f"{made['id']} .second opinion"):
            select_data(session, made["dataset"], None, labelled=True)
        assert select_data(session, made["dataset"], "second opinion", labelled=True).label_set == made["id"]


def test_a_label_set_belongs_to_its_dataset(client, post):
    made = post("record,labels\na,AF").json()["id"]
    other = client.post("/v1/datasets", json={"name": "other"}).json()["id"]
    assert client.get(f"/v1/datasets/{other}/label-sets/{made}").status_code == 404
    assert (
        client.post(f"/v1/datasets/{other}/label-sets", files={"file": b"x"}).json()["code"]
        == "empty_dataset"
    )


def test_a_table_waits_for_imports_and_a_bad_one_names_its_line(client, dataset, post, wfdb):
    refused = post("record,AF\na,1\nb,0\nc,maybe")
    assert (refused.status_code, refused.json()["line"]) == (422, 4)
    assert post("record,labels\na,AF", name="embedded").status_code == 422
    client.post(f"{dataset}/files", files=wfdb("d", 4))
    assert post("record,labels\nd,AF").status_code == 409
