import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ml import batching
from ml.datasets import importing
from ml.datasets.local import open_local, read_label_table
from ml.ecg.task import EcgTask
from ml.errors import InputError
from ml.labels.options import LabelOptions
from ml.tasks import Hints
from tests.synthetic import synthetic_signal, write_dataset, write_wfdb

STARTER_LABELS = (
    "AF,AFL,IAVB,IRBBB,LAD,LAnFB,LBBB,LPR,LQRSV,LQT,NSIVCB,NSR,PR,QAb,RAD,RBBB,SA,SB,STach,SVPB,TAb,TInv,VPB,"
    "NORM,MI,MIs,LVH,RVH,LAE,STD,WPW"
)


@pytest.fixture
def folder(tmp_path):
    write_dataset(tmp_path / "set", 6)
    return tmp_path / "set"


@pytest.fixture
def load(tmp_path):
    return lambda data, labels=None, **options: open_local(
        data, labels, "ecg", Hints(), tmp_path / "work", LabelOptions.parse(**options)
    )


@pytest.mark.parametrize("format", [None, "zip", "xztar"])
def test_a_folder_or_an_archive_with_its_table_inside(folder, load, format):
    signal_mv = synthetic_signal(1, 250)
    write_wfdb(folder / "deep", "extra", signal_mv, 250)
    data = folder
    if format:
        data = folder.parent / shutil.make_archive(folder, format, folder)
    dataset, label_set, report = load(data)
    assert label_set.records == tuple(f"r0000{index}" for index in range(6))
    assert report["files"]["label_tables"]["items"] == ["labels.csv"]
    assert report["files"]["refused"]["count"] == report["files"]["ignored"]["count"] == 0
    assert report["label_set"]["recordings_without_labels"]["items"] == ["deep/extra"]
    assert report["label_set"]["labels"]["SB"]["present"] == 2
    other, extra = dataset.samples(dataset.named(["r00003", "deep/extra"]))
    assert (other.rate_hz, extra.rate_hz) == (100, 250)
    np.testing.assert_allclose(extra.signal_mv, signal_mv, atol=0.002)


def test_the_report_accounts_for_every_file(folder, load):
    (folder / "r00001.dat").unlink()
    (folder / "r00002.hea").unlink()
    (folder / "README.txt").write_text("Recorded on ward 3.")
    (folder / "more.zip").write_bytes(b"PK")
    (folder / ".DS_Store").write_bytes(b"\0")
    write_wfdb(folder, "flat", np.zeros((12, 1000)), 100)
    for name in ("copy", "original"):
        write_wfdb(folder, name, synthetic_signal(5, 100), 100)
    with (folder / "labels.csv").open("a") as table:
        table.write("copy,NSR,q1,train\noriginal,NSR,p00000,test\n")
    report = load(folder)[2]
    files, recordings, labels = report["files"], report["recordings"], report["label_set"]
    assert files["read"] == 7
    assert [item["file"] for item in files["refused"]["items"]] == ["r00001.hea", "more.zip"]
    assert files["ignored"]["items"] == ["README.txt", "r00002.dat"]
    assert [item["record"] for item in recordings["unfit"]["items"]] == ["flat"]
    assert recordings["duplicate_signals"]["items"] == [["copy", "original"]]
    assert [item["id"] for item in labels["rows_without_recording"]["items"]] == ["r00001", "r00002"]
    assert labels["signals_in_several_splits"]["items"] == [{"copy": "train", "original": "test"}]
    assert labels["patients_in_several_splits"]["items"] == [{"original": "test", "r00000": "train"}]
    assert "p00000" not in str(report)


def test_a_fault_in_a_reader_costs_one_file_and_echoes_nothing(folder, load, monkeypatch):
    read = EcgTask.read
    monkeypatch.setattr(
        EcgTask, "read", lambda self, name, *rest: {}["Jane Roe"] if "3" in name else read(self, name, *rest)
    )
    dataset, _, report = load(folder)
    assert len(dataset.records) == 5
    assert [item["file"] for item in report["files"]["refused"]["items"]] == ["r00003.hea"]
    assert "Roe" not in str(report)


