"""The latest stretch of music, kept so that it can be saved without having been recorded."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

import msgspec

from livestyle.engine.events import BarClosed, Beat, Event, NoteEvent, PedalEvent, Status
from livestyle.engine.midi import CONTROL, DRUM_CHANNEL, SUSTAIN
from livestyle.errors import LivestyleError
from livestyle.files.formats import midi
from livestyle.files.take import QUARTER_PULSES
from livestyle.music.meter import Meter
from livestyle.music.timeline import MS_NS, SECOND_NS, quarter_ns_at

KEPT_MINUTES = 10
SILENCE_SECONDS = 10  # after this long with no sound, the next played note begins a new stretch
_KEPT_EVENTS = 200_000
_FEWEST_NOTES = 4
_UNDER_WAY_NS = 150 * MS_NS  # a tune may play on for this long after it has been told to stop
_RUSH_QUARTERS = 1 / 8  # a note this near a bar line belongs to the bar after it

Kind = Literal["mid", "wav"]


@dataclass
class Stretch:
    """Keeps its events as the JSON that the pages were sent, which is cheap to hold and to hand over."""

    is_of_tune: bool = False
    played_notes: int = 0
    lines: deque[tuple[int, bytes]] = field(default_factory=lambda: deque(maxlen=_KEPT_EVENTS))

    def chunks(self) -> list[bytes]:
        """Return the events as lines of JSON, for `file_bytes`."""
        lines = [line for _, line in self.lines]
        return [b"\n".join(lines[at : at + 256]) + b"\n" for at in range(0, len(lines), 256)]


class Recent:
    def __init__(self) -> None:
        self._stretch, self._earlier = Stretch(), Stretch()
        self._down: set[tuple[str, int, int]] = set()
        self._last_ns = 0  # of the latest note
        self._beat_quarters = -math.inf
        self._end_ns = math.inf  # a note played after this begins a new stretch
        self._tune_playing = False

    @property
    def stretch(self) -> Stretch:
        """The one to save. A key or two touched by accident do not replace the music before them."""
        is_stray = self._stretch.played_notes < _FEWEST_NOTES <= self._earlier.played_notes
        return self._earlier if is_stray else self._stretch

    def mark_tune(self, playing: bool, now_ns: int) -> None:
        """A tune has started or stopped, and either ends the stretch."""
        self._end_ns, self._tune_playing = now_ns + _UNDER_WAY_NS, playing

    def hear(self, event: Event, line: bytes) -> None:
        if isinstance(event, Beat):
            if event.quarters < self._beat_quarters - 1:  # a plugin has started afresh
                self._end_ns = -math.inf
            self._beat_quarters = event.quarters
        elif isinstance(event, NoteEvent):
            if event.velocity and event.track == "played":
                self._hear_attack(event.time_ns)
            (self._down.add if event.velocity else self._down.discard)(
                (event.track, event.channel, event.pitch)
            )
            self._last_ns = max(self._last_ns, event.time_ns)
        if isinstance(event, NoteEvent | PedalEvent | BarClosed):
            lines = self._stretch.lines
            lines.append((self._last_ns, line))
            while lines[0][0] < self._last_ns - 60 * KEPT_MINUTES * SECOND_NS:
                lines.popleft()

    def _hear_attack(self, time_ns: int) -> None:
        was_silent = not self._down and time_ns - self._last_ns > SILENCE_SECONDS * SECOND_NS
        if time_ns > self._end_ns or (was_silent and not self._tune_playing):
            self._earlier, self._stretch = self.stretch, Stretch(self._tune_playing)
            self._end_ns = math.inf
        self._stretch.played_notes += 1


class _Note(NamedTuple):
    attack: NoteEvent
    end_quarters: float
    end_ns: int


def file_bytes(lines: bytes, kind: Kind, tracks: Sequence[str], status: Status) -> bytes:
    """Return these tracks of a stretch as a file. `status` gives the tempo if no bar has closed yet."""
    types = {each.event: each for each in (NoteEvent, PedalEvent, BarClosed)}
    fields = map(msgspec.json.decode, lines.splitlines())
    events = [msgspec.convert(each, types[each["event"]]) for each in fields]
    sounds = [each for each in events if isinstance(each, NoteEvent | PedalEvent) and each.track in tracks]
    notes = _notes([each for each in sounds if isinstance(each, NoteEvent)])
    pedals = [each for each in sounds if isinstance(each, PedalEvent)]
    if not notes:
        raise LivestyleError("nothing has been heard yet, so there is nothing to save")
    if kind == "wav":
        return _wav_bytes(notes, pedals)
    bars = [_Bar(b.quarters, Meter.parse(b.meter), b.bpm) for b in events if isinstance(b, BarClosed)]
    first = _Bar(_aligned(notes[0].attack), Meter.parse(status.meter), status.bpm)
    return _midi_bytes(notes, pedals, bars or [first])


def _notes(events: Sequence[NoteEvent]) -> list[_Note]:
    """Return the notes in order. Those that still sound end a little after the last event."""
    notes, down = [], dict[tuple[str, int, int, int | None], NoteEvent]()
    for event in events:
        key = event.track, event.channel, event.pitch, event.part
        if attack := down.pop(key, None):
            notes.append(_Note(attack, event.quarters, event.time_ns))
        if event.velocity:
            down[key] = event
    for attack in down.values():
        notes.append(_Note(attack, events[-1].quarters + 0.5, events[-1].time_ns + SECOND_NS // 4))
    return sorted(notes, key=lambda note: note.attack.time_ns)


def _aligned(event: NoteEvent | PedalEvent) -> float:
    """Return an event's place on the played bars, with the delay taken out."""
    return event.quarters - event.delay_quarters


