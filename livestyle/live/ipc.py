"""The pipe between the daemon's two processes, and what crosses it.

Both ends are ours, so values are pickled. Sending only queues: a thread does the writing, and a
process that has stopped reading holds up nothing but that thread.
"""

import pickle
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, NamedTuple, Protocol

from livestyle.engine.events import Event, TakeBar
from livestyle.engine.input.routes import Cast
from livestyle.engine.setup import Setup

if TYPE_CHECKING:
    from livestyle.models.preset import Preset

_MAX_BACKLOG = 2_000


class Plan(NamedTuple):
    """The settings, with each style found as a YAML file. `setup.style` is a name in the bank."""

    setup: Setup
    bank: tuple[Path, ...]
    candidates: tuple[Path, ...]
    source: Path | None
    named: frozenset[Path]  # asked for by the user, so that it is an error if one is broken

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys([*self.bank, *self.candidates, *self.named]))


# To the timing process, besides the engine's `Command`.


class Start(NamedTuple):
    plan: Plan
    record: bool
    has_page: bool


class Stock(NamedTuple):
    """A preset, ready to play, for the `Replan` that follows."""

    path: Path
    preset: "Preset"
    same_model: bool  # only its settings have changed, so the loaded model can stay


class Replan(NamedTuple):
    """New settings, after a file has changed."""

    plan: Plan
    new_models: bool


class Play(NamedTuple):
    """A MIDI message from the page, to be heard as input now or at `at_ns`."""

    data: bytes
    at_ns: int | None


class Lend(NamedTuple):
    """The page begins a song whose channels have these roles. None ends it."""

    cast: Cast | None


class Perform(NamedTuple):
    """A message of that song, or None for one of its bar lines."""

    data: bytes | None
    at_ns: int


class Stop(NamedTuple):
    pass


# From the timing process.


class Opened(NamedTuple):
    input: str | None
    output: str | None
    backend: str


class Report(NamedTuple):
    events: list[Event]
    offset_ns: int  # of the events' clock from `time.perf_counter_ns`, which all processes share


class Recorded(NamedTuple):
    bars: list[TakeBar]


class Hearers(NamedTuple):
    """The addresses that the output is connected to."""

    addresses: set[str]


class Ended(NamedTuple):
    """The last message of the timing process, sent once every note has been released."""

    error: str | None


class Outlet(Protocol):
    """Where the timing loop reports to. Neither method waits."""

    def send(self, value: object) -> None: ...

    def offer(self, value: object) -> None: ...


class Pipe:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._queue: SimpleQueue[object] = SimpleQueue()  # safe in a signal handler, unlike a lock
        self.writer = threading.Thread(target=self._write, name="pipe", daemon=True)
        self.writer.start()

    def send(self, value: object) -> None:
        self._queue.put(value)

    def offer(self, value: object) -> None:
        """Send a value that may be dropped if the other end is far behind."""
        if self._queue.qsize() < _MAX_BACKLOG:
            self._queue.put(value)

    def receive(self) -> object | None:
        """Wait for a value. None means that the other process has gone."""
        try:
            return pickle.load(self._incoming)
        except (EOFError, OSError, pickle.UnpicklingError):
            return None

    def close(self) -> None:
        """Close the outgoing end, after all that was sent."""
        self._queue.put(None)

    def _write(self) -> None:
        with suppress(OSError), self._outgoing:
            while (value := self._queue.get()) is not None:
                pickle.dump(value, self._outgoing, pickle.HIGHEST_PROTOCOL)
                self._outgoing.flush()
                del value  # it may be a large preset, which should not stay in memory while we wait
