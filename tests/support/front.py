"""A stand-in for the daemon, as the readout and the web server see it."""

import time
from dataclasses import replace

from livestyle.engine.events import BarClosed, Beat, NoteEvent, Status
from livestyle.files.formats import midi
from livestyle.music.meter import Meter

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


def waltz(name="waltz"):
    """A MIDI file with a pickup. Its melody is on channel 5, under a held flute and over drums."""
    pitches = [62, 67, 69, 71, 72, 71, 69, 67, 66, 64, 62, 67]
    tune = [(pitch, 90, 480 * beat, 480 * beat + 440) for beat, pitch in enumerate(pitches, 2)]
    flute = [(88, 60, 1440 * bar, 1440 * bar + 900) for bar in range(1, 5)]
    drums = [(36, 80, 1440 * bar, 1440 * bar + 60) for bar in range(1, 5)]
    tracks = [
        [(0, midi.meter_message(Meter(3, 4))), (0, midi.tempo_message(0.25))],
        [(0, midi.name_message(f"flute {name}")), *midi.note_events(flute, 0)],
        [(0, midi.name_message("melody")), *midi.note_events(tune, 4)],
        midi.note_events(drums, 9),
    ]
    return midi.midi_bytes(midi.Score(tracks))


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