def _track_name(note: NoteEvent) -> str:
    if note.track == "played":
        return "Played"
    if note.part is None:
        return "Drums" if note.channel == DRUM_CHANNEL + 1 else "Accompaniment"
    return f"Restyled part {note.part + 1}" if note.part else "Restyled"


class _Bar(NamedTuple):
    quarters: float
    meter: Meter
    bpm: float


def _midi_bytes(notes: Sequence[_Note], pedals: Iterable[PedalEvent], bars: list[_Bar]) -> bytes:
    """As in a take, the bars are laid end to end and the answer lies on the bars that it came from."""
    places = [_aligned(note.attack) + _RUSH_QUARTERS for note in notes]
    lines = [bar.quarters for bar in bars]
    first, last = (max(bisect_right(lines, at), 1) for at in (min(places), max(places)))
    bars, lines = bars[first - 1 : last], lines[first - 1 : last]
    starts = [0.0, *accumulate(bar.meter.bar_quarters for bar in bars)]

    def pulse(quarters: float) -> int:
        bar = max(bisect_right(lines, quarters + _RUSH_QUARTERS) - 1, 0)
        return max(round((starts[bar] + quarters - lines[bar]) * QUARTER_PULSES), 0)

    conductor, marks = [(0, midi.name_message("livestyle"))], (b"", b"")
    for bar in bars:
        new = midi.meter_message(bar.meter), midi.tempo_message(quarter_ns_at(bar.bpm, bar.meter) / SECOND_NS)
        conductor += [(pulse(bar.quarters), mark) for mark in new if mark not in marks]
        marks = new
    tracks: dict[str, list[midi.Event]] = {}
    homes: dict[tuple[str, int], str] = {}  # the track that takes each channel's pedal
    for attack, end_quarters, _ in notes:
        onset = pulse(_aligned(attack))
        end = onset + round((end_quarters - attack.quarters) * QUARTER_PULSES)
        events = midi.note_events([(attack.pitch, attack.velocity, onset, end)], attack.channel - 1)
        tracks.setdefault(_track_name(attack), []).extend(events)
        homes.setdefault((attack.track, attack.channel), _track_name(attack))
    for events in tracks.values():
        events.sort()
    end_pulse = max(events[-1][0] for events in tracks.values())
    moves = [((p.track, p.channel), min(pulse(_aligned(p)), end_pulse), p.down) for p in pedals]
    moves += [(home, end_pulse, False) for home in dict.fromkeys(home for home, _, _ in moves)]
    for home, at, down in moves:
        if home in homes:
            tracks[homes[home]].append((at, bytes([CONTROL | home[1] - 1, SUSTAIN, 127 * down])))
    order = sorted(tracks, key=lambda name: (name != "Played", not name.startswith("Restyled"), name))
    named = [[(0, midi.name_message(name)), *tracks[name]] for name in order]
    return midi.midi_bytes(midi.Score([conductor, *named], QUARTER_PULSES))


def _wav_bytes(notes: Sequence[_Note], pedals: Sequence[PedalEvent]) -> bytes:
    """The notes sound when they were heard, with the accompaniment a little softer, as on the page."""
    from livestyle.ui.reports.audio import Sounded, render_wav

    moves: dict[tuple[str, int], list[PedalEvent]] = {}
    for pedal in pedals:
        moves.setdefault((pedal.track, pedal.channel), []).append(pedal)
    start_ns, last_ns = notes[0].attack.time_ns, max(note.end_ns for note in notes)
    pitched, drums = list[Sounded](), list[Sounded]()
    for attack, _, end_ns in notes:
        own = moves.get((attack.track, attack.channel), [])
        after = bisect_right(own, end_ns, key=lambda pedal: pedal.time_ns)
        if after and own[after - 1].down:
            end_ns = own[after].time_ns if after < len(own) else last_ns
        is_soft = _track_name(attack) == "Accompaniment"
        velocity = (attack.velocity * 2 + 2) // 3 if is_soft else attack.velocity
        seconds = (attack.time_ns - start_ns) / SECOND_NS, (end_ns - start_ns) / SECOND_NS
        is_drum = attack.channel == DRUM_CHANNEL + 1 and attack.part is None
        (drums if is_drum else pitched).append(Sounded(attack.pitch, velocity, *seconds))
    return render_wav(pitched, drums=drums)
