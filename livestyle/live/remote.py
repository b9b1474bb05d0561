"""The daemon as a front end sees it: events come out, controls and played notes go in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from livestyle.engine.events import Event
from livestyle.engine.input.routes import Cast
from livestyle.engine.setup import Command


@dataclass(frozen=True, slots=True)
class Ready:
    """The first event: the ports are open under these names, which are None with no MIDI system."""

    input: str | None
    output: str | None
    web: str | None
    backend: str
    take: str | None = None  # the file being recorded


Listener = Callable[[Event | Ready], None]


class Remote(Protocol):
    """Every method is safe from any thread, and none waits."""

    def listen(self, callback: Listener) -> None:
        """Call `callback` with each event, on a thread of its own. One that falls far behind misses some."""

    def control(self, command: Command) -> None: ...

    def play(self, data: bytes, at_ns: int | None = None) -> None:
        """Take a MIDI message as if it arrived at the input port: now, or at a time on the events' clock."""

    def lend(self, cast: Cast | None) -> None:
        """Begin a song whose channels have these roles. The song before it, if any, stops at once.

        It raises LivestyleError where no song can be played, as in a plugin that works in place.
        """

    def perform(self, data: bytes | None, at_ns: int) -> None:
        """Take a message of that song ahead of its time, or None for one of its bar lines."""

    def now_ns(self) -> int:
        """The present, on the clock that the events' times use."""

    def stop(self) -> None: ...
