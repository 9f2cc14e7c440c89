"""What a layout is made of. Lengths are in millimetres, from the top left corner."""

from collections.abc import Sequence
from dataclasses import dataclass

from ml.arrays import Floats

INK = "#111111"
GREY = "#555555"
PAGE_WIDTH_MM, PAGE_HEIGHT_MM = 297, 210
"""A4, landscape. What is drawn on it also fits US Letter."""


@dataclass(frozen=True, eq=False)
class Strokes:
    points: Floats
    """`[strokes, points, 2]`: each stroke joins its points, given as x and y."""
    width: float
    colour: str = INK
    role: str = ""


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    colour: str
    opacity: float = 1
    role: str = ""


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    """Of the baseline."""
    text: str
    size: float
    bold: bool = False
    colour: str = INK
    ends_at_x: bool = False


@dataclass(frozen=True)
class Group:
    shapes: Sequence[Shape]
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Mark:
    """A finding's boxes on a screen's trace, for the page around it to show or hide."""

    label: str
    shapes: Sequence[Shape]
    shown: bool


Shape = Strokes | Box | Text | Group | Mark


@dataclass(frozen=True)
class Block:
    """Shapes that stay together on one page."""

    height: float
    shapes: Sequence[Shape] = ()
