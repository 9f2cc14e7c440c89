import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.datasets.clues import looks_personal
from ml.datasets.dataset import Record
from ml.datasets.labelling import label_from_table
from ml.datasets.names import Miss, NameIndex, record_names
from ml.datasets.pseudonyms import PSEUDONYM, Respeller, concealer, pseudonym
from ml.ecg.readers import FORMATS
from ml.labels.options import LabelOptions
from tests.ml.ecg.readers.writers import NAME, PATIENT_ID, files_in

KEY = b"a key"


@pytest.mark.parametrize(
    "name",
    [
        "Jane Doe",
        "Doe_Jane_2",
        "Müller-Lüdenscheidt",
        "DOE^JANE",
        "doe, jane",
        "ecg_19610309",
        "09.03.1961",
        "mrn-4711",
    ],
)
def test_a_name_can_look_personal(name):
    assert looks_personal(name)


@pytest.mark.parametrize(
    "name",
    [
        "00001_hr",
        "JS00001",
        "MUSE_20180111_155115_19000",
        "WFDB_ChapmanShaoxing",
        "New Folder",
        "Sinus Rhythm 2",
        "Georgia/Ningbo",
    ],
)
def test_the_names_in_public_sets_and_exports_do_not(name):
    assert not looks_personal(name)


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"numpy", "xlsx", "wfdb"}))
@pytest.mark.parametrize("cut", [None, 1500], ids=["whole", "cut short"])
def test_a_name_that_repeats_the_files_patient_is_hidden(tmp_path, format, cut):
    [content] = files_in(format).values()
    telling = [f"{NAME.lower()}/1.x1", f"ecg_{PATIENT_ID}.x1", f"{NAME.upper()}-2.x1"]
    for path in [*telling, "ward/ecg_3.x1"]:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content[:cut])
        hidden = concealer(KEY, tmp_path, [path])(path)
        assert len(PSEUDONYM.findall(hidden)) == (path in telling)
        assert hidden.endswith(".x1")
        assert not {NAME.lower(), PATIENT_ID.lower()} & set(hidden.lower().replace("/", "_").split("_"))


def test_a_recent_birth_date_is_known_in_another_order_and_hidden_in_other_files_too(tmp_path):
    (tmp_path / "09032015.csv").write_text("birth_date,2015-03-09\nacquired_at,2020-03-08\n")
    conceal = concealer(KEY, tmp_path, ["09032015.csv"])
    assert conceal("09032015.csv") == f"{pseudonym(KEY, '09032015')}.csv"
    assert PSEUDONYM.match(conceal("letter 2015-03-09.pdf"))
    assert conceal("20200308.csv") == "20200308.csv"


def test_a_pseudonym_depends_on_the_key():
    assert pseudonym(b"one", "Jane Doe")[:12] != pseudonym(b"other", "Jane Doe")[:12]


def test_an_id_finds_its_hidden_record_however_it_is_spelt():
    hidden = [f"ward/{pseudonym(KEY, name)}" for name in ("00123", "doe.jane", "Roe", "ROE")]
    records = [*hidden, "plain/123"]
    expected = {
        "ward/123.0": hidden[0],
        "C:\\ecg\\ward\\00123.xml": hidden[0],
        "Doe.Jane": hidden[1],
        "doe.jane.dcm": hidden[1],
        "Roe": hidden[2],
        "ROE": hidden[3],
        "roe": Miss.NO_MATCH,
        "plain/123.xml": "plain/123",
    }
    for id, record in expected.items():
        assert NameIndex(records).match(Respeller(KEY, records)([id])) == [record], id


names = st.sampled_from(["Jane Doe", "John Roe", "a", "b7", "19610309", "DOE^JANE"])


@given(st.sets(st.tuples(names, names), min_size=1, max_size=6))
def test_each_path_still_matches_its_own_record(tmp_path_factory, pairs):
    paths = sorted(f"{folder}/{name}.xml" for folder, name in pairs)
    records = record_names(list(map(concealer(KEY, tmp_path_factory.getbasetemp(), []), paths)))
    assert "Doe" not in "".join(records)
    assert NameIndex(records).match(Respeller(KEY, records)(paths)) == records


def test_a_file_that_only_states_its_own_name_or_its_columns_keeps_it(tmp_path):
    files = {"run17.csv": "File name: run17\nPatient ID: 4711\n", "labels.csv": "record,patient_id,labels\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert list(map(concealer(KEY, tmp_path, files), files)) == list(files)


def test_a_row_without_a_recording_is_listed_by_its_id_unless_that_is_the_patients():
    rows = ["here,p001,Roe", "r002,p002,Roe", "ecg_Q77341,q77341,Roe", "roe_3,p004,Ann Roe", "Ann Poe,p005,"]
    table = "record,patient_id,name,labels\n" + "".join(f"{row},AF\n" for row in rows)
    reading = label_from_table(
        table.encode(), [Record("here", "", "", 0, 0, {})], LabelOptions(), KEY
    ).reading
    assert [row["id"] for row in reading["rows_without_recording"]["items"]] == ["r002", None, None, None]
