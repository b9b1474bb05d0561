"""Which key to send for a restyled note, so that it sounds at its pitch under the player's bend."""

from collections.abc import Sequence

from livestyle.engine.playback.alignment import Alignment
from livestyle.engine.playback.grid import Grid
from livestyle.engine.playback.view import View
from livestyle.music.notes import Note


def bends_under(notes: Sequence[Note], view: View, grid: Grid, alignment: Alignment) -> list[int]:
    """Return the semitones by which each note of an answer will be bent. `alignment` is from before it.

    The first note that comes from a press keeps the bend that the press was heard with, so that it scoops
    and slides as it was played. Each later one gets whatever part of the bend is stretched over it.
    """
    bends = view.listener.bends
    if not bends.in_use:
        return [0] * len(notes)
    sent_until = alignment.played([view.quarters(view.start_tick)])[0]  # earlier bends have gone out
    after, is_first, times = alignment.copy(), [], []
    for note in notes:
        press, start = grid.press(note), view.quarters(note.onset_ticks)
        end = None if note.end_ticks is None else view.quarters(note.end_ticks)
        is_first.append(press is not after.last_press)
        after.add(press, start, end)
        times.append([start, max(start, view.due_quarters) if end is None else end])
    found = []
    for note, first, start_and_end in zip(notes, is_first, times, strict=True):
        press = grid.press(note)
        start, end = (max(time, sent_until) - view.replayed_quarters for time in after.played(start_and_end))
        found.append(grid.bend(press) if first else bends.semitones(press.channel, start, end))
    return found
