"""A span: the stretch of a line that is decoded at one time, with all that is known about it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from livestyle.music.chords import Backing
from livestyle.restyle.hearing import Hearing
from livestyle.restyle.line import GridNote, Step


class Span(NamedTuple):
    """Ticks count from the start of the stream. The sequences with one item a tick begin at `start_tick`."""

    start_tick: int  # everything before this has been committed
    due_tick: int  # what lies before this must be committed now
    heard_tick: int  # the input is known up to here
    bar_lines: Sequence[int]  # from the line of the first bar to the end of the last, so two or more
    places: Sequence[int]  # for each tick
    played: Sequence[GridNote]  # a few from before the span, and all that are in it
    hearing: Hearing
    backing: Sequence[Backing]  # for each tick
    rubs: Sequence[bool]  # for each tick: a note there would fall just beside one of the accompaniment's
    pedal: Sequence[bool]  # for each tick: the sustain pedal is down
    tick_seconds: float


class Search(Protocol):
    """Finds the restyled line of one part in one style."""

    def decode(self, span: Span, line: Sequence[Step]) -> list[Step]:
        """Return the best steps for the whole span. `line` is the last few that were committed."""

    def commit(self, span: Span, line: Sequence[Step], steps: Sequence[Step]) -> None:
        """Learn that `steps` follow `line` for good. They need not be the ones that `decode` gave."""
