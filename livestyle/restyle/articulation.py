"""Gives restyled notes the player's touch. The rules are in ext/articulation.pyx."""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.kernels import articulation
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.restyle.line import REST_TICKS, Step
from livestyle.restyle.span import Span
from livestyle.restyle.target import Target
from livestyle.restyle.touch import Touch


def is_sounding(note: Note, tick: int) -> bool:
    """Return whether a note has not ended by `tick`, so that its end may still move."""
    return note.end_ticks is None or note.end_ticks >= tick


class Playing(NamedTuple):
    """How the notes of one target are played."""

    looseness: float  # the share of the player's timing that is kept
    lags: Sequence[float]  # how many ticks late swing plays each tick of a beat
    accents: Sequence[float]  # a factor on the velocity at each place
    articulation: float  # the longest share of a short gap for which a note sounds

    @classmethod
    def of(cls, target: Target) -> "Playing":
        touch = Touch.of(target)
        lags = [touch.lag_ticks(place) for place in range(BEAT_TICKS)]
        return cls(max(0.0, 1 - target.licence.rhythm), lags, touch.accents, touch.articulation)


class Articulator:
    """Turns the steps of one span into notes. All ticks are the stream's."""

    def __init__(self, span: Span, playing: Playing) -> None:
        self._kernel = articulation.Articulator(span, playing, REST_TICKS)
        self.first_sound_ticks = self._kernel.first_sound_ticks

    def notes(
        self, last: tuple[Step, Note] | None, due: Sequence[Step], following: Sequence[Step]
    ) -> tuple[Note | None, list[Note]]:
        """Return the last note with its end as it is now known, and the notes of the steps that are due.

        `following` is what the search expects after them. It says where the last note should end.
        """
        held, notes = self._kernel.notes(last, due, following)
        return Note._make(held) if held else None, list(map(Note._make, notes))
