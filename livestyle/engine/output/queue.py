"""The output queue, and the one place that knows which notes sound.

Everything waits in musical time, so it follows the tempo and can be changed or dropped until it is
sent. Changing a note's end leaves its old entry in the heap, to be skipped when it comes up.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Literal, NamedTuple

from livestyle.engine import midi
from livestyle.engine.events import Message
from livestyle.music.presses import PLAIN_RELEASE, Press

# Places that differ only by rounding must sort as equal, so that releases go before attacks.
_SORT_STEPS = 2880 * 4096
_TRACK_ADDRESSES = 1 << 16
_LATE_NOTE_QUARTERS = 0.125  # how long a note still sounds if it is sent after it should have ended


@dataclass(slots=True, eq=False)
class OutputNote:
    """Times are in quarters. Once the queue has been given one, only the queue changes it."""

    channel: int  # as in `Press`
    pitch: int
    velocity: int
    start: float
    end: float | None = None
    delay: float | None = None  # how far behind the input it lines up; None keeps it out of the take
    press: Press | None = None  # the played note that it comes from
    part: int | None = None  # None unless it is a part's melody
    changed: bool = False  # the player did not play this pitch at this place
    release: tuple[int, int] = PLAIN_RELEASE
    state: Literal["waiting", "sounding", "done"] = "waiting"
    late: float = 0.0  # how long after its start it was sent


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
_Entry = tuple[int, bool, int, float, OutputNote | Passing]


class OutputQueue:
    """What has no delay waits in a heap of its own, because it must not wait behind what is sent ahead."""

    def __init__(self, witness: Witness | None) -> None:
        self._witness = witness
        self._sent: defaultdict[int, list[Message]] = defaultdict(list)  # by track
        self._delayed: list[_Entry] = []
        self._prompt: list[_Entry] = []
        self._order = count()
        self._sounding: dict[tuple[int, int], list[OutputNote]] = {}  # several may share a channel and pitch
        self._stamps_ns: dict[object, int] = {}  # the last of each note and address
        self._queued_until: dict[int, float] = {}
        self._to_rest: dict[int, bytes] = {}  # what would lift each pedal that is down, or centre each bend

    @property
    def next_quarters(self) -> tuple[float, float]:
        """When the next delayed message is to be heard, and the next one that has no delay."""
        delayed, prompt = self._delayed, self._prompt
        return delayed[0][3] if delayed else math.inf, prompt[0][3] if prompt else math.inf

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

    def play(self, note: OutputNote) -> None:
        self._push(note.start, note, attack=True)

    def end(self, note: OutputNote, quarters: float | None, release: tuple[int, int] = PLAIN_RELEASE) -> None:
        """Set or move a note's end."""
        if quarters is not None and quarters < note.start:
            quarters = note.start
        if quarters is not None and note.late:
            quarters = max(quarters, min(quarters, note.start + _LATE_NOTE_QUARTERS) + note.late)
        note.release = release
        if quarters != note.end:
            note.end = quarters
            if note.state == "sounding" and quarters is not None:
                self._push(quarters, note)

    def cancel(self, note: OutputNote) -> None:
        if note.state == "waiting":
            note.state = "done"
        self.end(note, note.start)

    def put(self, quarters: float, passing: Passing) -> None:
        address = passing.address
        self._queued_until[address] = max(quarters, self._queued_until.get(address, quarters))
        self._push(quarters, passing)

    def put_in_order(self, quarters: float, passing: Passing) -> None:
        """Queue a message no earlier than the last value of its controller, which must not outlast it."""
        last = self._queued_until.get(passing.address, quarters)
        if last > quarters and passing.delay == 0 and self._delayed:
            passing = passing._replace(delay=last - quarters)
        self.put(max(quarters, last), passing)

    def _push(self, quarters: float, item: OutputNote | Passing, attack: bool = False) -> None:
        entry = round(quarters * _SORT_STEPS), attack, next(self._order), quarters, item
        heappush(self._prompt if item.delay == 0 else self._delayed, entry)

    def send_next(self, time_ns: int, *, prompt: bool, late: float = 0.0) -> bool:
        """Send the first entry of one heap. Returns False if that was out of date, and nothing was sent.

        `late` is by how many quarters it has missed its time. A late note ends late too, so that it is heard.
        """
        heap = self._prompt if prompt else self._delayed
        _, attack, _, quarters, item = heappop(heap)
        sent = True
        if isinstance(item, Passing):
            self.pass_on(time_ns, quarters, item)
        elif attack and item.state == "waiting":
            if late:
                item.late = late
                self.end(item, item.end, item.release)
            self.strike(time_ns, item)
        elif not attack and item.end == quarters and item.state == "sounding":
            self.release(time_ns, quarters, item, item.release)
        else:
            sent = False
        return sent

    def send_prompt(self, time_ns: int, now: float) -> None:
        """Send all that has no delay and is due."""
        while self._prompt and self._prompt[0][3] <= now:
            self.send_next(time_ns, prompt=True)

    def is_sounding(self, press: Press) -> bool:
        """Return whether a key's own note sounds for it."""
        return any(note.press is press for note in self._sounding.get((press.channel, press.pitch), ()))

    def strike(self, time_ns: int, note: OutputNote) -> None:
        key = note.channel, note.pitch
        sharing = self._sounding.setdefault(key, [])
        if sharing:
            self._send(time_ns, key, note.channel >> 4, midi.note_off(*key))
        sharing.append(note)
        note.state = "sounding"
        data = midi.note_on(note.channel, note.pitch, note.velocity)
        time_ns = self._send(time_ns, key, note.channel >> 4, data)
        if self._witness:
            self._witness(time_ns, note.start, data, note)
        if note.end is not None:
            self._push(note.end, note)

    def release(self, time_ns: int, quarters: float, note: OutputNote, how: tuple[int, int]) -> None:
        if note.state != "sounding":
            return
        note.state = "done"
        key = note.channel, note.pitch
        sharing = self._sounding[key]
        sharing.remove(note)
        data = midi.note_off(note.channel, note.pitch, how)
        if not sharing:
            del self._sounding[key]
            time_ns = self._send(time_ns, key, note.channel >> 4, data)
        if self._witness:
            self._witness(time_ns, max(quarters, note.start), data, note)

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

    def _send(self, time_ns: int, about: object, track: int, data: bytes) -> int:
        # An answer given at once must not overtake what was handed over ahead of time for the same note.
        if (last_ns := self._stamps_ns.get(about, time_ns)) > time_ns:
            time_ns = last_ns
        self._stamps_ns[about] = time_ns
        self._sent[track].append(Message(time_ns, data))
        return time_ns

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
