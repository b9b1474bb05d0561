"""Plays back the notes that are not restyled, and ends each one when its key comes up."""

from collections.abc import Iterable

from livestyle.engine.output.queue import OutputNote, OutputQueue
from livestyle.engine.playback.part import Ringing
from livestyle.engine.playback.view import Orders, View
from livestyle.music.presses import Press


class Accompanist:
    def __init__(self, queue: OutputQueue) -> None:
        self._queue = queue
        self._ringing: list[Ringing] = []

    @property
    def busy(self) -> bool:
        """Whether a note still waits for its end."""
        return bool(self._ringing)

    def play(self, view: View, orders: Orders, plain_parts: Iterable[int]) -> list[Press]:
        """Play what is due of the accompaniment, and of the parts that are not restyled. Returns it."""
        taken: list[Press] = []
        for placed in view.bars:
            reading = placed.reading
            for number in plain_parts:
                line, out_channel = reading.lines[number], orders.parts[number].out_channel
                taken += self._play(view, line.presses, number, out_channel)
                taken += self._play(view, [copy for copy, _ in line.copies], number)
            if reading.untouched:
                taken += self._play(view, reading.untouched)
            if orders.accompaniment == "drop":
                taken += [press for press in reading.accompaniment if press.onset < view.due_quarters]
            elif reading.accompaniment:
                taken += self._play(view, reading.accompaniment)
        return taken

    def let_ring(self, ringing: Iterable[Ringing]) -> None:
        """Take over the ending of these notes."""
        self._ringing += ringing

    def end_notes(self, until: float, shift: float) -> None:
        """End the notes whose keys came up before `until`. None of them ends with less than this shift."""
        ringing = []
        for each in self._ringing:
            note, press, own_shift = each
            if press.end is None or press.end >= until:
                ringing.append(each)
            else:
                self._queue.end(note, press.end + max(own_shift, shift), press.release)
        self._ringing = ringing

    def _play(
        self, view: View, presses: Iterable[Press], part: int | None = None, out_channel: int | None = None
    ) -> list[Press]:
        due = [press for press in presses if press.onset < view.due_quarters and press not in view.answered]
        for press in due:
            channel = press.channel if out_channel is None else out_channel
            start = press.onset + view.shift
            note = OutputNote(channel, press.pitch, press.velocity, start, None, view.delay, press, part)
            self._queue.play(note)
            self._ringing.append(Ringing(note, press, view.shift))
        return due
