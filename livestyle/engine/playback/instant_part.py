"""A part with no delay: it answers each key as it goes down, and adds figures while the key is held."""

import math

from livestyle.engine.output.queue import OutputNote, OutputQueue
from livestyle.engine.playback.part import Part
from livestyle.engine.playback.view import Assignment, Ringing, Surroundings, View
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Restyler

_TIE_QUARTERS = 0.004  # a figure's note waits at least this long, so that a key struck with it comes first
_MOST_WAIT_SECONDS = 0.04
_SHORTEST_QUARTERS = 0.25  # of a note that was held back until after its key had come up
_SAME_NOTE_SECONDS = 0.07


class InstantPart(Part):
    def __init__(self, number: int, restyler: Restyler, queue: OutputQueue) -> None:
        super().__init__(number, restyler, queue)
        self.next_quarters = math.inf  # when the next note of a figure is to be decided
        self._next_tick = self._free_tick = 0  # that note's tick, and the first that no note has used
        self._around = Surroundings()
        self._key: Press | None = None  # the latest
        self._legato: list[Ringing] = []  # earlier notes that are as they were played, and so may overlap
        self._unsteadiness = 0.0  # how far from the grid the player usually is, in quarters

    def answer_now(self, view: View, assignment: Assignment, around: Surroundings, now: float) -> list[Press]:
        """Answer the keys that have gone down, or else go on with a figure. Returns those keys."""
        placed, self._around = view.bars[0], around
        line = placed.reading.lines[self.number]
        copies = self._find_copies(view)
        taken: list[Press] = []
        for press, tick in zip(line.presses, line.grid.grid_ticks, strict=True):
            if press not in view.answered:
                self._strike(
                    view._replace(answered=view.answered.union(line.presses) - {press}),
                    assignment,
                    press,
                    placed.line_tick + tick,
                )
                taken.append(press)
        for copy, original in copies:
            if original not in taken and assignment.doubles:
                self._double(copy, original)
        if not taken and now >= self.next_quarters - 1e-6:
            self._decode(view, assignment, self._next_tick, now)
        return [*taken, *[copy for copy, _ in copies]]

    def lift(self, press: Press) -> None:
        """End what a key was sounding, and its figures."""
        if press is self._key:
            self.next_quarters = math.inf
        for note, key, _ in (*self._legato, *self._last):
            if key is press and press.end is not None and (note.end is None or press.end < note.end):
                is_late = note.press is not None and note.start > press.end - _SHORTEST_QUARTERS
                least = (
                    min(press.end - press.onset, _SHORTEST_QUARTERS)
                    if is_late and note.start < press.onset + 1
                    else 0
                )
                self._queue.end(note, max(press.end, note.start + max(least, 1 / 48)), press.release)
        self._legato = [each for each in self._legato if each.note.end is None]

    def interrupt(self) -> list[Ringing]:
        ringing = [*self._legato, *super().interrupt()]
        self.next_quarters, self._key, self._legato = math.inf, None, []
        self._free_tick = 0
        return ringing

    def _strike(self, view: View, assignment: Assignment, press: Press, tick: int) -> None:
        error = abs(press.onset - view.quarters(tick))
        self._unsteadiness += (error - self._unsteadiness) / 4
        self._key = press
        if tick >= self._free_tick:
            self._decode(view, assignment, tick, press.onset, struck=True)
            return
        # Its tick has been used: by a chord, a grace note, or a figure that the player was a little late for.
        view = _span_at(view, self._free_tick)
        heard = self._grid.hear(view)
        assert heard
        span = self._span(view, heard, self._around)
        pitch = self._restyler.in_scale(press.pitch + self._grid.bend(press), span, assignment.target)
        note = self._last[0].note if self._last else None
        just_now = note and 0 <= (press.onset - note.start) * view.quarter_seconds < _SAME_NOTE_SECONDS
        if (
            note
            and just_now
            and note.changed
            and note.pitch + self._grid.bend(press) == pitch
            and note.end is None
        ):
            self._last = [each._replace(press=press) for each in self._last]
        else:
            self._sound(view, Note(pitch, press.velocity, 0, None, id(press)), press.onset, assignment)
        self._grid.settle(heard.played, view.due_tick, view.bars[0].line_tick)
        self._free_tick += 1
        self._wake_at(view, self._free_tick + BEAT_TICKS // 4)

    def _decode(
        self, view: View, assignment: Assignment, tick: int, now: float, struck: bool = False
    ) -> None:
        tick = max(tick, view.bars[0].line_tick)
        view = _span_at(view, tick)
        heard = self._grid.hear(view)
        if heard is None:
            self.next_quarters = math.inf
            return
        answer = self._restyler.restyle_now(
            self._span(view, heard, self._around), assignment.target, struck=struck
        )
        self._free_tick = tick + 1
        for note in answer.notes:
            if not 0 <= note.pitch < 128:
                raise ValueError(f"cannot play {note}")
            start = view.quarters(note.onset_ticks)
            at_once = abs(note.onset_ticks - tick) < 0.5 if struck else now - start > 2 * _TIE_QUARTERS
            self._sound(view, note, now if at_once else max(start, now) if struck else start, assignment)
            self._free_tick = max(self._free_tick, answer.settled_tick)
        self._grid.settle(heard.played, tick + 1, view.bars[0].line_tick)
        self._wake_at(view, max(answer.next_tick or tick + BEAT_TICKS // 2, self._free_tick))

    def _wake_at(self, view: View, tick: int) -> None:
        """Plan a figure's next note. On a beat it waits a moment, in case the player is a little late."""
        self._next_tick, self.next_quarters = tick, math.inf
        if self._key and self._key.end is None:
            wait = _TIE_QUARTERS
            if (tick - view.bars[0].line_tick) % BEAT_TICKS == 0:
                wait = max(wait, min(1.5 * self._unsteadiness, _MOST_WAIT_SECONDS / view.quarter_seconds))
            self.next_quarters = view.quarters(tick) + wait

    def _sound(self, view: View, note: Note, start: float, assignment: Assignment) -> None:
        """Start a note.

        It cuts the last one, unless that is another key's own note, which ends with its key.
        """
        press = self._grid.press(note)
        for each in self._last:
            if each.note.end is None and each.press is not press and not each.note.changed:
                self._legato.append(each)
            elif each.note.start >= start and each.note.state == "waiting":
                self._queue.cancel(each.note)
            elif each.note.end is None or each.note.end > start:
                self._queue.end(each.note, start)
        self._play(view, note, start, assignment, view.listener.bends.semitones(press.channel, start, start))
        if press.end is not None:
            self.lift(press)

    def _double(self, copy: Press, original: Press) -> None:
        """Sound a doubling that has come just after its note."""
        for note, press, _ in self._last[:1]:
            pitch = note.pitch + copy.pitch - original.pitch
            if press is original and note.end is None and 0 <= pitch < 128:
                start = max(note.start, copy.onset)
                doubling = OutputNote(copy.channel, pitch, copy.velocity, start, None, 0.0, copy, self.number)
                self._queue.play(doubling)
                self._last.append(Ringing(doubling, original, 0.0))


def _span_at(view: View, tick: int) -> View:
    return view._replace(start_tick=tick, due_tick=tick + 1, heard_tick=tick + BEAT_TICKS + 1)
