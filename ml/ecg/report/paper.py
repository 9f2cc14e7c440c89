"""A recording on ECG paper: 25 mm/s and 10 mm/mV, unfiltered, with a calibration pulse before each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.arrays import Floats
from ml.ecg.recording import LEADS, Recording
from ml.ecg.report.shapes import GREY, Box, Shape, Strokes, Text
from ml.tasks import Span

MM_PER_S = 25
GAINS_MM_PER_MV = (10, 5, 2.5)
ROW_S, COLUMN_S = 10, 2.5
PULSE_MM = 10
WIDTH_MM = PULSE_MM + ROW_S * MM_PER_S
SQUARE_MM = 5
CAPTION_MM = 5

_ROW_GAP_MM, _EDGE_MM = 30, 15
_MOST_OVERLAP = 0.45
"""How much of the distance that tall rows need may be taken from them, before the gain is halved."""
_DETAIL_S = 0.008
"""Of each such stretch, which is as wide as the pen, only the lowest and highest samples are drawn."""
_FLAT_MV = 0.1
_PULSE = np.array([(0.5, 0), (2.5, 0), (2.5, 1), (7.5, 1), (7.5, 0), (9.5, 0)])


@dataclass(frozen=True, eq=False)
class Piece:
    """One lead over one stretch of the file's time."""

    lead: str
    x: float
    start_s: float
    time_s: Floats
    """From `start_s`."""
    signal_mv: Floats
    """About its median. NaN if the lead is missing."""


@dataclass(frozen=True)
class Sheet:
    """Rows of pieces on one grid, at most `room` high with their caption."""

    rows: Sequence[Sequence[Piece]]
    room: float

    @property
    def height(self) -> float:
        return float(self._placing[1][-1])

    @cached_property
    def _placing(self) -> tuple[float, Floats]:
        """The gain, and the depth of each row's baseline followed by that of the lower edge."""
        # A rhythm strip lies under every column of the row above it.
        columns = len(self.rows[0])
        up_mv, down_mv = (
            np.nan_to_num(
                [np.resize([(sign * p.signal_mv).max() for p in row], columns) for row in self.rows]
            )
            for sign in (1, -1)
        )
        needs_mv = np.array([up_mv[0].max(), *(down_mv[:-1] + up_mv[1:]).max(axis=1), down_mv[-1].max()])
        usual = np.array([_EDGE_MM, *[_ROW_GAP_MM] * (len(self.rows) - 1), _EDGE_MM]) // SQUARE_MM
        room = (self.room - CAPTION_MM) // SQUARE_MM
        for gain in GAINS_MM_PER_MV:
            needs = np.ceil((needs_mv * gain + 1) / SQUARE_MM).clip(max=room)
            squares = np.maximum(needs, usual)
            while squares.sum() > room:
                # Space that is only usual goes first, then some from between the rows, then from the edges.
                share = np.where(squares > usual - 1, squares / needs, 0)
                share[[0, -1]] *= np.where(share[[0, -1]] > 1, 1, 1 - _MOST_OVERLAP)
                squares[share.argmax()] -= 1
            if (squares >= needs * (1 - _MOST_OVERLAP)).all() and not self._runs_off(gain, squares):
                break
        return gain, np.cumsum(squares) * SQUARE_MM

    def _runs_off(self, gain: float, squares: Floats) -> bool:
        *baselines, height = np.cumsum(squares) * SQUARE_MM
        return any(
            y - gain * piece.signal_mv.max() < 0 or y - gain * piece.signal_mv.min() > height
            for y, row in zip(baselines, self.rows, strict=True)
            for piece in row
        )

    def shapes(self) -> Iterator[Shape]:
        gain, depths = self._placing
        yield from _grid(self.height)
        for y, row in zip(depths[:-1].tolist(), self.rows, strict=True):
            yield Strokes((_PULSE * (1, -gain) + (0, y))[None], 0.25, role="pulse")
            for piece in row:
                yield from self._draw(piece, y, gain)
        caption = f"{MM_PER_S} mm/s, {gain:g} mm/mV, unfiltered"
        if reduced := gain != GAINS_MM_PER_MV[0]:
            caption += f". The gain is reduced from {GAINS_MM_PER_MV[0]} mm/mV, to fit."
        if self._runs_off(gain, np.diff(depths, prepend=0) / SQUARE_MM):
            caption += " The trace is cut at the paper's edge."
        yield Text(0, self.height + 3.4, caption, 2.6, bold=reduced)

    def _draw(self, piece: Piece, y: float, gain: float) -> Iterator[Shape]:
        if np.isnan(piece.signal_mv[0]):
            yield Text(piece.x + 1, y, f"{piece.lead} not recorded", 3, bold=True)
            return
        depths = (y - gain * piece.signal_mv).clip(0, self.height)
        yield Strokes(np.stack([piece.x + MM_PER_S * piece.time_s, depths], 1)[None], 0.22, role="lead")
        if piece.x > PULSE_MM:
            yield Strokes(
                np.array([[(piece.x, y - 6), (piece.x, y - 3)], [(piece.x, y + 3), (piece.x, y + 6)]]), 0.3
            )
        yield Text(piece.x + 1, y - 7, piece.lead, 3.2, bold=True)
        if any(piece in row for row in (self.rows[0], self.rows[-1])):
            at_top = piece in self.rows[0] and len(self.rows) > 1
            yield Text(
                piece.x + 1, 3 if at_top else self.height - 1, f"{piece.start_s:.1f} s", 2.4, colour=GREY
            )

    def boxes(self, spans_s: Sequence[Span], colour: str, opacity: float, role: str) -> Iterator[Box]:
        """Over the pieces that show these stretches of time."""
        depths = self._placing[1]
        bands = [(0.0, self.height, self.rows[0])]
        if len(self.rows) > 1:
            between = float(depths[-3] + depths[-2]) / 2
            bands = [(0, between, self.rows[0]), (between, self.height, self.rows[-1])]
        for top, bottom, row in bands:
            for piece in row:
                for start_s, end_s in spans_s:
                    left, right = (
                        max(start_s - piece.start_s, 0),
                        min(end_s - piece.start_s, piece.time_s[-1]),
                    )
                    if right - left > _DETAIL_S:
                        x, width = piece.x + MM_PER_S * left, MM_PER_S * float(right - left)
                        yield Box(x, top, width, bottom - top, colour, opacity, role)


