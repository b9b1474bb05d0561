"""Clock time, in integer nanoseconds, against musical time, in quarter notes."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from livestyle.music.meter import Meter

SECOND_NS = 1_000_000_000
MS_NS = 1_000_000


def quarter_ns_at(bpm: float, meter: Meter) -> float:
    return 60 * SECOND_NS / (bpm * meter.beat_quarters)


def bpm_at(quarter_ns: float, meter: Meter) -> float:
    return 60 * SECOND_NS / (quarter_ns * meter.beat_quarters)


class Timeline(NamedTuple):
    """A steady tempo through one known point. Times are computed from that point, so errors never add up."""

    origin_ns: int
    origin_quarters: float
    quarter_ns: float

    def quarters(self, time_ns: int) -> float:
        return self.origin_quarters + (time_ns - self.origin_ns) / self.quarter_ns

    def time_ns(self, quarters: float) -> int:
        return self.origin_ns + round((quarters - self.origin_quarters) * self.quarter_ns)

    def with_tempo(self, time_ns: int, quarter_ns: float) -> "Timeline":
        return Timeline(time_ns, self.quarters(time_ns), quarter_ns)


class TempoMap:
    """Timelines end to end, each starting at its origin. The first and the last run on for ever."""

    def __init__(self, timelines: Sequence[Timeline]) -> None:
        self._timelines = timelines
        self._changes_ns = [timeline.origin_ns for timeline in timelines[1:]]
        self._changes_quarters = [timeline.origin_quarters for timeline in timelines[1:]]

    @classmethod
    def from_tempos(cls, tempos: Sequence[tuple[float, float]]) -> "TempoMap":
        """Return the map for a MIDI file's (quarters, ns a quarter) pairs. Quarter 0 is time 0."""
        timelines = [Timeline(0, 0.0, tempos[0][1])]
        for quarters, quarter_ns in tempos[1:]:
            timelines.append(Timeline(timelines[-1].time_ns(quarters), quarters, quarter_ns))
        return cls(timelines)

    @classmethod
    def from_beats(cls, beats: Sequence[tuple[int, float]]) -> "TempoMap":
        """Return the map through two or more (time_ns, quarters) points, which rise in both."""
        return cls([Timeline(t, q, (t2 - t) / (q2 - q)) for (t, q), (t2, q2) in pairwise(beats)])

    @property
    def changes(self) -> Sequence[float]:
        """The quarters at which the tempo changes."""
        return self._changes_quarters

    def quarters(self, time_ns: int) -> float:
        return self._timelines[bisect_right(self._changes_ns, time_ns)].quarters(time_ns)

    def time_ns(self, quarters: float) -> int:
        return self._timelines[bisect_right(self._changes_quarters, quarters)].time_ns(quarters)


class BarLines(NamedTuple):
    """The true bar lines of a file.

    Each of `meters` is (the quarters of a bar line, the meter from there on), in order. The first
    lies at or before the first note, so below 0 for a pickup. One that falls inside a bar cuts it short.
    """

    tempo: TempoMap
    meters: Sequence[tuple[float, Meter]]
