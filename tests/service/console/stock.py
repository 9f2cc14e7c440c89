"""Something on every page, with markup for a name wherever a user can give one."""

import csv
from types import SimpleNamespace

from tests.synthetic import write_dataset

MARKUP = "<script>"
RECORD = f"{MARKUP}r00005"
"""Its rate is over 100, and its labels have SB beside STach."""
RULES = f'"{MARKUP}rule": "{MARKUP}" -> not (SB or NSR or STach)  # {MARKUP}\n'


def write_labelled(folder, count):
    """Recordings, and their table, in which inverted T waves are labelled with markup."""
    plain = write_dataset(folder / "set", count)
    rows = list(csv.reader(plain.read_text().replace("TInv", MARKUP).splitlines()))
    plain.unlink()
    rows[6][:2] = RECORD, f"SB;{rows[6][1]}"
    (folder / "set/r00005.hea").rename(folder / "set" / f"{RECORD}.hea")
    (folder / "set" / f"{MARKUP}.dcm").write_bytes(b"not a recording")
    with (table := folder / f"{MARKUP}.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return sorted((folder / "set").iterdir()), table


def stock(server, folder):
    """Returns the dataset's id, each job's by its kind, and the files."""
    files, table = write_labelled(folder, 30)
    key = server.client.post("/v1/keys", json={"name": MARKUP, "roles": ["admin"]}).json()["key"]

    def post(call, **request):
        response = server.client.post(f"/v1{call}", headers={"Authorization": f"Bearer {key}"}, **request)
        assert response.is_success, response.text
        return response

    def finished(response):
        job = server.wait(response)
        assert job["status"] == "succeeded", job["error"]
        return job["id"]

    dataset = post("/datasets", json={"name": MARKUP}).json()["id"]
    uploads = [("files", (path.name, path.read_bytes())) for path in files]
    jobs = {"import": finished(post(f"/datasets/{dataset}/files", files=uploads))}
    labels = {"files": {"file": (table.name, table.read_bytes())}, "data": {"name": MARKUP}}
    label_set = post(f"/datasets/{dataset}/label-sets", **labels).json()["id"]
    for text in ("AF -> not NSR\n", RULES):
        post("/rule-sets", json={"name": "marked", "text": text, "note": MARKUP})

    def run(kind, **request):
        data = {"dataset": dataset} | ({} if kind == "predict" else {"label_set": label_set})
        jobs[kind] = finished(post("/jobs", json={"kind": kind, **data, **request}))

    quick = {"epochs": 3, "task_options": {"preset": "quick"}}
    run("train", name="marked", init="none", note=MARKUP, **quick)
    # So low that the two clash in every recording.
    thresholds = {label: {"threshold": 1e-9} for label in (MARKUP, "STach")}
    post("/models/marked/operating-points", json={"labels": thresholds, "note": MARKUP})
    run("audit", folds=2, **quick)
    run("experiment", methods=["bce", "dost"], **quick)
    run("evaluate", model="marked")
    run("compare", model="marked@2")
    run("predict", model="marked@2")
    return SimpleNamespace(dataset=dataset, label_set=label_set, jobs=jobs, files=files, table=table)
