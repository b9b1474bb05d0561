"""The input as it was played: notes, and the bars that collect them. Times are in quarters."""

from dataclasses import dataclass, field, replace

from livestyle.engine import midi
from livestyle.engine.output.queue import OutputNote
from livestyle.engine.setup import Mode
from livestyle.music.meter import Meter
from livestyle.music.notes import Bar

MAX_BAR_MESSAGES = 512  # notes, or other messages, that a bar remembers


@dataclass(slots=True, eq=False)
class Press:
    channel: int
    pitch: int
    velocity: int
    onset: float
    eligible: bool  # by its channel and the keyboard split, it could be melody
    end: float | None = None
    release: tuple[int, int] = (midi.NOTE_OFF, 0)
    passed: bool = False  # its output is already settled, so the close of its bar leaves it alone
    expression: tuple[bytes, ...] = ()  # with MPE, what set its channel up just before it
    voices: list[OutputNote] = field(default_factory=list)  # what it became


@dataclass(slots=True, eq=False)
class InputBar:
    number: int  # as shown
    meter: Meter
    start: float  # its line, which is in the past after a jump to the middle of a bar
    end: float  # less than a whole bar later if it was cut short
    rush: float  # a note up to this long before a line is the next downbeat
    margin: float  # it closes this long before its end: `rush`, or more if the output needs it
    mode: Mode
    notes: list[Press] = field(default_factory=list)
    controllers: list[tuple[float, bytes]] = field(default_factory=list)
    flooded: bool = False
    looped: bool = False
    # Set when it closes: the indices of the top line, and the quantiser's reading of those notes.
    melody: list[int] = field(default_factory=list)
    reading: Bar | None = None

    @property
    def close(self) -> float:
        return self.end - self.margin

    def for_loop(self, loop_end: float) -> "InputBar":
        """A copy whose notes have all ended by the end of the loop."""
        notes = [
            replace(
                note, end=loop_end if note.end is None else min(note.end, loop_end), passed=False, voices=[]
            )
            for note in self.notes
        ]
        return replace(self, notes=notes, mode="bar", looped=True)
