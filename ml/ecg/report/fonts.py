"""Which font draws which character, and how wide that makes a line."""

import unicodedata
from collections.abc import Container, Iterator
from functools import cache, lru_cache
from importlib.metadata import distribution
from itertools import groupby

from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont

_EAST_ASIAN = {"shift_jis": "HeiseiKakuGo-W5", "gbk": "STSong-Light", "euc_kr": "HYGothic-Medium"}
"""Fonts that PDF viewers supply, by the character set that each covers."""


def printable(text: str) -> str:
    """With the code of each invisible character in its place. XML forbids some, and others reorder text."""
    text = unicodedata.normalize("NFC", text)
    return "".join(_code(char) if unicodedata.category(char)[0] == "C" else char for char in text)


def font_runs(text: str, bold: bool) -> Iterator[tuple[str, str]]:
    """The parts of a line, each after the name of its PDF font."""
    for font, drawn in groupby((_drawn(char, bold) for char in printable(text)), lambda pair: pair[0]):
        yield font, "".join(chars for _, chars in drawn)


def for_any_viewer(text: str) -> str:
    """With codes in place of the characters that a viewer without East Asian fonts leaves blank."""
    runs = font_runs(text, bold=False)
    return "".join(
        "".join(map(_code, chars)) if font in _EAST_ASIAN.values() else chars for font, chars in runs
    )


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_width(char, bold) for char in text)


def wrap(text: str, width: float, size: float, bold: bool = False) -> list[str]:
    """Lines of at most this width, broken at spaces where there are any."""
    lines, line, used = [], "", 0.0
    for char in text:
        line, used = line + char, used + size * _width(char, bold)
        if used > width and len(line) > 1:
            before, _, after = line.rpartition(" ")
            lines.append(before or line[:-1])
            line = after if before else char
            used = text_width(line, size, bold)
    return [*lines, line]


@lru_cache(maxsize=4096)
def _width(char: str, bold: bool) -> float:
    return float(sum(stringWidth(chars, font, 1) for font, chars in font_runs(char, bold)))


def _drawn(char: str, bold: bool) -> tuple[str, str]:
    """A character that would come out blank, or in the wrong order, is drawn as its code."""
    font, covered = _dejavu(bold)
    if ord(char) in covered and unicodedata.bidirectional(char) not in ("R", "AL"):
        return font, char
    for encoding, name in _EAST_ASIAN.items():
        if char.encode(encoding, errors="ignore"):
            return _east_asian(name), char
    return font, _code(char)


def _code(char: str) -> str:
    return f"[U+{ord(char):04X}]"


@cache
def _dejavu(bold: bool) -> tuple[str, Container[int]]:
    """Matplotlib ships the font, and need not be imported for it."""
    name = "DejaVuSans-Bold" if bold else "DejaVuSans"
    font = TTFont(name, distribution("matplotlib").locate_file(f"matplotlib/mpl-data/fonts/ttf/{name}.ttf"))
    registerFont(font)
    return name, font.face.charToGlyph


@cache
def _east_asian(name: str) -> str:
    registerFont(UnicodeCIDFont(name))
    return name
