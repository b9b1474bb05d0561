"""The two lines that a stream remembers: what was played, and what it became.

Ticks count from the start of the stream, so that a gap across any bar line is a subtraction.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from livestyle.music.meter import BEAT_TICKS, CYCLE_TICKS
from livestyle.music.notes import Bar, Note

PAUSE_TICKS = 2 * BEAT_TICKS  # a gap this long ends a phrase
REST_TICKS = 9.5  # a shorter silence is articulation; off the grid, so that jitter cannot tip it


class Played(NamedTuple):
    pitch: int
    place: int
    tick: int
    note: Note  # as played, in the stream's ticks
    graces: tuple[Note, ...] = ()


class Step(NamedTuple):
    """One restyled note, before it has a length or a touch."""

    pitch: int
    place: int
    tick: int
    match: int | None  # the tick of the played note that it stands for; None if it was inserted
    tension: int = 0  # what the elastic decoder must resolve next


def played_notes(bar: Bar, origin_tick: int) -> list[Played]:
    places = bar.meter.places(bar.number)
    notes = [moved(note, origin_tick) for note in bar.notes]
    played, first = [], 0
    for index in bar.main_notes():
        tick, note = bar.grid_ticks[index], notes[index]
        played.append(Played(note.pitch, places[tick], origin_tick + tick, note, tuple(notes[first:index])))
        first = index + 1
    return played


def notes_per_beat(played: Sequence[Played]) -> float:
    """Pauses aside."""
    ticks = sum(min(after.tick - before.tick, CYCLE_TICKS) for before, after in pairwise(played))
    return BEAT_TICKS * len(played) / (ticks + BEAT_TICKS)


def moved(note: Note, ticks: float) -> Note:
    end_ticks = None if note.end_ticks is None else note.end_ticks + ticks
    return Note(note.pitch, note.velocity, note.onset_ticks + ticks, end_ticks, note.source)
