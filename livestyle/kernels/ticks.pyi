from collections.abc import Sequence

from livestyle.engine.input.bars import InputBar
from livestyle.engine.playback.view import Placed, View
from livestyle.music.notes import Note
from livestyle.music.presses import Press
from livestyle.restyle.line import GridNote, Step

def ticks_into(bar: InputBar, quarters: float) -> float:
    """Return how many ticks after a bar's line a time is. An infinite time stays infinite."""

def stream_ticks(bars: Sequence[Placed], quarters: float) -> float:
    """Return a time of the input in the ticks of a playback. The first and the last bar run on."""

def stream_quarters(bars: Sequence[Placed], ticks: float) -> float:
    """Return the time of the input at a tick of a playback."""

def count_before(line: Sequence[GridNote] | Sequence[Step], tick: float) -> int:
    """Return how many of a line's notes start before `tick`."""

def add_presses(
    played: list[GridNote],
    presses: dict[int, tuple[Press, int]],
    view: View,
    part: int,
    places: Sequence[int],
    note_class: type[Note],
    grid_note_class: type[GridNote],
) -> None:
    """Add a part's unanswered presses in sight to its settled notes, `played`.

    Of several on one tick, the last is the note and the others are its grace notes. Each is also put in
    `presses` under its `Note.source`, with the semitones that it was heard to be bent by.
    """
