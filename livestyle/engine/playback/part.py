"""A part: one line of the music, with its own style and memory."""

import math
from collections.abc import Sequence
from operator import attrgetter

from livestyle.engine.input.bars import Gesture
from livestyle.engine.output.queue import OutputNote, OutputQueue
from livestyle.engine.playback.accompanist import Lead
from livestyle.engine.playback.alignment import Alignment
from livestyle.engine.playback.grid import Grid, Heard
from livestyle.engine.playback.spans import span_of, tonality_of
from livestyle.engine.playback.unbending import bends_under
from livestyle.engine.playback.view import Assignment, Ringing, Surroundings, View
from livestyle.music.notes import Note
from livestyle.music.presses import Press
from livestyle.restyle.restyler import Answer, Restyler
from livestyle.restyle.span import Span

_SHORTEST_QUARTERS = 1 / 48
_MOVED_QUARTERS = 0.15  # more than quantising would


class Part:
    """Shows the restyler each span of its melody, and puts the answer in the output queue."""

    def __init__(self, number: int, restyler: Restyler, queue: OutputQueue) -> None:
        self.number = number
        self._restyler, self._queue = restyler, queue
        self._grid = Grid(number)
        self._alignment = Alignment()
        self._copies: dict[Press, list[Press]] = {}  # of each note that is doubled
        self._channels: set[int] = set()  # that the line has been on
        self._last: list[Ringing] = []  # the latest note, and its doublings

    def answer(self, view: View, assignment: Assignment, around: Surroundings) -> list[Press]:
        """Restyle what is due. Returns the presses that this has dealt with."""
        if (heard := self._grid.hear(view)) is None:
            return []
        span = self._span(view, heard, around)
        answer = self._restyler.restyle(span, assignment.target)
        check_playable(answer)
        copies = self._find_copies(view)
        if answer.held:
            self._end_last(view, answer.held)
        bends = bends_under(answer.notes, view, self._grid, self._alignment)
        for note, bend in zip(answer.notes, bends, strict=True):
            if around.presses:
                note = self._clear_of_chords(view, span, note, bend, assignment, around)
            self._play(view, note, view.quarters(note.onset_ticks), assignment, bend)
            self._end_last(view, note)
        return self._settle(view, heard, answer, copies)

    def lead(self, view: View, assignment: Assignment) -> Lead:
        """Return the lilt and the mode that the accompaniment takes from this part."""
        restyler, target, tonality = self._restyler, assignment.target, tonality_of(view)
        if tonality is None:
            return Lead(restyler.off_beat_ticks(target))
        return Lead(
            restyler.off_beat_ticks(target), tonality.key, *restyler.scale(restyler.hearing(tonality), target)
        )

    def interrupt(self) -> list[Ringing]:
        """Forget the line, since the next span does not follow from it. Returns its open notes."""
        ringing = [each for each in self._last if each.note.end is None]
        self._restyler.restart()
        self._grid, self._last, self._copies = Grid(self.number), [], {}
        self._alignment = Alignment()
        return ringing

    def shapes(self, gesture: Gesture) -> bool:
        """Return whether an expression message is on a channel of this line."""
        return 16 * gesture.track + (gesture.data[0] & 0x0F) in self._channels

    def moved(self, times: list[float]) -> list[float]:
        """Return where these times of the input fall in the restyled line."""
        return self._alignment.moved(times)

    def _span(self, view: View, heard: Heard, around: Surroundings) -> Span:
        channel = self._grid.press(heard.played[-1].note).channel
        return span_of(view, heard, channel, around.rubs, self._restyler.hearing)

    def _clear_of_chords(
        self, view: View, span: Span, note: Note, bend: int, assignment: Assignment, around: Surroundings
    ) -> Note:
        """Return the note, or the played pitch if the left hand is holding the note's own.

        A channel sounds each pitch only once, so the note would cut the chord.
        """
        press = self._grid.press(note)
        if note.pitch - bend == press.pitch or assignment.out_channel not in (None, press.channel):
            return note
        start, pitch_of = view.quarters(note.onset_ticks), around.pitch_of or attrgetter("pitch")
        held = {
            pitch_of(other)
            for other in around.presses
            if other.channel == press.channel
            and other.onset <= start + _MOVED_QUARTERS
            and (other.end is None or other.end > start)
        }
        if note.pitch - bend not in held:
            return note
        return note._replace(pitch=self._restyler.in_scale(press.pitch + bend, span, assignment.target))

    def _find_copies(self, view: View) -> list[tuple[Press, Press]]:
        """Return each doubling in sight that has not been answered, with its note, and remember the pair."""
        copies = [
            (copy, original)
            for placed in view.bars
            for copy, original in placed.reading.lines[self.number].copies
            if copy not in view.answered
        ]
        for copy, original in copies:
            if copy not in (known := self._copies.setdefault(original, [])):
                known.append(copy)
        return copies

    def _forget_old_copies(self) -> None:
        self._copies = {press: found for press, found in self._copies.items() if press in self._grid}

    def _settle(
        self, view: View, heard: Heard, answer: Answer, copies: Sequence[tuple[Press, Press]]
    ) -> list[Press]:
        """Fix the played notes that the answer has used, and return them with their doublings."""
        taken = self._grid.settle(
            heard.played, max(view.due_tick, answer.settled_tick), view.bars[0].line_tick
        )
        if self._copies:
            self._forget_old_copies()
            taken += [
                copy for copy, original in copies if original in taken or copy.onset < view.due_quarters
            ]
        return taken

    def _play(self, view: View, note: Note, start: float, assignment: Assignment, bend: int) -> None:
        """Start a note and its doublings, with no end yet. The wheel will raise it by `bend` semitones."""
        press, shift, out_channel = self._grid.press(note), view.shift, assignment.out_channel
        rise, velocity = note.pitch - bend - press.pitch, note.velocity
        changed = rise != 0 or abs(start - press.onset) > _MOVED_QUARTERS
        self._alignment.add(press, start, None)
        self._last = []
        for key in (press, *self._copies.get(press, ())) if assignment.doubles else (press,):
            pitch = key.pitch + rise
            if 0 <= pitch < 128:
                channel = key.channel if out_channel is None or key.channel != press.channel else out_channel
                if key is not press:
                    velocity = min(max(round(note.velocity * key.velocity / press.velocity), 1), 127)
                played = OutputNote(
                    channel, pitch, velocity, start + shift, None, shift, key, self.number, changed
                )
                self._queue.play(played)
                self._last.append(Ringing(played, press, shift))
                self._channels.add(channel)

    def _end_last(self, view: View, note: Note) -> None:
        """Give the latest note and its doublings the end of `note`, which may still be open."""
        end = None if note.end_ticks is None else view.quarters(note.end_ticks)
        self._alignment.end_last(end)
        for index, (played, _, shift) in enumerate(self._last):
            if end is None:
                self._last[index] = Ringing(played, self._grid.press(note), shift)
                self._queue.end(played, None)
            else:
                self._queue.end(played, max(end + max(shift, view.shift), played.start + _SHORTEST_QUARTERS))


def check_playable(answer: Answer) -> None:
    """Raise before anything is played, if a note of the answer makes no sense."""
    for note in answer.notes:
        pitch, velocity, onset, end, _ = note
        if not (0 <= pitch < 128 and 0 < velocity < 128 and math.isfinite(onset + (end or 0))):
            raise ValueError(f"cannot play {note}")
