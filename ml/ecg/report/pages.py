"""The printed report's layout, for SVG and PDF alike: alerts, three columns of text, then the trace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from ml.ecg.conditions import SINUS
from ml.ecg.recording import Recording
from ml.ecg.report.fonts import for_any_viewer, printable, text_width, wrap
from ml.ecg.report.paper import CAPTION_MM, ROW_S, WIDTH_MM, Sheet, rhythm_rows, twelve_leads
from ml.ecg.report.shapes import (
    GREY,
    INK,
    PAGE_HEIGHT_MM,
    PAGE_WIDTH_MM,
    Block,
    Box,
    Group,
    Shape,
    Strokes,
    Text,
)
from ml.ecg.report.wording import DISCLAIMER, MEASURES, NO_FINDINGS, TITLE, episodes, when
from ml.inference.diagnosis import Diagnosis, Finding

_LEFT = (PAGE_WIDTH_MM - WIDTH_MM) / 2
_TOP, _BOTTOM = 21, PAGE_HEIGHT_MM - 14
_SIZE, _LINE = 2.8, 3.9
_FINDINGS_X, _MEASUREMENTS_X, _NOTES_X = 0, 98, 150
_LEAST_SHEET_MM = 110
_RED, _AMBER = "#b00020", "#8a4b00"

Line = list[Text]


@dataclass
class _Pages:
    shapes: list[list[Shape]]
    y: float = _TOP

    def make_room(self, height: float) -> float:
        """Turn the page unless this much of it is left, and say how much is."""
        if self.y + height > _BOTTOM:
            self.shapes.append([])
            self.y = _TOP
        return _BOTTOM - self.y

    def add(self, *blocks: Block) -> None:
        for block in blocks:
            self.make_room(block.height)
            self.shapes[-1].append(Group(block.shapes, _LEFT, self.y))
            self.y += block.height


def lay_out(diagnosis: Diagnosis, recording: Recording) -> list[Sequence[Shape]]:
    """Each page's shapes. Whatever does not fit goes on to the next page, so nothing is left out."""
    pages = _Pages([[]])
    reference = (
        wrap(f"Reference: {diagnosis.reference}", WIDTH_MM - 125, 3.4, True) if diagnosis.reference else []
    )
    pages.add(*_alerts(diagnosis))
    if len(reference) > 1:
        pages.add(*_rows(_paragraph(f"Reference: {diagnosis.reference}", 0, WIDTH_MM)))
    if (coded := for_any_viewer(diagnosis.reference or "")) != printable(diagnosis.reference or ""):
        pages.add(*_rows(_paragraph(f"The reference in Unicode: {coded}", 0, WIDTH_MM, colour=GREY)))
    pages.add(*_rows(_findings(diagnosis), _measurements(diagnosis), _notes(diagnosis)))

    passing = episodes(diagnosis)
    start_s = _start_s(recording, passing)
    sheet = Sheet(twelve_leads(recording, start_s), pages.make_room(_LEAST_SHEET_MM))
    pages.add(_sheet_block(sheet, passing))
    for rows in rhythm_rows(recording, start_s):
        pages.add(_sheet_block(Sheet(rows, _BOTTOM - _TOP), passing))

    heading = "".join(reference[:1]) + "…" * (len(reference) > 1)
    return [
        [
            Group(
                list(_margins(diagnosis, recording, heading, f"Page {number} of {len(pages.shapes)}")), _LEFT
            ),
            *shapes,
        ]
        for number, shapes in enumerate(pages.shapes, 1)
    ]


def _margins(diagnosis: Diagnosis, recording: Recording, reference: str, page: str) -> Iterator[Shape]:
    yield Text(0, 15, TITLE, 5, bold=True)
    yield Text(34, 15, _facts(recording), _SIZE)
    yield Text(WIDTH_MM, 15, reference, 3.4, bold=True, ends_at_x=True)
    yield Strokes(np.array([[(0, 17.5), (WIDTH_MM, 17.5)]]), 0.3)
    made = f"Diagnosis {diagnosis.id}, made {diagnosis.created_at[:19].replace('T', ' ')} UTC."
    versions = f"{made} Model {diagnosis.model}, rule set {diagnosis.rule_set or 'none'}."
    # Long names shrink this line, since they may not be cut.
    size = min(2.4, WIDTH_MM / text_width(versions, 1))
    yield Text(0, _BOTTOM + 2.6, f"Preliminary. {DISCLAIMER}", 2.6, bold=True)
    yield Text(WIDTH_MM, _BOTTOM + 2.6, f"Print at 100%. {page}", 2.6, ends_at_x=True)
    yield Text(0, _BOTTOM + 6, versions, size, colour=GREY)


