import json

import numpy as np
import pytest
from typer.testing import CliRunner

import ecgdx
from ecgdx.cli import app
from tests.synthetic import synthetic_signal, write_wfdb


@pytest.fixture
def header(tmp_path):
    return write_wfdb(tmp_path / "in", "ecg", synthetic_signal(), 500, ["Age: 12", "Sex: Male"])


def test_facts_are_read_as_a_table_has_them(header):
    stated = ecgdx.read(
        synthetic_signal(), sampling_rate_hz="500", unit="mV", age_years=np.int64(54), sex="F"
    )
    assert (stated.rate_hz, stated.age_years, stated.sex) == (500, 54, "female")
    unknown = ecgdx.read(header, age_years=np.nan, sex=np.nan)
    assert (unknown.age_years, unknown.sex) == (12, "male")


@pytest.mark.parametrize("wrong", [{"age_years": -3}, {"age_years": "old"}, {"sex": "x"}, {"leads": ["I"]}])
def test_a_fact_that_cannot_be_used_is_refused_by_name(header, wrong):
    with pytest.raises(ecgdx.InputError, match=next(iter(wrong))):
        ecgdx.load_model().diagnose(header, **wrong)


def test_one_path_will_do_for_a_list_and_a_number_for_a_reference(header):
    model = ecgdx.load_model()
    assert [path for path, _ in model.diagnose_files(str(header.parent))] == [header]
    assert model.diagnose(header, reference=4711).reference == "4711"
    assert ecgdx.inspect(header)["fit_to_diagnose"]


def test_the_command_writes_the_report_of_the_diagnosis_that_it_prints(header, tmp_path):
    options = ["--report", "fhir", "--out", str(tmp_path / "out"), "--reference", "order 1", "--json"]
    answer = json.loads(CliRunner().invoke(app, ["diagnose", str(header), *options]).stdout)
    assert answer["report"] == str(tmp_path / "out/ecg.hea.fhir.json")
    bundle = json.loads((tmp_path / "out/ecg.hea.fhir.json").read_text())
    assert bundle["id"] == answer["id"]
    assert bundle["entry"][0]["resource"]["identifier"][0]["value"] == answer["reference"] == "order 1"
