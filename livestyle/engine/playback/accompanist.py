"""Plays back the notes that are not restyled, and ends each one when its key comes up.

If it is to follow, the accompaniment takes the lilt and the mode of the first part that is restyled.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from livestyle.engine.output.queue import OutputNote, OutputQueue
from livestyle.engine.playback.feel import Feel
from livestyle.engine.playback.view import Orders, Ringing, Surroundings, View
from livestyle.harmony.recolour import recolour_pitch
from livestyle.music.key import Key
from livestyle.music.meter import BEAT_TICKS
from livestyle.music.presses import Press

_RUSHED_TICKS = 2  # a note this near the next beat belongs to that beat's chord
_ALONE = Surroundings()


class Lead(NamedTuple):
    """What a restyled part asks of the accompaniment."""

    off_beat_ticks: float = BEAT_TICKS / 2  # where an even off-beat is to fall
    key: Key = Key(0)
    scale: tuple[int, ...] | None = None  # the mode or scale to move to, if any
    strict: bool = False  # no other note may remain


class Accompanist:
    def __init__(self, queue: OutputQueue, *, at_once: bool) -> None:
        """With no delay, `at_once`, a note can be held back but not brought forward."""
        self._queue, self._at_once = queue, at_once
        self._feel, self._lead = Feel(), Lead()
        self._ringing: list[Ringing] = []  # as they were played
        self._following: list[Ringing] = []  # in the new feel

    @property
    def busy(self) -> bool:
        """Whether a note still waits for its end."""
        return bool(self._ringing or self._following)

    def prepare(self, view: View, orders: Orders, lead: Callable[[], Lead]) -> Surroundings:
        """Choose the feel of a span, and return what the parts must allow for."""
        presses = [
            press
            for placed in view.bars
            for press in placed.reading.accompaniment
            if press.channel not in orders.chords_only
        ]
        if orders.accompaniment == "drop" or not (presses or self._following):
            if self._feel.moves:
                self._feel = Feel()
            return _ALONE
        wanted = lead()
        self._lead = wanted if orders.accompaniment == "follow" else Lead()
        onsets = sorted({press.onset for press in presses})
        self._feel.plan(view, onsets, self._lead.off_beat_ticks)
        if self._at_once:  # an off-beat chord may be struck with the melody's key, and so not be heard yet
            onsets += self._feel.off_beats()
        # A melody that lilts over an accompaniment that is kept straight must rub, or lose its style.
        rubs = self._feel.rubs(onsets) if wanted.off_beat_ticks == self._lead.off_beat_ticks else set()
        held = [*presses, *[each.press for each in self._following]]
        return Surroundings(rubs, held, self._pitch_in(view) if self._lead.scale else None)

    def play(self, view: View, orders: Orders, plain_parts: Iterable[int]) -> list[Press]:
        """Play what is due of the accompaniment, and of the parts that are not restyled. Returns it."""
        taken: list[Press] = []
        for placed in view.bars:
            reading = placed.reading
            for number in plain_parts:
                line = reading.lines[number]
                out_channel = orders.parts[number].out_channel if number < len(orders.parts) else None
                taken += self._pass(view, line.presses, number, out_channel)
                if orders.accompaniment != "drop":
                    taken += self._pass(view, [copy for copy, _ in line.copies], number)
                else:
                    taken += [copy for copy, _ in line.copies if copy.onset < view.due_quarters]
            if reading.untouched:
                taken += self._pass(view, reading.untouched)
            if orders.accompaniment == "drop":
                taken += [press for press in reading.accompaniment if press.onset < view.due_quarters]
            elif reading.accompaniment:
                taken += self._follow(view, reading.accompaniment)
        return taken

    def moved(self, quarters: float) -> float:
        """Return where a time of the input falls in the accompaniment's feel."""
        moved = self._feel.moved(quarters)
        return max(moved, quarters) if self._at_once else moved

    def let_ring(self, ringing: Iterable[Ringing]) -> None:
        """Take over the ending of these notes."""
        self._ringing += ringing

    def end_notes(self, until: float, shift: float) -> None:
        """End the notes that are to end before `until`. None of them ends with less than this shift."""
        if self._ringing:
            self._ringing = self._unended(self._ringing, until, shift, float)
        if self._following:
            self._following = self._unended(self._following, until, shift, self.moved)

    def _unended(
        self, ringing: list[Ringing], until: float, shift: float, moved: Callable[[float], float]
    ) -> list[Ringing]:
        left = []
        for each in ringing:
            note, press, own_shift = each
            if press.end is None or (end := moved(press.end)) >= until:
                left.append(each)
            else:
                self._queue.end(note, end + max(own_shift, shift), press.release)
        return left

    def _pass(
        self, view: View, presses: Iterable[Press], part: int | None = None, out_channel: int | None = None
    ) -> list[Press]:
        due = [press for press in presses if press.onset < view.due_quarters and press not in view.answered]
        for press in due:
            channel = press.channel if out_channel is None else out_channel
            start = press.onset + view.shift
            note = OutputNote(channel, press.pitch, press.velocity, start, None, view.shift, press, part)
            self._queue.play(note)
            self._ringing.append(Ringing(note, press, view.shift))
        return due

    def _follow(self, view: View, presses: Iterable[Press]) -> list[Press]:
        due, pitch_of, last_onset, start = [], self._pitch_in(view) if self._lead.scale else None, None, 0.0
        for press in presses:
            if press in view.answered:
                continue
            is_new = press.onset != last_onset
            if is_new:
                last_onset, start = press.onset, self.moved(press.onset)
            if (press.onset if self._at_once else start) >= view.due_quarters:
                break
            if is_new:
                self._feel.hear(press.onset)
            pitch = pitch_of(press) if pitch_of else press.pitch
            note = OutputNote(
                press.channel, pitch, press.velocity, start + view.shift, None, view.shift, press
            )
            self._queue.play(note)
            self._following.append(Ringing(note, press, view.shift))
            due.append(press)
        return due

    def _pitch_in(self, view: View) -> Callable[[Press], int]:
        _, key, scale, strict = self._lead

        def pitch_of(press: Press) -> int:
            if scale is None or view.listener.is_drum(press):
                return press.pitch
            chord = view.harmony(view.ticks(press.onset) + _RUSHED_TICKS).backing.chord
            return recolour_pitch(press.pitch, key, scale, strict, chord)

        return pitch_of