def twelve_leads(recording: Recording, start_s: float) -> list[list[Piece]]:
    """Three rows of four leads and a rhythm strip. The columns of a short recording overlap in time."""
    left_s = recording.start_s + recording.duration_s - start_s
    step_s = min(max(left_s - COLUMN_S, 0) / 3, COLUMN_S)
    rows = [
        [
            _piece(recording, 3 * column + row, start_s + column * step_s, COLUMN_S, column)
            for column in range(4)
        ]
        for row in range(3)
    ]
    return [*rows, [_piece(recording, _rhythm_lead(recording), start_s, ROW_S)]]


def rhythm_rows(recording: Recording, shown_s: float) -> Iterator[list[list[Piece]]]:
    """The whole recording in one lead. The first row is left out if the twelve leads have shown it."""
    lead = _rhythm_lead(recording)
    first = ROW_S if shown_s == recording.start_s else 0
    for offset_s in np.arange(first, recording.duration_s - 0.1, ROW_S).tolist():
        yield [[_piece(recording, lead, recording.start_s + offset_s, ROW_S)]]


def _rhythm_lead(recording: Recording) -> int:
    """II, unless it is flat or missing."""
    usual = LEADS.index("II")
    if np.ptp(recording.signal_mv[usual]) > _FLAT_MV:
        return usual
    ptp_mv = np.nan_to_num(np.ptp(recording.signal_mv, axis=1), nan=-1)
    return int(ptp_mv.argmax()) if ptp_mv.max() > ptp_mv[usual] + _FLAT_MV else usual


def _piece(recording: Recording, lead: int, start_s: float, length_s: float, column: int = 0) -> Piece:
    rate_hz = recording.rate_hz
    first = round((start_s - recording.start_s) * rate_hz)
    signal_mv = recording.signal_mv[lead, first : first + round(length_s * rate_hz)]
    size = max(1, round(_DETAIL_S * rate_hz))
    stretches = np.pad(signal_mv, (0, -len(signal_mv) % size), mode="edge").reshape(-1, size)
    extremes = np.stack([stretches.argmin(axis=1), stretches.argmax(axis=1)]) + size * np.arange(
        len(stretches)
    )
    kept = np.unique([0, *extremes.ravel().tolist(), len(signal_mv) - 1])
    x = PULSE_MM + column * COLUMN_S * MM_PER_S
    return Piece(LEADS[lead], x, start_s, kept / rate_hz, signal_mv[kept] - np.median(signal_mv))


def _grid(height: float) -> Iterator[Strokes]:
    for step, width, colour in ((1, 0.06, "#f3bcbc"), (SQUARE_MM, 0.15, "#e58f8f")):
        upright = [[(x, 0), (x, height)] for x in range(0, WIDTH_MM + 1, step)]
        level = [[(0, y), (WIDTH_MM, y)] for y in range(0, int(height) + 1, step)]
        yield Strokes(np.array(upright + level, float), width, colour, "grid")
