"""An engine on pretend time, with stand-ins for the models, and ways to read what it plays."""

import math
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

from livestyle.engine.engine import Engine
from livestyle.engine.events import Message, Notice, Status
from livestyle.engine.setup import DEFAULT_BINDINGS, Binding, Command, Setup
from livestyle.models.choices import Choices
from livestyle.models.preset import Preset
from livestyle.music.meter import Meter
from livestyle.music.notes import Bar, Note
from livestyle.music.quantise import RhythmPrior
from livestyle.restyle.restyler import Answer

START_NS = 7_000_000_000_000  # far from zero, as a real clock is
GENERAL = SimpleNamespace(rhythm_prior=RhythmPrior.untrained())
# Every control within reach of a script. These are also the ones that release 0.1.0 bound by default.
ACTIONS = ["style", "next", "previous", "amount", "bypass", "hold", "tap", "lock_key"]
FULL_BINDINGS = (
    Binding("style", "program"),
    *(Binding(action, "cc", number) for number, action in enumerate(ACTIONS, 110)),
    Binding("panic", "cc", 119),
)


def shifted(semitones):
    return lambda bar, ahead: [n._replace(pitch=min(n.pitch + semitones, 127)) for n in bar.notes]


def monotone(bar, ahead):
    return [n._replace(pitch=72) for n in bar.notes]


