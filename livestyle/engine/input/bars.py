"""The input as it was played, bar by bar, and what the listener makes of a bar. Times are in quarters."""

from dataclasses import dataclass, field
from typing import NamedTuple

from livestyle.harmony.tracker import Harmony
from livestyle.music.meter import Meter
from livestyle.music.notes import Bar
from livestyle.music.presses import Press


class Gesture(NamedTuple):
    """Any message that was played but a note: a pedal, a bend, a patch change."""

    quarters: float
    data: bytes
    track: int = 0  # of a file; 0 is the port
    press: Press | None = None  # for key pressure, the key that is pressed


@dataclass(slots=True, eq=False, weakref_slot=True)
class InputBar:
    """Only `BarCycle` changes one."""

    number: int  # as shown
    meter: Meter
    start: float  # its line, which is in the past after a jump to the middle of a bar
    end: float  # less than a whole bar later if it was cut short
    rush: float  # a note up to this long before a line is the next downbeat
    margin: float  # it closes this long before its end: `rush`, or more if the output needs it
    follows: bool = True  # the music goes on from the bar before, with no jump of the transport
    presses: list[Press] = field(default_factory=list)
    gestures: list[Gesture] = field(default_factory=list)  # those that a loop repeats
    controllers: dict[int, bytes] = field(default_factory=dict)  # where they stood when it opened

    @property
    def close(self) -> float:
        return self.end - self.margin


class Line(NamedTuple):
    """One part's melody in one bar."""

    presses: tuple[Press, ...]
    grid: Bar  # the same notes, with the quantiser's reading of them
    copies: tuple[tuple[Press, Press], ...] = ()  # each doubling of a note, with that note


class Reading(NamedTuple):
    """What the listener has made of a bar so far. Each of its presses is in one of these."""

    lines: tuple[Line, ...]  # one for each part
    accompaniment: tuple[Press, ...]
    untouched: tuple[Press, ...]  # key switches, and floods of notes
    harmony: tuple[Harmony, ...] = ()  # for each beat that has begun; the last stands for any later ones
