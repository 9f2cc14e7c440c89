"""Names that users chose stay text when an export is opened in a spreadsheet."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from ml.tables import read_rows, write_csv
from tests.ml.ecg.readers.writers import files_in


def formulas(text):
    """As spreadsheets split the file, which depends on the language that they are set to."""
    readers = (csv.reader(io.StringIO(text, newline=""), delimiter=separator) for separator in ",;\t")
    cells = (cell for reader in readers for row in reader for cell in row)
    return [cell for cell in cells if cell.startswith(("=", "+", "@", "-"))]


@given(st.text("=+-@;\t\n'\"a", max_size=6))
def test_no_text_becomes_a_formula_and_all_of_it_reads_back(text):
    rows = [["a", "b", "c"], *[["1", "2", "3"]] * 9, ["x", text, f"{text}x"]]
    written = "".join(write_csv(rows))
    assert formulas(written) == []
    assert read_rows(written.encode())[-1][2].strip() == f"{text}x".strip()


def test_records_and_labels_stay_text_in_the_services_exports(client, finish):
    dataset = client.post("/v1/datasets", json={"name": "ward"}).json()["id"]
    names = ["=1+1", "a;@b", "-2"]
    files = [("files", (f"{name}.dcm", files_in("dicom")["ecg.dcm"])) for name in names]
    finish(client.post(f"/v1/datasets/{dataset}/files", files=files))
    table = "record,labels\n" + "".join(f'"{name}",=own\n' for name in names)
    assert client.post(f"/v1/datasets/{dataset}/label-sets", files={"file": ("t.csv", table)}).is_success
    results = finish(client.post("/v1/jobs", json={"kind": "predict", "dataset": dataset}))["result"][
        "results"
    ]
    for url in (f"/v1/datasets/{dataset}/label-sets/labels/export", f"{results}?format=csv"):
        export = client.get(url)
        assert sorted(row[0] for row in read_rows(export.content)[1:]) == sorted(names)
        assert [cell for cell in formulas(export.text) if not cell.lstrip("-")[:1].isdigit()] == []
        assert "'-2" in export.text
