import pytest

from ml.errors import InputError
from ml.labels.label_set import Term
from tests.records import lay, marks


def test_parents_follow_their_children():
    assert marks(lay("record,labels\na,IMI\nb,ISCAL;NDT")) == {
        "a": {"IMI", "MI"},
        "b": {"ISCAL", "MIs", "NDT", "TAb"},
    }
    assert marks(lay("record,IMI,LMI\na,1,?\nb,0,?\nc,0,0")) == {
        "a": {"IMI", "LMI?", "MI"},
        "b": {"LMI?", "MI?"},
        "c": set(),
    }


def test_equivalent_columns_merge():
    assert marks(lay("record,RBBB,CRBBB\na,0,1\nb,0,0\nc,1,?")) == {"a": {"RBBB"}, "b": set(), "c": {"RBBB"}}


def test_a_contested_code_in_an_unclear_table_is_the_users_own():
    table = "record,labels\na,AMI\nb,NORM"
    labelling = lay(table)
    assert Term("AMI", "AMI") in labelling.label_set.terms
    assert [note["code"] for note in labelling.reading["notes"]] == ["ambiguous_code"]
    assert marks(lay(table, vocabulary="ptb-xl"))["a"] == {"AnMI", "MI"}
    assert marks(lay(table + "\nelsewhere,AFIB"))["a"] == {"AnMI", "MI"}
    assert marks(lay(table + "\nc,426177001"))["a"] == {"AMI", "MI"}


def test_each_column_has_its_own_vocabulary():
    table = "record,snomed,subclass\na,164889003,AMI\nb,,IMI"
    assert marks(lay(table, columns=["snomed", "subclass"]))["a"] == {"AF", "AnMI", "MI"}


def test_one_label_cannot_have_two_meanings():
    with pytest.raises(InputError, match="CD stands for both"):
        lay("record,labels\na,cardiac dysrhythmia\nb,conduction disturbance")


def test_own_labels_are_kept_and_merged_by_case():
    labelling = lay("record,labels\na,Amyloid\nb,amyloid;AF")
    assert marks(labelling) == {"a": {"Amyloid"}, "b": {"Amyloid", "AF"}}
    assert labelling.reading["own_labels"] == ["Amyloid"]
    assert marks(lay("record,labels\na,afib", vocabulary="own")) == {"a": {"afib"}}


def test_an_accent_is_the_same_however_it_is_stored():
    joined, apart = "St\u00e9nose", "Ste\u0301nose"
    assert marks(lay(f"record,labels\na,{apart}\nb,{joined}")) == {"a": {joined}, "b": {joined}}
    assert marks(lay(f"record,labels\na,{apart}", aliases=f"{joined},LVH".encode())) == {"a": {"LVH"}}


@pytest.mark.parametrize(
    "aliases",
    [
        b'{"VHF": "AF", "bifasz": "RBBB;LAFB", "Artefakt": "", "AF": "AFL"}',
        b"spelling;label\nvhf;AF\nbifasz;RBBB\nbifasz;LAFB\nArtefakt\nAF;AFL\n",
        '{"VHF": "AF", "bifasz": "RBBB;LAFB", "Artefakt": "", "AF": "AFL"}'.encode("utf-16"),
        b"spelling;label;\nvhf;AF;\nbifasz;RBBB;LAFB\nArtefakt;;\nAF;AFL;\n",
        b"Ours,Label,Note\nvhf,AF,checked\nbifasz,RBBB;LAFB\nArtefakt,,no finding\nAF,AFL,flutter here\n",
        b"no,labels,spelling\n1,AF,vhf\n2,RBBB;LAFB,bifasz\n3,,Artefakt\n4,AFL,AF\n",
    ],
)
def test_aliases_rename_split_and_drop(aliases):
    labelling = lay("record,Kode\na,VHF\nb,Bifasz;artefakt\nc,AF", aliases=aliases)
    assert marks(labelling) == {"a": {"AF"}, "b": {"RBBB", "LAnFB"}, "c": {"AFL"}}


@pytest.mark.parametrize("aliases", [b"{", b'{"a": 1}', b"VHF", b'// ours\n{"a": "AF", "b": "SB"}'])
def test_broken_aliases_are_refused(aliases):
    with pytest.raises(InputError, match="two columns"):
        lay("record,labels\na,AF", aliases=aliases)


def test_a_source_may_not_assess_a_label():
    table, names = "record,labels\nx/a,AF;LVH\ny/b,SB\nxy/c,LVH", ["x/a", "y/b", "xy/c"]
    whole = marks(lay(table, names, not_assessed=["lvh,WPW"]))
    assert whole == {"x/a": {"AF", "LVH?"}, "y/b": {"SB", "LVH?"}, "xy/c": {"LVH?"}}
    part = marks(lay(table, names, not_assessed=["x=LVH", "b*=AFIB"]))
    assert part == {"x/a": {"AF", "LVH?"}, "y/b": {"SB", "AF?"}, "xy/c": {"LVH"}}


@pytest.mark.parametrize(
    ("options", "mentions"),
    [
        ({"not_assessed": ["IRBB"]}, "Did you mean IRBBB"),
        ({"not_assessed": ["chapman=AF"]}, "chapman"),
        ({"only": ["Amyloid"]}, "Amyloid"),
        ({"vocabulary": "icd"}, "challenge"),
        ({"columns": ["dx"]}, "record, labels"),
    ],
)
def test_a_slip_in_an_option_is_refused(options, mentions):
    with pytest.raises(InputError, match=mentions):
        lay("record,labels\na,AF", **options)


def test_only_keeps_the_named_labels_after_adding_parents():
    assert marks(lay("record,labels\na,IMI;SR\nb,AFIB", only=["MI,af"])) == {"a": {"MI"}, "b": {"AF"}}