def test_several_processes_started_from_a_thread_give_the_same_records(folder, load, monkeypatch):
    monkeypatch.setattr(importing, "SHARD_RECORDS", 2)
    alone = list(load(folder)[0].records)
    monkeypatch.setattr(batching, "WORK_PER_PROCESS_S", 1e-6)
    with ThreadPoolExecutor(1) as thread:
        dataset = thread.submit(load, folder).result()[0]
    assert list(dataset.records) == alone
    assert [EcgTask().digest(sample) for sample in dataset.samples()] == [item.digest for item in alone]


def test_linked_folders_are_followed_once(folder, load, tmp_path):
    (tmp_path / "view").mkdir()
    (tmp_path / "view/site").symlink_to(folder)
    (folder / "loop").symlink_to(tmp_path / "view")
    assert load(tmp_path / "view")[1].records == tuple(f"site/r0000{index}" for index in range(6))


def test_embedded_labels_with_a_source_that_does_not_assess_one(tmp_path, load):
    codes = {"x/a": ["Dx: 164889003,164873001"], "y/b": ["Dx: LVH"], "y/c": ["Dx: Unknown"], "y/d": []}
    for seed, (name, comments) in enumerate(codes.items()):
        write_wfdb(tmp_path / "set" / name[0], name[2], synthetic_signal(seed, 100), 100, comments)
    label_set = load(tmp_path / "set", not_assessed=["x=LVH"])[1]
    rows = dict(zip(label_set.records, label_set.states.tolist(), strict=True))
    assert label_set.labels == ("AF", "LVH")
    assert (rows["x/a"], rows["y/b"], rows.get("y/c", [-1, -1])) == ([1, -1], [0, 1], [-1, -1])
    assert "y/d" not in rows


def test_what_cannot_be_opened_says_why(folder, load, tmp_path):
    (tmp_path / "empty").mkdir()
    shutil.copy(folder / "labels.csv", folder / "second.csv")
    for data, labels, mentions in [
        (tmp_path / "absent", None, "not a folder"),
        (tmp_path / "empty", None, "No recording could be read"),
        (folder, tmp_path / "absent.csv", "absent.csv cannot be opened"),
        (folder, None, "labels.csv, second.csv"),
    ]:
        with pytest.raises(InputError, match=mentions):
            load(data, labels)


def test_the_challenges_headers(unpacked, load):
    chapman = unpacked("cinc") / "chapman"
    _, _, report = load(chapman)
    headers = [path.read_text() for path in chapman.glob("*.hea") if path.stem != "JS01052"]
    assert [item["file"] for item in report["files"]["refused"]["items"]] == ["JS01052.hea"]
    assert report["label_set"]["labels"]["SB"]["present"] == sum("426177001" in text for text in headers)
    assert report["label_set"]["own_labels"] == []


def test_ptb_xls_own_table_agrees_with_the_challenges_coding_of_it(packed_data):
    def positives(table, *columns):
        label_set = read_label_table(packed_data / "ptb-xl" / table, LabelOptions(columns)).label_set
        names = np.array([name.rpartition("/")[2] for name in label_set.records])
        found = {
            label: set(names[label_set.states[:, index] == 1]) for index, label in enumerate(label_set.labels)
        }
        return found, dict(zip(names, label_set.splits, strict=True))

    ours, our_splits = positives("ptbxl_database.head.csv")
    theirs, their_splits = positives("labels.csv", "snomed", "superclass", "subclass", "form")
    theirs["NSR"] = positives("labels.csv", "rhythm")[0]["NSR"]
    shared = our_splits.keys() & their_splits.keys()
    assert len(shared) > 500
    assert all(our_splits[name] == their_splits[name] for name in shared)
    for label in [*STARTER_LABELS.split(","), "STTC", "CD", "HYP"]:
        assert ours.get(label, set()) & shared == theirs[label] & shared, label


def test_ptb_xls_statements_give_every_label_of_the_starter(packed_data, tmp_path):
    lines = (packed_data / "ptb-xl/scp_statements.csv").read_text().splitlines()[1:]
    rows = [f"{n},{{'{line.split(',')[0]}': 0.0}},{('LAD', 'RAD')[n % 2]}" for n, line in enumerate(lines)]
    (tmp_path / "table.csv").write_text("\n".join(["ecg_id,scp_codes,heart_axis", *rows]))
    assert set(STARTER_LABELS.split(",")) <= set(read_label_table(tmp_path / "table.csv").label_set.labels)
