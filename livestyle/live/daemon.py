"""The daemon's main process: it runs the displays, writes the take and reloads files.

This is the process that people see and signal. The ports and the engine are in a second one, the
timing process, so that even `kill -9` here leaves something alive to release the notes.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Self

from livestyle.engine.events import Event, Learned, NoteEvent, Notice, TakeBar
from livestyle.engine.input.routes import Cast
from livestyle.engine.midi import CONTROL, NOTE_ON, PEDALS
from livestyle.engine.output.sounding import Sounding
from livestyle.engine.setup import DEFAULT_NAME, Command, Setup
from livestyle.errors import LivestyleError
from livestyle.live.ipc import (
    Ended,
    Hearers,
    Lend,
    Opened,
    Perform,
    Pipe,
    Play,
    Recorded,
    Report,
    Start,
    Stop,
)
from livestyle.live.remote import Listener, Ready

if TYPE_CHECKING:
    from livestyle.files.take import TakeFile
    from livestyle.live.reload import Planner

_WATCH_SECONDS = 0.25
_STOP_SECONDS = 5.0
_LISTENER_SECONDS = 1.0
_MAX_UNHEARD_EVENTS = 10_000


def _start_worker() -> "subprocess.Popen[bytes]":
    """Start the timing process in its own session, so that Ctrl-Z cannot stop it with notes sounding."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "livestyle.live.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # With one heap, glibc can reuse for the engine what a reloaded preset leaves free.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "MALLOC_ARENA_MAX": "1"},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


