"""What a playback shows its parts and its accompanist for one span."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from livestyle.engine.input.bars import InputBar, Reading
from livestyle.engine.input.listener import Listener
from livestyle.engine.output.queue import OutputNote
from livestyle.engine.setup import Accompaniment
from livestyle.harmony.tracker import Harmony
from livestyle.kernels.ticks import stream_quarters, stream_ticks
from livestyle.music.chords import Backing
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.presses import Press
from livestyle.restyle.target import Target

_SILENCE = Harmony(Backing(), None)


class Assignment(NamedTuple):
    """What one part is to do."""

    target: Target
    out_channel: int | None = None  # from 0; None keeps each note's own
    doubles: bool = True  # the copies of its notes are played too


class Orders(NamedTuple):
    """What the controls ask of a playback."""

    parts: tuple[Assignment, ...]
    accompaniment: Accompaniment
    chords_only: frozenset[int] = frozenset()  # the channels of a backing track, which is not played back


class Ringing(NamedTuple):
    """A note that is to end when a key comes up."""

    note: OutputNote
    press: Press
    shift: float


class Surroundings(NamedTuple):
    """What the accompaniment is doing in a span, which a part must allow for."""

    rubs: Container[int] = ()  # the ticks at which a note would just miss one of its notes
    presses: Sequence[Press] = ()  # those that may sound in it
    pitch_of: Callable[[Press], int] | None = None  # what each is played as, if they are moved to a new mode


class Placed(NamedTuple):
    """A bar at its place in a playback's stream of ticks."""

    bar: InputBar
    reading: Reading
    line_tick: int
    end_tick: int


class View(NamedTuple):
    """Ticks are the stream's, and quarters are the input's."""

    bars: Sequence[Placed]  # the bar that is being answered, and those after it that are in sight
    bar_count: int  # how many bars came before the first of them
    start_tick: int
    due_tick: int
    heard_tick: int
    due_quarters: float  # what was played before this is to be answered now
    shift: float  # how much later the answer is put in the output queue
    backing_ahead: float | None  # how much further a backing track will be when the answer is heard over it
    quarter_seconds: float
    answered: set[Press]  # these have been dealt with, or are to stay silent
    listener: Listener
    replayed_quarters: float = 0.0  # in a held loop, how much earlier these bars were really played

    def ticks(self, quarters: float) -> float:
        return stream_ticks(self.bars, quarters)

    def harmony(self, ticks: float) -> Harmony:
        """Return the harmony of the beat that a tick falls in, or of the last that has been heard."""
        for placed in self.bars:
            if ticks < placed.end_tick:
                break
        beats, index = placed.reading.harmony or (_SILENCE,), int(ticks - placed.line_tick) // BEAT_TICKS
        return beats[0 if index < 0 else index if index < len(beats) else -1]

    def quarters(self, ticks: float) -> float:
        return stream_quarters(self.bars, ticks)
