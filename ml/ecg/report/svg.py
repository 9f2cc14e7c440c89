"""Shapes as SVG. It has no script, style, id or link, so a page may inline it under any policy."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from ml.ecg.report.fonts import printable
from ml.ecg.report.shapes import PAGE_HEIGHT_MM, PAGE_WIDTH_MM, Box, Group, Mark, Shape, Strokes, Text

# Lines are wrapped for the first, and the others are no wider.
_FONTS = "DejaVu Sans, Verdana, Arial, sans-serif"


def write_pages(pages: Sequence[Sequence[Shape]], title: str) -> str:
    """One under another."""
    stacked = [Group(shapes, y=index * PAGE_HEIGHT_MM) for index, shapes in enumerate(pages)]
    return write_svg(stacked, PAGE_WIDTH_MM, len(pages) * PAGE_HEIGHT_MM, title, "document")


def write_svg(shapes: Sequence[Shape], width_mm: float, height_mm: float, title: str, role: str) -> str:
    """One unit is a millimetre."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width_mm:g}mm" height="{height_mm:g}mm" '
        f'viewBox="0 0 {width_mm:g} {height_mm:g}" role="{role}" font-family="{_FONTS}" '
        f'stroke-linejoin="round"><title>{_text(title)}</title>'
        f'<rect width="100%" height="100%" fill="#ffffff"/>{"".join(_elements(shapes))}</svg>'
    )


def _elements(shapes: Sequence[Shape]) -> Iterator[str]:
    for shape in shapes:
        match shape:
            case Group():
                yield f'<g transform="translate({shape.x:.2f} {shape.y:.2f})">'
                yield from _elements(shape.shapes)
                yield "</g>"
            case Mark():
                yield f'<g class="mark" data-label="{_text(shape.label)}" opacity="{shape.shown:d}">'
                yield from _elements(shape.shapes)
                yield "</g>"
            case Strokes():
                yield _path(shape)
            case Box():
                yield (
                    f'<rect class="{shape.role}" x="{shape.x:.2f}" y="{shape.y:.2f}" '
                    f'width="{shape.width:.2f}" height="{shape.height:.2f}" '
                    f'fill="{shape.colour}" fill-opacity="{shape.opacity:g}"/>'
                )
            case Text() if shape.text:
                style = ' font-weight="bold"' * shape.bold + ' text-anchor="end"' * shape.ends_at_x
                yield (
                    f'<text x="{shape.x:.2f}" y="{shape.y:.2f}" font-size="{shape.size:.3g}" '
                    f'fill="{shape.colour}"{style}>{_text(shape.text)}</text>'
                )


def _path(shape: Strokes) -> str:
    """In whole hundredths of a millimetre from the point before, which is a third of the size."""
    strokes, points, _ = shape.points.shape
    steps = np.diff(np.rint(shape.points * 100).astype(int), axis=1, prepend=0)
    data = ("M%d %dl" + "%d %d " * (points - 1)) * strokes % tuple(steps.ravel().tolist())
    return (
        f'<path class="{shape.role}" transform="scale(.01)" fill="none" stroke="{shape.colour}" '
        f'stroke-width="{shape.width * 100:.0f}" d="{data}"/>'
    )


def _text(words: str) -> str:
    return escape(printable(words))
