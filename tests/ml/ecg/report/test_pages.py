"""The printed report, measured on the rendered page and read back as text."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.arrays import runs
from ml.ecg.evidence import Evidence
from ml.ecg.recording import LEADS, Recording
from ml.ecg.report import report
from ml.ecg.report.fonts import text_width, wrap
from ml.ecg.report.screen import trace_svg
from ml.errors import InputError, Notice
from ml.inference.diagnosis import Finding
from tests.synthetic import synthetic_signal

SVG = "{http://www.w3.org/2000/svg}"
PIXELS_PER_MM = 10


def heart(duration_s=10, gain=1, **facts):
    return Recording(gain * synthetic_signal(0, 500, duration_s), 500, "array", **facts)


def texts(content):
    if content.startswith(b"%PDF"):
        with closing(pypdfium2.PdfDocument(content)) as document:
            return [page.get_textpage().get_text_range() for page in document]
    pages = ElementTree.fromstring(content).findall(f"{SVG}g")
    return ["\n".join(text.text for text in page.iter(f"{SVG}text")) for page in pages]


def paths(root, role):
    """Each path's points, in the units of the viewBox."""
    found = [path for path in root.iter(f"{SVG}path") if path.get("class") == role]
    assert {path.get("transform") for path in found} == {"scale(.01)"}
    steps = (np.array(path.get("d")[1:].replace("l", " ").split(), int).reshape(-1, 2) for path in found)
    return [points.cumsum(axis=0) / 100 for points in steps]


def test_a_rendered_pdf_is_true_to_scale(diagnosis_of):
    signal_mv = np.zeros((12, 5000), np.float32)
    signal_mv[1, 2000:3000] = 1.2  # lead II, from 4 to 6 s
    recording = Recording(signal_mv, 500, "array")
    content = report(diagnosis_of(recording), recording)
    with closing(pypdfium2.PdfDocument(content)) as document:
        pixels = np.array(document[0].render(scale=PIXELS_PER_MM * 25.4 / 72).to_pil().convert("RGB"), int)
    assert np.allclose(pixels.shape[:2], (2100, 2970), atol=1)
    assert b"/PrintScaling /None" in content

    ink, pink = pixels.max(axis=2) < 110, (pixels[..., 0] > 200) & (pixels[..., 1] < 175)
    rules = [np.array([sum(run) / 2 for run in runs(pink.mean(axis) > 0.4)]) for axis in (0, 1)]
    for lines in rules:
        assert np.median(np.diff(lines)) / PIXELS_PER_MM == pytest.approx(5, abs=0.05)
    assert (rules[0][-1] - rules[0][0]) / PIXELS_PER_MM == pytest.approx(260, abs=0.2)

    left, bottom = int(rules[0][0]), int(rules[1][-1])
    strip = ink[bottom - 290 : bottom - 100, left:]
    top, baseline = (sum(run) / 2 for run in runs(strip[:, 200:].sum(axis=1) > 300))
    rise, fall = (200 + sum(run) / 2 for run in runs(strip[:, 200:].sum(axis=0) > 100))
    assert np.array([baseline - top, rise - 100, fall - rise]) / PIXELS_PER_MM == pytest.approx(
        [1.2 * 10, 4 * 25, 2 * 25], abs=0.2
    )
    rows, columns = np.nonzero(strip[: int(baseline) - 3, :95])
    assert np.array([baseline - rows.min(), np.ptp(columns)]) / PIXELS_PER_MM == pytest.approx(
        [10, 5], abs=0.3
    )