def busy(bar, ahead):
    """Merges, inserts, leaves ends open and, once it can see the next downbeat, anticipates it."""
    notes, last_tick = [], bar.meter.bar_ticks - 1
    for index in bar.main_notes():
        note, tick = bar.notes[index], bar.grid_ticks[index]
        if index % 3 != 2:
            end = None if note.end_ticks is None else max(note.end_ticks, tick + 1)
            notes.append(Note(note.pitch // 2 * 2, note.velocity, tick, end, note.source))
        if index % 4 == 1 and tick < last_tick and tick + 1 not in bar.grid_ticks:
            notes.append(Note(note.pitch // 2 * 2 + 1, note.velocity, tick + 1, tick + 3, note.source))
    if ahead and ahead.notes and last_tick >= 8:
        first = ahead.notes[0]
        notes = [n for n in notes if n.onset_ticks < last_tick - 2]
        notes.append(Note(first.pitch, first.velocity, last_tick - 2, None, first.source))
    return notes


def broken(bar, ahead):
    raise ZeroDivisionError("a fault in the model")


def preset(name, rule):
    return Preset(name, Choices(), rule)


BANK = [preset("up", shifted(1)), preset("fifth", shifted(7)), preset("flat", monotone), preset("busy", busy)]


class FakeRestyler:
    """A preset's model is a function from a bar, and the bar ahead once it is in sight, to notes."""

    def __init__(self, general, source=None, repeats=None):
        self.last = None

    def restyle(self, span, target):
        line, end = span.bar_lines[:2]
        ahead = bar_of(span, end, end + 48) if span.due_tick == end else None
        made = target.preset.model(bar_of(span, line, end), ahead)
        first = span.start_tick - line if span.start_tick > line else -math.inf
        last = span.due_tick - line if span.due_tick < end else math.inf
        due = [moved(note, line) for note in made if first <= note.onset_ticks < last]
        played = {note.source: note for each in span.played for note in (*each.graces, each.note)}
        notes = [*([self.last] if self.last else []), *due]
        for index, note in enumerate(notes):
            stop = played.get(note.source, note).end_ticks if note.end_ticks is None else note.end_ticks
            if index + 1 < len(notes):
                stop = min(math.inf if stop is None else stop, notes[index + 1].onset_ticks)
            notes[index] = note._replace(end_ticks=stop)
        held = notes.pop(0) if self.last else None
        self.last = notes[-1] if notes else held
        if self.last and self.last.end_ticks is not None and self.last.end_ticks < span.due_tick:
            self.last = None
        sources = {note.source for note in due}
        used = [each.tick + 1 for each in span.played if each.note.source in sources]
        return Answer(held, notes, max(used, default=0))

    def restyle_now(self, span, target, *, struck):
        key = span.played[-1]
        note = key.note._replace(pitch=self.in_scale(key.pitch, span, target), onset_ticks=key.tick)
        return Answer(None, [note] if struck else [])

    def in_scale(self, pitch, span, target):
        return target.preset.model(Bar(0, Meter(), 0, (Note(pitch, 64, 0, None, 0),), (0,)), None)[0].pitch

    def hearing(self, tonality):
        return tonality

    def scale(self, hearing, target):
        return None, False

    def off_beat_ticks(self, target):
        return 8 if target.preset.name == "lilting" else 6

    def prepare(self, target):
        pass

    def restart(self):
        self.last = None


def moved(note, ticks):
    end = None if note.end_ticks is None else note.end_ticks + ticks
    return note._replace(onset_ticks=note.onset_ticks + ticks, end_ticks=end)


def bar_of(span, line, end):
    found = [
        (n, each.tick) for each in span.played if line <= each.tick < end for n in (*each.graces, each.note)
    ]
    notes, ticks = tuple(moved(n, -line) for n, _ in found), tuple(tick - line for _, tick in found)
    return Bar(line // 48, Meter((end - line + 2) // 3, 16), span.tick_seconds, notes, ticks)


def fake_models():
    return mock.patch("livestyle.engine.pipeline.Restyler", FakeRestyler)


class Heard(NamedTuple):
    start: float  # seconds, to a tenth of a millisecond
    end: float
    pitch: int
    channel: int = 0


def ns(seconds):
    return START_NS + round(seconds * 1e9)


def seconds_of(time_ns):
    return round((time_ns - START_NS) / 1e9, 4)


def note(start, length, pitch, channel=0, velocity=80):
    return [(start, (0x90 | channel, pitch, velocity)), (start + length, (0x80 | channel, pitch, 0))]


def tune(pitches, start=0.0, step=0.5, length=0.4, channel=0):
    return [m for i, pitch in enumerate(pitches) for m in note(start + i * step, length, pitch, channel)]


def cc(at, number, value, channel=0):
    return [(at, (0xB0 | channel, number, value))]


def pulses(start, quarters, bpm=120):
    return [(start + i * 2.5 / bpm, (0xF8,)) for i in range(round(quarters * 24))]


def heard_notes(messages):
    """Pairs attacks with releases, and fails on a note that hangs, doubles or ends before it starts."""
    sounding, notes = {}, []
    for time_ns, data in sorted(messages, key=lambda message: message.time_ns):
        if data[0] < 0xA0:
            key = data[1], data[0] & 15
            if data[0] >= 0x90 and data[2]:
                assert key not in sounding, f"{key} struck while it sounds"
                sounding[key] = time_ns
            else:
                notes.append(Heard(seconds_of(sounding.pop(key)), seconds_of(time_ns), *key))
    assert not sounding, f"hanging: {sounding}"
    return sorted(notes)


class Stage:
    """Plays a script of (seconds, item), where an item is MIDI bytes, a Command, or f(engine, time_ns)."""

    def __init__(
        self, bank=BANK, general=GENERAL, lead=0.0, record=False, candidates=(), in_place=False, **setup
    ):
        with fake_models() if general is GENERAL else mock.patch.dict({}):
            self.engine = Engine(
                Setup(**{"bindings": FULL_BINDINGS + DEFAULT_BINDINGS} | setup),
                bank,
                general,
                candidates=candidates,
                start_ns=START_NS,
                lead_ns=round(lead * 1e9),
                record=record,
                in_place=in_place,
            )
        self.out: list[Message] = []
        self.events = []
        self.now_ns = START_NS

    def until(self, seconds):
        while (due_ns := self.engine.deadline()) is not None and due_ns < ns(seconds):
            self._advance(due_ns)
        self._advance(ns(seconds))
        return self

    def _advance(self, now_ns):
        self.now_ns = max(self.now_ns, now_ns)
        self.out += self.engine.advance(self.now_ns)
        self.events += self.engine.events()

    def feed(self, script):
        for seconds, item in sorted(script, key=lambda entry: round(entry[0], 9)):
            self.until(seconds)
            if isinstance(item, Command):
                self.engine.control(ns(seconds), item)
            elif callable(item):
                item(self.engine, ns(seconds))
            else:
                self.engine.receive(ns(seconds), bytes(item))
            self._advance(ns(seconds))
        return self

    def finish(self, cut=False):
        self.out += self.engine.finish(self.now_ns, cut=cut)
        self.events += self.engine.events()
        assert not [n.text for n in self.of(Notice) if n.level == "error" and "in the model" not in n.text]
        return self

    def run(self, script, tail=10.0):
        """Notes must end of their own accord: what `finish` would release does not count."""
        self.feed(script).until(seconds_of(self.now_ns) + tail)
        heard_notes([message for message in self.out if message.data[0] & 15 != 9])
        return self.finish()

    @property
    def notes(self):
        return heard_notes(self.out)

    @property
    def onsets(self):
        return [(heard.start, heard.pitch) for heard in self.notes]

    @property
    def others(self):
        return [(seconds_of(time_ns), tuple(data)) for time_ns, data in self.out if data[0] >= 0xA0]

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def status(self):
        return self.of(Status)[-1]

    @property
    def notices(self):
        return " ".join(notice.text for notice in self.of(Notice))
