"""The pictures of the `inspect` page, after Figures 2 and 4 of the style conversion paper."""

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from xml.etree.ElementTree import Element

import numpy as np

from livestyle.models.backoff import Floats
from livestyle.models.describe import DEGREE_NAMES
from livestyle.models.torus import Torus
from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.ui.reports.inspect_markup import tag

DEGREES = tuple(name.replace("b", "♭").replace("#", "♯") for name in DEGREE_NAMES)

_RADIUS = 112.0
_SMALLEST_SHARE = 0.002  # of all steps; rarer ones would only be haze
_CELL = 22
_TICK_NAMES = {0: "", 3: "e", 4: "⅓", 6: "&", 8: "⅔", 9: "a"}


def pitch_circle(torus: Torus) -> Element:
    """Return the pitch-class model (PcMM) as a circle, on which rising steps go clockwise."""
    joint = torus.degrees[:, None] * torus.pitch_transition
    marks = []
    for start, end, share in _steps(joint):
        if start != end:
            kind = "path.up" if (end - start) % 12 <= 6 else "path.down"
            title = f"{DEGREES[start]} to {DEGREES[end]}: {share:.1%} of steps"
            marks.append(
                tag(kind, [tag("title", title)], d=_band(start / 12, end / 12, 150 * min(share, 0.15)))
            )
    for degree, share in enumerate(torus.degrees.tolist()):
        repeated = joint[degree, degree] / share
        title = f"{DEGREES[degree]}: {share:.1%} of notes; {repeated:.0%} of them are repeated"
        marks.append(_stop(degree / 12, 27 * math.sqrt(min(share, 0.4)), title))
        marks.append(_label(degree / 12, DEGREES[degree], strong=degree in torus.scale))
    return _circle(marks, "Steps between the degrees of the scale")


def rhythm_circle(torus: Torus) -> Element:
    """Return the rhythm model (MetMM) as a circle of four beats.

    In a style with no pulse all places are alike, so every step is drawn from the top.
    """
    leaving = torus.places if torus.metrical else np.eye(CYCLE_TICKS)[0]
    by_gap = leaving[:, None] * torus.gap_transition
    joint = np.stack([np.roll(row, place + 1) for place, row in enumerate(by_gap)])
    name = _place_name if torus.metrical else _gap_name
    marks = []
    for start, end, share in _steps(joint):
        if start != end:
            # A syncopation: off the beat, and held over the next one.
            over = start % BEAT_TICKS and start % BEAT_TICKS + (end - start) % CYCLE_TICKS > BEAT_TICKS
            title = f"{name(start)} to {name(end)}: {share:.1%} of steps"
            band = _band(start / CYCLE_TICKS, end / CYCLE_TICKS, 150 * min(share, 0.15))
            marks.append(tag("path.down" if over else "path.up", [tag("title", title)], d=band))
    for place, share in enumerate((torus.places if torus.metrical else joint[0] + leaving).tolist()):
        beat, tick = divmod(place, BEAT_TICKS)
        if share >= _SMALLEST_SHARE:
            title = f"{name(place)}: {min(share, 1):.1%} of notes"
            marks.append(_stop(place / CYCLE_TICKS, 24 * math.sqrt(min(share, 0.4)), title))
        if tick == 0:
            text = str(beat + 1) if torus.metrical else f"+{beat}" if beat else name(0)
            marks.append(_label(place / CYCLE_TICKS, text, strong=True))
        elif tick in _TICK_NAMES and share >= 0.01:
            marks.append(_label(place / CYCLE_TICKS, _TICK_NAMES[tick], strong=False))
    return _circle(marks, "Steps between places in the bar")


