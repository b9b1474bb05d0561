"""A tune or a file, made ready for the jukebox: whole bars of MIDI messages, with a role for each channel."""

import math
import statistics
import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from livestyle.engine.input.routes import Cast
from livestyle.engine.midi import CONTROL, DRUM_CHANNEL, NOTE_ON, SUSTAIN
from livestyle.engine.setup import MAX_BPM, MIN_BPM
from livestyle.files.formats.limits import check_limit
from livestyle.music.meter import Meter
from livestyle.music.timeline import bpm_at

if TYPE_CHECKING:
    from livestyle.files.song.instruments import Instrument
    from livestyle.files.song.song import Song

MAX_BARS = 5_000
MAX_SECOND_NOTES = 400  # the timing process has to keep up with them

_PACKED = struct.Struct("d3s")  # quarters after the bar line, and the message
_RUSH_QUARTERS = 1 / 8  # a first note this near a bar line is its downbeat
_PITCHED_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]
_Timed = tuple[float, bytes]


class Bar(NamedTuple):
    """Its messages are packed, so that a long song passes between processes as a few large values."""

    meter: Meter
    packed: bytes

    def messages(self) -> Iterator[_Timed]:
        return _PACKED.iter_unpack(self.packed)


class Loop(NamedTuple):
    title: str
    bpm: float
    cast: Cast
    bars: tuple[Bar, ...]
    repeat_bar: int = 0  # where each later pass begins. It is 1 if the last bar holds the pickup
    instruments: tuple[str, ...] = ()  # any of which could be the melody
    melody: int = 0  # the one that is
    remarks: tuple[str, ...] = ()


def loop_of(song: "Song", melody: int | None = None) -> Loop:
    """Return a song as a loop. `melody` chooses one of its pitched instruments in place of the one found."""
    from livestyle.files.song.copies import find_copies
    from livestyle.files.song.instruments import find_instruments
    from livestyle.files.song.sustain import sustained

    score = song.score
    first, last = song.quarters(song.part.onsets[[0, -1]]).tolist()
    _bar_lines(song, first, last, last)  # so that too many bars are refused before the rest of the work
    instruments = find_instruments(score)
    pitched = [each for each in instruments if not each.percussion or _place(each) == _place(song.part)]
    places = list(map(_place, pitched))
    if melody is None or not 0 <= melody < len(pitched):
        melody = places.index(_place(song.part))
    lead = pitched[melody]
    leads = [lead, *find_copies(score, instruments, lead)[:3]]
    others = [each for each in instruments if _place(each) not in map(_place, leads)]
    backing = [sustained(each, score) for each in others if not each.percussion]
    lead_channels = dict(zip(leads, _PITCHED_CHANNELS, strict=False))
    backing_channels = dict(zip(backing, cycle(_PITCHED_CHANNELS[len(leads) :])))
    drum_channels = {each: DRUM_CHANNEL for each in others if each.percussion}
    roles = (lead_channels, backing_channels, drum_channels)
    melody_set, backing_set, drum_set = (frozenset(channels.values()) for channels in roles)

    notes = _notes(song, lead_channels | backing_channels | drum_channels)
    lines = _bar_lines(song, notes[0].onset, notes[-1].onset, max(note.end for note in notes))
    bpm = _tempo(song, lines)
    onsets_seconds = np.array([note.onset for note in notes]) * 60 / bpm / lines[0][1].beat_quarters
    busiest = (np.searchsorted(onsets_seconds, onsets_seconds + 1) - np.arange(len(notes))).max()
    check_limit(busiest, MAX_SECOND_NOTES, "notes in one second")
    pedals = [move for each, channel in lead_channels.items() for move in _pedal(song, each, channel)]
    bars, repeat_bar = _bars(notes, pedals, lines)
    cast = Cast(melody_set, backing_set, drum_set, lead.is_bare())
    return Loop(score.name, bpm, cast, bars, repeat_bar, tuple(map(str, pitched)), melody, song.remarks)


class _Note(NamedTuple):
    onset: float
    end: float
    channel: int
    pitch: int
    velocity: int


def _place(instrument: "Instrument") -> tuple[int, tuple[int, ...]]:
    return instrument.track, instrument.channels


def _notes(song: "Song", channels: dict["Instrument", int]) -> list[_Note]:
    """Return every note in order. One that is struck again on its channel ends there."""
    notes = []
    for instrument, channel in channels.items():
        onsets, ends = song.quarters(instrument.onsets), song.quarters(instrument.ends)
        columns = onsets, np.maximum(ends, onsets + 0.01), instrument.pitches, instrument.velocities
        rows = zip(*(column.tolist() for column in columns), strict=True)
        notes += [_Note(onset, end, channel, pitch, velocity) for onset, end, pitch, velocity in rows]
    kept: list[_Note] = []
    next_onsets: dict[tuple[int, int], float] = {}
    for note in sorted(notes, reverse=True):
        again = next_onsets.get((note.channel, note.pitch), math.inf)
        if again > note.onset:
            kept.append(note._replace(end=min(note.end, again)))
            next_onsets[note.channel, note.pitch] = note.onset
    return kept[::-1]


