"""A stand-in for the daemon, as the readout and the web server see it."""

import time
from dataclasses import replace

from livestyle.engine.events import BarClosed, Beat, NoteEvent, Status

STATUS = Status(
    bank=("chorale", "jazz", "jig", "reel"),
    style="jig",
    pending=None,
    amount=1.0,
    bypass=False,
    hold=False,
    mode="bar",
    turn=None,
    key="D major",
    key_locked=False,
    bpm=120.0,
    meter="4/4",
    clock="internal",
    state="running",
    click=False,
    thru=False,
    learning=None,
)
BAR = BarClosed(
    bar=1,
    style="jig",
    key="D major",
    heard={"chorale": 0.25, "jazz": 0.0, "reel": 0.75},
    label="reel",
    verdict="sure",
    amount=1.0,
    meter="4/4",
    bpm=120.0,
    quarters=0.0,
    length_quarters=4.0,
)


def status(**changes):
    return replace(STATUS, **changes)


def beat(number, time_ns=0):
    """Beats of 4/4, counted from 0."""
    return Beat(time_ns, float(number), number // 4 + 1, number % 4 + 1, 4, False)


def note(track, pitch, start, end):
    """Both events of a note, placed on the played bars' axis."""
    delay = 4.0 if track == "restyled" else 0.0
    return [
        NoteEvent(track, 0, at + delay, delay, 1, pitch, velocity) for at, velocity in ((start, 80), (end, 0))
    ]


class FakeRemote:
    def __init__(self):
        self.listeners, self.commands, self.played = [], [], []
        self.casts, self.performed = [], []
        self.stopped = False

    def emit(self, *events):
        for event in events:
            for listener in self.listeners:
                listener(event)

    def listen(self, callback):
        self.listeners.append(callback)

    def control(self, command):
        self.commands.append(command)

    def play(self, data, at_ns=None):
        self.played.append((data, at_ns))

    def lend(self, cast):
        self.casts.append(cast)

    def perform(self, data, at_ns):
        self.performed.append((data, at_ns))

    def now_ns(self):
        return time.monotonic_ns()

    def stop(self):
        self.stopped = True
