"""Clock time, in integer nanoseconds, against musical time, in quarter notes."""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.kernels.timeline import TempoMap as TempoMap
from livestyle.kernels.timeline import Timeline as Timeline
from livestyle.music.meter import Meter

SECOND_NS = 1_000_000_000
MS_NS = 1_000_000


def quarter_ns_at(bpm: float, meter: Meter) -> float:
    return 60 * SECOND_NS / (bpm * meter.beat_quarters)


def bpm_at(quarter_ns: float, meter: Meter) -> float:
    return 60 * SECOND_NS / (quarter_ns * meter.beat_quarters)


class BarLines(NamedTuple):
    """The true bar lines of a file.

    Each of `meters` is (the quarters of a bar line, the meter from there on), in order. The first
    lies at or before the first note, so below 0 for a pickup. One that falls inside a bar cuts it short.
    """

    tempo: TempoMap
    meters: Sequence[tuple[float, Meter]]
