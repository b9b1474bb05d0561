"""From MIDI messages to commands: switches, knobs and MIDI learn."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from livestyle.engine import midi
from livestyle.engine.setup import Action, Binding, Command
from livestyle.engine.time.delay import COMMON
from livestyle.music.timeline import MS_NS

TOGGLES = ("bypass", "hold", "lock_key", "click", "thru")
_KINDS: dict[int, Literal["cc", "note", "program"]] = {
    midi.NOTE_OFF: "note",
    midi.NOTE_ON: "note",
    midi.CONTROL: "cc",
    midi.PROGRAM: "program",
}
_LONG_PRESS_NS = 600 * MS_NS
_FLUTTER_NS = 400 * MS_NS
_KNOB_BPM = 60  # at the bottom of a tempo knob; each step adds one


class _Last(NamedTuple):
    """The latest message from one switch or knob."""

    time_ns: int
    value: int
    direction: int = 0


class Bindings:
    def __init__(self, bindings: Sequence[Binding]) -> None:
        self.learning: Action | None = None
        self._learned: list[Binding] = []
        self._last: dict[Binding, _Last] = {}
        self._knobs: set[Binding] = set()
        self.configure(bindings)

    def configure(self, bindings: Sequence[Binding]) -> None:
        self._given = bindings
        self._table: dict[tuple[str, int | None], list[tuple[int, Binding]]] = {}
        for rank, binding in enumerate((*self._learned, *bindings)):
            self._table.setdefault((binding.message, binding.number), []).append((rank, binding))

    def find(self, data: bytes) -> Binding | None:
        """Return the first binding that matches this message. Learned ones come before the given ones."""
        kind = _KINDS.get(data[0] & 0xF0)
        if kind is None:
            return None
        found = self._table.get((kind, data[1]), [])
        if kind == "program":
            found = sorted(found + self._table.get((kind, None), []))
        for _, binding in found:
            if binding.channel in (None, (data[0] & 0x0F) + 1):
                return binding
        return None

    def learn_next(self, action: Action | None) -> None:
        """Bind the next message that can be bound to this action. None cancels that."""
        self.learning = action

    def learn(self, data: bytes) -> Binding | None:
        """Bind the action that is being learned to this message, if it can be bound."""
        kind, action = _KINDS.get(data[0] & 0xF0), self.learning
        if not action or not kind or (kind == "note" and not _value(data)):
            return None
        if kind == "cc" and data[1] in (0, 32, *midi.ENDS_NOTES):  # bank select comes before a program
            return None
        number = None if kind == "program" and action == "style" else data[1]
        binding = Binding(action, kind, number, (data[0] & 0x0F) + 1)
        place = (binding.message, binding.number, binding.channel)
        self._learned = [binding, *(b for b in self._learned if (b.message, b.number, b.channel) != place)]
        self.learning = None
        self.configure(self._given)
        return binding

    def command(self, time_ns: int, binding: Binding, data: bytes) -> Command | None:
        """Return what a bound message asks for. That is None when a switch is let go, for example."""
        value = _value(data)
        if binding.value is None and binding.action in ("style", "amount", "bpm"):
            if binding.message == "note":
                return Command(binding.action, _turned_to(binding, data[1])) if value else None
            if binding.message == "cc" and self._flutters(time_ns, binding, value):
                return None
            return Command(binding.action, _turned_to(binding, value))
        if binding.action == "delay" and binding.value is None and self._is_knob(binding, data):
            return (
                None
                if self._flutters(time_ns, binding, value)
                else Command("delay", value * len(COMMON) // 128)
            )
        press = Command(binding.action, binding.value)
        if binding.message != "cc":
            return press if binding.message == "program" or value else None
        last, down = self._last.get(binding), value >= 64
        self._last[binding] = _Last(time_ns, value)
        was_down = last is not None and last.value >= 64
        match binding.switch:
            case "momentary":
                pressed = down and not was_down
            case "latching":
                pressed = last is None or down != was_down
            case "trigger":
                pressed = down
            case "auto":
                # A pedal that sweeps through the upper values is pressed once.
                pressed = down and (not was_down or (last is not None and last.value == value))
                long = last is not None and time_ns - last.time_ns >= _LONG_PRESS_NS
                if was_down and not down and long and binding.action in TOGGLES and binding.value is None:
                    return Command(binding.action, False)
        return press if pressed else None

    def _is_knob(self, binding: Binding, data: bytes) -> bool:
        """Return whether this controller has ever sent a value between 0 and 127, which a button does not."""
        if binding.message == "cc" and binding.switch == "auto" and 0 < data[2] < 127:
            self._knobs.add(binding)
        return binding in self._knobs

    def _flutters(self, time_ns: int, binding: Binding, value: int) -> bool:
        """Return whether a knob has only stepped back to the value that it just left."""
        last = self._last.get(binding)
        if last is None:
            self._last[binding] = _Last(time_ns, value)
            return False
        step = value - last.value
        if binding.action == "style":  # buttons send neighbouring numbers too, but not so quickly
            deliberate = time_ns - last.time_ns > _FLUTTER_NS
        else:
            deliberate = value in (0, 64, 127)
        if step and step == -last.direction and not deliberate:
            self._last[binding] = last._replace(time_ns=time_ns)
            return True
        self._last[binding] = _Last(time_ns, value, (step > 0) - (step < 0) or last.direction)
        return False


def _value(data: bytes) -> int:
    return 0 if data[0] & 0xF0 == midi.NOTE_OFF else data[-1]


def _turned_to(binding: Binding, value: int) -> float:
    """Return the setting for a knob's value. The middle of an amount knob is exactly 1."""
    if binding.action == "amount":
        return value / 64 if value <= 64 else 1 + (value - 64) / 63
    return value + _KNOB_BPM if binding.action == "bpm" else value
