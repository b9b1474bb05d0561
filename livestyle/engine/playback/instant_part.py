"""A part with no delay: it answers each key as it goes down, and adds figures while the key is held."""

import math
from collections.abc import Callable

from livestyle.engine.output.queue import OutputNote, OutputQueue
from livestyle.engine.playback.part import Part, check_playable
from livestyle.engine.playback.view import Assignment, Ringing, Surroundings, View
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.notes import Note
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Restyler

_TIE_QUARTERS = 0.004  # a figure's note waits at least this long, so that a key struck with it comes first
_MOST_WAIT_SECONDS = 0.04
_HELD_BACK_QUARTERS = 0.25  # how long a note sounds that was held back until its key was nearly up
_SHORTEST_QUARTERS = 1 / 48
_SAME_NOTE_SECONDS = 0.07  # a key this soon after a figure's note of its pitch is taken to be that note


class InstantPart(Part):
    def __init__(self, number: int, restyler: Restyler, queue: OutputQueue) -> None:
        super().__init__(number, restyler, queue)
        self.next_quarters = math.inf  # when the next note of a figure is to be decided
        self._next_tick = 0  # that note's tick
        self._free_tick = 0  # the first tick that no note has used
        self._key: Press | None = None  # the latest, which the figures go on under
        self._legato: list[Ringing] = []  # earlier notes that are as they were played, and so may overlap
        self._unsteadiness = 0.0  # how far from the grid the player usually is, in quarters

    def answer_now(self, view: View, assignment: Assignment, around: Surroundings, now: float) -> list[Press]:
        """Answer the keys that have gone down, or else go on with a figure. Returns the keys answered."""
        placed = view.bars[0]
        line, copies = placed.reading.lines[self.number], self._find_copies(view)
        struck: list[Press] = []
        for press, tick in zip(line.presses, line.grid.grid_ticks, strict=True):
            if press not in view.answered:
                alone = view._replace(answered=view.answered.union(line.presses) - {press})
                self._strike(alone, assignment, around, press, placed.line_tick + tick)
                struck.append(press)
        for copy, original in copies:
            if original not in struck and assignment.doubles:
                self._double(copy, original)
        if not struck and now >= self.next_quarters - 1e-6:
            self._add_to_figure(view, assignment, around, now)
        if self._copies:
            self._forget_old_copies()
        return [*struck, *[copy for copy, _ in copies]]

    def lift(self, press: Press) -> None:
        """End what a key was sounding, and its figures."""
        if press is self._key:
            self.next_quarters = math.inf
        if press.end is None:
            return
        for note, key, _ in (*self._legato, *self._last):
            if key is press and (note.end is None or press.end < note.end):
                is_first = note.start < press.onset + 1  # a figure's later notes stop with the key
                least = min(press.end - press.onset, _HELD_BACK_QUARTERS) if is_first else 0.0
                end = max(press.end, note.start + max(least, _SHORTEST_QUARTERS))
                self._queue.end(note, end, press.release)
        self._legato = [each for each in self._legato if each.note.end is None]

    def interrupt(self) -> list[Ringing]:
        ringing = [*self._legato, *super().interrupt()]
        self.next_quarters, self._key, self._legato, self._free_tick = math.inf, None, [], 0
        return ringing

    def _strike(
        self, view: View, assignment: Assignment, around: Surroundings, press: Press, tick: int
    ) -> None:
        """Answer a key: at once, or a little later if the style holds an off-beat note back."""
        self._unsteadiness += (abs(press.onset - view.quarters(tick)) - self._unsteadiness) / 4
        self._key = press
        if tick < self._free_tick:
            self._strike_as_played(_span_at(view, self._free_tick), assignment, around, press)
            return

        def start_of(note: Note) -> float:
            is_held_back = abs(note.onset_ticks - tick) >= 0.5
            return max(view.quarters(note.onset_ticks), press.onset) if is_held_back else press.onset

        self._decode(_span_at(view, tick), assignment, around, start_of, struck=True)

    def _add_to_figure(self, view: View, assignment: Assignment, around: Surroundings, now: float) -> None:
        """Play the note that is due under a held key: on its tick, or now if it has waited for the player."""

        def start_of(note: Note) -> float:
            start = view.quarters(note.onset_ticks)
            return now if now - start > 2 * _TIE_QUARTERS else start

        tick = max(self._next_tick, view.bars[0].line_tick)
        self._decode(_span_at(view, tick), assignment, around, start_of, struck=False)

    def _strike_as_played(
        self, view: View, assignment: Assignment, around: Surroundings, press: Press
    ) -> None:
        """Sound a key whose tick has just been used, by a chord, a grace note or a figure."""
        heard = self._grid.hear(view)
        assert heard
        bend = self._grid.bend(press)
        pitch = self._restyler.in_scale(
            press.pitch + bend, self._span(view, heard, around), assignment.target
        )
        if self._has_just_added(pitch - bend, press.onset, view.quarter_seconds):
            self._last = [each._replace(press=press) for each in self._last]  # it now ends with this key
        else:
            self._sound(view, Note(pitch, press.velocity, 0, None, id(press)), press.onset, assignment)
        self._grid.settle(heard.played, view.due_tick, view.bars[0].line_tick)
        self._free_tick += 1
        self._wake_at(view, self._free_tick + BEAT_TICKS // 4)

    def _has_just_added(self, pitch: int, now: float, quarter_seconds: float) -> bool:
        """Return whether a note of this pitch that the player did not play has only just begun."""
        if not self._last:
            return False
        note = self._last[0].note
        is_recent = 0 <= (now - note.start) * quarter_seconds < _SAME_NOTE_SECONDS
        return is_recent and note.changed and note.pitch == pitch and note.end is None

    def _decode(
        self,
        view: View,
        assignment: Assignment,
        around: Surroundings,
        start_of: Callable[[Note], float],
        *,
        struck: bool,
    ) -> None:
        """Play what the restyler commits at the view's first tick, and plan when to ask it again."""
        tick, heard = view.start_tick, self._grid.hear(view)
        if heard is None:
            self.next_quarters = math.inf
            return
        answer = self._restyler.restyle_now(self._span(view, heard, around), assignment.target, struck=struck)
        check_playable(answer)
        for note in answer.notes:
            self._sound(view, note, start_of(note), assignment)
        self._free_tick = max(tick + 1, answer.settled_tick)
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
        """Start a note. It cuts the last one, unless that is another key's own, which ends with its key."""
        press = self._grid.press(note)
        for each in self._last:
            last = each.note
            if last.end is None and each.press is not press and not last.changed:
                self._legato.append(each)
            elif last.start >= start and last.state == "waiting":
                self._queue.cancel(last)
            elif last.end is None or last.end > start:
                self._queue.end(last, max(start, last.start + _SHORTEST_QUARTERS))
        self._play(view, note, start, assignment, view.listener.bends.semitones(press.channel, start, start))
        if press.end is not None:
            self.lift(press)

    def _double(self, copy: Press, original: Press) -> None:
        """Sound a doubling that has come just after its note, if that note is still the latest."""
        if not self._last:
            return
        note, press, _ = self._last[0]
        pitch = note.pitch + copy.pitch - original.pitch
        if press is original and note.end is None and 0 <= pitch < 128:
            start = max(note.start, copy.onset)
            doubling = OutputNote(copy.channel, pitch, copy.velocity, start, None, 0.0, copy, self.number)
            self._queue.play(doubling)
            self._last.append(Ringing(doubling, original, 0.0))


def _span_at(view: View, tick: int) -> View:
    """Return the view of a span in which one tick is due and a beat is in sight."""
    return view._replace(start_tick=tick, due_tick=tick + 1, heard_tick=tick + BEAT_TICKS + 1)
