"""Outside clocks: what they have in common, and which one is obeyed when several run at once.

Each clock turns its own kind of report into a `Reading`. The conductor knows only readings.
"""

from typing import Literal, NamedTuple, Protocol, TypeVar

from livestyle.engine.setup import ClockSource, Setup
from livestyle.music.meter import Meter
from livestyle.music.timeline import quarter_ns_at

ClockName = Literal["midi", "jack", "link", "host"]
# What a clock counts. With pulses the meter is the setup's, and with seconds the tempo is too.
Count = Literal["bars", "pulses", "seconds"]

# The outside clocks that each choice of `clock` listens to.
LISTENS_TO: dict[ClockSource, tuple[ClockName, ...]] = {
    "auto": ("host", "jack", "midi"),
    "internal": (),
    "follow": (),
    "midi": ("midi",),
    "jack": ("jack",),
    "link": ("link",),
}
# Of two running clocks, the one that knows more leads. A DAW's MIDI clock is made from its bars.
_PRIORITY: tuple[Count, ...] = ("bars", "pulses", "seconds")

_QUARTER_RANGE_NS = (1e7, 1e11)  # a tempo outside this is nonsense from a faulty program

_Report = TypeVar("_Report", contravariant=True)


class Position(NamedTuple):
    """The song is running. At `time_ns` it is `quarters` past the line of bar number `bar`."""

    time_ns: int
    bar: int
    quarters: float  # may be more than a bar, or below zero
    meter: Meter
    quarter_ns: float
    counts: Count
    error_quarters: float = 1e-5  # a smaller difference from the timeline is rounding, and is ignored


class Tempo(NamedTuple):
    """The song is not running, but the clock tells its tempo."""

    quarter_ns: float


class Stopped(NamedTuple):
    """The song has stopped."""


Reading = Position | Tempo | Stopped


class OutsideClock(Protocol[_Report]):
    @property
    def timeout_ns(self) -> int | None:
        """When the clock will count as dead if it says no more. None if silence means nothing."""

    def read(self, time_ns: int, report: _Report, setup: Setup) -> Reading | None:
        """Return what this report says about the song, or None if it says nothing yet."""


def outranks(count: Count, other: Count) -> bool:
    return _PRIORITY.index(count) < _PRIORITY.index(other)


class Transport(NamedTuple):
    """A report from JACK's transport, a plugin's host or Link. Some know only the first two fields."""

    rolling: bool
    seconds: float  # from the start of the song
    bar: int | None = None  # from 1
    bar_quarters: float = 0.0  # since that bar's line
    meter: Meter | None = None  # None is the setup's
    quarter_ns: float | None = None
    clock: ClockName = "jack"


class TransportClock:
    """A clock that states its position outright, so there is nothing to estimate or remember."""

    timeout_ns = None

    def __init__(self, error_quarters: float = 1e-5) -> None:
        self._error = error_quarters

    def read(self, time_ns: int, report: Transport, setup: Setup) -> Reading:
        if not report.rolling:
            return Stopped()
        shortest_ns, longest_ns = _QUARTER_RANGE_NS
        if report.bar is not None and report.quarter_ns and shortest_ns < report.quarter_ns < longest_ns:
            meter = report.meter or setup.meter
            return Position(
                time_ns, report.bar, report.bar_quarters, meter, report.quarter_ns, "bars", self._error
            )
        quarter_ns = quarter_ns_at(setup.bpm, setup.meter)
        return Position(time_ns, 1, report.seconds * 1e9 / quarter_ns, setup.meter, quarter_ns, "seconds")
