"""The state of the musician's instrument: the keys that are down, and where each controller stands.

It turns messages into presses and gestures, writes them in the journal, and sends them on at once for thru.
"""

from livestyle.engine import midi
from livestyle.engine.input.bars import Gesture
from livestyle.engine.output.journal import Journal
from livestyle.engine.output.queue import OutputNote, OutputQueue, Passing
from livestyle.music.presses import Keys, Press

LEGATO_QUARTERS = 0.1  # how far a repeated note may overlap the last
_DOUBT_QUARTERS = 16  # how long a repeated note waits for its own release, so that it cannot hang


class Keyboard:
    def __init__(self, queue: OutputQueue, journal: Journal) -> None:
        self._queue, self._journal = queue, journal
        self._keys = Keys(LEGATO_QUARTERS)
        self._thru: dict[Press, OutputNote] = {}
        self.controllers: dict[int, bytes] = {}  # the last message of each, by address

    @property
    def keys_down(self) -> int:
        return len(self._keys.down)

    def strike(self, time_ns: int, press: Press) -> Press | None:
        """Put a key down. Returns the note that this ends, if the key was down already."""
        if ended := self._keys.strike(press):
            self._ended(time_ns, ended)
        if self._journal.wants_notes:
            self._journal.played(
                time_ns, press.onset, midi.note_on(press.channel, press.pitch, press.velocity)
            )
        return ended

    def send_thru(self, time_ns: int, press: Press) -> None:
        self._thru[press] = OutputNote(press.channel, press.pitch, press.velocity, press.onset, press=press)
        self._queue.strike(time_ns, self._thru[press])

    def release(self, time_ns: int, quarters: float, channel: int, data: bytes) -> Press | None:
        """Hear a note-off. Returns the note whose end it sets or moves."""
        was_down = (channel, data[1]) in self._keys.down
        press = self._keys.release(channel, data[1], quarters, (data[0] & 0xF0, data[2]))
        if press and was_down:
            self._ended(time_ns, press)
        elif press:
            self._journal.lengthen(quarters, data)
        return press

    def lift(self, time_ns: int, quarters: float, channel: int | None, pitch: int | None) -> list[Press]:
        """Lift the keys of one channel or one pitch, or all of them. Returns their notes."""
        lifted = [
            p for p in self._keys.down.values() if channel in (None, p.channel) and pitch in (None, p.pitch)
        ]
        return self._lift(time_ns, quarters, lifted)

    def lift_doubtful(self, time_ns: int, quarters: float) -> list[Press]:
        """Lift the repeated notes whose own release has not come. Returns them."""
        return self._lift(time_ns, quarters, self._keys.doubtful(quarters - _DOUBT_QUARTERS))

    def gesture(self, time_ns: int, quarters: float, data: bytes, track: int, *, thru: bool) -> Gesture:
        """Hear any message but a note."""
        self._journal.played(time_ns, quarters, data)
        kind, press = data[0] & 0xF0, None
        if kind == midi.KEY_PRESSURE:
            press = self._keys.down.get((16 * track + (data[0] & 0x0F), data[1]))
        elif kind in midi.CONTROLLERS:
            self.remember(data)
        if thru:
            self._queue.pass_on(time_ns, quarters, Passing(data, None, press=press))
        return Gesture(quarters, data, track, press)

    def remember(self, data: bytes) -> None:
        """Note where a controller stands, on the channel that it was played on or was moved to."""
        self.controllers[midi.address(data)] = data

    def resting_messages(self, address: int | None = None) -> list[bytes]:
        """Return what would lift the pedals that are down and centre the bends, or just one of them."""
        return [
            rest
            for at, data in self.controllers.items()
            if address in (None, at) and (rest := midi.at_rest(data)) and rest != data
        ]

    def _lift(self, time_ns: int, quarters: float, presses: list[Press]) -> list[Press]:
        for press in presses:
            self._keys.lift(press, quarters)
            self._ended(time_ns, press)
        return presses

    def _ended(self, time_ns: int, press: Press) -> None:
        assert press.end is not None
        if self._journal.wants_notes:
            self._journal.played(time_ns, press.end, midi.note_off(press.channel, press.pitch, press.release))
        if thru := self._thru.pop(press, None):
            self._queue.release(time_ns, press.end, thru, press.release)