def _facts(recording: Recording) -> str:
    age = None if recording.age_years is None else f"{int(recording.age_years)} years"
    length = f"{round(recording.duration_s, 1):g} s at {recording.rate_hz:g} Hz"
    return ", ".join(filter(None, (age, recording.sex, length, recording.format)))


def _alerts(diagnosis: Diagnosis) -> Iterator[Block]:
    for alert in diagnosis.alerts:
        lines = wrap(f"ALERT: {alert.message}", WIDTH_MM - 4, 3.3, bold=True)
        texts = [Text(2, 4.1 + 4.4 * row, line, 3.3, True, "#ffffff") for row, line in enumerate(lines)]
        height = 1.4 + 4.4 * len(lines)
        yield Block(height + 0.8, [Box(0, 0, WIDTH_MM, height, _RED), *texts])


def _rows(*columns: Sequence[Line]) -> Iterator[Block]:
    for lines in zip_longest(*columns, fillvalue=()):
        yield Block(_LINE, [replace(text, y=3) for line in lines for text in line])
    yield Block(2)


def _paragraph(words: str, x: float, width: float, bold: bool = False, colour: str = INK) -> list[Line]:
    return [[Text(x, 0, line, _SIZE, bold, colour)] for line in wrap(words, width, _SIZE, bold)]


def _heading(words: str, x: float) -> Line:
    return [Text(x, 0, words.upper(), 2.4, bold=True, colour=GREY)]


def _findings(diagnosis: Diagnosis) -> list[Line]:
    right = _MEASUREMENTS_X - 7
    lines = [
        [*_heading("Findings", _FINDINGS_X), Text(right, 0, "Probability, threshold", 2.4, False, GREY, True)]
    ]
    passing = episodes(diagnosis)
    for finding in diagnosis.findings:
        words = finding.name if finding.name == finding.label else f"{finding.name} ({finding.label})"
        named = _paragraph(words, _FINDINGS_X, right - 18, bold=True)
        figures = f"{finding.probability:.2f}, {diagnosis.thresholds[finding.label]:.2f}"
        named[0].append(Text(right, 0, figures, _SIZE, ends_at_x=True))
        lines += named + (_paragraph(when(finding), 3, right - 21) if finding in passing else [])
    return lines + ([] if diagnosis.findings else _paragraph(NO_FINDINGS, _FINDINGS_X, right, bold=True))


def _measurements(diagnosis: Diagnosis) -> list[Line]:
    x, right = _MEASUREMENTS_X, _NOTES_X - 7
    lines = [_heading("Measurements", x)]
    for key, measure in MEASURES.items():
        value = diagnosis.measurements[key]
        figure = "n/a" if value is None else f"{value:g}{measure.unit}"
        lines.append([Text(x, 0, measure.name, _SIZE), Text(right, 0, figure, _SIZE, True, ends_at_x=True)])
    return lines


def _notes(diagnosis: Diagnosis) -> list[Line]:
    sections = {
        "Warnings": [warning.message for warning in diagnosis.warnings],
        "Overruled": [change.explanation for change in diagnosis.overruled],
        "Not assessed": ["; ".join(diagnosis.not_assessed)] if diagnosis.not_assessed else [],
    }
    lines = []
    for title, paragraphs in sections.items():
        lines += [_heading(title, _NOTES_X)] if paragraphs else []
        warns = title == "Warnings"
        for words in paragraphs:
            lines += _paragraph(words, _NOTES_X, WIDTH_MM - _NOTES_X, warns, _AMBER if warns else INK)
    return lines


def _start_s(recording: Recording, passing: Sequence[Finding]) -> float:
    """Of a long recording, the twelve leads show the likeliest episode."""
    starts_s = [
        finding.spans_s[0][0] for finding in passing if finding.spans_s and finding.label not in SINUS
    ]
    latest_s = recording.start_s + max(recording.duration_s - ROW_S, 0)
    return (
        min(starts_s[0], latest_s) if starts_s and starts_s[0] > recording.start_s + 1 else recording.start_s
    )


def _sheet_block(sheet: Sheet, passing: Sequence[Finding]) -> Block:
    """With the findings that hold there, of those that come and go."""
    [strip] = sheet.rows[-1]
    middle_s = strip.start_s + strip.time_s[-1] / 2
    here = [f.label for f in passing if any(start <= middle_s < end for start, end in f.spans_s or ())]
    words = wrap(", ".join(here), WIDTH_MM / 3, 2.6, bold=True)
    named = Text(WIDTH_MM, sheet.height + 3.4, words[0] + "…" * (len(words) > 1), 2.6, True, ends_at_x=True)
    return Block(sheet.height + CAPTION_MM, [*sheet.shapes(), named])
