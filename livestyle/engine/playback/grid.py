"""One part's played notes in a playback's stream of ticks, as the restyler wants them."""

from collections.abc import Sequence
from typing import NamedTuple

from livestyle.engine.playback.view import View
from livestyle.kernels.ticks import add_presses
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.music.presses import Press
from livestyle.restyle.line import GridNote, count_before

_CONTEXT_NOTES = 2  # kept from before the last beat of the bar before


class Heard(NamedTuple):
    played: list[GridNote]
    places: list[int]  # for each tick of the span
    bar_lines: list[int]


class Grid:
    """A note keeps its tick once it has been settled, however the listener reads its bar later."""

    def __init__(self, part: int) -> None:
        self._part = part
        self._settled: list[GridNote] = []
        self._presses: dict[int, tuple[Press, int]] = {}  # by `Note.source`, each with its bend in semitones
        self._first_bar: int | None = None  # the bars are counted from the first that has a note

    def __contains__(self, press: Press) -> bool:
        return id(press) in self._presses

    def press(self, note: Note) -> Press:
        return self._presses[note.source][0]

    def bend(self, press: Press) -> int:
        return self._presses[id(press)][1]

    def hear(self, view: View) -> Heard | None:
        """Return what has been played as far as a span sees, or None before the bar of the first note."""
        if self._first_bar is None:
            if view.answered.issuperset(view.bars[0].reading.lines[self._part].presses):
                return None
            self._first_bar = view.bar_count
        places, bar_lines = _places(view, view.bar_count - self._first_bar)
        played = [
            note if note.note.end_ticks is not None else self._refreshed(note, view) for note in self._settled
        ]
        add_presses(played, self._presses, view, self._part, places, Note, GridNote)
        return Heard(played, places, bar_lines) if played else None

    def settle(self, played: Sequence[GridNote], until_tick: int, line_tick: int) -> list[Press]:
        """Fix the notes before `until_tick`, and return the newly fixed. Forget those of older bars."""
        count = max(count_before(played, until_tick), len(self._settled))
        new = [
            self._presses[note.source][0]
            for each in played[len(self._settled) : count]
            for note in (*each.graces, each.note)
        ]
        first = max(0, count_before(played, line_tick - BEAT_TICKS) - _CONTEXT_NOTES)
        self._settled = list(played[first:count])
        if first:
            self._presses = {
                note.source: self._presses[note.source]
                for each in played[first:]
                for note in (*each.graces, each.note)
            }
        return new

    def _refreshed(self, played: GridNote, view: View) -> GridNote:
        end = self.press(played.note).end
        if end is None:
            return played._replace(sounds_until=view.heard_tick)
        end_ticks = view.ticks(end)
        return played._replace(sounds_until=end_ticks, note=played.note._replace(end_ticks=end_ticks))


def _places(view: View, bar_number: int) -> tuple[list[int], list[int]]:
    """Return the places of a span's ticks, and its bar lines. Past the last bar, its meter goes on."""
    places: list[int] = []
    lines, meter = [view.bars[0].line_tick], view.bars[0].bar.meter
    while lines[-1] < view.heard_tick:
        index, ticks = len(lines) - 1, meter.bar_ticks
        if index < len(view.bars):
            placed = view.bars[index]
            meter, ticks = placed.bar.meter, placed.end_tick - placed.line_tick
        places += meter.places(bar_number + index)[:ticks]
        lines.append(lines[-1] + ticks)
    return places[view.start_tick - lines[0] : view.heard_tick - lines[0]], lines
