"""The controls' present values, and what each command does to them."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, get_args

from livestyle.engine.controls.bindings import Bindings
from livestyle.engine.setup import MAX_BPM, Action, Command, Mode, Setup, Value, check
from livestyle.errors import LivestyleError
from livestyle.models.choices import MAX_SEED
from livestyle.models.preset import Preset
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS

_TAPS = 5  # the most that are averaged
_TAP_GAP_NS = 2 * SECOND_NS  # a longer one starts a new count

Bank = Sequence[Preset | None]  # a style that could not be loaded keeps its number


class Controls:
    def __init__(self, setup: Setup, bank: Bank) -> None:
        self.setup = self._given = setup  # as the controls have left it, and as it was configured
        self.bank = bank
        self.bindings = Bindings(setup.bindings)
        self.bypass = self.hold = False
        self._taps_ns: list[int] = []
        self._number = self._first(bank) if setup.style is None else self._find(setup.style)

    @property
    def preset(self) -> Preset:
        preset = self.bank[self._number]
        assert preset
        return preset

    @property
    def seed(self) -> int:
        """The number of the variation that is being played."""
        return self.preset.choices.seed if self.setup.seed is None else self.setup.seed

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(preset.name if preset else "" for preset in self.bank)

    def configure(self, setup: Setup, bank: Bank) -> None:
        """Take what has changed since the last setup, and leave the rest as the player has it."""
        names = [preset and preset.name for preset in bank]
        wanted = [self.preset.name, setup.style]
        if setup.style != self._given.style:
            wanted.reverse()
        self._number = next(
            (names.index(name) for name in wanted if name and name in names), self._first(bank)
        )
        values = {field.name: getattr(setup, field.name) for field in fields(setup)}
        self._set(**{name: value for name, value in values.items() if value != getattr(self._given, name)})
        self._given, self.bank = setup, bank
        self.bindings.configure(setup.bindings)

    def apply(self, time_ns: int, command: Command, key: Key | None) -> None:
        """`key` is the one being heard. A command that makes no sense raises LivestyleError."""
        action, value = command
        match action:
            case "style":
                self._number = self._find(value)
            case "next" | "previous":
                numbers = [number for number, preset in enumerate(self.bank) if preset]
                step = 1 if action == "next" else -1
                self._number = numbers[(numbers.index(self._number) + step) % len(numbers)]
            case "amount":
                self._set(amount=float(check(action, value)))
            case "variation":
                self._set(seed=(self.seed + 1) % (MAX_SEED + 1) if value is None else value)
            case "bpm":
                self._set(bpm=float(check(action, value)))
            case "tap":
                self._tap(time_ns)
            case "bypass":
                self.bypass = _switched(self.bypass, value)
            case "hold":
                self.hold = _switched(self.hold, value)
            case "click" | "thru":
                self._set(**{action: _switched(getattr(self.setup, action), value)})
            case "lock_key":
                lock = _switched(self.setup.key is not None, value)
                if lock and key is None:
                    raise LivestyleError("there is no key to lock yet; play a few bars first")
                self._set(key=key if lock else None)
            case "key":
                self._set(key=None if value is None else Key.parse(str(value)))
            case "meter":
                self._set(meter=Meter.parse(str(value)))
            case "mode":
                modes = get_args(Mode)
                following = modes[(modes.index(self.setup.mode) + 1) % len(modes)]
                self._set(mode=following if value is None else value)
            case "learn":
                self.bindings.learning = (
                    None if value is None else _one_of("control", value, get_args(Action))
                )
            case "panic":
                self.hold = False
            case _:
                _one_of("control", action, get_args(Action))

    def _set(self, **values: Any) -> None:
        self.setup = replace(self.setup, **values)

    def _tap(self, time_ns: int) -> None:
        taps = self._taps_ns
        gap_ns = time_ns - taps[-1] if taps else _TAP_GAP_NS
        if gap_ns < 60 * SECOND_NS / MAX_BPM:  # the switch bounced
            return
        taps[:] = [*taps[1 - _TAPS :], time_ns] if gap_ns < _TAP_GAP_NS else [time_ns]
        if len(taps) > 2 and not 0.7 < gap_ns / (taps[-2] - taps[-3]) < 1.4:  # a new tempo, not a slip
            del taps[:-2]
        if len(taps) > 1:
            self._set(bpm=60 * SECOND_NS * (len(taps) - 1) / (taps[-1] - taps[0]))

    def _find(self, style: Value) -> int:
        for number, preset in enumerate(self.bank):
            if preset and (style == number or str(style).casefold() == preset.name.casefold()):
                return number
        raise LivestyleError(
            f"the bank has no style {style!r}; its numbers run from 0 to {len(self.bank) - 1}"
        )

    @staticmethod
    def _first(bank: Bank) -> int:
        for number, preset in enumerate(bank):
            if preset:
                return number
        raise LivestyleError("the bank has no style to play")


def _switched(on: bool, value: Value) -> bool:
    return not on if value is None else bool(value)


def _one_of(what: str, value: Value, choices: tuple[Any, ...]) -> Any:
    if value not in choices:
        raise LivestyleError(f"{value!r} is not a {what}; there are {', '.join(choices)}")
    return value