def _pedal(song: "Song", instrument: "Instrument", channel: int) -> list[_Timed]:
    heads = {bytes([CONTROL | each, SUSTAIN]) for each in instrument.channels}
    pulses: list[int] = []  # of the first press, its release, the next press, and so on
    for pulse, message in song.score.tracks[instrument.track]:
        if message[:2] in heads and (message[2] >= 64) != len(pulses) % 2:
            pulses.append(pulse)
    check_limit(len(pulses), 16 * len(instrument), "pedal moves")
    moves = song.quarters(np.array(pulses, np.int64)).tolist() + [math.inf] * (len(pulses) % 2)
    return [(at, bytes([CONTROL | channel, SUSTAIN, value])) for at, value in zip(moves, cycle([127, 0]))]


def _bar_lines(song: "Song", first: float, last_onset: float, last_end: float) -> list[tuple[float, Meter]]:
    """Return the line and the meter of each bar, from that of the first note to where the last is held."""
    lines: list[tuple[float, Meter]] = []
    meters = song.lines.meters
    for (line, meter), change in zip(meters, [*(at for at, _ in meters[1:]), math.inf], strict=True):
        while line < change - 1e-6:
            if lines and line > last_onset and line > min(last_end - 1, last_onset + 2 * meter.bar_quarters):
                return lines
            if line <= first + _RUSH_QUARTERS:
                lines.clear()
            lines.append((line, meter))
            check_limit(len(lines), MAX_BARS, "bars")
            line += meter.bar_quarters
    return lines


def _tempo(song: "Song", lines: Sequence[tuple[float, Meter]]) -> float:
    """Return the median tempo of the bars, since a loop keeps to the daemon's one tempo."""
    time_ns = song.lines.tempo.time_ns
    bpm = statistics.median(
        bpm_at(max(time_ns(line + meter.bar_quarters) - time_ns(line), 1) / meter.bar_quarters, meter)
        for line, meter in lines
    )
    return min(max(round(bpm, 1), MIN_BPM), MAX_BPM)


def _bars(
    notes: Sequence[_Note], pedals: Sequence[_Timed], lines: Sequence[tuple[float, Meter]]
) -> tuple[tuple[Bar, ...], int]:
    """Return the bars, and the one that later passes begin with.

    A tune with a pickup leaves room for it in its last bar, so it goes there too and the pulse is unbroken.
    """
    starts = [line for line, _ in lines]
    (first_line, first_meter), (last_line, last_meter) = lines[0], lines[-1]
    pickup, last_offset = notes[0].onset - first_line, notes[-1].onset - last_line
    folds = len(lines) > 2 and first_meter == last_meter and max(last_offset, 0) < pickup - _RUSH_QUARTERS
    end = last_line + (pickup if folds else last_meter.bar_quarters)
    timed = list(pedals)
    for note in notes:
        timed.append((note.onset, bytes([NOTE_ON | note.channel, note.pitch, note.velocity])))
        timed.append((note.end, bytes([NOTE_ON | note.channel, note.pitch, 0])))
    messages: list[list[_Timed]] = [[] for _ in lines]
    for at, message in sorted(timed, key=lambda each: each[0]):  # stable, so a release precedes its restrike
        at = min(max(at, first_line), end)
        bar = bisect_right(starts, at) - 1
        messages[bar].append((at - starts[bar], message))
    if folds:
        ending = [(min(at, pickup), message) for at, message in messages[-1]]  # whatever the rounding
        messages[-1] = ending + [(max(at, pickup), message) for at, message in messages[0]]
    packed = (b"".join(_PACKED.pack(*each) for each in bar) for bar in messages)
    return tuple(Bar(meter, data) for (_, meter), data in zip(lines, packed, strict=True)), int(folds)


def packed_bars(messages: Sequence[_Timed], meter: Meter) -> tuple[Bar, ...]:
    """Return messages that are in order, and all in one meter, as bars."""
    bars = [bytearray() for _ in range(int(messages[-1][0] // meter.bar_quarters) + 1)]
    for at, message in messages:
        bar, offset = divmod(at, meter.bar_quarters)
        bars[int(bar)] += _PACKED.pack(offset, message)
    return tuple(Bar(meter, bytes(bar)) for bar in bars)