def test_an_svg_is_in_millimetres_with_each_lead_in_its_place(diagnosis_of):
    signal_mv = np.zeros((12, 80000), np.float32)
    for lead in range(12):  # a spike of one sample, a second into the lead's own column
        signal_mv[lead, 8000 + 20000 * (lead // 3)] = (lead + 1) / 10
    recording = Recording(signal_mv, 8000, "array")
    root = ElementTree.fromstring(report(diagnosis_of(recording), recording, "svg"))
    assert (root.get("width"), root.get("height"), root.get("viewBox")) == ("297mm", "210mm", "0 0 297 210")
    order = ["I", "aVR", "V1", "V4", "II", "aVL", "V2", "V5", "III", "aVF", "V3", "V6", "II"]
    assert [text.text for text in root.iter(f"{SVG}text") if text.text in LEADS] == order
    for name, points in zip(order, paths(root, "lead"), strict=True):
        lead = LEADS.index(name)
        assert np.ptp(points[:, 1]) == pytest.approx(lead + 1)
        assert points[points[:, 1].argmin(), 0] == pytest.approx(10 + 25 * (1 + 2.5 * (lead // 3)))


@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_it_says_everything_with_alerts_first(diagnosis_of, format):
    recording = heart(age_years=61.5, sex="female", patient_id="SECRET")
    diagnosis = diagnosis_of(recording)
    [page] = texts(report(diagnosis, recording, format))
    for words in (
        *(
            "order 4711",
            "61 years, female",
            "Atrial fibrillation (AF)",
            "0.97, 0.41",
            "54 bpm",
            "n/a",
            "-35°",
        ),
        *(
            "Lead V3 is flat.",
            "is ruled out.",
            "ST elevation",
            "25 mm/s, 10 mm/mV",
            "starter@1",
            "cardiology@1",
        ),
        *("Not a certified medical device.", diagnosis.id),
    ):
        assert words in page
    assert page.index("ALERT: A pause of 3.4 s") < page.index("Atrial fibrillation")
    assert "SECRET" not in page


@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_many_findings_go_on_to_more_pages(diagnosis_of, format):
    recording, labels = heart(), [f"L{number:03}" for number in range(80)]
    diagnosis = diagnosis_of(
        recording,
        findings=[Finding(label, "A long name " * 4, None, 0.9, [(0, 10)]) for label in labels],
        thresholds=dict.fromkeys(labels, 0.5),
    )
    pages = texts(report(diagnosis, recording, format))
    assert all(f"({label})" in "".join(pages) for label in labels)
    assert all("order 4711" in page and f"of {len(pages)}" in page for page in pages)
    assert "aVR" in pages[-1]


def test_a_long_recording_is_shown_whole_with_twelve_leads_of_its_episode(diagnosis_of):
    recording = heart(125)
    episode = Finding("AF", "Atrial fibrillation", None, 0.9, [(70, 80)])
    content = report(diagnosis_of(recording, findings=[episode]), recording, "svg")
    first, *rest = texts(content)
    assert all(words in first for words in ("70–80 s", "70.0 s", "77.5 s"))
    assert "".join(rest).split().count("AF") == 1
    rows = paths(ElementTree.fromstring(content), "lead")[13:]
    assert sum(np.ptp(points[:, 0]) for points in rows) == pytest.approx(125 * 25, abs=1)


@settings(max_examples=25)
@given(st.floats(0.1, 25), st.sampled_from([0, 1, 2, 4, 9, 1000]), st.sets(st.integers(0, 11), max_size=11))
def test_any_recording_stays_on_the_paper_at_the_gain_that_is_stated(duration_s, gain, missing):
    recording = heart(duration_s, gain, start_s=0.4)
    recording.signal_mv[list(missing)] = np.nan
    sheet = ElementTree.fromstring(trace_svg(recording)).find(f"{SVG}g")
    words = [text.text for text in sheet.iter(f"{SVG}text")]
    assert all(f"{LEADS[lead]} not recorded" in words for lead in missing)
    pulse_mm = np.ptp(paths(sheet, "pulse")[0][:, 1])
    assert f" {pulse_mm:g} mm/mV" in words[-1]
    assert ("reduced" in words[-1]) == (round(pulse_mm) != 10)
    assert gain > 2 or round(pulse_mm) == 10
    leads = paths(sheet, "lead")
    assert np.vstack(leads).min() >= 0
    assert np.vstack(leads)[:, 0].max() <= 260
    if 0 not in missing and "cut" not in words[-1]:
        assert np.ptp(leads[0][:, 1]) == pytest.approx(
            pulse_mm * np.ptp(recording.signal_mv[0, :1250]), abs=0.02
        )


@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_users_words_stay_text(diagnosis_of, format):
    recording, hostile = heart(), '<script>"&) Tj\\'
    diagnosis = diagnosis_of(
        recording,
        reference=f"{hostile} Приём 心电图 심 ש\u202e\0",
        findings=[Finding(hostile, hostile, None, 0.9, [(0, 10)])],
        thresholds={hostile: 0.5},
        warnings=[Notice("own", hostile)],
        model=hostile,
    )
    content = report(diagnosis, recording, format)
    [page] = texts(content)
    assert page.count(hostile) >= 4
    assert "Приём [U+5FC3][U+7535][U+56FE] [U+C2EC] [U+05E9][U+202E][U+0000]" in page
    assert format == "pdf" or (b"<script" not in content and "心电图 심 ש" in page)


@given(st.text(max_size=300))
def test_wrapping_keeps_every_character_within_the_width(text):
    lines = wrap(text, 60, 3)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(text_width(line, 3) <= 60.001 for line in lines)


def test_marks_lie_over_their_stretches_and_need_no_style():
    content = trace_svg(
        heart(30), [Evidence('"<x>', [(20, 30)], [(22, 23)]), Evidence("SB", [(0, 10)], [])], "SB"
    )
    root = ElementTree.fromstring(content)
    episode, other = root.findall(f"{SVG}g[@class='mark']")
    assert [(mark.get("data-label"), mark.get("opacity")) for mark in (episode, other)] == [
        ('"<x>', "0"),
        ("SB", "1"),
    ]
    [driver] = episode.findall(f".//{SVG}rect[@class='driver']")
    assert (float(driver.get("x")), float(driver.get("width"))) == (10 + 2 * 25, 25)
    assert episode[0].get("transform") == root.findall(f"{SVG}g")[2].get("transform")
    assert not {"style", "id", "href"} & {name for element in root.iter() for name in element.attrib}


def test_threads_get_their_own_text(diagnosis_of):
    recording, references = heart(3), ["αβγδ", "жзик", "ñøþß", "ąćęł"] * 2
    with ThreadPoolExecutor(4) as pool:
        contents = list(
            pool.map(lambda text: report(diagnosis_of(recording, reference=text), recording), references)
        )
    assert all(text in texts(content)[0] for text, content in zip(references, contents, strict=True))


def test_another_recordings_diagnosis_is_refused(diagnosis_of):
    with pytest.raises(InputError, match="another recording"):
        report(diagnosis_of(heart()), heart(gain=2))
    with pytest.raises(InputError, match="pdf, svg, fhir"):
        report(diagnosis_of(heart()), heart(), "png")
