"""Shapes as PDF, with the text as text and the trace as lines."""

from collections.abc import Sequence
from io import BytesIO
from threading import Lock

import numpy as np
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas

from ml.ecg.report.fonts import font_runs, printable, text_width
from ml.ecg.report.shapes import PAGE_HEIGHT_MM, PAGE_WIDTH_MM, Box, Group, Shape, Strokes, Text

_EMBEDDING = Lock()
"""ReportLab reads a font's file through one cursor, which all documents share."""


def write_pdf(pages: Sequence[Sequence[Shape]], title: str) -> bytes:
    file = BytesIO()
    # From the top down, as shapes are.
    canvas = Canvas(file, pagesize=(PAGE_WIDTH_MM * mm, PAGE_HEIGHT_MM * mm), bottomup=False, lang="en")
    canvas.setTitle(printable(title))
    canvas.setAuthor("ecgdx")
    canvas.setSubject("")
    canvas.setViewerPreference("PrintScaling", "None")  # or viewers shrink the page to the printer's margins
    for shapes in pages:
        canvas.scale(mm, mm)
        canvas.setLineJoin(1)
        _draw(canvas, shapes)
        canvas.showPage()
    with _EMBEDDING:
        canvas.save()
    return file.getvalue()


def _draw(canvas: Canvas, shapes: Sequence[Shape]) -> None:
    for shape in shapes:
        canvas.saveState()
        match shape:
            case Group():
                canvas.translate(shape.x, shape.y)
                _draw(canvas, shape.shapes)
            case Strokes():
                _stroke(canvas, shape)
            case Box():
                canvas.setFillColor(shape.colour, shape.opacity)
                canvas.rect(shape.x, shape.y, shape.width, shape.height, stroke=False, fill=True)
            case Text():
                _write(canvas, shape)
        canvas.restoreState()


def _stroke(canvas: Canvas, shape: Strokes) -> None:
    """The operators are written in one go: ReportLab's own paths format each number slowly."""
    strokes, points, _ = shape.points.shape
    hundredths = np.rint(shape.points * 100).astype(int).ravel().tolist()
    canvas.scale(0.01, 0.01)
    canvas.setStrokeColor(shape.colour)
    canvas.setLineWidth(shape.width * 100)
    canvas.addLiteral(("%d %d m\n" + "%d %d l\n" * (points - 1)) * strokes % tuple(hundredths) + "S")


def _write(canvas: Canvas, shape: Text) -> None:
    x = shape.x - shape.ends_at_x * text_width(shape.text, shape.size, shape.bold)
    line = canvas.beginText(x, shape.y)
    line.setFillColor(shape.colour)
    for font, chars in font_runs(shape.text, shape.bold):
        line.setFont(font, shape.size)
        line.textOut(chars)
    canvas.drawText(line)
