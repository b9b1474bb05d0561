"""The controls' present values, and what each command does to them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar, get_args

from livestyle.engine.controls.bindings import Bindings
from livestyle.engine.setup import (
    MAX_BPM,
    Accompaniment,
    Action,
    Command,
    Mode,
    PartSetup,
    Setup,
    Value,
    check,
)
from livestyle.engine.time.delay import COMMON, NONE, ONE_BAR, Delay
from livestyle.errors import LivestyleError
from livestyle.models.choices import MAX_SEED, Method
from livestyle.models.preset import Preset
from livestyle.music.key import Key
from livestyle.music.meter import Meter
from livestyle.music.timeline import SECOND_NS
from livestyle.restyle.target import Target

_TAPS = 5  # the most that are averaged
_TAP_GAP_NS = 2 * SECOND_NS  # a longer one starts a new count

_T = TypeVar("_T")
Bank = Sequence[Preset | None]  # a style that could not be loaded keeps its number


@dataclass(frozen=True, slots=True)
class PartControls:
    """A part's settings, as its controls have left them."""

    name: str
    in_channels: tuple[int, ...]
    out_channel: int | None
    style_number: int  # in the bank
    amount: float
    method: Method | None
    seed: int | None
    bypass: bool = False


class Controls:
    def __init__(self, setup: Setup, bank: Bank) -> None:
        self.setup = self._given = setup  # as the controls have left it, and as it was configured
        self.bank = bank
        self.bindings = Bindings(setup.bindings)
        self.hold = False
        self.parts = tuple(
            _controls_of(part, self._first(bank) if part.style is None else self._find(part.style))
            for part in setup.all_parts
        )
        self._taps_ns: list[int] = []
        self.tapped_beats = 0  # from the first tap of the latest count to its last

    @property
    def last_tap_ns(self) -> int | None:
        return self._taps_ns[-1] if self._taps_ns else None

    @property
    def presets(self) -> tuple[Preset, ...]:
        """The style that is chosen for each part."""
        return tuple([preset for part in self.parts if (preset := self.bank[part.style_number])])

    @property
    def names(self) -> tuple[str, ...]:
        return tuple([preset.name if preset else "" for preset in self.bank])

    @property
    def broken(self) -> tuple[str, ...]:
        """The names of the styles that could not be loaded, in the order of the bank, if they are known."""
        return tuple([name for name, preset in zip(self.setup.bank, self.bank, strict=False) if not preset])

    @property
    def mode(self) -> Mode:
        return "instant" if self.delay == NONE else self.setup.mode

    @property
    def delay(self) -> Delay:
        setup = self.setup
        if setup.mode == "trade":
            return Delay(setup.trade_bars, "bar")
        return NONE if setup.mode == "instant" else setup.delay

    def targets(self, presets: Sequence[Preset] = ()) -> list[Target]:
        """Return what each part is restyled into. `presets` stand in for the styles that are chosen."""
        if len(presets) != len(self.parts):
            presets = self.presets
        return [
            Target(preset, 0.0 if part.bypass else part.amount, part.method, part.seed)
            for part, preset in zip(self.parts, presets, strict=True)
        ]

    def configure(self, setup: Setup, bank: Bank) -> None:
        """Take what has changed since the last setup, and leave the rest as the player has it."""
        names, parts = [preset and preset.name for preset in bank], []
        before = list(zip(self._given.all_parts, self.parts, self.presets, strict=True))
        for number, part in enumerate(setup.all_parts):
            # A part is known by its name, so that adding or removing another does not swap their controls.
            same = [old for old in before if part.name and old[0].name == part.name]
            same += [old for old in before[number : number + 1] if not old[0].name]
            given, played, preset = same[0] if same else (None, None, None)
            wanted = [preset and preset.name, part.style]
            if given is None or part.style != given.style:
                wanted.reverse()
            style = next((names.index(name) for name in wanted if name and name in names), self._first(bank))
            new = _controls_of(part, style)
            if given and played:
                kept = [name for name in ("amount", "seed") if getattr(part, name) == getattr(given, name)]
                new = replace(new, bypass=played.bypass, **{name: getattr(played, name) for name in kept})
            parts.append(new)
        values = {field.name: getattr(setup, field.name) for field in fields(setup)}
        self._set(**{name: value for name, value in values.items() if value != getattr(self._given, name)})
        self._given, self.bank, self.parts = setup, bank, tuple(parts)
        self.bindings.configure(setup.bindings)

    def apply(self, time_ns: int, command: Command, key: Key | None) -> None:
        """`key` is the one being heard. A command that makes no sense raises LivestyleError."""
        action, value, part = command
        match action:
            case "style" | "next" | "previous" | "amount" | "bypass" | "variation":
                if part is not None and not 0 <= part < len(self.parts):
                    raise LivestyleError(f"there is no part {part + 1}; there are {len(self.parts)}")
                if action == "bypass" and part is None:  # so that all the parts end up alike
                    value = _switched(all(each.bypass for each in self.parts), value)
                self.parts = tuple(
                    self._changed(each, action, value) if part in (None, number) else each
                    for number, each in enumerate(self.parts)
                )
            case "bpm":
                self._set(bpm=float(check(action, value)))
            case "tap":
                self._tap(time_ns)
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
                mode = _following(self.mode, get_args(Mode)) if value is None else value
                self._set(mode=mode, delay=ONE_BAR if self.setup.delay == NONE else self.setup.delay)
            case "delay":
                self._set(mode="bar", delay=self._delay_for(value))
            case "accompaniment":
                following = _following(self.setup.accompaniment, get_args(Accompaniment))
                self._set(accompaniment=following if value is None else value)
            case "learn":
                self.bindings.learn_next(
                    None if value is None else _one_of("control", value, get_args(Action))
                )
            case "panic":
                self.hold = False
            case _:
                _one_of("control", action, get_args(Action))

    def _changed(self, part: PartControls, action: Action, value: Value) -> PartControls:
        match action:
            case "style":
                return replace(part, style_number=self._find(value))
            case "amount":
                return replace(part, amount=float(check(action, value)))
            case "bypass":
                return replace(part, bypass=_switched(part.bypass, value))
            case "variation":
                seed = self.targets()[self.parts.index(part)].chosen_seed
                return replace(
                    part, seed=(seed + 1) % (MAX_SEED + 1) if value is None else check("seed", value)
                )
        numbers = [number for number, preset in enumerate(self.bank) if preset]
        return replace(
            part, style_number=_following(part.style_number, numbers[:: 1 if action == "next" else -1])
        )

    def _delay_for(self, value: Value) -> Delay:
        if value is None:
            return _following(self.delay, COMMON) if self.delay in COMMON else ONE_BAR
        if isinstance(value, int) and 0 <= value < len(COMMON):
            return COMMON[value]
        return Delay.parse(str(value))

    def _set(self, **values: Any) -> None:
        self.setup = replace(self.setup, **values)

    def _tap(self, time_ns: int) -> None:
        taps = self._taps_ns
        gap_ns = time_ns - taps[-1] if taps else _TAP_GAP_NS
        if gap_ns < 60 * SECOND_NS / MAX_BPM:  # the switch bounced
            return
        taps[:] = [*taps[1 - _TAPS :], time_ns] if gap_ns < _TAP_GAP_NS else [time_ns]
        self.tapped_beats = self.tapped_beats + 1 if len(taps) > 1 else 0
        if len(taps) > 2 and not 0.7 < gap_ns / (taps[-2] - taps[-3]) < 1.4:  # a new tempo, not a slip
            del taps[:-2]
        if len(taps) > 1:
            self._set(bpm=60 * SECOND_NS * (len(taps) - 1) / (taps[-1] - taps[0]))

    def _find(self, style: Value) -> int:
        for number, preset in enumerate(self.bank):
            if preset and (style == number or str(style).casefold() == preset.name.casefold()):
                return number
        if isinstance(style, int) and 0 <= style < len(self.bank):
            name = "".join(f" ({name})" for name in self.setup.bank[style : style + 1])
            raise LivestyleError(f"style {style}{name} could not be loaded; mend its file and save it")
        raise LivestyleError(
            f"the bank has no style {style!r}; its numbers run from 0 to {len(self.bank) - 1}"
        )

    @staticmethod
    def _first(bank: Bank) -> int:
        for number, preset in enumerate(bank):
            if preset:
                return number
        raise LivestyleError("the bank has no style to play")


def _controls_of(part: PartSetup, style_number: int) -> PartControls:
    amount = 1.0 if part.amount is None else part.amount
    return PartControls(
        part.name, part.in_channels, part.out_channel, style_number, amount, part.method, part.seed
    )


def _following(value: _T, values: Sequence[_T]) -> _T:
    return values[(values.index(value) + 1) % len(values)]


def _switched(on: bool, value: Value) -> bool:
    return not on if value is None else bool(value)


def _one_of(what: str, value: Value, choices: tuple[Any, ...]) -> Any:
    if value not in choices:
        raise LivestyleError(f"{value!r} is not a {what}; there are {', '.join(choices)}")
    return value
