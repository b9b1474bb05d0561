"""The output queue, and the one place that knows which notes sound.

Everything waits in musical time, so it follows the tempo and can be changed or dropped until it is
sent. Changing a voice's end leaves its old entry in the heap, to be skipped when it comes up.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Literal, NamedTuple

from livestyle.engine import midi
from livestyle.engine.events import Message

# Places that differ only by rounding must sort as equal, so that releases go before attacks.
_SORT_STEPS = 2880 * 4096


@dataclass(slots=True, eq=False)
class OutputNote:
    """One note of the output. Times are in quarters."""

    channel: int
    pitch: int
    velocity: int
    start: float
    end: float | None = None
    delay: float | None = None  # how far behind the input it lines up; None keeps it out of the take
    shift: float | None = None  # it ends this long after its played note does; None if its end is its own
    release: tuple[int, int] = (midi.NOTE_OFF, 0)  # status and velocity
    in_line: bool = False  # of the restyled melody, which sounds one note at a time
    changed: bool = False  # the player did not play this pitch at this place
    expression: tuple[bytes, ...] = ()  # to send first, because it has moved ahead of these
    state: Literal["waiting", "sounding", "done"] = "waiting"


class Passing(NamedTuple):
    """Any message but a note."""

    data: bytes
    delay: float | None
    voices: list[OutputNote] | None = None  # for key pressure: whichever of these sounds gets it


# Told of each message as (time_ns, quarters, data, the voice or message it came from).
Listener = Callable[[int, float, bytes, OutputNote | Passing], None]


class OutputQueue:
    def __init__(self, listener: Listener | None) -> None:
        self.out: list[Message] = []
        self._listener = listener
        self._queue: list[tuple[int, bool, int, float, OutputNote | Passing]] = []
        self._order = count()
        self._sounding: dict[int, list[OutputNote]] = {}  # by address; more than one voice may share a note
        self._line: OutputNote | None = None
        self._stamps_ns: dict[int, int] = {}  # the last of each address
        self._queued_until: dict[int, float] = {}
        self._to_rest: dict[int, bytes] = {}  # what would lift each pedal that is down, or centre each bend

    @property
    def next_quarters(self) -> float:
        return self._queue[0][3] if self._queue else math.inf

    def play(self, voice: OutputNote) -> None:
        self._push(voice.start, voice, attack=True)

    def end(self, voice: OutputNote, quarters: float | None) -> None:
        """Set or move a voice's end."""
        if quarters is not None and quarters < voice.start:
            quarters = voice.start
        if quarters != voice.end:
            voice.end = quarters
            if voice.state == "sounding" and quarters is not None:
                self._push(quarters, voice)

    def cancel(self, voice: OutputNote) -> None:
        voice.shift = None
        if voice.state == "waiting":
            voice.state = "done"
        self.end(voice, voice.start)

    def put(self, quarters: float, passing: Passing) -> None:
        address = midi.address(passing.data)
        self._queued_until[address] = max(quarters, self._queued_until.get(address, quarters))
        self._push(quarters, passing)

    def put_in_order(self, quarters: float, passing: Passing) -> None:
        """Never ahead of an earlier value, which a shrinking delay would otherwise leave as the last."""
        self.put(max(quarters, self._queued_until.get(midi.address(passing.data), quarters)), passing)

    def is_queued(self, data: bytes, quarters: float) -> bool:
        return self._queued_until.get(midi.address(data), quarters) > quarters

    def _push(self, quarters: float, item: OutputNote | Passing, attack: bool = False) -> None:
        heappush(self._queue, (round(quarters * _SORT_STEPS), attack, next(self._order), quarters, item))

    def send_next(self, time_ns: int) -> None:
        queue = self._queue
        _, attack, _, quarters, item = heappop(queue)
        if isinstance(item, Passing):
            self.pass_on(time_ns, quarters, item)
        elif attack:
            if item.state == "waiting":
                self.strike(time_ns, item)
        elif item.end == quarters:
            self.release(time_ns, quarters, item)
        # Nobody need wake for a voice that a revision has dropped.
        while queue and isinstance(item := queue[0][4], OutputNote) and item.state == "done":
            heappop(queue)

    def strike(self, time_ns: int, voice: OutputNote) -> None:
        if voice.in_line:
            if self._line:
                self.release(time_ns, voice.start, self._line)
            self._line = voice
        for data in voice.expression:
            self.pass_on(time_ns, voice.start, Passing(data, voice.delay))
        address = midi.note_address(voice.channel, voice.pitch)
        sharing = self._sounding.setdefault(address, [])
        if sharing:
            self._send(time_ns, address, midi.note_off(voice.channel, voice.pitch))
        sharing.append(voice)
        voice.state = "sounding"
        data = bytes((midi.NOTE_ON | voice.channel, voice.pitch, voice.velocity))
        time_ns = self._send(time_ns, address, data)
        if self._listener:
            self._listener(time_ns, voice.start, data, voice)
        if voice.end is not None:
            self._push(voice.end, voice)

    def release(self, time_ns: int, quarters: float, voice: OutputNote) -> None:
        if voice.state != "sounding":
            return
        voice.state = "done"
        address = midi.note_address(voice.channel, voice.pitch)
        sharing = self._sounding[address]
        sharing.remove(voice)
        data = bytes((voice.release[0] | voice.channel, voice.pitch, voice.release[1]))
        if not sharing:
            del self._sounding[address]
            time_ns = self._send(time_ns, address, data)
        if self._listener:
            self._listener(time_ns, max(quarters, voice.start), data, voice)

    def pass_on(self, time_ns: int, quarters: float, passing: Passing) -> None:
        data = passing.data
        if passing.voices is not None:
            for voice in passing.voices:
                if voice.state == "sounding" and (voice.delay is None) == (passing.delay is None):
                    pressure = bytes((midi.KEY_PRESSURE | voice.channel, voice.pitch, data[2]))
                    self.pass_on(time_ns, quarters, Passing(pressure, passing.delay))
            return
        address = midi.address(data)
        if rest := midi.at_rest(data):
            self._to_rest[address] = rest
            if rest == data:
                del self._to_rest[address]
        time_ns = self._send(time_ns, address, data)
        if self._listener:
            self._listener(time_ns, quarters, data, passing)

    def _send(self, time_ns: int, address: int, data: bytes) -> int:
        # An answer given at once must not overtake what was handed over ahead of time for the same note.
        if (last_ns := self._stamps_ns.get(address, time_ns)) > time_ns:
            time_ns = last_ns
        self._stamps_ns[address] = time_ns
        self.out.append(Message(time_ns, data))
        return time_ns

    def silencing(self, time_ns: int) -> list[Message]:
        """What would release every note, pedal and bend now. Changes nothing."""
        offs = {a: midi.note_off(v[0].channel, v[0].pitch) for a, v in self._sounding.items()}
        return sorted(
            Message(max(time_ns, self._stamps_ns[address]), data)
            for address, data in (offs | self._to_rest).items()
        )

    def panic(self, time_ns: int, quarters: float) -> None:
        """Release everything, and drop the queue but for each controller's last value."""
        last_values = {}
        for *_, item in sorted(self._queue):
            if isinstance(item, OutputNote):
                self.cancel(item)
            elif item.delay is not None and item.data[0] >= midi.CONTROL and not midi.at_rest(item.data):
                last_values[midi.address(item.data)] = item
        for voice in [voice for sharing in self._sounding.values() for voice in sharing]:
            self.release(time_ns, quarters, voice)
        self._queue.clear()
        self._queued_until.clear()
        for passing in [*last_values.values(), *(Passing(rest, 0.0) for rest in self._to_rest.values())]:
            self.pass_on(time_ns, quarters, passing)
