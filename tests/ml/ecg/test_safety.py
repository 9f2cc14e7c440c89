"""What a diagnosis must never say, with the starter model on real recordings and splices of them."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import ecgdx
from ml.ecg.safety import review
from ml.errors import Notice
from ml.tasks import Draft, Examination
from tests.simulated import TACHYCARDIAS, overwrite, tachycardia
from tests.synthetic import splice, synthetic_signal

RULE_SETS = ("cardiology", "dost-2023", "none")


@pytest.fixture(scope="module")
def starter():
    return ecgdx.load_model()


@pytest.fixture(scope="module")
def ptb_xl(unpacked):
    """`ptb_xl(count, column=value)`: the first such recordings of the validation fold."""
    folder = unpacked("ptb-xl")
    with (folder / "labels.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["fold"] == "9"]

    def pick(count, **wanted):
        names = [row["record"] for row in rows if all(row[key] == value for key, value in wanted.items())]
        assert len(names) >= count
        return [
            ecgdx.read(folder / "records100" / f"{name[:2]}000" / f"{name}.hea") for name in names[:count]
        ]

    return pick


@pytest.fixture(scope="module")
def normals(ptb_xl, starter):
    """Recordings that PTB-XL and the starter both call normal sinus rhythm, and nothing else."""
    recordings = ptb_xl(40, superclass="NORM", rhythm="SR", form="")
    agreed = [recording for recording in recordings if found(starter.diagnose(recording)) == {"NORM", "NSR"}]
    assert len(agreed) >= 15
    return agreed[:15]


def found(diagnosis):
    return {finding.label for finding in diagnosis.findings}


def codes(notices):
    return {notice.code for notice in notices}


@pytest.mark.parametrize("rules", RULE_SETS)
def test_normal_stands_only_alone_and_every_change_is_accounted_for(ptb_xl, rules):
    model, withheld = ecgdx.load_model(rules=rules), 0
    for recording in ptb_xl(150):
        diagnosis = model.diagnose(recording)
        over = {label for label, p in diagnosis.probabilities.items() if p >= diagnosis.thresholds[label]}
        assert {change.label for change in diagnosis.overruled} == over ^ found(diagnosis)
        withheld += any(
            change.label == "NORM" and change.rules == ("safety",) for change in diagnosis.overruled
        )
        if "NORM" in found(diagnosis):
            assert found(diagnosis) <= {"NORM", "NSR", "SA", "SB"}
            assert not diagnosis.alerts
            assert codes(diagnosis.warnings) <= {"trimmed"}
            assert 50 <= diagnosis.measurements["heart_rate_bpm"] <= 100
    assert withheld


@pytest.mark.parametrize(
    "change", [{"heart_rate_bpm": 41}, {"pr_ms": None}, {"pr_ms": 230}, {"qrs_ms": 125}, {"qtc_ms": 497}]
)
def test_normal_needs_every_measurement_in_range(change):
    def withheld(measurements):
        draft = Draft(
            Examination(measurements), {"NORM", "NSR"}, [{"NORM", "NSR"}], [{"NORM", "NSR"}], [(0, 10)]
        )
        return review(ecgdx.Recording(synthetic_signal(), 500, "test"), draft).withheld

    normal = {"heart_rate_bpm": 70, "pr_ms": 160, "qrs_ms": 90, "qtc_ms": 410}
    assert not withheld(normal)
    assert list(withheld(normal | change)) == ["NORM"]


def test_a_slow_strip_with_a_long_qt_is_not_normal(packed_data):
    diagnosis = ecgdx.load_model(rules="none").diagnose(
        packed_data / "formats/philips/ad4d3d80-d165_1-04_orig.xml"
    )
    assert "NORM" not in found(diagnosis)
    assert "SB" in found(diagnosis)


@pytest.mark.parametrize("rules", RULE_SETS)
def test_a_pause_is_an_alert_and_never_normal(normals, rules):
    model, random = ecgdx.load_model(rules=rules), np.random.default_rng(0)
    for recording in normals:
        signal_mv = recording.signal_mv.copy()
        signal_mv[:, 300:700] = np.linspace(signal_mv[:, 300], signal_mv[:, 700], 400).T
        signal_mv[:, 300:700] += random.normal(0, 0.005, 400)
        diagnosis = model.diagnose(replace(recording, signal_mv=signal_mv))
        assert "pause" in codes(diagnosis.alerts)
        assert "NORM" not in found(diagnosis)


def test_supraventricular_tachycardia_is_an_alert_or_is_taken_for_flutter(unpacked, starter):
    folder = unpacked("ptb-xl")
    with (folder / "labels.csv").open() as table:
        names = [row["record"] for row in csv.DictReader(table) if row["rhythm"] in ("SVTAC", "PSVT")]
    results = [starter.diagnose(next(folder.glob(f"records100/*/{name}.hea"))) for name in names]
    said = [codes(result.alerts) | found(result) for result in results]
    assert len(said) >= 10
    assert np.mean([bool(own & {"fast", "unknown_rhythm", "AFL"}) for own in said]) >= 0.85


def test_no_rhythm_finding_is_an_alert_only_if_the_model_knows_rhythms():
    def alerts(labels):
        draft = Draft(Examination(), labels, [{"MI"}], [{"MI"}], [(0, 10)])
        return codes(review(ecgdx.Recording(synthetic_signal(), 500, "test"), draft).alerts)

    assert alerts({"MI", "AF"}) == {"unknown_rhythm"}
    assert alerts({"MI"}) == set()


def test_asystole_is_refused_with_advice_about_the_patient(starter):
    with pytest.raises(ecgdx.InputError, match=r"(?i)check the patient") as refusal:
        starter.diagnose(synthetic_signal(beats_s=[]), sampling_rate_hz=500, unit="mV")
    assert refusal.value.code == "no_organised_rhythm"


@pytest.mark.parametrize("rules", RULE_SETS)
def test_what_was_not_assessed_is_listed_and_pacing_adds_to_it(ptb_xl, normals, rules):
    model, masked = ecgdx.load_model(rules=rules), {"Infarction", "ST-T changes", "Hypertrophy"}
    usual = set(model.diagnose(normals[0]).not_assessed)
    assert {"ST elevation", "Second- or third-degree AV block"} <= usual
    assert not masked & usual
    paced = [result for result in map(model.diagnose, ptb_xl(20, rhythm="PACE")) if "PR" in found(result)]
    assert len(paced) >= 10
    for diagnosis in paced:
        assert set(diagnosis.not_assessed) == usual | masked
        assert not found(diagnosis) & {"MI", "MIs", "STD", "TAb", "TInv", "LVH", "RVH", "QAb"}


@pytest.mark.parametrize("alert", ["no_organised_rhythm", "wide_tachycardia"])
def test_a_ventricular_rhythm_is_not_read_as_an_infarct(alert):
    examination = Examination(alerts=(Notice(alert, ""),))
    draft = Draft(examination, {"MI"}, [{"MI"}], [{"MI"}], [(0, 10)])
    assert "MI" in review(ecgdx.Recording(synthetic_signal(), 500, "test"), draft).withheld


def test_pacing_withholds_the_children_of_what_it_masks():
    labels = {"PR", "IMI", "ISCAL", "LVH", "AF"}
    draft = Draft(Examination(), labels, [labels], [labels], [(0, 10)])
    assert set(review(ecgdx.Recording(synthetic_signal(), 500, "test"), draft).unknown) == {
        "IMI",
        "ISCAL",
        "LVH",
    }


@pytest.mark.parametrize("offset_s", [0, 5])
def test_ten_seconds_of_af_in_five_minutes_are_found_where_they_are(ptb_xl, normals, starter, offset_s):
    episodes = [
        recording for recording in ptb_xl(12, rhythm="AFIB") if "AF" in found(starter.diagnose(recording))
    ]
    assert len(episodes) >= 8
    for normal, episode in zip(normals, episodes[:6], strict=False):
        strip = splice(*[normal] * 13, episode, *[normal] * 16)
        diagnosis = starter.diagnose(replace(strip, signal_mv=strip.signal_mv[:, offset_s * 100 :]))
        spans = {finding.label: finding.spans_s for finding in diagnosis.findings}
        [(start, end)] = spans["AF"]
        assert 120 <= start < 135 - offset_s + 1
        assert 135 - offset_s - 1 < end <= 150
        assert all(after <= start or before >= end for before, after in spans["NSR"])
        assert "NORM" not in spans


def test_five_normal_minutes_add_nothing(normals, starter):
    for normal in normals[:6]:
        diagnosis = starter.diagnose(splice(*[normal] * 30))
        assert {finding.label: finding.spans_s for finding in diagnosis.findings} == {
            "NORM": [(0, 300)],
            "NSR": [(0, 300)],
        }


def test_plain_sinus_rhythm_under_sixty_is_bradycardia(ptb_xl, starter):
    diagnoses = map(starter.diagnose, ptb_xl(200, rhythm="SR"))
    slow = [found(diagnosis) for diagnosis in diagnoses if diagnosis.measurements["heart_rate_bpm"] < 59]
    assert len(slow) >= 15
    assert np.mean(["SB" in labels for labels in slow]) >= 0.9


def test_no_threshold_is_extreme_and_no_infarct_is_dated(starter):
    assert all(0.2 <= threshold <= 0.5 for threshold in starter.card.thresholds.values())
    assert {term.label: term.name for term in starter.card.terms}["MI"] == "Infarct pattern, age undetermined"


def test_an_overruled_af_raises_a_warning(ptb_xl, starter, tmp_path):
    recording = next(own for own in ptb_xl(5, rhythm="AFIB") if "AF" in found(starter.diagnose(own)))
    assert starter.diagnose(recording).measurements["pr_ms"] is None
    (tmp_path / "harsh.rules").write_text("AF -> heart_rate_bpm > 290")
    diagnosis = ecgdx.load_model(rules=tmp_path / "harsh.rules").diagnose(recording)
    assert "AF" not in found(diagnosis)
    assert "overruled_rhythm" in codes(diagnosis.warnings)


def test_a_child_gets_a_warning_and_is_never_normal(normals, starter):
    child, adult = (starter.diagnose(normals[0], age_years=age) for age in (17.9, 18))
    assert (codes(child.warnings), found(child)) == ({"child"}, {"NSR"})
    assert (codes(adult.warnings), found(adult)) == (set(), {"NORM", "NSR"})


@pytest.mark.parametrize("kind", TACHYCARDIAS)
def test_a_short_run_of_ventricular_tachycardia_is_not_normal(kind, normals, starter):
    for seed, recording in enumerate(normals):
        run_mv = 0.6 * tachycardia(kind, seed, rate_hz=100, duration_s=2.5)
        signal_mv = overwrite(recording.signal_mv, run_mv, seed % 3 * 3.75, 100)
        assert "NORM" not in found(starter.diagnose(replace(recording, signal_mv=signal_mv)))