def heat_map(probabilities: Floats, source: Torus, target: Torus) -> Element:
    """Return a grid of `probabilities` [target degree, source degree], with the tonic at bottom left."""
    marks = []
    for row in range(12):
        y = (11 - row) * _CELL
        in_scale = row in target.scale
        marks.append(tag("text.strong" if in_scale else "text", DEGREES[row], x=-15, y=y + _CELL // 2))
        kind = "text.strong" if row in source.scale else "text"
        marks.append(tag(kind, DEGREES[row], x=row * _CELL + _CELL // 2, y=12 * _CELL + 12))
        for column, share in enumerate(probabilities[row].tolist()):
            title = f"{DEGREES[row]} here stands for {DEGREES[column]} there: {share:.0%}"
            cell = tag(
                "rect.heat" if in_scale else "rect.heat.rare",
                [tag("title", title)],
                x=column * _CELL + 1,
                y=y + 1,
                width=_CELL - 2,
                height=_CELL - 2,
                rx=2,
                fill_opacity=round(0.04 + 0.96 * share / probabilities.max(), 2),
            )
            marks.append(cell)
    return tag("svg", marks, viewBox="-34 -8 304 304", role="img", aria_label="Edit probabilities")


def figure_roll(intervals: Sequence[int], gap_ticks: Sequence[int]) -> Element:
    """Return a few notes as a piano roll. The last is hollow, since its length is not part of the figure."""
    pitches = list(accumulate(intervals, initial=0))
    onsets = list(accumulate(gap_ticks, initial=0))
    across = min(4.0, 100 / max(onsets[-1], 1))
    up = min(5.0, 44 / max(max(pitches) - min(pitches), 1))
    middle = (max(pitches) + min(pitches)) / 2
    left = (120 - onsets[-1] * across - 12) / 2
    notes = [
        tag(
            "rect.note" if gap else "rect.note.last",
            x=left + onset * across,
            y=27 - (pitch - middle) * up,
            width=max(gap * across - 1.5, 1.5) if gap else 12,
            height=6,
            rx=2,
        )
        for pitch, onset, gap in zip(pitches, onsets, [*gap_ticks, 0], strict=True)
    ]
    return tag("svg", notes, viewBox="0 0 120 60", aria_hidden="true")


def _steps(joint: Floats) -> Iterator[tuple[int, int, float]]:
    """Yield the steps with the commonest first, so that thin bands are drawn over thick ones."""
    for index in np.argsort(-joint, axis=None, kind="stable")[: (joint >= _SMALLEST_SHARE).sum()].tolist():
        start, end = divmod(index, len(joint))
        yield start, end, float(joint[start, end])


def _place_name(place: int) -> str:
    beat, tick = divmod(place, BEAT_TICKS)
    return f"beat {beat + 1} {_TICK_NAMES.get(tick, f'+{tick}/12')}".strip()


def _gap_name(ticks: int) -> str:
    return f"{ticks / BEAT_TICKS:.3g} beats later" if ticks else "any note"


def _point(turns: float, radius: float = _RADIUS) -> complex:
    """Return a point on a circle, measured clockwise from the top."""
    return cmath.rect(radius, math.tau * (turns - 0.25))


def _band(start_turns: float, end_turns: float, width: float) -> str:
    """Return the SVG path of a step: a curve that is wide at its start and comes to a point at its end.

    The opposite step bends differently, so that the two do not overlap.
    """
    start, end = _point(start_turns), _point(end_turns)
    chord = end - start
    clockwise = (end_turns - start_turns) % 1 <= 0.5
    bend = (start + end) / 2 + chord * (1j if clockwise else -1j) * (
        min(0.85, 42 / abs(chord)) if clockwise else min(1.3, 84 / abs(chord))
    )
    side = (bend - start) / abs(bend - start) * 0.5j * width
    swell = chord / abs(chord) * 0.5j * width
    points = (start + side, bend + swell, end, bend - swell, start - side)
    return "M{}Q{} {}Q{} {}Z".format(*(f"{point.real:.1f},{point.imag:.1f}" for point in points))


def _stop(turns: float, radius: float, title: str) -> Element:
    centre = _point(turns)
    return tag("circle.stop", [tag("title", title)], cx=centre.real, cy=centre.imag, r=max(radius, 1.5))


def _label(turns: float, text: str, *, strong: bool) -> Element:
    centre = _point(turns, _RADIUS + 27)
    return tag("text.strong" if strong else "text", text, x=centre.real, y=centre.imag)


def _circle(marks: list[Element], label: str) -> Element:
    ring = tag("circle.ring", r=_RADIUS)
    return tag("svg", [ring, *marks], viewBox="-152 -152 304 304", role="img", aria_label=label)
