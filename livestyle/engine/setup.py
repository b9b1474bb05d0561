"""The plain values that a rig file and the options fill in. Light to import: no NumPy."""

from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

from livestyle.engine.time.delay import ONE_BAR, Delay
from livestyle.errors import LivestyleError
from livestyle.models.choices import MAX_AMOUNT, MAX_SEED, Method
from livestyle.music.key import Key
from livestyle.music.meter import Meter

DEFAULT_NAME = "livestyle"
DEFAULT_BPM = 120.0
MIN_BPM, MAX_BPM = 20.0, 400.0
MAX_LATENCY_MS = 250.0  # either way
MAX_PARTS = 16
MAX_BARS = 32  # of a count-in, a turn or a loop

Mode = Literal["bar", "instant", "trade"]
ClockSource = Literal["auto", "internal", "follow", "midi", "jack", "link"]
Backend = Literal["auto", "jack", "rtmidi"]
OnStop = Literal["play", "cut"]
Accompaniment = Literal["follow", "keep", "drop"]
Action = Literal[
    "style",  # value: a number in the bank, or a name
    "next",
    "previous",
    "amount",  # value: 0 to 2
    "variation",  # value: a seed; None steps to the next
    "bypass",  # this and the next four toggle, unless the value is True or False
    "hold",
    "lock_key",
    "click",
    "thru",
    "tap",
    "panic",
    "mode",  # value: a Mode; None steps to the next
    "delay",  # value: text such as "1beat", or a number in `delay.COMMON`; None steps to the next
    "accompaniment",  # value: an Accompaniment; None steps to the next
    "bpm",  # value: MIN_BPM to MAX_BPM
    "meter",  # value: text such as "6/8"
    "key",  # value: text such as "D minor"; None goes back to estimating
    "learn",  # value: the action to bind to the next controller, key or program; None cancels
]
# momentary sends 127 then 0; latching sends 127 and 0 on alternate presses; trigger sends only 127.
# auto acts on every 127, and a 0 long afterwards switches off what that 127 switched on.
Switch = Literal["auto", "momentary", "latching", "trigger"]
Value = bool | int | float | str | None


class Command(NamedTuple):
    """One use of a control, from MIDI, a key or the page alike."""

    action: Action
    value: Value = None
    part: int | None = None  # from 0, for the controls that each part has; None is every part


@dataclass(frozen=True, slots=True)
class Binding:
    """A MIDI message that works a control, and so is not passed on."""

    action: Action
    message: Literal["cc", "note", "program"]
    number: int | None = None  # None is any program
    channel: int | None = None  # 1 to 16; None is any
    switch: Switch = "auto"
    value: Value = (
        None  # a fixed value makes a button of `style`, `amount` or `bpm`, else the message sets it
    )
    part: int | None = None  # from 0; None is the part on the message's channel, or else every part


# The MIDI standard leaves these controllers undefined. Keyboards' transport buttons send 110 to 119.
DEFAULT_BINDINGS = (
    Binding("style", "cc", 85),
    Binding("next", "cc", 86),
    Binding("previous", "cc", 87),
    Binding("amount", "cc", 89),
    Binding("variation", "cc", 90),
)


@dataclass(frozen=True, slots=True)
class PartSetup:
    """One line to restyle. Its fields are those of `Setup`, which gives any that is None here."""

    name: str = ""
    in_channels: tuple[int, ...] = ()  # empty is every channel that no other part names, but the drums'
    out_channel: int | None = None
    split: int = 0
    style: str | None = None
    amount: float | None = None
    method: Method | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        _check_fields(self)


