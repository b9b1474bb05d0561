"""The two lines that a restyler works with: the notes that were played, and the steps that they become.

Ticks count from the start of the stream, so that a gap across any bar line is a subtraction.
"""

from typing import NamedTuple

from livestyle.kernels.ticks import count_before as count_before
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Bar, Note

PAUSE_TICKS = 2 * BEAT_TICKS  # a gap this long ends a phrase
REST_TICKS = 9.5  # a shorter silence is articulation; off the grid, so that jitter cannot tip it
LONG_AGO_TICKS = 9999  # to a decoder, anything earlier is the same


class GridNote(NamedTuple):
    """A played note, with the tick that the quantiser gave it."""

    pitch: int
    place: int
    tick: int
    sounds_until: float  # its release, or while the key is down, the last moment that has been heard
    note: Note  # as played, in the stream's ticks
    graces: tuple[Note, ...] = ()

    def unchanged(self) -> "Step":
        return Step(self.pitch, self.place, self.tick, self.tick)


class Step(NamedTuple):
    """One restyled note, before it has a length or a velocity."""

    pitch: int
    place: int
    tick: int
    match: int | None  # the tick of the played note that it stands for; None if it was inserted
    tension: int = 0  # what the elastic decoder must resolve next


def played_notes(bar: Bar, origin_tick: int, heard_tick: int) -> list[GridNote]:
    """Return the main notes of a bar that starts at `origin_tick`, as they are known at `heard_tick`."""
    places = bar.meter.places(bar.number)
    notes = [
        Note(pitch, velocity, onset + origin_tick, None if end is None else end + origin_tick, source)
        for pitch, velocity, onset, end, source in bar.notes
    ]
    played, first = [], 0
    for index in bar.main_notes():
        tick, note = bar.grid_ticks[index], notes[index]
        until = heard_tick if note.end_ticks is None else note.end_ticks
        played.append(
            GridNote(note.pitch, places[tick], origin_tick + tick, until, note, tuple(notes[first:index]))
        )
        first = index + 1
    return played
