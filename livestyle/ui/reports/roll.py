"""A before-and-after piano roll, set in systems like a score, as SVG or PNG."""

import io
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

from livestyle.ui import palette
from livestyle.ui.reports.audio import Sounded, drum_height
from livestyle.ui.text import printable

MAX_BARS = 256  # the rest of a longer piece is left out, and the title says so

_WIDTH = 1200
_MARGIN = 28
_LEFT = 60  # room for the names of the octaves
_BARS_A_SYSTEM = 8
_MAX_LANE_HEIGHT = 240
_DRUM_ROWS = 3  # under the pitches: bass drums, then snares and toms, then the rest


class Lane(NamedTuple):
    name: str
    notes: Sequence[Sounded]
    backing: Sequence[Sounded] = ()  # the pitched accompaniment
    drums: Sequence[Sounded] = ()


class _Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: int = 0


class _Label(NamedTuple):
    x: float
    baseline: float
    text: str
    size: int
    colour: str


_Shape = _Box | _Label


def render_svg(lanes: Sequence[Lane], bar_lines_seconds: Sequence[float], *, title: str = "") -> bytes:
    """Return the piano roll as SVG.

    The first of several lanes is the original, and shows faintly under each of the others.
    `bar_lines_seconds` rise, from the start of the first bar to the end of the last.
    """
    height, shapes = _lay_out(lanes, bar_lines_seconds, title)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" font-family="system-ui, sans-serif">'
    ]
    for shape in shapes:
        match shape:
            case _Box(x, y, width, box_height, colour, radius):
                place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{box_height:.1f}"'
                parts.append(f'<rect {place} rx="{radius}" fill="{colour}"/>')
            case _Label(x, baseline, text, size, colour):
                place = f'x="{x:.1f}" y="{baseline:.1f}"'
                parts.append(f'<text {place} font-size="{size}" fill="{colour}">{escape(text)}</text>')
    return "\n".join([*parts, "</svg>\n"]).encode()


def render_png(lanes: Sequence[Lane], bar_lines_seconds: Sequence[float], *, title: str = "") -> bytes:
    """Return the same picture as `render_svg`, as PNG."""
    from PIL import Image, ImageDraw

    height, shapes = _lay_out(lanes, bar_lines_seconds, title)
    image = Image.new("RGB", (_WIDTH, height))
    pen = ImageDraw.Draw(image)
    for shape in shapes:
        match shape:
            case _Box(x, y, width, box_height, colour, radius):
                left, top = round(x), round(y)
                corners = (left, top, left + round(width) - 1, top + round(box_height) - 1)
                pen.rounded_rectangle(corners, radius, colour)
            case _Label(x, baseline, text, size, colour):
                pen.text((x, baseline), text, colour, anchor="ls", font_size=size)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()


def _lay_out(lanes: Sequence[Lane], lines: Sequence[float], title: str) -> tuple[int, list[_Shape]]:
    """Return the picture's height and its shapes, in the order in which to draw them."""
    if len(lines) > MAX_BARS + 1:
        title = f"{title} (the first {MAX_BARS} of {len(lines) - 1} bars)"
        lines = lines[: MAX_BARS + 1]
    firsts = range(0, len(lines) - 1, _BARS_A_SYSTEM)
    systems = [lines[first : first + _BARS_A_SYSTEM + 1] for first in firsts]
    # One scale throughout, so that equal lengths look equal.
    longest_seconds = max((system[-1] - system[0] for system in systems), default=1)
    second_width = (_WIDTH - _LEFT - _MARGIN) / longest_seconds
    dealt, backing, drums = (
        [_deal(notes, lines) for notes in kind] for kind in zip(*(lane[1:] for lane in lanes), strict=True)
    )

    shapes: list[_Shape] = [_Label(_LEFT, _MARGIN + 18, printable(title), 22, palette.INK)]
    top = _MARGIN + 32
    for index, system in enumerate(systems):
        pitches = [note.pitch for notes in dealt + backing for note in notes[index]] or [60]
        lowest = min(pitches) - 1 - (_DRUM_ROWS + 1) * any(hits[index] for hits in drums)
        stave = _Stave(system, second_width, lowest, max(pitches) + 1)
        for number, line in enumerate(system[:-1], firsts[index] + 1):
            shapes.append(_Label(stave.x(line) + 4, top + 14, str(number), 12, palette.FAINT))
        top += 20
        for row, lane in enumerate(lanes):
            colour = palette.PLAYED if row == 0 and len(lanes) > 1 else palette.RESTYLED
            shapes += stave.ruling(top)
            shapes += stave.notes(top, backing[row][index], palette.BACKING)
            shapes += stave.notes(top, [_as_dot(hit, lowest) for hit in drums[row][index]], palette.FAINT)
            shapes += stave.notes(top, dealt[0][index] if row else [], palette.GHOST)
            shapes += stave.notes(top, dealt[row][index], colour)
            shapes.append(_Label(_LEFT + 6, top + 16, printable(lane.name), 13, colour))
            top += stave.height + 6
        top += 10
    height = top + _MARGIN // 2
    return height, [_Box(0, 0, _WIDTH, height, palette.GROUND), *shapes]


def _as_dot(hit: Sounded, lowest: int) -> Sounded:
    return hit._replace(pitch=lowest + drum_height(hit.pitch), end_seconds=hit.start_seconds)


def _deal(notes: Sequence[Sounded], lines: Sequence[float]) -> list[list[Sounded]]:
    """Return the notes that sound in each system. One that is held over a system's end is in both."""
    starts = lines[:-1:_BARS_A_SYSTEM]
    systems: list[list[Sounded]] = [[] for _ in starts]
    for note in notes:
        if starts and note.start_seconds < lines[-1]:
            # The margins keep rounding errors from leaving slivers in the neighbouring systems.
            first = max(0, bisect_right(starts, note.start_seconds + 1e-3) - 1)
            for system in systems[first : max(first + 1, bisect_left(starts, note.end_seconds - 1e-3))]:
                system.append(note)
    return systems


class _Stave:
    """The geometry that the lanes of one system share."""

    def __init__(self, lines: Sequence[float], second_width: float, lowest: int, highest: int) -> None:
        self._lines, self._second_width = lines, second_width
        self._pitches = range(lowest, highest + 1)
        self._row_height = max(2, min(6, _MAX_LANE_HEIGHT // len(self._pitches)))
        self.height = 20 + self._row_height * len(self._pitches)

    def x(self, seconds: float) -> float:
        return (
            _LEFT + (min(max(seconds, self._lines[0]), self._lines[-1]) - self._lines[0]) * self._second_width
        )

    def _y(self, top: int, pitch: int) -> int:
        return top + self.height - (pitch - self._pitches.start + 1) * self._row_height

    def ruling(self, top: int) -> Iterator[_Shape]:
        for start, end in pairwise(map(self.x, self._lines)):
            yield _Box(start, top, max(1, end - start - 2), self.height, palette.PANEL)
        for pitch in self._pitches:
            if pitch % 12 == 0:
                floor = self._y(top, pitch - 1)
                yield _Box(_LEFT, floor, max(1, self.x(self._lines[-1]) - _LEFT - 2), 1, palette.LINE)
                yield _Label(_MARGIN, floor, f"C{pitch // 12 - 1}", 11, palette.FAINT)

    def notes(self, top: int, notes: Sequence[Sounded], colour: str) -> Iterator[_Shape]:
        for note in notes:
            left = self.x(note.start_seconds)
            width = max(2, self.x(note.end_seconds) - left - 2)
            yield _Box(left, self._y(top, note.pitch), width, self._row_height, colour, radius=2)
