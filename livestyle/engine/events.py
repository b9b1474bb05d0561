"""What comes out of the engine: MIDI, status events, and the bars of a take. No NumPy.

`quarters` is the engine's own musical time. It starts near 0 and runs on through stops and jumps,
so it can serve as the axis of a piano roll.
"""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal, NamedTuple

from livestyle.engine.setup import Accompaniment, Action, Binding, Mode
from livestyle.music.meter import Meter

# waiting: the next note will be a downbeat. stopped and lost: running on at the outside clock's last tempo.
ClockState = Literal["waiting", "count-in", "running", "stopped", "lost"]


class Message(NamedTuple):
    """One whole MIDI message, in or out."""

    time_ns: int
    data: bytes


@dataclass(frozen=True, slots=True)
class PartStatus:
    name: str
    channels: tuple[int, ...]  # empty if it takes any
    style: str
    pending: str | None
    amount: float
    bypass: bool
    variation: int


@dataclass(frozen=True, slots=True)
class Status:
    """Everything a display shows between notes. Sent at the start and whenever any of it changes.

    The style, amount, bypass and variation are those of the first part.
    """

    event: ClassVar[str] = "status"
    bank: tuple[str, ...]  # the name is empty where a style could not be loaded
    style: str
    pending: str | None  # the style that takes over at the next bar line
    amount: float
    bypass: bool
    hold: bool
    mode: Mode
    turn: Literal["play", "listen"] | None  # when trading
    key: str | None
    key_locked: bool
    bpm: float
    meter: str
    clock: Literal["internal", "follow", "midi", "jack", "link", "host"]
    state: ClockState
    click: bool
    thru: bool
    learning: Action | None
    delay: str = "1bar"
    variation: int = 0  # the seed, by which it can be recalled
    accompaniment: Accompaniment = "follow"
    parts: tuple[PartStatus, ...] = ()
    pending_meter: str | None = None  # takes over at the next bar line
    pending_delay: bool = False  # the delay and the mode above take over at the next bar line
    looping: bool = False  # hold has bars to repeat
    broken: tuple[str, ...] = ()  # the names that are missing from the bank, in order


@dataclass(frozen=True, slots=True)
class Beat:
    """A beat, sent as far ahead of `time_ns` as MIDI is."""

    event: ClassVar[str] = "beat"
    time_ns: int
    quarters: float
    bar: int  # from 1; a count-in runs up to 0
    beat: int  # from 1
    beats: int  # in this bar
    click: bool


@dataclass(frozen=True, slots=True)
class BarClosed:
    """An input bar has closed. None comes before the first note."""

    event: ClassVar[str] = "bar"
    bar: int
    style: str
    key: str | None
    heard: dict[str, float]  # empty with no candidates
    label: str | None
    verdict: str | None  # "sure", "not sure" or "none of these"
    amount: float  # as used: 0 when bypassed
    meter: str
    bpm: float
    quarters: float  # of the bar's line
    length_quarters: float
    chords: tuple[str, ...] = ()  # in the order in which they sound, such as "Dm7"
    styles: tuple[str, ...] = ()  # of each part


@dataclass(frozen=True, slots=True)
class NoteEvent:
    """A key going down or up, or a note that the engine starts or ends. Clicks and thru are left out."""

    event: ClassVar[str] = "note"
    track: Literal["played", "restyled"]
    time_ns: int
    quarters: float
    delay_quarters: float  # subtract it to line a restyled note up with what was played
    channel: int  # 1 to 16
    pitch: int
    velocity: int  # 0 is the release
    part: int | None = None  # from 0, for a restyled note of a part's melody


@dataclass(frozen=True, slots=True)
class PedalEvent:
    """The sustain pedal going down or up. The fields are those of a note."""

    event: ClassVar[str] = "pedal"
    track: Literal["played", "restyled"]
    time_ns: int
    quarters: float
    delay_quarters: float
    channel: int
    down: bool


@dataclass(frozen=True, slots=True)
class Notice:
    event: ClassVar[str] = "notice"
    text: str
    level: Literal["info", "warning", "error"] = "warning"
    cause: str | None = None  # of an error, without what was done about it

    @classmethod
    def of_fault(cls, job: str, error: Exception, remedy: str | None = None) -> "Notice":
        """Return the notice that a job of the engine's own has failed."""
        detail = f"({type(error).__name__}: {error})"
        return cls(
            f"{job} failed{f', so {remedy}' if remedy else ''} {detail}", "error", f"{job} failed {detail}"
        )


@dataclass(frozen=True, slots=True)
class Learned:
    event: ClassVar[str] = "learned"
    binding: Binding


Event = Status | Beat | BarClosed | NoteEvent | PedalEvent | Notice | Learned


def to_json(event: Event) -> dict[str, Any]:
    return {"event": event.event, **asdict(event)}


class TakeBar(NamedTuple):
    """The next bar of a take. Times are in quarters from the take's start, and never fall in a track.

    A rushed downbeat lies a little before `start_quarters`.
    """

    start_quarters: float
    meter: Meter
    quarter_seconds: float
    played: tuple[tuple[float, bytes], ...]
    restyled: tuple[tuple[float, bytes], ...]
