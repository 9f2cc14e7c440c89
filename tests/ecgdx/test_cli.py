"""The offline commands, each in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pydicom.data import get_testdata_file

import ecgdx
from tests.synthetic import synthetic_signal, write_dataset, write_wfdb

ECGDX = Path(sys.executable).with_name("ecgdx")
EXAMPLE = get_testdata_file("waveform_ecg.dcm", download=False)


def run(*arguments, status=0):
    result = subprocess.run([ECGDX, *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_diagnose_goes_on_past_a_refused_file_and_skips_what_is_no_recording(tmp_path):
    write_dataset(tmp_path, 2)
    (tmp_path / "r00000.dat").write_bytes(b"cut")
    refused, diagnosed, example = lines(run("diagnose", tmp_path, EXAMPLE, "--json", status=1))
    assert (refused["file"], "cut short" in refused["error"]) == (str(tmp_path / "r00000.hea"), True)
    assert "NSR" in [finding["label"] for finding in diagnosed["findings"]]
    assert (example["model"], example["rule_set"]) == ("starter@1", "cardiology@1")
    assert example["probabilities"] == pytest.approx(ecgdx.load_model().diagnose(EXAMPLE).probabilities)


def test_a_shell_glob_diagnoses_each_recording_once_and_names_stay_text(tmp_path):
    write_wfdb(tmp_path / "[bold]", "slow", synthetic_signal(heart_rate_bpm=35), 500)
    text = run("diagnose", *sorted((tmp_path / "[bold]").iterdir())).stdout
    assert text.count("ALERT") == text.count("[bold]") == 1
    assert "Not a certified medical device" in text


def test_inspect_shows_an_unfit_file_once_it_is_told_rate_and_unit(tmp_path):
    np.save(tmp_path / "short.npy", synthetic_signal(duration_s=2))
    assert "sampling" in run("inspect", tmp_path / "short.npy", status=1).stderr
    [fields] = lines(
        run("inspect", tmp_path / "short.npy", "--sampling-rate-hz", 500, "--unit", "mV", "--json")
    )
    assert (fields["recording"]["duration_s"], fields["fit_to_diagnose"]) == (2, False)
    assert "2.5 s" in fields["warnings"][0]["message"]


def test_an_unknown_model_or_rule_set_is_named():
    assert "nowhere is not a model bundle" in run("diagnose", EXAMPLE, "--model", "nowhere", status=1).stderr
    assert "'nothing'" in run("diagnose", EXAMPLE, "--rules", "nothing", status=1).stderr


def test_a_killed_training_resumes_and_its_model_is_evaluated(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("left")))
    table, bundle = write_dataset(tmp_path / "data", 60), tmp_path / "mine"
    train = ["train", str(table.parent), "--out", str(bundle), "--method", "dost", "--option", "zeta=0.2"]
    train += ["--init", "none", "--preset", "quick", "--epochs", "30"]
    with subprocess.Popen([ECGDX, *train], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Epoch 2/30"))
        process.kill()
        process.communicate()
    assert not bundle.exists()
    resumed = run(*train)
    assert "Epoch 1/30" not in resumed.stderr
    assert "No rule covers: TInv" in resumed.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"data", "mine"}
    [report] = lines(run("evaluate", table.parent, "--labels", table, "--model", bundle, "--json"))
    assert (report["split"], report["records"], report["violations_after_decoding"]) == ("test", 12, 0)
    assert report["macro_auc"] > 0.9
