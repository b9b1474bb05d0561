"""Where a score's bar lines lie, and how fast it goes."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from livestyle.errors import LivestyleError
from livestyle.files.midi import DEFAULT_QUARTER_SECONDS, TEMPO, TIME_SIGNATURE, Score
from livestyle.music.meter import Meter

Times = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Warp:
    """One count of time against another: straight between rising knots, and straight on past the ends."""

    xs: Times
    ys: Times

    def __call__(self, x: ArrayLike) -> Times:
        x = np.asarray(x, dtype=float)
        knot = np.searchsorted(self.xs[1:-1], x, side="right")
        run, rise = self.xs[knot + 1] - self.xs[knot], self.ys[knot + 1] - self.ys[knot]
        return self.ys[knot] + (x - self.xs[knot]) * rise / run

    def inverse(self) -> "Warp":
        return Warp(self.ys, self.xs)


@dataclass(frozen=True, eq=False)
class Section:
    """A run of bars in one meter. It lasts until the next section starts."""

    meter: Meter
    start_pulse: float  # later than its first bar line if that bar is a pickup
    ticks: Warp  # from pulses to ticks of the grid, with the first bar line at 0

    @classmethod
    def steady(cls, meter: Meter, start_pulse: float, line_pulse: float, quarter_pulses: float) -> "Section":
        bar = np.array([0.0, 1.0])
        return cls(
            meter,
            start_pulse,
            Warp(line_pulse + bar * meter.bar_quarters * quarter_pulses, bar * meter.bar_ticks),
        )


def tempo_map(score: Score) -> Warp:
    """From pulses to seconds."""
    tempos = {0: DEFAULT_QUARTER_SECONDS}
    tempos |= {pulse: int.from_bytes(data[:3]) / 1e6 for pulse, data in score.events(TEMPO) if any(data[:2])}
    pulses = np.array([*tempos, max(tempos) + score.quarter_pulses], dtype=float)
    seconds = np.diff(pulses) / score.quarter_pulses * list(tempos.values())
    return Warp(pulses, np.append(0, np.cumsum(seconds)))


def written_sections(score: Score) -> list[Section]:
    """The bars that the time signatures give. Each signature starts a bar, as in notation programs."""
    meters = {0: Meter()}
    for pulse, data in score.events(TIME_SIGNATURE):
        with suppress(LivestyleError, IndexError):  # players ignore a nonsense signature too
            meters[pulse] = Meter(data[0], 2 ** data[1])
    starts, quarter = list(meters), score.quarter_pulses
    sections: list[Section] = []
    for number, start in enumerate(starts):
        meter, line = meters[start], float(start)
        following = starts[number + 1] if number + 1 < len(starts) else math.inf
        if sections and _continues(sections[-1], start, following, meter, quarter):
            continue
        if following < math.inf:
            full = meters[int(following)]
            is_short = following - start < full.bar_quarters * quarter
            if number == 0 and is_short and following <= meter.bar_quarters * quarter:
                meter, line = full, following - full.bar_quarters * quarter
        sections.append(Section.steady(meter, start, line, quarter))
    return sections


def _continues(section: Section, start: int, following: float, meter: Meter, quarter_pulses: int) -> bool:
    """Whether a signature only restates the meter, or marks part of a bar that a repeat sign splits."""
    bar_pulses = section.meter.bar_quarters * quarter_pulses
    into_bar = (start - section.ticks.xs[0]) % bar_pulses
    if meter == section.meter:
        return bool(into_bar == 0)
    is_one_bar = following - start == meter.bar_quarters * quarter_pulses
    return bool(is_one_bar and into_bar + following - start == bar_pulses and into_bar > 0)
