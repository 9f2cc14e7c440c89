import pytest

from ml.audit.corrections import ENTRIES, dump_entries
from ml.audit.entries import Entry
from service.database import new_id
from service.datasets.operations import select_data
from service.jobs.files import output_key
from service.jobs.tables import Job
from tests.service.calls import refusal, upload_dataset


@pytest.fixture
def dataset(client, finish, tmp_path):
    return upload_dataset(client, finish, tmp_path, 4)


@pytest.fixture
def audit(backend, dataset):
    """An audit that would empty the labels of the first three records, and leave the fourth's."""
    with backend.database.write() as session:
        spec = {"data": select_data(session, dataset, "labels", labelled=True).model_dump()}
        job = Job(id=new_id(), kind="audit", spec=spec, author="test", dataset=dataset, queue="gpu")
        job.status, job.claim = "succeeded", "done"
        session.add(job)
    entries = [Entry(n + 1, f"r0000{n}", 0.9, ["SB"], ["SB"], ["SB"] * (n == 3), [], "") for n in range(4)]
    backend.blobs.write(f"{output_key(job.id, job.claim)}/{ENTRIES}", dump_entries(entries))
    return f"/v1/audits/{job.id}"


def test_verdicts_sort_the_queue_and_choose_the_corrections(client, dataset, audit):
    def ranks(show):
        return [entry["rank"] for entry in client.get(f"{audit}/entries?show={show}").json()["items"]]

    def corrected(**choice):
        made = client.post(f"{audit}/accept", json={"name": "fixed", **choice}).json()
        report = client.get(f"/v1/datasets/{dataset}/report", params={"label_set": made["id"]}).json()
        return report["label_set"]["corrected"]["items"]

    for rank, verdict in [(1, "accepted"), (1, "rejected"), (2, "accepted"), (3, "accepted"), (3, None)]:
        assert client.put(f"{audit}/verdicts/{rank}", json={"verdict": verdict}).status_code == 204
    assert [ranks(show) for show in ("rejected", "accepted", "undecided", "all")] == [
        [1],
        [2],
        [3],
        [1, 2, 3, 4],
    ]
    assert client.get(f"{audit}/entries").json()["corrections"] == {
        "undecided": 1,
        "accepted": 1,
        "rejected": 1,
    }
    assert corrected(records="accepted") == corrected(top=2) == ["r00001"]
    assert corrected(records="all") == corrected(top=2**63) == ["r00001", "r00002"]
    assert corrected(records=["r00000"]) == ["r00000"]

    assert client.delete(f"/v1/datasets/{dataset}/recordings/r00001").status_code == 204
    assert (ranks("accepted"), ranks("all")) == ([], [1, 3, 4])


def test_only_a_correction_can_be_judged(client, audit):
    answers = [
        refusal(client.put(f"{audit}/verdicts/{rank}", json={"verdict": "accepted"})) for rank in (0, 4, 5)
    ]
    assert answers == [(404, "unknown_entry"), (422, "no_correction"), (404, "unknown_entry")]
