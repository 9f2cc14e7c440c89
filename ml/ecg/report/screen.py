"""The trace alone, for a screen."""

from collections.abc import Sequence

from ml.ecg.evidence import Evidence
from ml.ecg.recording import Recording
from ml.ecg.report.paper import CAPTION_MM, WIDTH_MM, Sheet, rhythm_rows, twelve_leads
from ml.ecg.report.shapes import Box, Group, Mark, Shape
from ml.ecg.report.svg import write_svg

_ROOM_MM = 300
_BLUE = "#1565c0"


def trace_svg(recording: Recording, evidence: Sequence[Evidence] = (), shown: str | None = None) -> str:
    """Twelve leads, then the rest in one lead. Each finding's mark is hidden, unless its label is `shown`."""
    start_s = recording.start_s
    shapes: list[Shape] = []
    marked: list[list[Shape]] = [[] for _ in evidence]
    y = 0.0
    for rows in (twelve_leads(recording, start_s), *rhythm_rows(recording, start_s)):
        sheet = Sheet(rows, _ROOM_MM)
        shapes.append(Group(list(sheet.shapes()), y=y))
        for groups, finding in zip(marked, evidence, strict=True):
            boxes: list[Box] = [
                *sheet.boxes(finding.spans_s, _BLUE, 0.06, "span"),
                *sheet.boxes(finding.drivers_s, _BLUE, 0.22, "driver"),
            ]
            groups += [Group(boxes, y=y)] if boxes else []
        y += sheet.height + CAPTION_MM
    shapes += [
        Mark(one.label, groups, one.label == shown) for one, groups in zip(evidence, marked, strict=True)
    ]
    return write_svg(shapes, WIDTH_MM, y, f"Twelve-lead ECG of {round(recording.duration_s, 1):g} s", "img")
