import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.errors import InputError
from ml.labels.shapes import is_label_table
from tests.records import lay, marks

SPELLINGS = {
    "AF": ["AF", "afib", "164889003", "Atrial fibrillation"],
    "RBBB": ["RBBB", "CRBBB", "713427006"],
    "MI": ["mi", "Infarct pattern, age undetermined"],
    "Größe": ["Größe"],
}
EXPECTED = {"a": {"AF", "RBBB"}, "b": set(), "c": {"SB"}}


def as_text(rows, separator, encoding, newline):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=newline).writerows(rows)
    return out.getvalue().encode(encoding)


def as_xlsx(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


@given(st.data())
def test_every_shape_and_way_of_saving_gives_the_same_labels(data):
    cases = data.draw(st.lists(st.sets(st.sampled_from(sorted(SPELLINGS))), min_size=1, max_size=6))
    truth = {f"r{index}": labels for index, labels in enumerate([{"AF"}, *cases])}
    spelled = {label: data.draw(st.sampled_from(options)) for label, options in SPELLINGS.items()}
    used = sorted(set().union(*truth.values()))
    glue = data.draw(st.sampled_from([";", "; ", ", ", "|"]))
    shapes = [
        [
            ["Record", "Labels"],
            *([name, glue.join(map(spelled.get, sorted(s)))] for name, s in truth.items()),
        ],
        [["record", *map(spelled.get, used)], *([n, *(int(x in s) for x in used)] for n, s in truth.items())],
        [["file", "label"], *([n, spelled.get(x, "")] for n, s in truth.items() for x in sorted(s) or [""])],
    ]
    for header, *body in shapes:
        rows = [*data.draw(st.sampled_from([[], [["Ward 3 export"], []]])), header]
        rows += data.draw(st.permutations([*body, []]))
        saved = st.tuples(
            st.sampled_from(",;\t"),
            st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
            st.sampled_from(["\n", "\r\n"]),
        )
        how = data.draw(st.none() | saved)
        labelling = lay(as_text(rows, *how) if how else as_xlsx(rows), truth)
        assert marks(labelling) == truth
        assert sorted(labelling.label_set.labels) == used


@pytest.mark.parametrize(
    "table",
    [
        "record,labels\na,\"['AF', 'RBBB']\"\nb,[]\nc,['SB']",
        "record,labels\na,['AF' 'RBBB']\nb,[]\nc,[SB]",
        "record,labels\na,AF,RBBB\nb\nc,SB",
        "record;labels\na;AF;RBBB\nb;none\nc;SB",
        "record,labels\na,AF RBBB\nb,-\nc,SB;",
        "record,labels\na,AF;RBBB\nrecord,labels\nb,\nc,SB",
        "Recording,First_label,Second_label\na,AF,RBBB\nb,,\nc,SB,",
        "Nr,Befund,Arzt\na,AF+RBBB,Weber\nb,,Weber\nc,SB,Roth",
        ",record,age,sex,AF,RBBB,SB\n0,a,61,1,TRUE,1.0,no\n1,b,70,0,FALSE,0.0,no\n2,c,55,1,FALSE,0.0,yes",
        "record,PR,AF,RBBB,SB\na,160,1,1,0\nb,172,0,0,0\nc,201,0,0,1\nTotal,,12,3,4",
        "record,diagnosis,reviewed,urgent\na,AF;RBBB,1,1\nb,,0,0\nc,SB,1,0",
        "File:,export.csv\nrecord,labels\na,AF;RBBB\nb,\nc,SB",
    ],
)
def test_tables_as_people_write_them(table):
    assert marks(lay(table)) == EXPECTED


def test_an_empty_cell_or_a_question_mark_is_not_assessed():
    assert marks(lay("record,AF,SB\na,1,\nb,?,0\nc,0,1")) == {"a": {"AF", "SB?"}, "b": {"AF?"}, "c": {"SB"}}
    assert marks(lay("record,labels\na,AF;SB?\nb,?\nc,")) == {
        "a": {"AF", "SB?"},
        "b": {"AF?", "SB?"},
        "c": set(),
    }


def test_pairs_with_a_state_leave_the_rest_not_assessed():
    assert marks(lay("record,label,value\na,AF,1\na,SB,0\nb,SB,1")) == {"a": {"AF"}, "b": {"AF?", "SB"}}


def test_duplicate_rows_are_listed_and_a_contradiction_is_not_assessed():
    labelling = lay("record,AF,SB\na,1,0\nb,0,1\na,0,0")
    assert marks(labelling) == {"a": {"AF?"}, "b": {"SB"}}
    assert labelling.reading["duplicate_rows"]["items"] == [{"line": 4, "record": "a", "first_line": 2}]
    assert lay("record,label\na,AF\na,SB\na,AF").reading["duplicate_rows"]["count"] == 1


def test_a_likelihood_of_zero_is_present_and_the_axis_is_a_label():
    table = "filename_lr,scp_codes,heart_axis,strat_fold\n"
    table += "a,\"{'AMI': 0.0, 'SR': 0.0}\",ALAD,9\nb,{'1AVB': 50},MID,10"
    labelling = lay(table)
    assert marks(labelling) == {"a": {"AnMI", "MI", "NSR", "LAD"}, "b": {"IAVB", "CD"}}
    assert labelling.label_set.splits == ("val", "test")


def test_several_label_columns_need_a_choice():
    table = "record,rhythm,form\na,AFIB,PVC\nb,SR,"
    with pytest.raises(InputError, match="rhythm, form") as refusal:
        lay(table)
    assert refusal.value.code == "ambiguous_label_column"
    assert marks(lay(table, columns=["Rhythm"])) == {"a": {"AF"}, "b": {"NSR"}}
    assert marks(lay(table, columns=["rhythm,form"])) == {"a": {"AF", "VPB"}, "b": {"NSR"}}


@pytest.mark.parametrize(
    ("table", "code", "mentions"),
    [
        ("", "empty_table", "header"),
        ("record,labels\n", "empty_table", "header"),
        ("a,AF\nb,SB", "no_header", "record,labels"),
        ("record,surname\na,Roe\nb,Poe", "no_label_column", "label_column"),
        ("record,AF\na,1\n\nb,2\nc,0", "invalid_label_value", "Line 4"),
        ("record,AF,SB\na,x,\nb,,x", "invalid_label_value", "Line 2"),
        ("record,AF,AF\na,1,0", "duplicate_column", "AF"),
        ("record,labels,split\na,AF,SB,train", "ragged_table", "Line 2"),
        ("record,labels,\na,AF,ask Dr Roe", "ragged_table", "Line 2"),
        ("record,labels\na,\"{'AF': 0, 'SB': 1}\"", "ambiguous_likelihood", "scp_codes"),
        ("record,labels,split\na,AF,tets", "invalid_split", "Line 2"),
        ("record,labels,split\na,AF,test\na,SB,train", "conflicting_rows", "Line 3"),
        ("record,labels\na,6.7741E+13", "rounded_code", "text"),
        ("record,labels\na," + "word " * 30, "too_many_labels", "Free text"),
        ("record,labels\na,\nb,", "no_labels", "dry run"),
        ("record,labels\nx,AF", "no_rows_matched", "'a'"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(table, code, mentions):
    with pytest.raises(InputError, match=mentions) as refusal:
        lay(table)
    assert refusal.value.code == code
    assert "Roe" not in refusal.value.message


def test_a_label_table_is_told_from_other_tables():
    assert is_label_table(b"Ward 3\nfile;age;AF\na;61;1\nb;70;0")
    assert is_label_table(b"record,rhythm,form\na,SR,")
    assert not is_label_table(b"record,age,smoker\na,61,1\nb,70,0")
    assert not is_label_table(b"sample,I,II\n0,0,1\n1,0,0")
    assert not is_label_table(b"\0\1")


def test_a_list_of_numpy_scalars():
    table = "record,labels\na,\"[np.str_('AF'), np.int64(59118001)]\"\nb,[]\nc,[np.str_('SB')]"
    assert marks(lay(table, list(EXPECTED))) == EXPECTED


def test_a_column_of_ones_and_minus_ones_is_not_dropped_as_a_measurement():
    with pytest.raises(InputError, match="'-1' under 'RBBB'"):
        lay("record,AF,RBBB\na,1,1\nb,0,-1\nc,0,-1", list(EXPECTED))
