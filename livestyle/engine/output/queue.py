"""The output queue, and the one place that knows which notes sound.

The notes are in ext/note_queue.pyx. This module adds the other messages, and the ways to stop everything.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from livestyle.engine import midi
from livestyle.engine.events import Message
from livestyle.kernels.note_queue import NoteQueue
from livestyle.kernels.note_queue import OutputNote as OutputNote
from livestyle.music.presses import Press

_TRACK_ADDRESSES = 1 << 16


class Passing(NamedTuple):
    """Any message but a note."""

    data: bytes
    delay: float | None
    track: int = 0
    press: Press | None = None  # for key pressure: whichever notes of this key sound get it

    @property
    def address(self) -> int:
        return self.track * _TRACK_ADDRESSES + midi.address(self.data)


# Told of each message as (time_ns, quarters, data, the note or message that it came from).
Witness = Callable[[int, float, bytes, OutputNote | Passing], None]


class OutputQueue(NoteQueue):
    def __init__(self, witness: Witness | None) -> None:
        super().__init__(witness, Message)
        self._queued_until: dict[int, float] = {}
        self._to_rest: dict[int, bytes] = {}  # what would lift each pedal that is down, or centre each bend

    @property
    def answered_quarters(self) -> float:
        """The earliest time of the input whose answer is still waiting here."""
        entries = (*self._delayed, *self._prompt)
        return min([at - item.delay for *_, at, item in entries if item.delay is not None], default=math.inf)

    @property
    def has_sent(self) -> bool:
        """Whether `take_sent` has anything for the port."""
        return 0 in self._sent

    def take_sent(self, track: int = 0) -> list[Message]:
        return self._sent.pop(track, [])

    def put(self, quarters: float, passing: Passing) -> None:
        address = passing.address
        self._queued_until[address] = max(quarters, self._queued_until.get(address, quarters))
        self._push(quarters, passing, attack=False)

    def put_in_order(self, quarters: float, passing: Passing) -> None:
        """Queue a message no earlier than the last value of its controller, which must not outlast it."""
        last = self._queued_until.get(passing.address, quarters)
        if last > quarters and passing.delay == 0 and self._delayed:
            passing = passing._replace(delay=last - quarters)
        self.put(max(quarters, last), passing)

    def send_prompt(self, time_ns: int, now: float) -> None:
        """Send all that has no delay and is due."""
        while self._prompt and self._prompt[0][3] <= now:
            self.send_next(time_ns, prompt=True)

    def is_sounding(self, press: Press) -> bool:
        """Return whether a key's own note sounds for it."""
        return any(note.press is press for note in self._sounding.get((press.channel, press.pitch), ()))

    def pass_on(self, time_ns: int, quarters: float, passing: Passing) -> None:
        data, delay, track, press = passing
        if press is not None:
            for note in [note for sharing in self._sounding.values() for note in sharing]:
                if note.press is press and (note.delay is None) == (delay is None):
                    pressure = bytes((midi.KEY_PRESSURE | note.channel & 0x0F, note.pitch, data[2]))
                    self.pass_on(time_ns, quarters, Passing(pressure, delay, track))
            return
        address = passing.address
        if rest := midi.at_rest(data):
            self._to_rest[address] = rest
            if rest == data:
                del self._to_rest[address]
        time_ns = self._send(time_ns, address, track, data)
        if self._witness:
            self._witness(time_ns, quarters, data, passing)

    def silencing(self, time_ns: int) -> list[Message]:
        """Return what would release every note, pedal and bend now. Changes nothing."""
        endings = [*((key, midi.note_off(*key)) for key in self._sounding), *self._to_rest.items()]
        return sorted(Message(max(time_ns, self._stamps_ns[about]), data) for about, data in endings)

    def panic(self, time_ns: int, quarters: float) -> None:
        """Release everything and empty the queue. The synthesiser still gets its settings, in their order."""
        settings: dict[object, Passing] = {}
        for _, _, order, _, item in sorted(self._delayed + self._prompt):
            if isinstance(item, OutputNote):
                self.cancel(item)
            elif item.delay is not None and item.data[0] >= midi.CONTROL and not midi.at_rest(item.data):
                # Of a plain controller only the last value matters.
                about = ("step", order) if midi.is_in_sequence(item.data) else item.address
                settings.pop(about, None)
                settings[about] = item
        for note in [note for sharing in self._sounding.values() for note in sharing]:
            self.release(time_ns, quarters, note, note.release)
        self._delayed.clear()
        self._prompt.clear()
        self._queued_until.clear()
        for passing in [*settings.values(), *(Passing(rest, 0.0) for rest in self._to_rest.values())]:
            self.pass_on(time_ns, quarters, passing)
