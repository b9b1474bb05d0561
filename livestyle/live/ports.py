"""The small interface that every MIDI backend gives the timing loop."""

import threading
import time
from typing import Literal, NamedTuple

from livestyle.engine.setup import Command
from livestyle.engine.time.clocks import Transport
from livestyle.errors import LivestyleError
from livestyle.music.timeline import MS_NS, SECOND_NS

Direction = Literal["input", "output"]  # as livestyle sees it: a keyboard is an input
DIRECTIONS: tuple[Direction, ...] = ("input", "output")


class NoMidiSystem(LivestyleError):
    """This backend cannot work on this machine just now."""


class ServerGone(NoMidiSystem):
    """The JACK server has stopped since the ports were opened."""


class Port(NamedTuple):
    """Another program's or a device's port."""

    address: str  # the backend's own name for it, which may change when it is plugged in again
    name: str  # what people look for
    device: str = ""  # the same for all the ports of one device or program; empty if the backend cannot tell


Arrival = tuple[int, bytes | Transport | Command]  # a command is a plugin's automation


class Ports:
    """With nothing overridden, this is the backend for a machine with no MIDI system: only a clock.

    Times are nanoseconds on the backend's own clock. Only `wake` may be called from another thread.
    """

    backend = "none"
    input_name: str | None = None
    output_name: str | None = None
    # How long before its time a message should reach `send`. Here it lets a browser schedule it.
    lookahead_ns = 40 * MS_NS
    hurry = False  # set while input is answered at once, so that a polling backend polls more often

    def __init__(self) -> None:
        self._woken = threading.Event()

    def receive(self) -> tuple[int, list[Arrival]]:
        """The time now, and all that arrived before it, in order. May raise ServerGone."""
        return time.perf_counter_ns(), []

    def send(self, time_ns: int, data: bytes) -> None:
        """Play at that time, or as soon as can be. Messages keep their order of time, then of sending."""

    def wait(self, until_ns: int) -> None:
        """Return at that time, or sooner on input or `wake`."""
        self._woken.wait(max(until_ns - time.perf_counter_ns(), 0) / SECOND_NS)
        self._woken.clear()

    def wake(self) -> None:
        self._woken.set()

    def audible_ns(self) -> int:
        """The time stamp of what is reaching the listener at this instant."""
        return time.perf_counter_ns()

    def report_delay(self, delay_ns: int | None) -> None:
        """Tell other programs how late the output is, if the backend can. None is no fixed delay."""

    def others(self, direction: Direction) -> list[Port]:
        """The ports that could be connected in this direction, without our own."""
        return []

    def connected(self, direction: Direction) -> set[str]:
        """The addresses that we are connected to, as far as the backend can tell."""
        return set()

    def heard(self) -> set[str]:
        """The addresses that may be playing into us. When one goes, its keys will never be released."""
        return self.connected("input")

    def rewired(self) -> bool:
        """Whether connections are known to have changed since the last call."""
        return False

    def connect(self, direction: Direction, address: str) -> bool:
        return False

    def disconnect(self, direction: Direction, address: str) -> None:
        pass

    def losses(self) -> tuple[int, int]:
        """How many messages so far were lost on the way in, and were late on the way out."""
        return 0, 0

    def close(self) -> None:
        """Play what was sent, then close."""
