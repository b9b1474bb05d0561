"""The daemon as a front end sees it: events come out, controls and played notes go in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Ready:
    """The first event: the ports are open under these names, which are None with no MIDI system."""

    input: str | None
    output: str | None
    web: str | None
    backend: str


class Remote(Protocol):
    """Every method is safe from any thread, and none waits."""

    def listen(self, callback: Callable[[Any], None]) -> None:
        """Call `callback` with each event, on a thread of its own. One that falls far behind misses some."""

    def control(self, control: Any) -> None: ...

    def play(self, data: bytes) -> None:
        """Take a MIDI message as if it had just arrived at the input port."""

    def now_ns(self) -> int:
        """The present, on the clock that the events' times use."""

    def stop(self) -> None: ...