@dataclass(frozen=True, slots=True)
class Setup:
    """Making one with a bad value raises LivestyleError. Channels count from 1, as on an instrument."""

    # For the driver, which opens the ports and loads the presets.
    name: str = DEFAULT_NAME  # of the ports' client
    backend: Backend = "auto"
    api: str | None = None
    inputs: tuple[str, ...] = ()  # parts of the names of ports to connect to
    outputs: tuple[str, ...] = ()
    bank: tuple[str, ...] = ()  # names or paths; empty is every installed style
    source: str | None = None  # --from

    style: str | None = None  # the name of the first target; None is the first of the bank
    amount: float = 1.0
    method: Method | None = None  # None leaves it to the preset, like the seed
    seed: int | None = None
    key: Key | None = None  # None estimates it

    clock: ClockSource = "auto"
    bpm: float = DEFAULT_BPM
    meter: Meter = field(default_factory=Meter)
    click: bool = False
    click_channel: int = 10
    count_in_bars: int = 0
    send_clock: bool = False
    latency_ms: float = 0.0  # output leaves this much earlier, to make up for a slow synthesiser
    on_stop: OnStop = "play"  # what a transport's Stop does to notes not yet heard

    mode: Mode = "bar"
    delay: Delay = ONE_BAR  # in the mode "bar"
    trade_bars: int = 4
    hold_bars: int = 2

    thru: bool = False  # also send what is played at once
    in_channels: tuple[int, ...] = ()  # where the melody may be; empty is all but the drums on 10
    out_channel: int | None = None  # of the melody; None keeps each note's own
    split: int = 0  # the lowest key that can be melody
    accompaniment: Accompaniment = "follow"  # every note that is not the melody
    chord_channel: int | None = None  # is listened to for chords, and not played back
    parts: tuple[PartSetup, ...] = ()  # empty is one part, with the channels and the split above

    bindings: tuple[Binding, ...] = DEFAULT_BINDINGS  # of those that match a message, the first acts

    def __post_init__(self) -> None:
        check_name(self.name)
        _check_fields(self)
        if len(self.parts) > MAX_PARTS:
            raise LivestyleError(f"there are {len(self.parts)} parts, and {MAX_PARTS} is the most")
        if any(part.in_channels == (self.chord_channel,) for part in self.parts or (self,)):
            raise LivestyleError(
                f"channel {self.chord_channel} cannot be both a melody's and only for chords"
            )

    @property
    def all_parts(self) -> tuple[PartSetup, ...]:
        """One or more parts, each with the settings that it leaves to the setup filled in."""
        parts = self.parts or (PartSetup("", self.in_channels, self.out_channel, self.split),)
        shared = ("style", "amount", "method", "seed")
        return tuple(
            replace(part, **{name: getattr(self, name) for name in shared if getattr(part, name) is None})
            for part in parts
        )


# The lowest and highest value of each number in a `Setup`. Limits that are integers allow only integers.
RANGES: dict[str, tuple[float, float]] = {
    "amount": (0.0, MAX_AMOUNT),
    "seed": (0, MAX_SEED),
    "bpm": (MIN_BPM, MAX_BPM),
    "click_channel": (1, 16),
    "count_in_bars": (0, MAX_BARS),
    "latency_ms": (-MAX_LATENCY_MS, MAX_LATENCY_MS),
    "trade_bars": (1, MAX_BARS),
    "hold_bars": (1, MAX_BARS),
    "in_channels": (1, 16),
    "out_channel": (1, 16),
    "chord_channel": (1, 16),
    "split": (0, 127),
}
WORDS: dict[str, tuple[str, ...]] = {
    "backend": get_args(Backend),
    "method": get_args(Method),
    "clock": get_args(ClockSource),
    "on_stop": get_args(OnStop),
    "mode": get_args(Mode),
    "accompaniment": get_args(Accompaniment),
}


def _check_fields(settings: Setup | PartSetup) -> None:
    for setting in fields(settings):
        value = getattr(settings, setting.name)
        if (setting.name in RANGES or setting.name in WORDS) and (value, setting.default) != (None, None):
            for item in value if isinstance(value, tuple) else (value,):
                check(setting.name, item)


def check_name(name: str) -> str:
    """Returns `name` if every MIDI system can take it as a client's name, with room for a suffix."""
    if not (name.strip() and name.isprintable() and len(name.encode()) <= 40) or set(name) & set(":/\\"):
        raise LivestyleError(f"{name[:60]!r} cannot name ports; use 1 to 40 letters, with no colon or slash")
    return name


def check(name: str, value: Any) -> Any:
    """Returns `value` if the field `name` of a `Setup` may hold it, and otherwise raises LivestyleError."""
    if name in WORDS:
        allowed, wanted = value in WORDS[name], f"one of {', '.join(WORDS[name])}"
    else:
        low, high = RANGES[name]
        whole = isinstance(low, int)
        is_number = isinstance(value, Integral if whole else Real)
        allowed = is_number and low <= value <= high  # false for NaN too
        wanted = f"a {'whole ' if whole else ''}number from {low:.10g} to {high:.10g}"
    if not allowed:
        raise LivestyleError(f"{name.replace('_', ' ')} is {value!r}, and must be {wanted}")
    return value