class Daemon:
    """Call `open`, `wait_for_ports` and `run`, in that order. To a front end it is a `Remote`."""

    def __init__(self) -> None:
        self._worker = _start_worker()  # first of all, so that its imports overlap ours
        assert self._worker.stdout and self._worker.stdin
        self._pipe = Pipe(self._worker.stdout, self._worker.stdin)
        self._listeners: list[tuple[SimpleQueue[Event | Ready | None], threading.Thread]] = []
        self._chores: SimpleQueue[object] = SimpleQueue()  # for the main thread
        self._offset_ns = 0
        self._hearers: set[str] = set()
        self._used = Sounding()  # every note used: a dying process may report a release and not send it
        self._fault: Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pipe.close()
        try:
            self._worker.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._worker.kill()
            self._worker.wait()

    def listen(self, callback: Listener) -> None:
        """Give a display every event, on a thread of its own so that a slow one delays no other."""
        events: SimpleQueue[Event | Ready | None] = SimpleQueue()

        def deliver() -> None:
            try:
                while (event := events.get()) is not None:
                    callback(event)
            except Exception as error:
                if not isinstance(error, OSError):  # a closed pipe or terminal is an ordinary way to stop
                    self._fault = error
                self.stop()

        thread = threading.Thread(target=deliver, name="listener", daemon=True)
        thread.start()
        self._listeners.append((events, thread))

    def control(self, command: Command) -> None:
        self._pipe.send(command)

    def play(self, data: bytes, at_ns: int | None = None) -> None:
        self._pipe.send(Play(data, at_ns))

    def lend(self, cast: Cast | None) -> None:
        self._pipe.send(Lend(cast))

    def perform(self, data: bytes | None, at_ns: int) -> None:
        self._pipe.send(Perform(data, at_ns))

    def now_ns(self) -> int:
        return time.perf_counter_ns() + self._offset_ns

    def stop(self) -> None:
        self._pipe.send(Stop())
        self._chores.put(Stop())

    def open(self, start: Start) -> None:
        self._pipe.send(start)

    def wait_for_ports(self) -> Opened:
        match self._pipe.receive():
            case Opened() as opened:
                return opened
            case Ended(error) if error:
                raise LivestyleError(error)
        raise LivestyleError(
            "the MIDI ports did not open; if a JACK server is suspended or stuck, restart it"
        )

    def run(self, first_events: list[Event | Ready], planner: "Planner", take: "TakeFile | None") -> None:
        """Return once it has been stopped, with every note released and the take written."""
        with self._stopping_on_signals():
            try:
                for event in first_events:
                    self._tell(event)
                threading.Thread(target=self._relay, name="relay", daemon=True).start()
                ended = self._do_chores(planner, take)
            finally:
                self._pipe.send(Stop())  # in case a fault here is why we are leaving
                if take:
                    take.save()  # before a second Ctrl-C could interrupt
                self._dismiss_listeners()
        if ended is None:
            self._silence(planner.plan.setup)
            raise LivestyleError(f"the timing process was killed (status {self._worker.returncode})")
        if self._fault:
            raise self._fault
        if ended.error:
            raise LivestyleError(ended.error)

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        names = ["SIGINT", "SIGTERM", "SIGQUIT", "SIGBREAK"]
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            names.append("SIGHUP")
        numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
        before = {number: signal.signal(number, lambda *_: self.stop()) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _tell(self, event: Event | Ready) -> None:
        for events, _ in self._listeners:
            if events.qsize() >= _MAX_UNHEARD_EVENTS:
                with suppress(Empty):
                    events.get_nowait()
            events.put(event)

    def _relay(self) -> None:
        """Events go straight to the listeners, so that a slow disk or a reload never holds them up."""
        while (message := self._pipe.receive()) is not None:
            match message:
                case Report(events, offset_ns):
                    self._offset_ns = offset_ns
                    for event in events:
                        self._tell(event)
                        if isinstance(event, NoteEvent):
                            self._used.hear(bytes((NOTE_ON | event.channel - 1, event.pitch, 127)))
                            self._used.hear(bytes((CONTROL | event.channel - 1, PEDALS[0], 127)))
                        elif isinstance(event, Learned):
                            self._chores.put(event)
                case Hearers(addresses):
                    self._hearers = addresses
                case _:
                    self._chores.put(message)
        self._worker.wait()
        self._chores.put(None)

    def _do_chores(self, planner: "Planner", take: "TakeFile | None") -> Ended | None:
        """Do all that touches the disk. Returns the timing process's last message, or None if it died."""
        watch_at, give_up_at = 0.0, None
        while give_up_at is None or time.monotonic() < give_up_at or not self._chores.empty():
            with suppress(Empty):
                match self._chores.get(timeout=_WATCH_SECONDS):
                    case Recorded(bars) if take:
                        self._record(take, bars, planner.plan.setup)
                    case Learned(binding):
                        planner.keep(binding, self._tell)
                    case Stop():
                        give_up_at = give_up_at or time.monotonic() + _STOP_SECONDS
                    case Ended() | None as ended:
                        return ended
            if give_up_at is None and time.monotonic() >= watch_at:
                watch_at = time.monotonic() + _WATCH_SECONDS
                planner.reload(self._pipe.send, self._tell)
        self._worker.kill()
        return Ended("the MIDI system has stopped answering; restart it")

    def _record(self, take: "TakeFile", bars: list[TakeBar], setup: Setup) -> None:
        take.add(bars, setup.parts)
        if self._chores.empty() and (problem := take.save()):
            self._tell(Notice(problem, "error"))

    def _silence(self, setup: Setup) -> None:
        """The timing process died with its ports. Open new ones to release whatever it left sounding."""
        from livestyle.live.backends import open_ports, silence_libraries

        if self._hearers and self._used.had_notes:
            with suppress(LivestyleError), silence_libraries():
                ports = open_ports(replace(setup, name=DEFAULT_NAME))  # its name may still be taken
                for address in self._hearers:
                    ports.connect("output", address)
                time_ns = ports.receive()[0] + ports.lookahead_ns  # a JACK connection takes a cycle
                for data in self._used.releases():
                    ports.send(time_ns, data)
                ports.close()

    def _dismiss_listeners(self) -> None:
        for events, _ in self._listeners:
            events.put(None)
        for _, thread in self._listeners:
            thread.join(_LISTENER_SECONDS)
